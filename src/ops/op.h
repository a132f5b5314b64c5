// Op: one row of the op table, as programs see it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "taper/ivalue.h"

namespace taper {

enum class ArgumentKind : uint8_t {
  kTensor,
  kTensorOrScalar,
  kScalar,
  kInt,
  kFloat,
  kBool,
  kString,
  kDtype,
  kLayout,
  kDevice,
  kMemoryFormat,
  kIntList,
  kFloatList,
  kTensorList,
  kOptionalTensorList,
  kAny,
  kOptions,  // one C++ parameter, and four in a program: dtype, layout, device, pin_memory
};

struct ArgumentType {
  ArgumentKind kind = ArgumentKind::kTensor;
  bool optional = false;
};

struct Op {
  std::string_view name;  // "aten::add.Tensor", or "aten::relu" for a default overload
  // "self!, other, *, alpha=1": `!` marks what the op writes to, and keyword-only names follow `*`.
  std::string_view signature;
  std::span<const ArgumentType> types;
  // Takes one value for each of `parameters_of`. Several results come as a tuple, and no result as
  // None.
  IValue (*call)(const IValue* arguments) = nullptr;
  // Takes the place of `call` in a user's op, and is null until the op has an implementation.
  const std::function<IValue(const IValue*)>* closure = nullptr;
};

struct Parameter {
  std::string_view name;
  ArgumentType type;
  std::optional<IValue> default_value;
  bool keyword_only = false;
  bool written = false;
};

std::vector<Parameter> parameters_of(const Op& op);

// Null if this build has no such op.
const Op* find_op(std::string_view name);

// Whether taper has the op, but this build's op list left it out. The name may have an overload.
bool is_left_out(std::string_view name);

// The overloads of a name such as "aten::add", in the order of the table.
std::vector<const Op*> find_overloads(std::string_view name);

// Those of the table, without users' own.
std::vector<const Op*> all_ops();

// The overloads of this name that users have registered.
std::vector<const Op*> registered_overloads(std::string_view name);

}  // namespace taper
