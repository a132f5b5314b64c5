// Elementwise arithmetic on two or three operands.
#include "ops/forms.h"
#include "ops/scalars.h"

namespace taper {
namespace {

using OptionalScalar = const std::optional<Scalar>&;
using OptionalTensor = const std::optional<Tensor>&;
using RoundingMode = std::optional<std::string_view>;

namespace formulas {

using namespace cpu::kernels;
using enum Typing;

// `term` times `factor`, which the dtype must be able to hold.
Formula::Argument scaled(Formula& formula, const Term& term, const Scalar& factor) {
  if (factor.toDouble() == 1) return term;
  check_storable(factor, formula.dtype());
  return formula.apply(kMultiply, {term, factor});
}

Formula sum(const cpu::ElementKernel& kernel, const Term& self, const Term& other,
            const Scalar& alpha) {
  Formula formula(kCommon, {self, other});
  const ScalarType dtype = formula.dtype();
  TAPER_CHECK(
      alpha.isBoolean() ? dtype == kBool : !isIntegralType(dtype, true) || alpha.isIntegral(false),
      "expected an alpha that suits a result of ", dtype, ", got ", alpha);
  formula.apply(kernel, {self, scaled(formula, other, alpha)});
  return formula;
}

Formula add(const Term& self, const Term& other, const Scalar& alpha) {
  return sum(kAdd, self, other, alpha);
}

Formula sub(const Term& self, const Term& other, const Scalar& alpha) {
  TAPER_CHECK(self.dtype() != kBool && other.dtype() != kBool,
              "expected numbers, got bool; to invert a mask, use ~ or logical_not");
  return sum(kSubtract, self, other, alpha);
}

Formula rsub(const Term& self, const Term& other, const Scalar& alpha) {
  return sub(other, self, alpha);
}

// Products and quotients take a scalar at its own precision, so that a float16 tensor can be scaled
// by a number that float16 cannot hold.
Formula scaling(const cpu::ElementKernel& kernel, Typing typing, const Term& self,
                const Term& other) {
  Formula formula(kernel, typing, {self, other});
  if (other.is_scalar()) formula.keep_scalar_precision();
  return formula;
}

Formula mul(const Term& a, const Term& b) { return scaling(kMultiply, kCommon, a, b); }
Formula div(const Term& a, const Term& b) { return scaling(kDivide, kFloating, a, b); }
Formula true_divide(const Term& a, const Term& b) { return div(a, b); }
Formula floor_divide(const Term& a, const Term& b) { return scaling(kDivideFloor, kNumeric, a, b); }
Formula remainder(const Term& a, const Term& b) { return {kRemainder, kNumeric, {a, b}}; }
Formula fmod(const Term& a, const Term& b) { return {kFmod, kNumeric, {a, b}}; }
Formula maximum(const Tensor& a, const Tensor& b) { return {kMaximum, kCommon, {a, b}}; }
Formula minimum(const Tensor& a, const Tensor& b) { return {kMinimum, kCommon, {a, b}}; }
Formula atan2(const Tensor& a, const Tensor& b) { return {kAtan2, kFloating, {a, b}}; }

Formula div_rounding(const Term& self, const Term& other, RoundingMode mode) {
  if (!mode) return div(self, other);
  if (*mode == "floor") return floor_divide(self, other);
  TAPER_CHECK(*mode == "trunc", "expected the rounding mode None, 'trunc' or 'floor', got '", *mode,
              "'");
  const ScalarType dtype = result_type({self, other});
  // PyTorch rounds the quotient of two such tensors to 16 bits before it truncates.
  if ((dtype == kHalf || dtype == kBFloat16) && !other.is_scalar()) {
    return {kTrunc, kCommon, {div(self, other).evaluate()}};
  }
  return scaling(kDivideTrunc, kNumeric, self, other);
}

Formula pow_number(const Term& x, const Scalar& exponent) {
  Formula formula(result_type({x, exponent}), {x});
  const double power = exponent.toDouble();
  TAPER_CHECK(!isIntegralType(formula.dtype(), true) || power >= 0,
              "expected an exponent of at least 0 for integers, got ", exponent);
  // Roots differ from powers at -0 and -infinity, and PyTorch takes none for float16.
  const bool is_root = (power == 0.5 || power == -0.5) && formula.dtype() != kHalf;
  if (is_root) {
    formula.apply(power > 0 ? kPowerHalf : kPowerMinusHalf, {x});
  } else if (power == 2 || power == 3 || power == -2) {
    const auto square = formula.apply(kMultiply, {x, x});
    if (power == 3) formula.apply(kMultiply, {square, x});
    if (power == -2) formula.apply(kReciprocal, {square});
  } else if (power == -1) {
    formula.apply(kPowerMinusOne, {x});
  } else {
    check_storable(exponent, formula.dtype());
    formula.apply(kPower, {x, exponent});
  }
  return formula;
}

Formula pow(const Term& self, const Term& exponent) {
  if (exponent.is_number()) return pow_number(self, exponent.number);
  Formula formula(kPower, kNumeric, {self, exponent});
  if (self.is_number()) formula.make_contiguous();
  return formula;
}

Formula lerp(const Tensor& self, const Tensor& end, const Term& weight) {
  const ScalarType dtype = self.scalar_type();
  TAPER_CHECK(end.scalar_type() == dtype, "expected an end of ", dtype, ", got ", end);
  TAPER_CHECK(weight.is_scalar() || weight.dtype() == dtype, "expected a weight of ", dtype,
              ", got ", weight.dtype());
  Formula formula(weight.is_number() ? dtype : result_type({self, weight}), {self, end, weight});
  if (weight.is_number()) formula.keep_scalar_precision();
  formula.apply(kLerp, {self, end, weight});
  return formula;
}

// self + kernel(value * a, b)
Formula add_combined(const cpu::ElementKernel& kernel, Terms terms, const Scalar& value) {
  const ArrayRef<Term> term = terms;
  Formula formula(kNumeric, terms);
  formula.keep_scalar_precision();
  formula.apply(kAdd, {term[0], formula.apply(kernel, {scaled(formula, term[1], value), term[2]})});
  return formula;
}

Formula addcmul(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& value) {
  return add_combined(kMultiply, {self, a, b}, value);
}

Formula addcdiv(const Tensor& self, const Tensor& a, const Tensor& b, const Scalar& value) {
  TAPER_CHECK(a.is_floating_point() || b.is_floating_point(),
              "expected a floating-point dividend or divisor, got ", a, " and ", b);
  return add_combined(kDivide, {self, a, b}, value);
}

// A bound that is not given takes no part in promotion, and neither does a bool.
template <class T>
Term bound(const std::optional<T>& value) {
  return value ? Term(*value) : Term(false);
}

Formula clamp(const Tensor& self, OptionalScalar min, OptionalScalar max) {
  TAPER_CHECK(min || max, "expected at least one of min and max, got neither");
  Formula formula(kCommon, {self, bound(min), bound(max)});
  formula.apply_clamp(self, min, max);
  return formula;
}

Formula clamp_tensors(const Tensor& self, OptionalTensor min, OptionalTensor max) {
  TAPER_CHECK(min || max, "expected at least one of min and max, got neither");
  Formula formula(kCommon, {self, bound(min), bound(max)});
  const Formula::Argument raised = min ? formula.apply(kRaise, {self, *min}) : self;
  if (max) formula.apply(kLower, {raised, *max});
  return formula;
}

Formula clamp_min(const Tensor& self, const Term& min) {
  return min.is_number() ? formulas::clamp(self, min.number, {})
                         : Formula(kRaise, kCommon, {self, min});
}

Formula clamp_max(const Tensor& self, const Term& max) {
  return max.is_number() ? formulas::clamp(self, {}, max.number)
                         : Formula(kLower, kCommon, {self, max});
}

}  // namespace formulas

using NumberFirst = Tensor(const Scalar&, const Tensor&);

// clang-format off
constexpr std::array kRows{
    TAPER_ROWS(add, ".Tensor", ", other, *, alpha=1", add)
    TAPER_ROWS(add, ".Scalar", ", other, alpha=1", add, Scalar)
    TAPER_ROWS(sub, ".Tensor", ", other, *, alpha=1", sub)
    TAPER_ROWS(sub, ".Scalar", ", other, alpha=1", sub, Scalar)
    op<Forms<formulas::rsub>::functional>("aten::rsub.Tensor", "self, other, *, alpha=1"),
    op<Forms<formulas::rsub, Scalar>::functional>("aten::rsub.Scalar", "self, other, alpha=1"),
    TAPER_BINARY_ROWS(mul)
    TAPER_BINARY_ROWS(div)
    TAPER_ROWS(div, ".Tensor_mode", ", other, *, rounding_mode", div_rounding)
    TAPER_ROWS(div, ".Scalar_mode", ", other, *, rounding_mode", div_rounding, Scalar)
    TAPER_BINARY_ROWS(true_divide)
    TAPER_ROWS(subtract, ".Tensor", ", other, *, alpha=1", sub)
    TAPER_ROWS(subtract, ".Scalar", ", other, alpha=1", sub, Scalar)
    TAPER_BINARY_ALIAS(multiply, mul)
    TAPER_BINARY_ALIAS(divide, div)
    TAPER_ROWS(divide, ".Tensor_mode", ", other, *, rounding_mode", div_rounding)
    TAPER_ROWS(divide, ".Scalar_mode", ", other, *, rounding_mode", div_rounding, Scalar)
    TAPER_ROWS(arctan2, "", ", other", atan2)
    op<Forms<formulas::floor_divide>::functional>("aten::floor_divide", "self, other"),
    op<Forms<formulas::floor_divide>::in_place>("aten::floor_divide_.Tensor", "self!, other"),
    TAPER_ROWS(floor_divide, ".Scalar", ", other", floor_divide, Scalar)
    TAPER_BINARY_ROWS(remainder)
    op<NumberFirst, remainder>("aten::remainder.Scalar_Tensor", "self, other"),
    TAPER_BINARY_ROWS(fmod)
    op<Forms<formulas::pow>::functional>("aten::pow.Tensor_Tensor", "self, exponent"),
    op<Forms<formulas::pow, Scalar>::functional>("aten::pow.Tensor_Scalar", "self, exponent"),
    op<NumberFirst, pow>("aten::pow.Scalar", "self, exponent"),
    op<Forms<formulas::pow>::in_place>("aten::pow_.Tensor", "self!, exponent"),
    op<Forms<formulas::pow, Scalar>::in_place>("aten::pow_.Scalar", "self!, exponent"),
    op<maximum>("aten::maximum", "self, other"),
    op<minimum>("aten::minimum", "self, other"),
    op<maximum>("aten::max.other", "self, other"),
    op<minimum>("aten::min.other", "self, other"),
    TAPER_ROWS(atan2, "", ", other", atan2)
    TAPER_ROWS(lerp, ".Tensor", ", end, weight", lerp)
    TAPER_ROWS(lerp, ".Scalar", ", end, weight", lerp, Scalar)
    TAPER_ROWS(addcmul, "", ", tensor1, tensor2, *, value=1", addcmul)
    TAPER_ROWS(addcdiv, "", ", tensor1, tensor2, *, value=1", addcdiv)
    TAPER_ROWS(clamp, "", ", min=None, max=None", clamp)
    TAPER_ROWS(clamp, ".Tensor", ", min=None, max=None", clamp_tensors)
    TAPER_ROWS(clip, "", ", min=None, max=None", clamp)
    TAPER_ROWS(clip, ".Tensor", ", min=None, max=None", clamp_tensors)
    TAPER_ROWS(clamp_min, "", ", min", clamp_min, Scalar)
    TAPER_ROWS(clamp_min, ".Tensor", ", min", clamp_min)
    TAPER_ROWS(clamp_max, "", ", max", clamp_max, Scalar)
    TAPER_ROWS(clamp_max, ".Tensor", ", max", clamp_max)
};
// clang-format on

}  // namespace

TAPER_DEFINE(add, add, (const Tensor& other, const Scalar& alpha), (other, alpha))
TAPER_DEFINE(add, add, (const Scalar& other, const Scalar& alpha), (other, alpha))
TAPER_DEFINE(sub, sub, (const Tensor& other, const Scalar& alpha), (other, alpha))
TAPER_DEFINE(sub, sub, (const Scalar& other, const Scalar& alpha), (other, alpha))
TAPER_DEFINE_BINARY(mul)
TAPER_DEFINE_BINARY(div)
TAPER_DEFINE(div, div_rounding, (const Tensor& other, RoundingMode mode), (other, mode))
TAPER_DEFINE(div, div_rounding, (const Scalar& other, RoundingMode mode), (other, mode))
TAPER_DEFINE_BINARY(true_divide)
TAPER_DEFINE_BINARY(floor_divide)
TAPER_DEFINE_BINARY(remainder)
TAPER_DEFINE_BINARY(fmod)
TAPER_DEFINE_BINARY(pow)
TAPER_DEFINE(atan2, atan2, (const Tensor& other), (other))
TAPER_DEFINE(lerp, lerp, (const Tensor& end, const Tensor& weight), (end, weight))
TAPER_DEFINE(lerp, lerp, (const Tensor& end, const Scalar& weight), (end, weight))
TAPER_DEFINE(addcmul, addcmul, (const Tensor& a, const Tensor& b, const Scalar& value),
             (a, b, value))
TAPER_DEFINE(addcdiv, addcdiv, (const Tensor& a, const Tensor& b, const Scalar& value),
             (a, b, value))
TAPER_DEFINE(clamp, clamp, (OptionalScalar min, OptionalScalar max), (min, max))
TAPER_DEFINE(clamp, clamp_tensors, (OptionalTensor min, OptionalTensor max), (min, max))
TAPER_DEFINE(clamp, clamp_min, (const Tensor& min), (min))
TAPER_DEFINE(clip, clamp, (OptionalScalar min, OptionalScalar max), (min, max))
TAPER_DEFINE(clip, clamp_tensors, (OptionalTensor min, OptionalTensor max), (min, max))
TAPER_DEFINE(clip, clamp_min, (const Tensor& min), (min))
TAPER_DEFINE_BINARY(clamp_min)
TAPER_DEFINE_BINARY(clamp_max)

Tensor rsub(const Tensor& self, const Tensor& other, const Scalar& alpha) {
  return formulas::rsub(self, other, alpha).evaluate();
}

Tensor rsub(const Tensor& self, const Scalar& other, const Scalar& alpha) {
  return formulas::rsub(self, other, alpha).evaluate();
}

Tensor remainder(const Scalar& self, const Tensor& other) {
  return formulas::remainder(self, other).evaluate();
}

Tensor pow(const Scalar& self, const Tensor& exponent) {
  return formulas::pow(self, exponent).evaluate();
}

Tensor maximum(const Tensor& self, const Tensor& other) {
  return formulas::maximum(self, other).evaluate();
}

Tensor minimum(const Tensor& self, const Tensor& other) {
  return formulas::minimum(self, other).evaluate();
}

Tensor detail::reflected_div(const Tensor& self, const Scalar& other) {
  return formulas::div(other, self).evaluate();
}

Tensor detail::reflected_remainder(const Tensor& self, const Scalar& other) {
  return remainder(other, self);
}

Tensor max(const Tensor& self, const Tensor& other) { return maximum(self, other); }

Tensor min(const Tensor& self, const Tensor& other) { return minimum(self, other); }

OpList arithmetic_ops() { return selected<kRows>(); }

}  // namespace taper
