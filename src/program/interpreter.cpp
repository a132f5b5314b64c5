#include "program/interpreter.h"

#include "core/check.h"
#include "core/primitive.h"
#include "core/storage.h"
#include "program/trial.h"

namespace taper::program {
namespace {

using Kind = Instruction::Kind;

// TorchScript has no recursion, so only a damaged program goes this deep.
constexpr int kMostCalls = 200;

void depend_on(const IValue& owner, const ivalue::Changes& changes) {
  if (changes.by_model) throw ValueNeeded();
  Observer::current()->depend_on({std::make_shared<IValue>(owner), &changes.count});
}

// A plan takes in whatever it finds in the lists and dicts of an attribute.
void depend_on_content(const IValue& value, int depth = 0) {
  if (value.isObject()) return;
  if (depth == ivalue::kMostNesting) throw ValueNeeded();
  if (value.isList()) depend_on(value, value.list_data().changes);
  if (value.isGenericDict()) depend_on(value, value.dict_data().changes);
  for (const IValue& part : ivalue::parts_of(value).value_or(ArrayRef<IValue>())) {
    depend_on_content(part, depth + 1);
  }
}

const IValue& get_attribute(const IValue& owner, std::string_view name) {
  const ivalue::Object& object = *owner.toObject();
  const size_t index = object.type->index_of(name);
  if (is_recording() && !object.is_scratch) {
    depend_on(owner, object.changes[index]);
    depend_on_content(object.elements[index]);
  }
  return object.elements[index];
}

void set_attribute(ivalue::Object& object, std::string_view name, IValue value) {
  const size_t index = object.type->index_of(name);
  Trial::note_change(object, object.changes[index]);
  object.elements[index] = std::move(value);
}

std::vector<IValue> gather(const std::vector<Slot>& slots, const Frame& frame) {
  std::vector<IValue> values;
  values.reserve(slots.size());
  for (const Slot slot : slots) values.push_back(frame[slot]);
  return values;
}

void scatter(ArrayRef<IValue> values, const std::vector<uint32_t>& outputs, Frame& frame) {
  TAPER_CHECK(values.size() == outputs.size(), "expected ", outputs.size(), " results, got ",
              values.size());
  for (size_t i = 0; i < outputs.size(); ++i) frame.registers[outputs[i]] = values[i];
}

}  // namespace

std::vector<IValue> Interpreter::call(const Function& function, std::vector<IValue> inputs) {
  TAPER_CHECK(inputs.size() == function.parameters.size(), "expected ", function.parameters.size(),
              " inputs, got ", inputs.size());
  TAPER_CHECK(++depth_ < kMostCalls, "calls are nested more than ", kMostCalls, " deep");
  Frame frame(function);
  if (!inputs.empty() && inputs[0].isModule()) frame.module = inputs[0].toObject().get();
  std::ranges::move(inputs, frame.registers.begin());
  run_block(function.body, frame);
  --depth_;
  return gather(function.results, frame);
}

void Interpreter::run_block(const Block& block, Frame& frame) {
  for (const Instruction& instruction : block) execute(instruction, frame);
}

IValue Interpreter::run_callee(const Instruction& instruction, ArrayRef<IValue> arguments) {
  if (Observer* observer = Observer::current()) observer->begin_call(instruction.name);
  return instruction.callee->call(arguments);
}

IValue Interpreter::invoke(const Instruction& instruction, const Frame& frame) {
  const Function* function = instruction.function;
  std::vector<IValue> inputs = gather(instruction.inputs, frame);
  if (function == nullptr) {
    const ivalue::ObjectType& type = *inputs[0].toObject()->type;
    const auto found = instruction.methods->find(&type);
    TAPER_CHECK(found != instruction.methods->end(), type.name, " has no method ",
                instruction.name);
    function = found->second;
  }
  const std::vector<FormalParameter>& parameters = function->parameters;
  while (inputs.size() < parameters.size() && parameters[inputs.size()].default_value) {
    inputs.push_back(*parameters[inputs.size()].default_value);
  }
  return std::move(call(*function, std::move(inputs)).front());
}

// Runs an instruction that has no others inside it.
void Interpreter::run_step(const Instruction& instruction, Frame& frame) try {
  for (const Slot input : instruction.inputs) arguments_.push_back(frame[input]);
  if (instruction.kind == Kind::kCall) {
    frame.registers[instruction.outputs[0]] = run_callee(instruction, arguments_);
  } else {
    scatter(instruction.kind == Kind::kMove ? ArrayRef<IValue>(arguments_)
                                            : ivalue::elements_of(arguments_[0]),
            instruction.outputs, frame);
  }
  arguments_.clear();
} catch (const ValueNeeded&) {
  throw;
} catch (const Error& error) {
  if (instruction.name.empty()) throw;
  error.rethrow_with(str(instruction.name, ": ", error.what()));
}

void Interpreter::execute(const Instruction& instruction, Frame& frame) {
  const std::vector<Slot>& inputs = instruction.inputs;
  switch (instruction.kind) {
    case Kind::kCall:
    case Kind::kMove:
    case Kind::kUnpack: run_step(instruction, frame); break;
    case Kind::kGetAttribute:
      frame.registers[instruction.outputs[0]] = get_attribute(frame[inputs[0]], instruction.name);
      break;
    case Kind::kSetAttribute:
      set_attribute(*frame[inputs[0]].toObject(), instruction.name, frame[inputs[1]]);
      break;
    case Kind::kInvoke: frame.registers[instruction.outputs[0]] = invoke(instruction, frame); break;
    case Kind::kIf: run_block(instruction.blocks[frame[inputs[0]].toBool() ? 0 : 1], frame); break;
    case Kind::kLoop:
      while (frame[inputs[0]].toBool()) run_block(instruction.blocks[0], frame);
      break;
  }
  for (const uint32_t unused : instruction.last_uses) frame.registers[unused] = {};
}

}  // namespace taper::program
