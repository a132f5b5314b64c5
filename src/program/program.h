// Program: what every model format is read into. A function is a tree of instructions over
// registers.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/containers.h"
#include "program/callee.h"
#include "program/type.h"

namespace taper::program {

// Where a value is kept: among the function's constants, or in a register of one call.
struct Slot {
  bool is_constant = false;
  uint32_t index = 0;
};

struct Function;
struct Instruction;
using Block = std::vector<Instruction>;

// The methods of one name, by the type that has them.
using Methods = std::map<const ivalue::ObjectType*, const Function*>;

struct Instruction {
  enum class Kind : uint8_t {
    kCall,          // `callee` on the inputs, with one output
    kMove,          // all the inputs are read, and then each goes to its output
    kUnpack,        // the elements of one list or tuple become the outputs
    kGetAttribute,  // `name` of the one input
    kSetAttribute,  // `name` of the first input becomes the second
    kInvoke,        // `function`, or else the first input's method among `methods`
    kIf,            // the first block if the input is true, and else the second
    kLoop,          // the block, for as long as the input is true
  };

  Kind kind = Kind::kCall;
  std::string name;  // an attribute or method, or else how messages name the instruction
  std::vector<Slot> inputs;
  std::vector<uint32_t> outputs;
  std::vector<Block> blocks;
  std::shared_ptr<const Callee> callee;
  const Function* function = nullptr;
  const Methods* methods = nullptr;
  std::vector<uint32_t> last_uses;  // the registers that nothing needs afterwards
};

struct FormalParameter {
  std::string name;
  Type type;
  std::optional<IValue> default_value;
};

// The inputs arrive in the first registers. A register that was never written holds None.
struct Function {
  std::vector<FormalParameter> parameters;
  Type result_type;
  std::vector<IValue> constants;  // an exported program's weights too
  Block body;
  std::vector<Slot> results;
  uint32_t register_count = 0;
};

// Instructions point into these maps, whose nodes never move.
struct Program {
  std::map<std::string, Function> functions;
  std::map<std::string, Methods, std::less<>> methods;

  // Null if the type has no such method.
  const Function* find_method(const ivalue::ObjectType& type, std::string_view name) const {
    const auto named = methods.find(name);
    if (named == methods.end()) return nullptr;
    const auto found = named->second.find(&type);
    return found == named->second.end() ? nullptr : found->second;
  }
};

}  // namespace taper::program
