// What Python does itself: arithmetic on numbers, lists, dicts and strings, and questions about
// tensors. These have TorchScript's names, and come before any op of the same name.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "core/check.h"
#include "core/containers.h"
#include "ops/op_list.h"

namespace taper::program {

using Arguments = ArrayRef<IValue>;
// Nothing, for arguments that another builtin or an op of that name may take.
using Outcome = std::optional<IValue>;
using BuiltinFunction = Outcome (*)(Arguments);

struct BuiltinRow {
  std::string_view name;
  size_t least;  // arguments; a call with fewer or more is declined
  size_t most;
  BuiltinFunction function;
};

inline constexpr size_t kAnyCount = SIZE_MAX;

// Whether an op list has to name the builtin.
constexpr bool is_optional_builtin(std::string_view name) {
  constexpr std::string_view kNames =
#include "program/builtins/optional.inc"
      ;
  return is_listed(kNames, name);
}

// The rows that this build has.
template <const auto& Rows>
std::span<const BuiltinRow> built() {
  return rows_where<Rows, [](std::string_view name) {
    return is_selected(name) || !is_optional_builtin(name);
  }>();
}

// An Outcome that is None, and not nothing.
inline Outcome none() { return IValue(); }

// Several rows may have one name. The result tries each in turn, and is empty if there is none.
std::function<Outcome(Arguments)> find_builtin(std::string_view name);

// Whether the name is only a builtin's, and one that no op list leaves out.
bool is_in_every_build(std::string_view name);

std::span<const BuiltinRow> number_builtins();
std::span<const BuiltinRow> list_builtins();
std::span<const BuiltinRow> dict_builtins();
std::span<const BuiltinRow> string_builtins();
std::span<const BuiltinRow> character_builtins();
std::span<const BuiltinRow> conversion_builtins();
std::span<const BuiltinRow> tensor_builtins();
std::span<const BuiltinRow> nested_builtins();
std::span<const BuiltinRow> language_builtins();

// The positions that a slice with arguments (sequence, start, end, step) takes from `size`.
std::vector<size_t> slice_positions(Arguments arguments, size_t size);

// Resolves a negative index, or throws.
size_t wrap_index(const IValue& index, size_t size);

}  // namespace taper::program
