// Copying the containers of a value, modules too, so that what is tied stays tied.
#pragma once

#include <functional>
#include <map>

#include "core/check.h"
#include "core/containers.h"

namespace taper::jit {

class ValueCopier {
 public:
  // Hears once of each tensor and container, and gives what stands for it. `copy` is the tensor
  // itself, or a new container with copied parts.
  using Finish = std::function<IValue(const IValue& original, IValue copy)>;

  explicit ValueCopier(Finish finish) : finish_(std::move(finish)) {}

  IValue copy(const IValue& value, int depth = 0) {
    const void* identity = ivalue::identity_of(value);
    const bool is_enum =
        value.isObject() && value.toObject()->type->kind == ivalue::ObjectType::kEnum;
    if (identity == nullptr || is_enum) return value;
    if (const auto found = copies_.find(identity); found != copies_.end()) return found->second;
    TAPER_CHECK(depth < ivalue::kMostNesting, "a value is nested more than ", depth, " deep");
    if (value.isTensor()) return copies_[identity] = finish_(value, value);
    std::vector<IValue> parts = copy_all(
        value.isObject() ? value.toObject()->elements : *ivalue::parts_of(value), depth + 1);
    return copies_[identity] = finish_(value, ivalue::with_parts(value, std::move(parts)));
  }

  std::vector<IValue> copy_all(ArrayRef<IValue> values, int depth = 0) {
    std::vector<IValue> copies;
    copies.reserve(values.size());
    for (const IValue& value : values) copies.push_back(copy(value, depth));
    return copies;
  }

 private:
  Finish finish_;
  std::map<const void*, IValue> copies_;
};

}  // namespace taper::jit
