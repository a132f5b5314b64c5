// Op: one row of the op table, as programs see it.
#pragma once

#include <cstdint>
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
  // None. Null when the build's op list leaves the op out.
  IValue (*call)(const IValue* arguments) = nullptr;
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

std::vector<const Op*> all_ops();

}  // namespace taper
