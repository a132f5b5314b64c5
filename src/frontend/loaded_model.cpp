#include "frontend/loaded_model.h"

#include <unordered_set>

namespace taper::jit {
namespace {

// What names a device, among all that a model holds.
struct Placed {
  std::vector<TensorImpl*> tensors;
  std::vector<IValue*> devices;
};

// It uses no recursion, since a model's values can nest deeply.
Placed find_placed(formats::Model& model) {
  std::vector<const IValue*> pending{&model.root};
  for (const auto& [name, function] : model.program.functions) {
    for (const IValue& constant : function.constants) pending.push_back(&constant);
    for (const program::FormalParameter& parameter : function.parameters) {
      if (parameter.default_value) pending.push_back(&*parameter.default_value);
    }
  }
  model.kept.for_each_tensor([&](const IValue& tensor) { pending.push_back(&tensor); });
  Placed placed;
  std::unordered_set<const void*> seen{nullptr};
  while (!pending.empty()) {
    const IValue& value = *pending.back();
    pending.pop_back();
    // Only the view of a container's parts is constant.
    if (value.isDevice()) placed.devices.push_back(const_cast<IValue*>(&value));
    if (!seen.insert(ivalue::identity_of(value)).second) continue;
    if (value.isTensor()) {
      placed.tensors.push_back(&value.toTensor().impl());
      continue;
    }
    const ArrayRef<IValue> parts =
        value.isObject() ? value.toObject()->elements : *ivalue::parts_of(value);
    for (const IValue& part : parts) pending.push_back(&part);
  }
  return placed;
}

// A GPU gets its memory back when a model goes.
void destroy(LoadedModel* model) {
  *model->lasting_program = std::move(model->program);
  const Device device = std::unique_ptr<LoadedModel>(model)->device;
  empty_cache(device);
}

}  // namespace

std::shared_ptr<LoadedModel> share(formats::Model&& model, Device device) {
  std::shared_ptr<LoadedModel> loaded(new LoadedModel(std::move(model)), destroy);
  loaded->device = device;
  for (const auto& type : loaded->types) {
    if (type->kind == ivalue::ObjectType::kModule) type->model = loaded;
  }
  return loaded;
}

void LoadedModel::move_to(Device target) {
  // The plans go first, which makes room for the weights that gave up their memory.
  executor = std::make_unique<plan::Executor>();
  const auto [tensors, devices] = find_placed(*this);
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
  for (IValue* named : devices) *named = target;
  empty_cache(std::exchange(device, target));
}

}  // namespace taper::jit
