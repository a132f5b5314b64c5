// Derives all the forms of an elementwise op from one function that gives its Formula:
//
//   Formula hypot(const Term& self, const Term& other) { ... }   // in the namespace `formulas`
//   TAPER_DEFINE_BINARY(hypot)                                   // four C++ functions
//   constexpr std::array kRows{TAPER_BINARY_ROWS(hypot)};        // four rows
//
// A parameter that is a Term takes a tensor or a number, depending on the overload.
#pragma once

#include <type_traits>

#include "core/check.h"
#include "ops/formula.h"
#include "ops/row.h"

namespace taper {

// The functions behind an overload's two rows. `Other` is what the overload has for each Term.
template <auto Describe, class Other = TensorOrScalar, class = decltype(Describe)>
struct Forms;

template <auto Describe, class Other, class First, class... Rest>
struct Forms<Describe, Other, Formula (*)(First, Rest...)> {
  template <class Parameter, class Replacement>
  using Replace =
      std::conditional_t<std::is_same_v<Parameter, const Term&>, const Replacement&, Parameter>;
  using Self = std::conditional_t<std::is_same_v<Other, Scalar>, Tensor, Other>;

  static Tensor functional(Replace<First, Self> self, Replace<Rest, Other>... rest) {
    return Describe(self, rest...).evaluate();
  }

  static Tensor in_place(const Tensor& self, Replace<Rest, Other>... rest) {
    Describe(self, rest...).assign_to(self);
    return self;
  }
};

}  // namespace taper

#define TAPER_UNPACK(...) __VA_OPT__(, ) __VA_ARGS__

// Defines `name` and `name_`. The parameters after `self` and their names come in parentheses.
#define TAPER_DEFINE(name, formula, parameters, names)            \
  Tensor name(const Tensor& self TAPER_UNPACK parameters) {       \
    return formulas::formula(self TAPER_UNPACK names).evaluate(); \
  }                                                               \
  Tensor& name##_(Tensor& self TAPER_UNPACK parameters) {         \
    formulas::formula(self TAPER_UNPACK names).assign_to(self);   \
    return self;                                                  \
  }

#define TAPER_DEFINE_UNARY(name) TAPER_DEFINE(name, name, (), ())

#define TAPER_DEFINE_BINARY(name)                          \
  TAPER_DEFINE(name, name, (const Tensor& other), (other)) \
  TAPER_DEFINE(name, name, (const Scalar& other), (other))

// The rows of `name.overload` and `name_.overload`, each with its comma. `signature` goes on from
// "self", and the last arguments are those of Forms.
#define TAPER_ROWS(name, overload, signature, ...)                                         \
  op<Forms<formulas::__VA_ARGS__>::functional>("aten::" #name overload, "self" signature), \
      op<Forms<formulas::__VA_ARGS__>::in_place>("aten::" #name "_" overload, "self!" signature),

#define TAPER_UNARY_ROWS(name) TAPER_ROWS(name, "", "", name)

#define TAPER_BINARY_ROWS(name) TAPER_BINARY_ALIAS(name, name)

#define TAPER_BINARY_ALIAS(name, formula)         \
  TAPER_ROWS(name, ".Tensor", ", other", formula) \
  TAPER_ROWS(name, ".Scalar", ", other", formula, Scalar)
