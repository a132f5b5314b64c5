// Builder: how a reader writes a Function.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "program/program.h"

namespace taper::program {

class Builder {
 public:
  explicit Builder(std::vector<FormalParameter> parameters);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder() = default;

  static Slot input(size_t index) { return {.index = static_cast<uint32_t>(index)}; }

  Slot constant(IValue value);
  Slot new_register();

  // Appends the instruction, with that many new registers as its outputs.
  std::vector<Slot> emit(Instruction instruction, size_t outputs);

  // `origin` is how messages name the call.
  Slot call(Callee callee, std::string origin, std::vector<Slot> arguments);
  // A call by name, with no keywords.
  Slot call(std::string_view name, std::vector<Slot> arguments, std::string origin = "");
  void move(std::vector<Slot> values, const std::vector<Slot>& registers);
  std::vector<Slot> unpack(Slot sequence, size_t count, std::string origin);

  // Gives what `write` emits, in place of appending it.
  Block nested(const std::function<void()>& write);
  void branch(Slot condition, Block if_true, Block if_false);
  void loop(Slot condition, Block body);
  // A loop that runs `count` times. `write` emits its body, given the number of the turn.
  void repeat(Slot count, const std::function<void(Slot)>& write);

  Function finish(std::vector<Slot> results) &&;

 private:
  Function function_;
  Block* block_ = &function_.body;
};

}  // namespace taper::program
