// Writing rows of the op table. The argument types and the boxed call come from the C++ signature:
//
//   op<relu>("aten::relu", "self")
//   op<Tensor(const Tensor&, int64_t), squeeze>("aten::squeeze.dim", "self, dim")
//   op("aten::alias", "self", [](const Tensor& self) { return self.alias(); })
#pragma once

#include <algorithm>
#include <array>
#include <tuple>
#include <type_traits>
#include <utility>

#include "ops/op.h"
#include "ops/op_list.h"
#include "ops/unbox.h"

namespace taper {

namespace detail {

template <class Function>
struct Boxed;

template <class Result, class... Arguments>
struct Boxed<Result (*)(Arguments...)> {
  static constexpr size_t kCount = sizeof...(Arguments);
  static constexpr std::array<ArgumentType, kCount> kTypes{
      Unbox<std::remove_cvref_t<Arguments>>::kType...};

  static consteval size_t position(size_t index) {
    size_t position = 0;
    for (size_t i = 0; i < index; ++i) position += kTypes[i].kind == ArgumentKind::kOptions ? 4 : 1;
    return position;
  }

  // Shared by all ops with this signature, which keeps the table small.
  template <size_t... Index>
  [[gnu::noinline]] static IValue invoke(Result (*function)(Arguments...),
                                         [[maybe_unused]] const IValue* values,
                                         std::index_sequence<Index...> /*indices*/) {
    if constexpr (std::is_void_v<Result>) {
      function(Unbox<std::remove_cvref_t<Arguments>>(values + position(Index)).get()...);
      return {};
    } else {
      return function(Unbox<std::remove_cvref_t<Arguments>>(values + position(Index)).get()...);
    }
  }

  template <Result (*Function)(Arguments...)>
  static IValue call(const IValue* values) {
    return invoke(Function, values, std::make_index_sequence<kCount>());
  }
};

// Not constexpr, so reaching it stops the build at the faulty row.
void the_row_must_name_each_parameter();

consteval size_t count_names(std::string_view signature) {
  size_t count = signature.empty() ? 0 : 1;
  bool in_list = false;
  for (const char c : signature) {
    if (c == '[' || c == ']') in_list = c == '[';
    if (c == ',' && !in_list) ++count;
    if (c == '*') --count;
  }
  return count;
}

}  // namespace detail

template <auto Function>
consteval Op op(std::string_view name, std::string_view signature) {
  using Boxed = detail::Boxed<decltype(Function)>;
  if (detail::count_names(signature) != Boxed::kCount) detail::the_row_must_name_each_parameter();
  return {name, signature, Boxed::kTypes,
          is_selected(name) ? &Boxed::template call<Function> : nullptr};
}

template <class Signature, Signature* Function>
consteval Op op(std::string_view name, std::string_view signature) {
  return op<Function>(name, signature);
}

template <class Lambda>
consteval Op op(std::string_view name, std::string_view signature, Lambda /*lambda*/) {
  return op<+Lambda{}>(name, signature);
}

// A family's file ends with `std::span<const Op> NAME_ops()`, which table.cpp lists.
using OpList = std::span<const Op>;

// The rows that the op list keeps. Even the names of the others would take a fifth of a megabyte.
template <const auto& Rows>
OpList selected() {
  return rows_where<Rows, is_selected>();
}

}  // namespace taper
