#include "formats/script/left_out.h"

#include <algorithm>

namespace taper::formats::script {
namespace {

using program::Function;
using program::Instruction;
// The object in each register, or null for any other value.
using Objects = std::vector<const ivalue::Object*>;

class Walk {
 public:
  bool must_call(const Function& function, const ivalue::Object* self) {
    constexpr int kDeepest = 100;
    const auto [known, is_new] = answers_.try_emplace({&function, self}, false);
    if (!is_new || depth_ == kDeepest) return known->second;
    Objects objects(function.register_count + 1);
    objects[0] = self;
    ++depth_;
    known->second = must_call(function.body, objects);
    --depth_;
    return known->second;
  }

 private:
  bool must_call(const program::Block& block, Objects& objects) {
    return std::ranges::any_of(block,
                               [&](const Instruction& step) { return must_call(step, objects); });
  }

  bool must_call(const Instruction& step, Objects& objects) {
    const auto input = [&](size_t i) {
      const bool is_register = i < step.inputs.size() && !step.inputs[i].is_constant;
      return is_register ? objects[step.inputs[i].index] : nullptr;
    };
    const ivalue::Object* const first = input(0);
    switch (step.kind) {
      case Instruction::Kind::kCall: return is_left_out(step.name.substr(0, step.name.find(' ')));
      case Instruction::Kind::kIf:
        return must_call(step.blocks[0], objects) && must_call(step.blocks[1], objects);
      case Instruction::Kind::kMove:
        for (size_t i = 0; i < step.outputs.size(); ++i) objects[step.outputs[i]] = input(i);
        return false;
      case Instruction::Kind::kGetAttribute:
        objects[step.outputs[0]] = first != nullptr ? part_of(*first, step.name) : nullptr;
        return false;
      case Instruction::Kind::kInvoke:
        if (step.function != nullptr) return must_call(*step.function, first);
        return first != nullptr && step.methods->contains(first->type.get()) &&
               must_call(*step.methods->at(first->type.get()), first);
      default: return false;
    }
  }

  static const ivalue::Object* part_of(const ivalue::Object& owner, const std::string& name) {
    const std::optional<size_t> index = owner.type->find(name);
    if (!index || !owner.elements[*index].isObject()) return nullptr;
    return owner.elements[*index].toObject().get();
  }

  std::map<std::pair<const void*, const void*>, bool> answers_;
  int depth_ = 0;
};

}  // namespace

bool must_call_left_out_op(const program::Program& program, const IValue& root) {
  const ivalue::Object& object = *root.toObject();
  return std::ranges::any_of(program.methods, [&](const auto& named) {
    const Function* const method = program.find_method(*object.type, named.first);
    return method != nullptr && Walk().must_call(*method, &object);
  });
}

}  // namespace taper::formats::script
