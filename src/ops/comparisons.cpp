// Comparisons, logic, and choosing between elements.
#include <limits>

#include "ops/forms.h"
#include "ops/scalars.h"
#include "taper/ops/complex.h"

namespace taper {
namespace {

using Replacement = std::optional<double>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

double largest_finite(ScalarType dtype) {
  if (dtype == kHalf) return 0x1.ffcp15;
  if (dtype == kBFloat16) return 0x1.fep127;
  return dtype == kFloat ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
}

namespace formulas {

using namespace cpu::kernels;
using enum Typing;

// kernel(b, a), with the strides that (a, b) give.
Formula mirrored(const cpu::ElementKernel& kernel, const Term& a, const Term& b) {
  Formula formula(kPredicate, {a, b});
  formula.apply(kernel, {b, a});
  return formula;
}

Formula eq(const Term& a, const Term& b) { return {kEqual, kPredicate, {a, b}}; }
Formula ne(const Term& a, const Term& b) { return {kNotEqual, kPredicate, {a, b}}; }
Formula lt(const Term& a, const Term& b) { return {kLess, kPredicate, {a, b}}; }
Formula le(const Term& a, const Term& b) { return {kLessEqual, kPredicate, {a, b}}; }
Formula gt(const Term& a, const Term& b) { return mirrored(kLess, a, b); }
Formula ge(const Term& a, const Term& b) { return mirrored(kLessEqual, a, b); }

Formula logical_and(const Tensor& a, const Tensor& b) { return {kLogicalAnd, kPredicate, {a, b}}; }
Formula logical_or(const Tensor& a, const Tensor& b) { return {kLogicalOr, kPredicate, {a, b}}; }
Formula logical_xor(const Tensor& a, const Tensor& b) { return {kLogicalXor, kPredicate, {a, b}}; }
Formula logical_not(const Tensor& x) { return formulas::eq(x, false); }

Formula bitwise_and(const Term& a, const Term& b) { return {kBitwiseAnd, kCommon, {a, b}}; }
Formula bitwise_or(const Term& a, const Term& b) { return {kBitwiseOr, kCommon, {a, b}}; }
Formula bitwise_xor(const Term& a, const Term& b) { return {kBitwiseXor, kCommon, {a, b}}; }

Formula bitwise_not(const Tensor& x) {
  return x.scalar_type() == kBool ? formulas::logical_not(x) : formulas::bitwise_xor(x, -1);
}

Formula where(const Tensor& condition, const Term& self, const Term& other) {
  if (condition.scalar_type() == kByte) return formulas::where(condition.to(kBool), self, other);
  TAPER_CHECK(condition.scalar_type() == kBool, "expected a bool condition, got ", condition);
  // Being of the lowest kind, the condition does not change the dtype.
  Formula formula(kWhere, kCommon, {condition, self, other});
  for (const Term& term : {self, other}) {
    if (term.is_number()) check_storable(term.number, formula.dtype());
  }
  return formula;
}

Formula masked_fill(const Tensor& self, const Tensor& mask, const Term& value) {
  TAPER_CHECK(mask.scalar_type() == kBool, "expected a bool mask, got ", mask);
  TAPER_CHECK(value.is_scalar(), "expected a 0-d value, got ", *value.tensor);
  if (value.is_number()) check_storable(value.number, self.scalar_type());
  Formula formula(self.scalar_type(), {self, mask, value});
  formula.make_contiguous();
  formula.apply(kWhere, {mask, value, self});
  return formula;
}

Formula compare_with_infinity(const cpu::ElementKernel& kernel, const Tensor& x) {
  Formula formula(kPredicate, {x});
  formula.apply(kernel, {formula.apply(kAbs, {x}), kInfinity});
  return formula;
}

Formula isinf(const Tensor& x) {
  if (x.is_complex()) return formulas::logical_or(taper::isinf(real(x)), taper::isinf(imag(x)));
  return x.is_floating_point() ? compare_with_infinity(kEqual, x) : formulas::ne(x, x);
}

Formula isfinite(const Tensor& x) {
  if (x.is_complex()) {
    return formulas::logical_and(taper::isfinite(real(x)), taper::isfinite(imag(x)));
  }
  return x.is_floating_point() ? compare_with_infinity(kLess, x) : formulas::eq(x, x);
}

Formula nan_to_num(const Tensor& x, Replacement nan, Replacement posinf, Replacement neginf) {
  Formula formula(kCommon, {x});
  if (!x.is_floating_point()) return formula;
  const double largest = largest_finite(formula.dtype());
  auto result = formula.apply(kWhere, {formula.apply(kEqual, {x, x}), x, nan.value_or(0)});
  for (const auto& [infinity, replacement] :
       {std::pair{kInfinity, posinf.value_or(largest)}, {-kInfinity, neginf.value_or(-largest)}}) {
    result = formula.apply(kWhere, {formula.apply(kEqual, {x, infinity}), replacement, result});
  }
  return formula;
}

}  // namespace formulas

template <class Self, class Other>
using Where = Tensor(const Tensor&, const Self&, const Other&);

// The number-first overload of a bitwise op, and the rows of its Python operator.
// clang-format off
#define BITWISE_ROWS(name)                                                                       \
  op<Tensor(const Scalar&, const Tensor&), bitwise_##name>(                                      \
      "aten::bitwise_" #name ".Scalar_Tensor", "self, other"),                                   \
  OPERATOR_ROWS(name, ".Tensor", TensorOrScalar)                                                 \
  OPERATOR_ROWS(name, ".Scalar", Scalar)
#define OPERATOR_ROWS(name, overload, Other)                                                     \
  op<Forms<formulas::bitwise_##name, Other>::functional>(                                        \
      "aten::__" #name "__" overload, "self, other"),                                            \
  op<Forms<formulas::bitwise_##name, Other>::in_place>(                                          \
      "aten::__i" #name "__" overload, "self!, other"),

constexpr std::array kRows{
    TAPER_COMPARISON_OPS(TAPER_BINARY_ROWS)
    TAPER_BINARY_ALIAS(not_equal, ne)
    TAPER_BINARY_ALIAS(less, lt)
    TAPER_BINARY_ALIAS(less_equal, le)
    TAPER_BINARY_ALIAS(greater, gt)
    TAPER_BINARY_ALIAS(greater_equal, ge)
    BITWISE_ROWS(and)
    BITWISE_ROWS(or)
    BITWISE_ROWS(xor)
    TAPER_UNARY_ROWS(bitwise_not)
    TAPER_ROWS(logical_and, "", ", other", logical_and)
    TAPER_ROWS(logical_or, "", ", other", logical_or)
    TAPER_ROWS(logical_xor, "", ", other", logical_xor)
    TAPER_UNARY_ROWS(logical_not)
    op<Forms<formulas::where>::functional>("aten::where.self", "condition, self, other"),
    op<Where<Tensor, Scalar>, where>("aten::where.ScalarOther", "condition, self, other"),
    op<Where<Scalar, Tensor>, where>("aten::where.ScalarSelf", "condition, self, other"),
    op<Where<Scalar, Scalar>, where>("aten::where.Scalar", "condition, self, other"),
    TAPER_ROWS(masked_fill, ".Tensor", ", mask, value", masked_fill)
    TAPER_ROWS(masked_fill, ".Scalar", ", mask, value", masked_fill, Scalar)
    op<isnan>("aten::isnan", "self"),
    op<isinf>("aten::isinf", "self"),
    op<isfinite>("aten::isfinite", "self"),
    TAPER_ROWS(nan_to_num, "", ", nan=None, posinf=None, neginf=None", nan_to_num)
};
// clang-format on

}  // namespace

TAPER_COMPARISON_OPS(TAPER_DEFINE_BINARY)
TAPER_DEFINE_UNARY(bitwise_not)
TAPER_DEFINE(logical_and, logical_and, (const Tensor& other), (other))
TAPER_DEFINE(logical_or, logical_or, (const Tensor& other), (other))
TAPER_DEFINE(logical_xor, logical_xor, (const Tensor& other), (other))
TAPER_DEFINE_UNARY(logical_not)
TAPER_DEFINE(masked_fill, masked_fill, (const Tensor& mask, const Tensor& value), (mask, value))
TAPER_DEFINE(masked_fill, masked_fill, (const Tensor& mask, const Scalar& value), (mask, value))
TAPER_DEFINE(nan_to_num, nan_to_num, (Replacement nan, Replacement posinf, Replacement neginf),
             (nan, posinf, neginf))

Tensor bitwise_and(const Scalar& self, const Tensor& other) { return bitwise_and(other, self); }
Tensor bitwise_or(const Scalar& self, const Tensor& other) { return bitwise_or(other, self); }
Tensor bitwise_xor(const Scalar& self, const Tensor& other) { return bitwise_xor(other, self); }

Tensor where(const Tensor& condition, const Tensor& self, const Tensor& other) {
  return formulas::where(condition, self, other).evaluate();
}

Tensor where(const Tensor& condition, const Tensor& self, const Scalar& other) {
  return formulas::where(condition, self, other).evaluate();
}

Tensor where(const Tensor& condition, const Scalar& self, const Tensor& other) {
  return formulas::where(condition, self, other).evaluate();
}

Tensor where(const Tensor& condition, const Scalar& self, const Scalar& other) {
  return formulas::where(condition, self, other).evaluate();
}

Tensor isnan(const Tensor& self) { return ne(self, self); }
Tensor isinf(const Tensor& self) { return formulas::isinf(self).evaluate(); }
Tensor isfinite(const Tensor& self) { return formulas::isfinite(self).evaluate(); }

OpList comparisons_ops() { return selected<kRows>(); }

}  // namespace taper
