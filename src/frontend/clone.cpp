// Module::clone: a second model that shares nothing which can change.
#include "frontend/loaded_model.h"

namespace taper::jit {
namespace {

using ivalue::ObjectType;

// What is tied in the original is tied in the copy.
class Copier {
 public:
  // A module's type names its model, so the copy needs types of its own.
  std::shared_ptr<ObjectType> add_type(const std::shared_ptr<ObjectType>& type) {
    if (type->kind != ObjectType::kModule) return type;
    return types_[type.get()] = std::make_shared<ObjectType>(*type);
  }

  IValue copy(const IValue& value, int depth = 0) {
    const void* identity = ivalue::identity_of(value);
    if (identity == nullptr) return value;
    if (const auto found = values_.find(identity); found != values_.end()) return found->second;
    TAPER_CHECK(depth < ivalue::kMostNesting, "a value is nested more than ", depth, " deep");
    IValue copied = value.isTensor() ? copy_tensor(value.toTensor()) : copy_parts(value, depth);
    return values_[identity] = std::move(copied);
  }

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
    const StoragePtr& storage = tensor.impl().storage;
    StoragePtr& copied = storages_[storage.get()];
    if (!copied) copied = transfer(*storage, storage->device());
    if (storage->belongs_to_model()) copied->give_to_model();
    Tensor copy = tensor_on(copied, tensor.scalar_type(), tensor.impl().geometry);
    copy.impl().is_number = tensor.impl().is_number;
    return copy;
  }

  IValue copy_parts(const IValue& value, int depth) {
    if (value.isObject() && value.toObject()->type->kind == ObjectType::kEnum) return value;
    std::vector<IValue> parts =
        value.isObject() ? value.toObject()->elements : ivalue::parts_of(value)->vec();
    for (IValue& part : parts) part = copy(part, depth + 1);
    IValue copied = ivalue::with_parts(value, std::move(parts));
    if (value.isModule()) {
      const auto type = types_.find(value.toObject()->type.get());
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

  std::map<const ObjectType*, std::shared_ptr<ObjectType>> types_;
  std::map<const program::Function*, const program::Function*> functions_;
  std::map<const void*, IValue> values_;
  std::map<const Storage*, StoragePtr> storages_;
};

}  // namespace

Module Module::clone() const {
  const LoadedModel& original = model();
  const auto lock = original.executor->workspace().hold_weights();
  Copier copier;
  formats::Model copy{.info = original.info,
                      .attribute_types = original.attribute_types,
                      .exported = original.exported};
  for (const auto& type : original.types) copy.types.push_back(copier.add_type(type));
  copy.program = copier.copy(original.program);
  copy.root = copier.copy(object_);
  const std::shared_ptr<LoadedModel> loaded = share(std::move(copy), original.device);
  return {loaded, loaded->root};
}

}  // namespace taper::jit
