// The less common elementwise functions, and comparisons of whole tensors.
#include "taper/ops/special.h"

#include "ops/forms.h"
#include "taper/ops/metadata.h"

namespace taper {
namespace {
namespace formulas {

using namespace cpu::kernels;
using enum Typing;

Formula erfinv(const Tensor& x) { return {kErfinv, kFloating, {x}}; }
Formula hypot(const Tensor& a, const Tensor& b) { return {kHypot, kCommon, {a, b}}; }
Formula copysign(const Term& a, const Term& b) { return {kCopysign, kFloating, {a, b}}; }
Formula logaddexp(const Tensor& a, const Tensor& b) { return {kLogAddExp, kCommon, {a, b}}; }
Formula bitwise_left_shift(const Term& a, const Term& b) { return {kShiftLeft, kNumeric, {a, b}}; }
Formula bitwise_right_shift(const Term& a, const Term& b) {
  return {kShiftRight, kNumeric, {a, b}};
}

Formula logit(const Tensor& x, std::optional<double> eps) {
  Formula formula(kFloating, {x});
  formula.keep_scalar_precision();
  Formula::Argument p = x;
  if (eps && *eps >= 0) {
    p = formula.apply(
        kWhere, {formula.apply(kLess, {x, *eps}), *eps, formula.apply(kMinimum, {x, 1 - *eps})});
  }
  formula.apply(kLog, {formula.apply(kDivide, {p, formula.apply(kSubtract, {1, p})})});
  return formula;
}

Formula xlogy(const Term& x, const Term& y) {
  Formula formula(kFloating, {x, y});
  const auto vanishes = formula.apply(kWhere, {x, 0, formula.apply(kEqual, {y, y})});
  formula.apply(kWhere, {vanishes, 0, formula.apply(kMultiply, {x, formula.apply(kLog, {y})})});
  return formula;
}

Formula signbit(const Tensor& x) {
  Formula formula(kPredicate, {x});
  formula.apply(kLess, {x.is_floating_point() ? formula.apply(kCopysign, {1, x}) : x, 0});
  return formula;
}

Formula skipping_nan(const cpu::ElementKernel& kernel, const Tensor& a, const Tensor& b) {
  Formula formula(kCommon, {a, b});
  const auto first = formula.apply(kWhere, {formula.apply(kEqual, {a, a}), a, b});
  const auto second = formula.apply(kWhere, {formula.apply(kEqual, {b, b}), b, a});
  formula.apply(kernel, {first, second});
  return formula;
}

Formula fmax(const Tensor& a, const Tensor& b) { return skipping_nan(kMaximum, a, b); }
Formula fmin(const Tensor& a, const Tensor& b) { return skipping_nan(kMinimum, a, b); }

}  // namespace formulas

template <auto Describe>
Tensor number_first(const Scalar& self, const Tensor& other) {
  return Describe(self, other).evaluate();
}

Tensor atan2_out(const Tensor& self, const Tensor& other, const Tensor& out) {
  const Tensor result = atan2(self, other);
  TAPER_CHECK(canCast(result.dtype(), out.dtype()), "expected a result that ", out,
              " can take, got ", result);
  return resize_(out, result.sizes()).copy_(result);
}

// clang-format off
#define SHIFT_ROWS(name, symbol)                                                                  \
  TAPER_ROWS(name, ".Tensor", ", other", name)                                                    \
  TAPER_ROWS(name, ".Tensor_Scalar", ", other", name, Scalar)                                     \
  op<number_first<formulas::name>>("aten::" #name ".Scalar_Tensor", "self, other"),               \
  op<Forms<formulas::name>::functional>("aten::__" symbol "__.Tensor", "self, other"),            \
  op<Forms<formulas::name, Scalar>::functional>("aten::__" symbol "__.Scalar", "self, other"),    \
  op<Forms<formulas::name>::in_place>("aten::__i" symbol "__.Tensor", "self!, other"),            \
  op<Forms<formulas::name, Scalar>::in_place>("aten::__i" symbol "__.Scalar", "self!, other"),

constexpr std::array kRows{
    TAPER_UNARY_ROWS(erfinv)
    TAPER_ROWS(logit, "", ", eps=None", logit)
    TAPER_ROWS(hypot, "", ", other", hypot)
    TAPER_BINARY_ROWS(copysign)
    TAPER_ROWS(xlogy, ".Tensor", ", other", xlogy)
    TAPER_ROWS(xlogy, ".Scalar_Other", ", other", xlogy, Scalar)
    op<number_first<formulas::xlogy>>("aten::xlogy.Scalar_Self", "self, other"),
    SHIFT_ROWS(bitwise_left_shift, "lshift")
    SHIFT_ROWS(bitwise_right_shift, "rshift")
    op<erfinv>("aten::special_erfinv", "self"),
    op<logit>("aten::special_logit", "self, eps=None"),
    op<logaddexp>("aten::logaddexp", "self, other"),
    op<signbit>("aten::signbit", "self"),
    op<fmax>("aten::fmax", "self, other"),
    op<fmin>("aten::fmin", "self, other"),
    op<atan2_out>("aten::atan2.out", "self, other, *, out!"),
    op<isclose>("aten::isclose", "self, other, rtol=1e-05, atol=1e-08, equal_nan=False"),
    op<allclose>("aten::allclose", "self, other, rtol=1e-05, atol=1e-08, equal_nan=False"),
    op<equal>("aten::equal", "self, other"),
};
// clang-format on

}  // namespace

TAPER_DEFINE_UNARY(erfinv)
TAPER_DEFINE(logit, logit, (std::optional<double> eps), (eps))
TAPER_DEFINE(hypot, hypot, (const Tensor& other), (other))
TAPER_DEFINE_BINARY(copysign)
TAPER_DEFINE_BINARY(xlogy)
TAPER_DEFINE_BINARY(bitwise_left_shift)
TAPER_DEFINE_BINARY(bitwise_right_shift)

Tensor logaddexp(const Tensor& self, const Tensor& other) {
  return formulas::logaddexp(self, other).evaluate();
}
Tensor signbit(const Tensor& self) { return formulas::signbit(self).evaluate(); }
Tensor fmax(const Tensor& self, const Tensor& other) {
  return formulas::fmax(self, other).evaluate();
}
Tensor fmin(const Tensor& self, const Tensor& other) {
  return formulas::fmin(self, other).evaluate();
}

Tensor isclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  TAPER_CHECK(self.dtype() == other.dtype(), "expected operands of one dtype, got ", self, " and ",
              other);
  TAPER_CHECK(rtol >= 0 && atol >= 0, "expected tolerances of at least 0, got ", rtol, " and ",
              atol);
  Tensor same = self == other;
  if (equal_nan) same = same | (self.isnan() & other.isnan());
  if (rtol == 0 && atol == 0) return same;
  const Tensor wanted =
      isIntegralType(other.dtype(), /*include_bool=*/true) ? other.to(kFloat) : other;
  const Tensor error = (self.to(wanted.dtype()) - wanted).abs();
  return same | (error.isfinite() & (error <= (wanted * rtol).abs() + atol));
}

bool allclose(const Tensor& self, const Tensor& other, double rtol, double atol, bool equal_nan) {
  return isclose(self, other, rtol, atol, equal_nan).all().item<bool>();
}

bool equal(const Tensor& self, const Tensor& other) {
  return self.sizes() == other.sizes() && (self == other).all().item<bool>();
}

OpList special_ops() { return kRows; }

}  // namespace taper
