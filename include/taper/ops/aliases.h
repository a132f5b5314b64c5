// The second names that ops have, most of them from NumPy.
#pragma once

#include "taper/ops/arithmetic.h"
#include "taper/ops/comparisons.h"
#include "taper/ops/unary.h"

// Each pair is an alias and its op. Both have in-place forms. taper/names.h makes the functions.
// clang-format off
#define TAPER_ALIASES(X)                                                                     \
  X(subtract, sub) X(multiply, mul) X(divide, div) X(arctan2, atan2)                         \
  X(not_equal, ne) X(less, lt) X(less_equal, le) X(greater, gt) X(greater_equal, ge)         \
  X(absolute, abs) X(negative, neg) X(fix, trunc)                                            \
  X(arcsin, asin) X(arccos, acos) X(arctan, atan)                                            \
  X(arcsinh, asinh) X(arccosh, acosh) X(arctanh, atanh)
// clang-format on

namespace taper {

template <class T>
class AliasMethods {
 public:
#define TAPER_ALIAS(alias, name) \
  TAPER_METHOD_AS(alias, name)   \
  TAPER_IN_PLACE_METHOD_AS(alias##_, name##_)
  TAPER_ALIASES(TAPER_ALIAS)
#undef TAPER_ALIAS
  TAPER_METHOD_AS(__and__, bitwise_and)
  TAPER_METHOD_AS(__or__, bitwise_or)
  TAPER_METHOD_AS(__xor__, bitwise_xor)
  TAPER_IN_PLACE_METHOD_AS(__iand__, bitwise_and_)
  TAPER_IN_PLACE_METHOD_AS(__ior__, bitwise_or_)
  TAPER_IN_PLACE_METHOD_AS(__ixor__, bitwise_xor_)

 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
