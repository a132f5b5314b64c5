// Program: what every model format is read into, a list of instructions over registers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ops/op.h"

namespace taper::program {

// Where a value is kept: among the program's constants, or in a register of one call.
struct Slot {
  bool is_constant = false;
  uint32_t index = 0;
};

struct Instruction {
  enum class Kind : uint8_t {
    kCall,      // one input for each parameter of `op`, and one output
    kMakeList,  // the inputs become the elements of one output
    kUnpack,    // the elements of one list or tuple become the outputs
  };

  Kind kind = Kind::kCall;
  const Op* op = nullptr;  // for kUnpack, the op whose result it is; null for kMakeList
  std::string node;        // the name in the model's file, for messages
  std::vector<Slot> inputs;
  std::vector<uint32_t> outputs;
  std::vector<uint32_t> last_uses;  // the registers that nothing needs afterwards
};

// The inputs arrive in the first registers, and each register is assigned once.
struct Program {
  std::vector<IValue> constants;  // the weights too
  std::vector<Instruction> instructions;
  std::vector<Slot> results;
  uint32_t input_count = 0;
  uint32_t register_count = 0;
};

// How a message names a call.
std::string describe_call(std::string_view op, std::string_view node);

// Runs the program op by op. An Error from an op gains the names of the op and its node.
std::vector<IValue> interpret(const Program& program, const std::vector<IValue>& inputs);

}  // namespace taper::program
