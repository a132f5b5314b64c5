#include "frontend/loaded_model.h"

#include <unordered_set>

namespace taper::jit {
namespace {

// All that a model holds, found without recursion, since its values can nest deeply.
std::vector<TensorImpl*> tensors_of(const formats::Model& model) {
  std::vector<const IValue*> pending{&model.root};
  for (const auto& [name, function] : model.program.functions) {
    for (const IValue& constant : function.constants) pending.push_back(&constant);
    for (const program::FormalParameter& parameter : function.parameters) {
      if (parameter.default_value) pending.push_back(&*parameter.default_value);
    }
  }
  std::vector<TensorImpl*> tensors;
  std::unordered_set<const void*> seen{nullptr};
  while (!pending.empty()) {
    const IValue& value = *pending.back();
    pending.pop_back();
    if (!seen.insert(ivalue::identity_of(value)).second) continue;
    if (value.isTensor()) {
      tensors.push_back(&value.toTensor().impl());
      continue;
    }
    const ArrayRef<IValue> parts =
        value.isObject() ? value.toObject()->elements : *ivalue::parts_of(value);
    for (const IValue& part : parts) pending.push_back(&part);
  }
  return tensors;
}

}  // namespace

void LoadedModel::move_to(Device target) {
  const std::vector<TensorImpl*> tensors = tensors_of(*this);
  // Whole storages move, so that ties and views stay. Nothing changes until all have moved.
  std::unordered_map<StoragePtr, StoragePtr> moved;
  for (const TensorImpl* tensor : tensors) {
    if (tensor->storage->device() == target || moved.contains(tensor->storage)) continue;
    StoragePtr& copy = moved[tensor->storage] = transfer(*tensor->storage, target);
    copy->inherit_from(*tensor->storage);
  }
  for (TensorImpl* tensor : tensors) {
    if (const auto found = moved.find(tensor->storage); found != moved.end()) {
      tensor->storage = found->second;
    }
  }
  moved.clear();
  for (auto& [name, function] : program.functions) {
    for (IValue& constant : function.constants) {
      if (constant.isDevice()) constant = target;
    }
  }
  executor = std::make_unique<plan::Executor>();
  empty_cache(std::exchange(device, target));
}

}  // namespace taper::jit
