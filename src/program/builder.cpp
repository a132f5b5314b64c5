#include "program/builder.h"

#include <utility>

namespace taper::program {
namespace {

using Kind = Instruction::Kind;
using Live = std::vector<bool>;

void mark_last_uses(Block& block, Live& live, bool marks);

// Adds to `live` what the instruction's blocks need.
void mark_in_blocks(Instruction& instruction, const Live& after, Live& live, bool marks) {
  const bool repeats = instruction.kind == Kind::kLoop;
  for (Block& inner : instruction.blocks) {
    Live needed = repeats ? live : after;
    mark_last_uses(inner, needed, marks && !repeats);
    for (size_t i = 0; i < live.size(); ++i) needed[i] = needed[i] || live[i];
    live = needed;
    if (repeats && marks) mark_last_uses(inner, needed, true);
  }
  // What the blocks alone needed may have outlived them, in a branch that did not use it.
  for (uint32_t i = 0; marks && i < live.size(); ++i) {
    if (live[i] && !after[i]) instruction.last_uses.push_back(i);
  }
}

// Turns the registers that are needed after the block into those that are needed before it. Inside
// a loop, `marks` is false for a first pass that finds what one turn leaves for the next.
void mark_last_uses(Block& block, Live& live, bool marks) {
  for (size_t position = block.size(); position-- > 0;) {
    Instruction& instruction = block[position];
    const Live after = instruction.blocks.empty() ? Live() : live;
    std::vector<uint32_t> touched = instruction.outputs;
    for (const Slot input : instruction.inputs) {
      if (!input.is_constant) touched.push_back(input.index);
    }
    for (const uint32_t index : touched) {
      if (marks && !live[index]) instruction.last_uses.push_back(index);
    }
    for (size_t i = 0; i < touched.size(); ++i) live[touched[i]] = i >= instruction.outputs.size();
    if (!instruction.blocks.empty()) mark_in_blocks(instruction, after, live, marks);
  }
}

}  // namespace

Builder::Builder(std::vector<FormalParameter> parameters)
    : function_{.parameters = std::move(parameters)} {
  function_.register_count = function_.parameters.size();
}

Slot Builder::constant(IValue value) {
  function_.constants.push_back(std::move(value));
  return {.is_constant = true, .index = static_cast<uint32_t>(function_.constants.size() - 1)};
}

Slot Builder::new_register() { return {.index = function_.register_count++}; }

std::vector<Slot> Builder::emit(Instruction instruction, size_t outputs) {
  std::vector<Slot> slots(outputs);
  for (Slot& slot : slots) {
    slot = new_register();
    instruction.outputs.push_back(slot.index);
  }
  block_->push_back(std::move(instruction));
  return slots;
}

Slot Builder::call(Callee callee, std::string origin, std::vector<Slot> arguments) {
  return emit({.name = std::move(origin),
               .inputs = std::move(arguments),
               .callee = std::make_shared<Callee>(std::move(callee))},
              1)[0];
}

Slot Builder::call(std::string_view name, std::vector<Slot> arguments, std::string origin) {
  Callee callee(name, arguments.size());
  return call(std::move(callee), std::move(origin), std::move(arguments));
}

void Builder::move(std::vector<Slot> values, const std::vector<Slot>& registers) {
  Instruction instruction{.kind = Kind::kMove, .inputs = std::move(values)};
  for (const Slot target : registers) instruction.outputs.push_back(target.index);
  emit(std::move(instruction), 0);
}

std::vector<Slot> Builder::unpack(Slot sequence, size_t count, std::string origin) {
  return emit({Kind::kUnpack, std::move(origin), {sequence}}, count);
}

Block Builder::nested(const std::function<void()>& write) {
  Block block;
  Block* const outer = std::exchange(block_, &block);
  write();
  block_ = outer;
  return block;
}

void Builder::branch(Slot condition, Block if_true, Block if_false) {
  emit({.kind = Kind::kIf, .inputs = {condition}}, 0);
  block_->back().blocks.push_back(std::move(if_true));
  block_->back().blocks.push_back(std::move(if_false));
}

void Builder::loop(Slot condition, Block body) {
  emit({.kind = Kind::kLoop, .inputs = {condition}}, 0);
  block_->back().blocks.push_back(std::move(body));
}

void Builder::repeat(Slot count, const std::function<void(Slot)>& write) {
  const Slot end = new_register();
  const Slot index = new_register();
  const Slot goes_on = new_register();
  const auto test = [&] { move({call("aten::lt", {index, end})}, {goes_on}); };
  move({count, constant(0)}, {end, index});
  test();
  loop(goes_on, nested([&] {
         write(index);
         move({call("aten::add", {index, constant(1)})}, {index});
         test();
       }));
}

Function Builder::finish(std::vector<Slot> results) && {
  Live live(function_.register_count);
  for (const Slot result : results) {
    if (!result.is_constant) live[result.index] = true;
  }
  mark_last_uses(function_.body, live, true);
  function_.results = std::move(results);
  return std::move(function_);
}

}  // namespace taper::program
