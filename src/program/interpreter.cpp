// The interpreter, which defines what a program means.
#include "core/check.h"
#include "core/primitive.h"
#include "core/storage.h"
#include "program/nesting.h"
#include "program/program.h"

namespace taper::program {
namespace {

// The state of one call.
class Frame {
 public:
  Frame(const Program& program, const std::vector<IValue>& inputs)
      : program_(program), registers_(program.register_count) {
    TAPER_CHECK(inputs.size() == program.input_count, "expected ", program.input_count,
                " inputs, got ", inputs.size());
    std::ranges::copy(inputs, registers_.begin());
  }

  void execute(const Instruction& instruction) {
    gather(instruction.inputs);
    switch (instruction.kind) {
      case Instruction::Kind::kCall:
        registers_[instruction.outputs[0]] = instruction.op->call(arguments_.data());
        break;
      case Instruction::Kind::kMakeList: registers_[instruction.outputs[0]] = arguments_; break;
      case Instruction::Kind::kUnpack: unpack(arguments_[0], instruction.outputs); break;
    }
    arguments_.clear();
    for (const uint32_t unused : instruction.last_uses) registers_[unused] = {};
  }

  std::vector<IValue> take_results() {
    gather(program_.results);
    return std::move(arguments_);
  }

 private:
  void gather(const std::vector<Slot>& slots) {
    for (const Slot slot : slots) {
      arguments_.push_back((slot.is_constant ? program_.constants : registers_)[slot.index]);
    }
  }

  void unpack(const IValue& sequence, const std::vector<uint32_t>& outputs) {
    const ArrayRef<IValue> elements = elements_of(sequence);
    TAPER_CHECK(elements.size() == outputs.size(), "expected ", outputs.size(), " results, got ",
                elements.size());
    for (size_t i = 0; i < outputs.size(); ++i) registers_[outputs[i]] = elements[i];
  }

  const Program& program_;
  std::vector<IValue> registers_;
  std::vector<IValue> arguments_;
};

}  // namespace

std::string describe_call(std::string_view op, std::string_view node) {
  return node.empty() ? str(op) : str(op, " (node \"", node, "\")");
}

std::vector<IValue> interpret(const Program& program, const std::vector<IValue>& inputs) {
  Frame frame(program, inputs);
  Observer* const observer = Observer::current();
  for (const Instruction& instruction : program.instructions) {
    if (observer != nullptr && instruction.op != nullptr) {
      observer->begin_call(describe_call(instruction.op->name, instruction.node));
    }
    try {
      frame.execute(instruction);
    } catch (const ValueNeeded&) {
      throw;
    } catch (const Error& error) {
      if (instruction.op == nullptr) throw;
      fail(describe_call(instruction.op->name, instruction.node), ": ", error.what());
    }
  }
  return frame.take_results();
}

}  // namespace taper::program
