// Loading and running models.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "taper/ivalue.h"
#include "taper/profile.h"

namespace taper {

// One of a model's flattened inputs or results.
struct ValueInfo {
  std::string name;
  ScalarType dtype = kFloat;
  std::vector<int64_t> sizes;
  // Set for a value that is no tensor and was fixed at export, such as a number or None.
  std::optional<IValue> constant;
};

struct ModelInfo {
  std::string format;    // "pt2"
  std::string producer;  // such as "PyTorch 2.13.0"
  std::vector<ValueInfo> inputs;
  std::vector<ValueInfo> results;
  std::map<std::string, int64_t> op_counts;  // by name, such as "aten::add.Tensor"
  std::vector<std::string> unsupported_ops;
  int64_t weight_bytes = 0;  // tied weights count once
};

// Describes a model without reading its weights, even one that `load` refuses for its ops.
TAPER_API ModelInfo inspect(const std::string& path);

namespace jit {

// A loaded model. Copies share it, and any number of threads may call it at once.
class TAPER_API Module {
 public:
  struct Impl;

  Module() = default;
  explicit Module(std::shared_ptr<Impl> impl) : impl_(std::move(impl)) {}

  // Takes the arguments of the Python model, and gives its result.
  IValue forward(const std::vector<IValue>& inputs) const;
  IValue operator()(const std::vector<IValue>& inputs) const { return forward(inputs); }

  // The same call on the flattened values that `info` lists. With `profile`, it times each step.
  std::vector<IValue> forward_flat(const std::vector<IValue>& inputs,
                                   Profile* profile = nullptr) const;

  // Like `forward_flat`, but op by op with no plan: slow, and the reference for what a plan means.
  std::vector<IValue> interpret(const std::vector<IValue>& inputs) const;

  const ModelInfo& info() const;

 private:
  std::shared_ptr<Impl> impl_;
};

// Reads a model. Once it returns, the model no longer depends on the file.
TAPER_API Module load(const std::string& path);

}  // namespace jit

using jit::load;

}  // namespace taper
