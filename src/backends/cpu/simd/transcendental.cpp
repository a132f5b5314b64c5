// The float32 elementwise functions that need an approximation. The activations that models spend
// time in have short forms of their own. The rest use Highway's functions, with the values outside
// their ranges put right.
#include <hwy/contrib/math/math-inl.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "backends/cpu/simd/elementwise.h"
#include "backends/cpu/simd/exp.h"
#include "backends/cpu/simd/tile_loop.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
constexpr float kLog2E = std::numbers::log2e_v<float>;

// The coefficients run from the highest power to the constant.
template <class... Rest>
HWY_INLINE Vector polynomial(Vector x, float highest, Rest... rest) {
  Vector sum = splat(highest);
  ((sum = hn::MulAdd(sum, x, splat(rest))), ...);
  return sum;
}

// power * (1 + fraction * slope), in parts, so that adding or subtracting 1 takes no instruction
// and loses no digits.
struct Exponential {
  Vector power;
  Vector fraction;
  Vector slope;
};

// 2^(x * factor), for exponents from -127, which gives 0, to 128, which gives infinity.
HWY_INLINE Exponential split_exp2(Vector x, float factor) {
  // Adding this rounds to a whole number n, and leaves the exponent of 2^n in the low bits.
  const Vector magic = splat(0x1.8p23F + 127);
  const Vector shifted = hn::MulAdd(x, splat(factor), magic);
  const Vector fraction = hn::MulAdd(x, splat(factor), magic - shifted);
  const auto power = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<Floats>(), shifted));
  // A minimax fit of (2^f - 1) / f on [-1/2, 1/2], with a relative error of 4e-7.
  const Vector slope = polynomial(fraction, 0.00133335404F, 0.00966624636F, 0.0555050038F,
                                  0.240223512F, 0.693147123F);
  return {hn::BitCast(Floats(), power), fraction, slope};
}

// 1 + e^-x, the denominator of the logistic function.
HWY_INLINE Vector one_plus_exp_of_minus(Vector x) {
  const Exponential e = split_exp2(clamp(x, splat(-88.7F), splat(88)), -kLog2E);
  return hn::MulAdd(hn::MulAdd(e.fraction, e.slope, splat(1)), e.power, splat(1));
}

// Gives (1 + excess)^2 - 1, without the loss of digits that adding 1 would bring.
HWY_INLINE Vector square_excess(Vector excess) { return excess * (excess + splat(2)); }

// For z >= 0, the u in erfc(z / sqrt 2) = (1 + u)^-16. This form (Abramowitz and Stegun, 7.1.28)
// needs no exponential and no range check. The minimax fit gives erf a relative error of 3e-7.
HWY_INLINE Vector normal_tail_excess(Vector z) {
  return z * polynomial(z, 5.06351763e-6F, 5.11971434e-5F, 3.20761648e-5F, 3.28421019e-3F,
                        0.0211379864F, 0.0498677666F);
}

HWY_INLINE Vector map_lanes(Vector x, float (*function)(float)) {
  HWY_ALIGN float values[kLanes];
  store(x, values);
  for (float& value : values) value = function(value);
  return load(values);
}

// Highway's sine and cosine lose accuracy as x grows, soonest where multiply-add is not fused.
HWY_INLINE Vector periodic(Vector x, Vector estimate, float (*function)(float)) {
  const auto is_small = hn::Abs(x) < splat(8192);
  if (hn::AllTrue(Floats(), is_small)) return estimate;
  return hn::IfThenElse(is_small, estimate, map_lanes(x, function));
}

// `estimate` is right where `argument`, the number whose logarithm is meant, is in (0, infinity).
HWY_INLINE Vector logarithm(Vector argument, Vector estimate) {
  const Vector below = hn::IfThenElse(argument == zero(), splat(-kInfinity), splat(kNaN));
  return hn::IfThenElse(argument > zero(),
                        hn::IfThenElse(argument < splat(kInfinity), estimate, argument), below);
}

// Beyond 89 the result is infinite anyway, and below -104 it is 0.
HWY_INLINE Vector exp_argument(Vector x) { return clamp(x, splat(-105), splat(89)); }

namespace lanes {

HWY_INLINE Vector exp(Vector x) {
  return hn::IfThenElse(x == x, hn::Exp(Floats(), exp_argument(x)), x);
}

HWY_INLINE Vector expm1(Vector x) { return hn::Expm1(Floats(), exp_argument(x)); }
HWY_INLINE Vector log(Vector x) { return logarithm(x, hn::Log(Floats(), x)); }
HWY_INLINE Vector log1p(Vector x) { return logarithm(x + splat(1), hn::Log1p(Floats(), x)); }
HWY_INLINE Vector sin(Vector x) { return periodic(x, hn::Sin(Floats(), x), ::sinf); }
HWY_INLINE Vector cos(Vector x) { return periodic(x, hn::Cos(Floats(), x), ::cosf); }

HWY_INLINE Vector erf(Vector x) {
  const Vector z = min_or_second(splat(5), hn::Abs(x)) * splat(std::numbers::sqrt2_v<float>);
  Vector excess = normal_tail_excess(z);
  excess = square_excess(square_excess(square_excess(square_excess(excess))));
  return hn::CopySignToAbs(excess / (excess + splat(1)), x);
}

// (e^2x - 1) / (e^2x + 1), which is exactly 1 from x = 10 on.
HWY_INLINE Vector tanh(Vector x) {
  const Exponential e = split_exp2(clamp(x, splat(-10), splat(10)), 2 * kLog2E);
  const Vector minus_one = hn::MulAdd(e.power * e.fraction, e.slope, e.power - splat(1));
  return minus_one / (minus_one + splat(2));
}

HWY_INLINE Vector sigmoid(Vector x) { return splat(1) / one_plus_exp_of_minus(x); }
HWY_INLINE Vector silu(Vector x) { return x / one_plus_exp_of_minus(x); }

// The form of normal_tail_excess, fitted for the error of the product with x.
HWY_INLINE Vector gelu(Vector x) {
  const Vector z = hn::Abs(x);
  const Vector excess = z * polynomial(z, 5.87432987e-6F, 4.54486944e-5F, 4.64089389e-5F,
                                       3.26910499e-3F, 0.0211442895F, 0.0498670116F);
  Vector power = square_excess(square_excess(excess)) + splat(1);
  power = power * power;
  const Vector tail = splat(0.5F) / (power * power);
  return x * hn::IfThenElse(x < zero(), tail, splat(1) - tail);
}

// (1 + tanh u) / 2 is the logistic function of 2u.
HWY_INLINE Vector gelu_tanh(Vector x) {
  constexpr float kScale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  return x / one_plus_exp_of_minus(x * polynomial(x * x, 0.044715F * kScale, kScale));
}

HWY_INLINE Vector elu(Vector x, const TileParameters& parameters) {
  const auto& [alpha, input_scale] = parameters;
  return hn::IfThenElse(x > zero(), x, alpha * expm1(x * input_scale));
}

// tanh(log(1 + e)) = n / (n + 2), where n = (1 + e)^2 - 1.
HWY_INLINE Vector mish(Vector x) {
  const Vector n = square_excess(exp(min_or_second(splat(20), x)));
  return x * (n / (n + splat(2)));
}

HWY_INLINE Vector softplus(Vector x, const TileParameters& parameters) {
  const auto& [beta, threshold] = parameters;
  return hn::IfThenElse(x * beta > threshold, x, log1p(exp(x * beta)) / beta);
}

HWY_INLINE Vector log_sigmoid(Vector x) {
  return min_or_second(zero(), x) - hn::Log1p(Floats(), exp_nonpositive(hn::Neg(hn::Abs(x))));
}

}  // namespace lanes
}  // namespace

TAPER_LANES_OF_TRANSCENDENTAL_CPP(TAPER_DEFINE_TILE_FUNCTION)

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
