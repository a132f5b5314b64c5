// The less common elementwise functions, and comparisons of whole tensors.
#include "taper/ops/special.h"

#include <cmath>
#include <numbers>

#include "ops/forms.h"
#include "ops/own_derivative.h"
#include "ops/reductions.h"
#include "taper/ops/complex.h"
#include "taper/ops/out_forms.h"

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

Formula gcd(const Tensor& a, const Tensor& b) { return {kGcd, kNumeric, {a, b}}; }
Formula lcm(const Tensor& a, const Tensor& b) { return {kLcm, kNumeric, {a, b}}; }
Formula igamma(const Tensor& a, const Tensor& x) { return {kLowerGamma, kCommon, {a, x}}; }
Formula igammac(const Tensor& a, const Tensor& x) { return {kUpperGamma, kCommon, {a, x}}; }
Formula zeta(const Term& s, const Term& q) { return {kZeta, kFloating, {s, q}}; }

template <const cpu::ElementKernel& Kernel, int Order>
Formula bessel(const Tensor& x) {
  return {Kernel, kFloating, {x}, {Order}};
}

// Undoes the kernel's scaling, by a factor of exp(Growth * |x|).
template <const cpu::ElementKernel& Kernel, int Order, int Growth>
Formula unscaled_bessel(const Tensor& x) {
  Formula formula(kFloating, {x});
  const auto exponent = formula.apply(kMultiply, {formula.apply(kAbs, {x}), Growth});
  formula.apply(kMultiply, {formula.apply(Kernel, {x}, {Order}), formula.apply(kExp, {exponent})});
  return formula;
}

Formula i0(const Tensor& x) { return unscaled_bessel<kScaledBesselI, 0, 1>(x); }
Formula i1(const Tensor& x) { return unscaled_bessel<kScaledBesselI, 1, 1>(x); }

Formula logit(const Tensor& x, std::optional<double> eps) {
  Formula formula(kFloating, {x});
  formula.keep_scalar_precision();
  Formula::Argument p = x;
  if (eps && *eps >= 0) {
    p = formula.apply(
        kWhere, {formula.apply(kLess, {x, *eps}), *eps, formula.apply(kLower, {x, 1 - *eps})});
  }
  formula.apply(kLog, {formula.apply(kDivide, {p, formula.apply(kSubtract, {1, p})})});
  return formula;
}

// Where x is 0, only a logarithm that is not finite is replaced, since the others are x's slope.
Formula times_logarithm(const cpu::ElementKernel& logarithm, const Term& x, const Term& y) {
  Formula formula(kFloating, {x, y});
  const auto factor = formula.apply(logarithm, {y});
  const auto is_finite = formula.apply(kLess, {formula.apply(kAbs, {factor}), HUGE_VAL});
  const auto stays = formula.apply(
      kLogicalOr, {x, formula.apply(kLogicalOr, {is_finite, formula.apply(kNotEqual, {y, y})})});
  // Adding 0 takes the sign off a zero.
  formula.apply(kAdd,
                {formula.apply(kMultiply, {x, formula.apply(kWhere, {stays, factor, 0})}), 0});
  return formula;
}

Formula xlogy(const Term& x, const Term& y) { return times_logarithm(kLog, x, y); }
Formula xlog1py(const Term& x, const Term& y) { return times_logarithm(kLog1p, x, y); }

Formula sinc(const Tensor& x) {
  Formula formula(kFloating, {x});
  formula.keep_scalar_precision();
  const auto angle = formula.apply(kMultiply, {formula.apply(kWhere, {x, x, 1}), std::numbers::pi});
  formula.apply(kWhere, {x, formula.apply(kDivide, {formula.apply(kSin, {angle}), angle}), 1});
  return formula;
}

Formula scaled(const Tensor& x, double factor) {
  TAPER_CHECK(!x.is_complex(), "expected real numbers, got ", x);
  Formula formula(kMultiply, kFloating, {x, factor});
  formula.keep_scalar_precision();
  return formula;
}

Formula deg2rad(const Tensor& x) { return scaled(x, std::numbers::pi / 180); }
Formula rad2deg(const Tensor& x) { return scaled(x, 180 / std::numbers::pi); }

Formula heaviside(const Tensor& x, const Tensor& values) {
  TAPER_CHECK(x.dtype() == values.dtype(), "expected operands of one dtype, got ", x, " and ",
              values);
  Formula formula(kCommon, {x, values});
  formula.apply(kWhere, {x, formula.apply(kLess, {0, x}), values});
  return formula;
}

Formula ldexp(const Tensor& x, const Tensor& exponent) {
  Formula formula(kFloating, {x, exponent});
  formula.apply(kMultiply, {x, formula.apply(kPower, {2, exponent})});
  return formula;
}

Formula float_power(const Term& base, const Term& exponent) {
  Formula formula(promoteTypes(result_type({base, exponent}), kDouble), {base, exponent});
  formula.apply(kPower, {base, exponent});
  return formula;
}

Formula logaddexp2(const Tensor& a, const Tensor& b) {
  Formula formula(kCommon, {a, b});
  formula.keep_scalar_precision();
  const auto natural = [&](const Tensor& x) {
    return formula.apply(kMultiply, {x, std::numbers::ln2});
  };
  formula.apply(kDivide, {formula.apply(kLogAddExp, {natural(a), natural(b)}), std::numbers::ln2});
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

Formula fmax(const Tensor& a, const Tensor& b) { return skipping_nan(kRaise, a, b); }
Formula fmin(const Tensor& a, const Tensor& b) { return skipping_nan(kLower, a, b); }

}  // namespace formulas

template <auto Describe>
Tensor number_first(const Scalar& self, const Tensor& other) {
  return Describe(self, other).evaluate();
}

// PyTorch takes most Bessel functions for constants.
template <Formula (*Describe)(const Tensor&)>
Tensor constant(const Tensor& self) {
  return Describe(as_constant(self)).evaluate();
}

template <int Sign>
Tensor is_infinity(const Tensor& self) {
  TAPER_CHECK(!self.is_complex(), "expected real numbers, got ", self);
  return self == Sign * HUGE_VAL;
}

Tensor atan2_into(const Tensor& self, const Tensor& other, Tensor& out) {
  return atan2_out(out, self, other);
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

#define SPECIAL_BINARY_ROWS(name)                                                                   \
  op<Forms<formulas::name>::functional>("aten::special_" #name, "self, other"),                   \
  op<Forms<formulas::name, Scalar>::functional>("aten::special_" #name ".other_scalar",           \
                                                "self, other"),                                   \
  op<number_first<formulas::name>>("aten::special_" #name ".self_scalar", "self, other"),

#define SPECIAL_ROW(name, signature, ...)                                                         \
  op<Forms<formulas::__VA_ARGS__>::functional>("aten::special_" #name, signature),

using cpu::kernels::kBesselJ, cpu::kernels::kBesselY;
using cpu::kernels::kScaledBesselI, cpu::kernels::kScaledBesselK;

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
    op<atan2_into>("aten::atan2.out", "self, other, *, out!"),
    op<isclose>("aten::isclose", "self, other, rtol=1e-05, atol=1e-08, equal_nan=False"),
    op<allclose>("aten::allclose", "self, other, rtol=1e-05, atol=1e-08, equal_nan=False"),
    op<equal>("aten::equal", "self, other"),
    SPECIAL_BINARY_ROWS(xlogy)
    SPECIAL_BINARY_ROWS(xlog1py)
    SPECIAL_BINARY_ROWS(zeta)
    TAPER_UNARY_ROWS(sinc)
    TAPER_UNARY_ROWS(deg2rad)
    TAPER_UNARY_ROWS(rad2deg)
    TAPER_ROWS(heaviside, "", ", values", heaviside)
    op<Forms<formulas::sinc>::functional>("aten::special_sinc", "self"),
    op<Forms<formulas::ldexp>::functional>("aten::ldexp.Tensor", "self, other"),
    op<Forms<formulas::logaddexp2>::functional>("aten::logaddexp2", "self, other"),
    op<Forms<formulas::float_power>::functional>("aten::float_power.Tensor_Tensor",
                                                 "self, exponent"),
    op<Forms<formulas::float_power, Scalar>::functional>("aten::float_power.Tensor_Scalar",
                                                         "self, exponent"),
    op<number_first<formulas::float_power>>("aten::float_power.Scalar", "self, exponent"),
    op<is_infinity<1>>("aten::isposinf", "self"),
    op<is_infinity<-1>>("aten::isneginf", "self"),
    op<isreal>("aten::isreal", "self"),
    op<frexp>("aten::frexp.Tensor", "self"),
    op<nextafter>("aten::nextafter", "self, other"),
    TAPER_ROWS(gcd, "", ", other", gcd)
    TAPER_ROWS(lcm, "", ", other", lcm)
    TAPER_ROWS(igamma, "", ", other", igamma)
    TAPER_ROWS(igammac, "", ", other", igammac)
    SPECIAL_ROW(gammainc, "self, other", igamma)
    SPECIAL_ROW(gammaincc, "self, other", igammac)
    TAPER_UNARY_ROWS(i0)
    SPECIAL_ROW(i0, "self", i0)
    op<special_i1>("aten::special_i1", "self"),
    op<special_i0e>("aten::special_i0e", "self"),
    op<special_i1e>("aten::special_i1e", "self"),
    op<special_bessel_j0>("aten::special_bessel_j0", "self"),
    op<special_bessel_j1>("aten::special_bessel_j1", "self"),
    op<special_bessel_y0>("aten::special_bessel_y0", "self"),
    op<special_bessel_y1>("aten::special_bessel_y1", "self"),
    op<constant<formulas::i0>>("aten::special_modified_bessel_i0", "self"),
    op<constant<formulas::i1>>("aten::special_modified_bessel_i1", "self"),
    op<special_modified_bessel_k0>("aten::special_modified_bessel_k0", "self"),
    op<special_modified_bessel_k1>("aten::special_modified_bessel_k1", "self"),
    op<special_scaled_modified_bessel_k0>("aten::special_scaled_modified_bessel_k0", "x"),
    op<special_scaled_modified_bessel_k1>("aten::special_scaled_modified_bessel_k1", "x"),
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
TAPER_DEFINE_UNARY(i0)
TAPER_DEFINE_UNARY(sinc)
TAPER_DEFINE_UNARY(deg2rad)
TAPER_DEFINE_UNARY(rad2deg)
TAPER_DEFINE(heaviside, heaviside, (const Tensor& values), (values))
TAPER_DEFINE(gcd, gcd, (const Tensor& other), (other))
TAPER_DEFINE(lcm, lcm, (const Tensor& other), (other))
TAPER_DEFINE(igamma, igamma, (const Tensor& other), (other))
TAPER_DEFINE(igammac, igammac, (const Tensor& other), (other))

#define DEFINE_SPECIAL(name, ...) \
  Tensor special_##name(const Tensor& self) { return formulas::__VA_ARGS__(self).evaluate(); }
DEFINE_SPECIAL(i1, i1)
DEFINE_SPECIAL(i0e, bessel<kScaledBesselI, 0>)
DEFINE_SPECIAL(i1e, bessel<kScaledBesselI, 1>)

#define DEFINE_CONSTANT(name, ...) \
  Tensor special_##name(const Tensor& self) { return constant<formulas::__VA_ARGS__>(self); }
DEFINE_CONSTANT(bessel_j0, bessel<kBesselJ, 0>)
DEFINE_CONSTANT(bessel_j1, bessel<kBesselJ, 1>)
DEFINE_CONSTANT(bessel_y0, bessel<kBesselY, 0>)
DEFINE_CONSTANT(bessel_y1, bessel<kBesselY, 1>)
DEFINE_CONSTANT(modified_bessel_k0, unscaled_bessel<kScaledBesselK, 0, -1>)
DEFINE_CONSTANT(modified_bessel_k1, unscaled_bessel<kScaledBesselK, 1, -1>)
DEFINE_CONSTANT(scaled_modified_bessel_k0, bessel<kScaledBesselK, 0>)
DEFINE_CONSTANT(scaled_modified_bessel_k1, bessel<kScaledBesselK, 1>)

#define DEFINE_SPECIAL_BINARY(name, Self, Other)                \
  Tensor special_##name(const Self& self, const Other& other) { \
    return formulas::name(self, other).evaluate();              \
  }
DEFINE_SPECIAL_BINARY(xlog1py, Tensor, Tensor)
DEFINE_SPECIAL_BINARY(xlog1py, Tensor, Scalar)
DEFINE_SPECIAL_BINARY(xlog1py, Scalar, Tensor)
DEFINE_SPECIAL_BINARY(zeta, Tensor, Tensor)
DEFINE_SPECIAL_BINARY(zeta, Tensor, Scalar)
DEFINE_SPECIAL_BINARY(zeta, Scalar, Tensor)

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

Tensor xlogy(const Scalar& self, const Tensor& other) {
  return number_first<formulas::xlogy>(self, other);
}

Tensor bitwise_left_shift(const Scalar& self, const Tensor& other) {
  return number_first<formulas::bitwise_left_shift>(self, other);
}

Tensor bitwise_right_shift(const Scalar& self, const Tensor& other) {
  return number_first<formulas::bitwise_right_shift>(self, other);
}

Tensor ldexp(const Tensor& self, const Tensor& other) {
  return formulas::ldexp(self, other).evaluate();
}

Tensor logaddexp2(const Tensor& self, const Tensor& other) {
  return formulas::logaddexp2(self, other).evaluate();
}

Tensor float_power(const Tensor& self, const Tensor& exponent) {
  return formulas::float_power(self, exponent).evaluate();
}

Tensor float_power(const Tensor& self, const Scalar& exponent) {
  return formulas::float_power(self, exponent).evaluate();
}

Tensor float_power(const Scalar& self, const Tensor& exponent) {
  return formulas::float_power(self, exponent).evaluate();
}

Tensor isposinf(const Tensor& self) { return is_infinity<1>(self); }

Tensor isneginf(const Tensor& self) { return is_infinity<-1>(self); }

Tensor isreal(const Tensor& self) {
  return self.is_complex() ? imag(self) == 0 : ones_like(self, kBool);
}

std::tuple<Tensor, Tensor> frexp(const Tensor& self) {
  expect_floating(self);
  const Tensor x = self.to(kDouble);
  const Tensor is_ordinary = x.isfinite() & (x != 0);
  // The logarithm may round across a power of two, and dividing in two steps cannot overflow.
  const Tensor guess = where(is_ordinary, as_constant(x).abs().log2().round(), 0);
  const Tensor half = (guess / 2).floor();
  const Tensor near_one = x / half.exp2() / (guess - half).exp2();
  const Tensor is_high = is_ordinary & (near_one.abs() >= 1);
  return {where(is_high, near_one / 2, near_one).to(self.dtype()), (guess + is_high).to(kInt)};
}

// The bits of a magnitude count its steps from 0.
Tensor nextafter(const Tensor& self, const Tensor& other) {
  const ScalarType dtype = result_type({self, other});
  const Tensor from = self.to(dtype);
  const Tensor to = other.to(dtype);
  expect_floating(from);
  const ScalarType bits = dtype == kDouble ? kLong : dtype == kFloat ? kInt : kShort;
  const Tensor is_outward = (from == 0) | ((to > from) == (from > 0));
  const Tensor size = (from.abs().view(bits) + where(is_outward, 1, -1).to(bits)).view(dtype);
  const auto compute = [&] {
    const Tensor moved = copysign(size, where(from == 0, to, from));
    return where(from.isnan() | to.isnan(), NAN, where(from == to, to, moved));
  };
  const auto rule = [](Backward& pass) {
    pass.give_if_wanted(0,
                        [&] { return where(pass.input(0) != pass.input(1), pass.gradient(), 0); });
    if (pass.wants(1)) pass.give_zeros(1);
  };
  return with_derivative({from, to}, {.inputs = {0, 1}}, compute, rule);
}

ScalarType result_type(const Tensor& self, const Tensor& other) {
  return result_type({self, other});
}
ScalarType result_type(const Tensor& self, const Scalar& other) {
  return result_type({self, other});
}
ScalarType result_type(const Scalar& self, const Tensor& other) {
  return result_type({self, other});
}

OpList special_ops() { return selected<kRows>(); }

}  // namespace taper
