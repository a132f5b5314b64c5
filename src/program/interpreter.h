// The interpreter, which defines what a program means.
#pragma once

#include <vector>

#include "program/program.h"

namespace taper::program {

// The state of one call of a function.
struct Frame {
  explicit Frame(const Function& called) : function(called), registers(called.register_count) {}

  const IValue& operator[](Slot slot) const {
    return (slot.is_constant ? function.constants : registers)[slot.index];
  }

  const Function& function;
  std::vector<IValue> registers;
  const void* module = nullptr;  // whose method this is
};

// It serves one thread. An Error from an op gains the instruction's name.
class Interpreter {
 public:
  virtual ~Interpreter() = default;

  std::vector<IValue> call(const Function& function, std::vector<IValue> inputs);
  void execute(const Instruction& instruction, Frame& frame);

 protected:
  // A planner takes over these two.
  virtual void run_block(const Block& block, Frame& frame);
  virtual IValue run_callee(const Instruction& instruction, ArrayRef<IValue> arguments);

 private:
  IValue invoke(const Instruction& instruction, const Frame& frame);
  void run_step(const Instruction& instruction, Frame& frame);

  std::vector<IValue> arguments_;
  int depth_ = 0;
};

}  // namespace taper::program
