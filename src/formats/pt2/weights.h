// The parameters, buffers and constants of an exported program.
#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "formats/json.h"
#include "formats/kept_file.h"
#include "formats/storages.h"
#include "taper/tensor.h"

namespace taper::formats::pt2 {

// A weight is read when it is first asked for. Tied weights share their storage.
class Weights {
 public:
  struct Used {
    std::string name;
    std::string kind;
    Tensor tensor;
    size_t position;
  };

  Weights(const Archive& archive, const std::string& model_name);

  // `used` keeps the order of these calls, which is the module's.
  void declare(std::string_view name);

  // Takes a name such as "layer1.conv.weight", and the kind that the program's signature gives it.
  Tensor read(std::string_view name, std::string_view kind);

  const std::vector<Used>& used() const { return used_; }
  int64_t total_bytes() const;
  // All but the file's own entries.
  KeptFile kept() const;

 private:
  // Where a weight lies, or else the weight itself.
  struct Payload {
    std::string entry;
    const Json* description = nullptr;
    Tensor tensor;
    size_t position = 0;
  };

  void add_listed(std::string_view folder, const std::string& list);
  void add_pickled(const std::string& entry);
  Tensor read_listed(const Payload& payload);

  const Archive& archive_;
  StorageReader storages_;
  std::list<JsonDocument> lists_;
  std::map<std::string, Payload, std::less<>> payloads_;
  std::vector<Used> used_;
  std::vector<KeptFile> pickled_;
  size_t declared_count_ = 0;
};

}  // namespace taper::formats::pt2
