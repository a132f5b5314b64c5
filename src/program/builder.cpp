#include "program/builder.h"

#include <algorithm>
#include <optional>

#include "core/check.h"

namespace taper::program {
namespace {

bool accepts(ArgumentType type, const IValue& value);

bool is_list_of(ArgumentType element_type, const IValue& value) {
  return value.isList() && std::ranges::all_of(value.toListRef(), [&](const IValue& element) {
           return accepts(element_type, element);
         });
}

bool accepts(ArgumentType type, const IValue& value) {
  using enum ArgumentKind;
  if (value.isNone()) return type.optional;
  switch (type.kind) {
    case kTensor: return value.isTensor();
    case kTensorOrScalar: return value.isTensor() || value.isScalar();
    case kScalar:
    case kFloat: return value.isScalar();
    case kInt:
    case kDtype:
    case kLayout:
    case kMemoryFormat: return value.isInt();
    case kBool: return value.isBool();
    case kString: return value.isString();
    case kDevice: return value.isDevice();
    case kIntList: return value.isInt() || is_list_of({kInt}, value);
    case kFloatList: return is_list_of({kFloat}, value);
    case kTensorList: return is_list_of({kTensor}, value);
    case kOptionalTensorList: return is_list_of({kTensor, true}, value);
    case kOptions: break;
  }
  return false;
}

const char* kind_name(ArgumentKind kind) {
  using enum ArgumentKind;
  switch (kind) {
    case kTensor: return "a tensor";
    case kTensorOrScalar: return "a tensor or a number";
    case kScalar:
    case kFloat: return "a number";
    case kInt: return "an integer";
    case kDtype: return "a dtype";
    case kLayout: return "a layout";
    case kMemoryFormat: return "a memory format";
    case kBool: return "a bool";
    case kString: return "a string";
    case kDevice: return "a device";
    case kIntList: return "a list of integers";
    case kFloatList: return "a list of numbers";
    case kTensorList:
    case kOptionalTensorList: return "a list of tensors";
    case kOptions: break;
  }
  return "tensor options";
}

std::string describe_kind(const IValue& value) {
  if (!value.isList() || value.toListRef().empty()) return value.tagKind();
  return str("List of ", value.toListRef().front().tagKind());
}

// For each parameter, the argument that names it or null.
std::vector<const Value*> match_by_name(const std::vector<Parameter>& parameters,
                                        const std::vector<NamedValue>& arguments) {
  std::vector<const Value*> matches(parameters.size());
  for (const auto& [name, value] : arguments) {
    const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
    TAPER_CHECK(parameter != parameters.end(), "it has no argument \"", name, "\"");
    const Value*& match = matches[parameter - parameters.begin()];
    TAPER_CHECK(match == nullptr, "argument \"", name, "\" is given twice");
    TAPER_CHECK(accepts(parameter->type, value.example), "argument \"", name, "\": expected ",
                kind_name(parameter->type.kind), ", got ", describe_kind(value.example));
    match = &value;
  }
  return matches;
}

void mark_last_uses(Program& program) {
  std::vector<bool> needed_later(program.register_count);
  for (const Slot result : program.results) {
    if (!result.is_constant) needed_later[result.index] = true;
  }
  for (size_t i = program.instructions.size(); i-- > 0;) {
    Instruction& instruction = program.instructions[i];
    const auto use = [&](uint32_t index) {
      if (!needed_later[index]) instruction.last_uses.push_back(index);
      needed_later[index] = true;
    };
    std::ranges::for_each(instruction.outputs, use);
    for (const Slot input : instruction.inputs) {
      if (!input.is_constant) use(input.index);
    }
  }
}

}  // namespace

Builder::Builder(uint32_t input_count)
    : program_{.input_count = input_count, .register_count = input_count} {}

Value Builder::constant(IValue value) {
  const Slot slot{.is_constant = true, .index = static_cast<uint32_t>(program_.constants.size())};
  program_.constants.push_back(value);
  return {slot, std::move(value)};
}

Value Builder::list(const std::vector<Value>& elements) {
  Instruction& instruction = program_.instructions.emplace_back();
  instruction.kind = Instruction::Kind::kMakeList;
  std::vector<IValue> examples;
  for (const Value& element : elements) {
    instruction.inputs.push_back(element.slot);
    examples.push_back(element.example);
  }
  return {new_output(instruction), std::move(examples)};
}

Slot Builder::call(const Op& op, std::string node, const std::vector<NamedValue>& arguments) {
  const std::vector<Parameter> parameters = parameters_of(op);
  const std::vector<const Value*> matches = match_by_name(parameters, arguments);
  Instruction instruction{.op = &op, .node = std::move(node)};
  for (size_t i = 0; i < parameters.size(); ++i) {
    const std::optional<IValue>& fallback = parameters[i].default_value;
    if (matches[i] != nullptr) {
      instruction.inputs.push_back(matches[i]->slot);
    } else if (fallback) {
      instruction.inputs.push_back(constant(*fallback).slot);
    } else {
      fail("argument \"", parameters[i].name, "\" is missing");
    }
  }
  return new_output(program_.instructions.emplace_back(std::move(instruction)));
}

std::vector<Slot> Builder::unpack(Slot sequence, size_t count) {
  const Instruction& source = program_.instructions.back();
  Instruction instruction{Instruction::Kind::kUnpack, source.op, source.node, {sequence}};
  std::vector<Slot> elements(count);
  for (Slot& element : elements) element = new_output(instruction);
  program_.instructions.push_back(std::move(instruction));
  return elements;
}

Program Builder::finish(std::vector<Slot> results) && {
  program_.results = std::move(results);
  mark_last_uses(program_);
  return std::move(program_);
}

Slot Builder::new_output(Instruction& instruction) {
  instruction.outputs.push_back(program_.register_count);
  return {.index = program_.register_count++};
}

}  // namespace taper::program
