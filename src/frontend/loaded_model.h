// What the modules and methods of one loaded file share.
#pragma once

#include "formats/model.h"
#include "frontend/gradients.h"
#include "plan/executor.h"

namespace taper::jit {

struct LoadedModel : formats::Model {
  explicit LoadedModel(formats::Model&& model) : formats::Model(std::move(model)) {}

  // Moves every tensor, and drops the plans. Whatever device the program names is then this one.
  void move_to(Device target);

  Device device = kCPU;
  bool is_frozen = false;
  std::unique_ptr<plan::Executor> executor = std::make_unique<plan::Executor>();
  CallHistory calls;
  // Takes over the program when the model goes, for the results whose backward is still to come.
  std::shared_ptr<program::Program> lasting_program = std::make_shared<program::Program>();
};

// Takes over a model whose tensors are on that device.
std::shared_ptr<LoadedModel> share(formats::Model&& model, Device device);

// Whether the value is a tensor on another device than this one.
inline bool is_elsewhere(const IValue& value, Device device) {
  return value.isTensor() && value.toTensor().defined() && value.toTensor().device() != device;
}

struct Method::Impl {
  IValue call(const std::vector<IValue>& inputs, const Kwargs& keywords) const;

  std::shared_ptr<LoadedModel> model;
  IValue module;
  std::string name;
  const program::Function& function;
};

}  // namespace taper::jit
