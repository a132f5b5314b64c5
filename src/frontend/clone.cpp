// Module::clone and freeze: a second model that shares nothing which can change.
#include "frontend/loaded_model.h"
#include "frontend/value_copier.h"
#include "taper/tuning.h"

namespace taper::jit {
namespace {

using ivalue::ObjectType;

// What is tied in the original is tied in the copy.
class Copier {
 public:
  explicit Copier(bool keeps_gradients) : keeps_gradients_(keeps_gradients) {}

  // A module's type names its model, so the copy needs types of its own.
  std::shared_ptr<ObjectType> add_type(const std::shared_ptr<ObjectType>& type) {
    if (type->kind != ObjectType::kModule) return type;
    return types_[type.get()] = std::make_shared<ObjectType>(*type);
  }

  IValue copy(const IValue& value) { return values_.copy(value); }

  program::Program copy(const program::Program& original) {
    program::Program program{original.functions};
    for (const auto& [name, function] : original.functions)
      functions_[&function] = &program.functions[name];
    for (const auto& [name, methods] : original.methods) {
      program::Methods& copied = program.methods[name];
      for (const auto& [type, function] : methods)
        copied[types_.contains(type) ? types_[type].get() : type] = functions_[function];
    }
    for (auto& [name, function] : program.functions) {
      for (IValue& constant : function.constants) constant = copy(constant);
      for (program::FormalParameter& parameter : function.parameters) {
        if (parameter.default_value) parameter.default_value = copy(*parameter.default_value);
      }
      relink(function.body, program);
    }
    return program;
  }

 private:
  IValue copy_tensor(const Tensor& tensor) {
    const TensorImpl& original = tensor.impl();
    Storage& storage = *original.storage;
    StoragePtr& copied = storages_[&storage];
    if (!copied) copied = transfer(storage, storage.device());
    if (storage.belongs_to_model()) copied->give_to_model();
    Tensor copy = tensor_on(copied, original.dtype, original.geometry);
    copy.impl().is_number = original.is_number;
    return copy.set_requires_grad(keeps_gradients_ && tensor.requires_grad());
  }

  IValue finish(const IValue& original, IValue copied) {
    if (original.isTensor()) return copy_tensor(original.toTensor());
    if (original.isModule()) {
      const auto type = types_.find(original.toObject()->type.get());
      if (type != types_.end()) copied.toObject()->type = type->second;
    }
    return copied;
  }

  void relink(program::Block& block, program::Program& program) {
    for (program::Instruction& instruction : block) {
      instruction.function = functions_[instruction.function];
      if (instruction.methods != nullptr) instruction.methods = &program.methods[instruction.name];
      for (program::Block& inner : instruction.blocks) relink(inner, program);
    }
  }

  bool keeps_gradients_;
  std::map<const ObjectType*, std::shared_ptr<ObjectType>> types_;
  std::map<const program::Function*, const program::Function*> functions_;
  ValueCopier values_{[this](const IValue& original, IValue copied) {
    return finish(original, std::move(copied));
  }};
  std::map<const Storage*, StoragePtr> storages_;
};

Module copy_model(const Module& module, bool keeps_gradients) {
  const LoadedModel& original = module.model();
  const auto lock = original.executor->workspace().hold_weights();
  Copier copier(keeps_gradients);
  formats::Model copy{.info = original.info,
                      .attribute_types = original.attribute_types,
                      .exported = original.exported,
                      .kept = original.kept};
  copy.kept.for_each_tensor([&](IValue& tensor) { tensor = copier.copy(tensor); });
  for (const auto& type : original.types) copy.types.push_back(copier.add_type(type));
  copy.program = copier.copy(original.program);
  copy.root = copier.copy(module._ivalue());
  const std::shared_ptr<LoadedModel> loaded = share(std::move(copy), original.device);
  return {loaded, loaded->root};
}

}  // namespace

Module Module::clone() const { return copy_model(*this, /*keeps_gradients=*/true); }

Module freeze(const Module& module, const std::optional<std::vector<std::string>>& /*preserved*/,
              bool /*optimize_numerics*/) {
  TAPER_CHECK(!module.is_training(), "expected a module in eval mode to freeze; call eval() first");
  Module frozen = copy_model(module, /*keeps_gradients=*/false);
  frozen.model().is_frozen = true;
  return frozen;
}

Module optimize_for_inference(const Module& module,
                              const std::vector<std::string>& /*other_methods*/) {
  return module.model().is_frozen ? module : freeze(module);
}

}  // namespace taper::jit
