// Elementwise functions of one tensor.
#pragma once

#include "taper/ops/forms.h"

// Each name gives `name(x)`, `name_(x)`, `x.name()`, `x.name_()`, and two rows of the op table.
// clang-format off
#define TAPER_UNARY_OPS(X)                                                        \
  X(neg) X(abs) X(sign) X(square) X(sqrt) X(rsqrt) X(reciprocal)                  \
  X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p)                        \
  X(sin) X(cos) X(tan) X(asin) X(acos) X(atan)                                    \
  X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) X(erf) X(erfc) X(sigmoid)    \
  X(floor) X(ceil) X(round) X(trunc) X(frac)
// clang-format on

namespace taper {

TAPER_UNARY_OPS(TAPER_UNARY_FORMS)
TAPER_FORMS(round, int64_t decimals)

template <class T>
class UnaryMethods {
 public:
  TAPER_UNARY_OPS(TAPER_METHOD_FORMS)

  friend T operator-(const T& a) { return taper::neg(a); }

 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
