// Builder: how a reader writes a Program. It binds and checks each call's arguments, once.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "program/program.h"

namespace taper::program {

// A value while its program is being built.
struct Value {
  Slot slot;
  // A constant's value. For a register, any value of its kind, such as an undefined Tensor.
  IValue example;
};

struct NamedValue {
  std::string_view name;
  Value value;
};

class Builder {
 public:
  explicit Builder(uint32_t input_count);

  static Slot input(uint32_t index) { return {.index = index}; }

  Value constant(IValue value);

  Value list(const std::vector<Value>& elements);

  // Fills in defaults. Throws for an argument that is unknown, repeated, missing or of a wrong
  // kind.
  Slot call(const Op& op, std::string node, const std::vector<NamedValue>& arguments);

  // The elements of a tuple or list that the latest call gave.
  std::vector<Slot> unpack(Slot sequence, size_t count);

  Program finish(std::vector<Slot> results) &&;

 private:
  Slot new_output(Instruction& instruction);

  Program program_;
};

}  // namespace taper::program
