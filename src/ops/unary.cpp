// Elementwise functions of one tensor.
#include <cmath>

#include "ops/forms.h"

namespace taper {
namespace {
namespace formulas {

using namespace cpu::kernels;
using enum Typing;

Formula neg(const Tensor& x) { return {kNegate, kNumeric, {x}}; }
Formula abs(const Tensor& x) { return {kAbs, kNumeric, {x}}; }
Formula sign(const Tensor& x) { return {kSign, kCommon, {x}}; }
Formula floor(const Tensor& x) { return {kFloor, kNumeric, {x}}; }
Formula ceil(const Tensor& x) { return {kCeil, kNumeric, {x}}; }
Formula round(const Tensor& x) { return {kRound, kNumeric, {x}}; }
Formula trunc(const Tensor& x) { return {kTrunc, kNumeric, {x}}; }

Formula sqrt(const Tensor& x) { return {kSqrt, kFloating, {x}}; }
Formula rsqrt(const Tensor& x) { return {kRsqrt, kFloating, {x}}; }
Formula reciprocal(const Tensor& x) { return {kReciprocal, kFloating, {x}}; }
Formula exp(const Tensor& x) { return {kExp, kFloating, {x}}; }
Formula exp2(const Tensor& x) { return {kExp2, kFloating, {x}}; }
Formula expm1(const Tensor& x) { return {kExpm1, kFloating, {x}}; }
Formula log(const Tensor& x) { return {kLog, kFloating, {x}}; }
Formula log2(const Tensor& x) { return {kLog2, kFloating, {x}}; }
Formula log10(const Tensor& x) { return {kLog10, kFloating, {x}}; }
Formula log1p(const Tensor& x) { return {kLog1p, kFloating, {x}}; }
Formula sin(const Tensor& x) { return {kSin, kFloating, {x}}; }
Formula cos(const Tensor& x) { return {kCos, kFloating, {x}}; }
Formula tan(const Tensor& x) { return {kTan, kFloating, {x}}; }
Formula asin(const Tensor& x) { return {kAsin, kFloating, {x}}; }
Formula acos(const Tensor& x) { return {kAcos, kFloating, {x}}; }
Formula atan(const Tensor& x) { return {kAtan, kFloating, {x}}; }
Formula sinh(const Tensor& x) { return {kSinh, kFloating, {x}}; }
Formula cosh(const Tensor& x) { return {kCosh, kFloating, {x}}; }
Formula tanh(const Tensor& x) { return {kTanh, kFloating, {x}}; }
Formula asinh(const Tensor& x) { return {kAsinh, kFloating, {x}}; }
Formula acosh(const Tensor& x) { return {kAcosh, kFloating, {x}}; }
Formula atanh(const Tensor& x) { return {kAtanh, kFloating, {x}}; }
Formula erf(const Tensor& x) { return {kErf, kFloating, {x}}; }
Formula erfc(const Tensor& x) { return {kErfc, kFloating, {x}}; }
Formula sigmoid(const Tensor& x) { return {kSigmoid, kFloating, {x}}; }

Formula square(const Tensor& x) {
  Formula formula(result_type({x, 2}), {x});
  formula.apply(kMultiply, {x, x});
  return formula;
}

Formula frac(const Tensor& x) {
  TAPER_CHECK(x.is_floating_point(), "expected a floating-point tensor, got ", x);
  Formula formula(kCommon, {x});
  formula.apply(kSubtract, {x, formula.apply(kTrunc, {x})});
  return formula;
}

Formula round_decimals(const Tensor& x, int64_t decimals) {
  // A power of ten is exact, and its reciprocal is not.
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  Formula formula(kCommon, {x});
  formula.keep_scalar_precision();
  const auto scaled = formula.apply(decimals < 0 ? kDivide : kMultiply, {x, scale});
  formula.apply(decimals < 0 ? kMultiply : kDivide, {formula.apply(kRound, {scaled}), scale});
  return formula;
}

}  // namespace formulas

// clang-format off
constexpr std::array kRows{
    TAPER_UNARY_OPS(TAPER_UNARY_ROWS)
    TAPER_ROWS(round, ".decimals", ", *, decimals", round_decimals)
    TAPER_ROWS(absolute, "", "", abs)
    TAPER_ROWS(negative, "", "", neg)
    TAPER_ROWS(fix, "", "", trunc)
    TAPER_ROWS(arcsin, "", "", asin)
    TAPER_ROWS(arccos, "", "", acos)
    TAPER_ROWS(arctan, "", "", atan)
    TAPER_ROWS(arcsinh, "", "", asinh)
    TAPER_ROWS(arccosh, "", "", acosh)
    TAPER_ROWS(arctanh, "", "", atanh)
    op<Forms<formulas::sigmoid>::functional>("aten::special_expit", "self"),
    op<Forms<formulas::erf>::functional>("aten::special_erf", "self"),
    op<Forms<formulas::erfc>::functional>("aten::special_erfc", "self"),
    op<Forms<formulas::exp2>::functional>("aten::special_exp2", "self"),
    op<Forms<formulas::expm1>::functional>("aten::special_expm1", "self"),
    op<Forms<formulas::log1p>::functional>("aten::special_log1p", "self"),
    op<Forms<formulas::round_decimals>::functional>("aten::special_round", "self, *, decimals=0"),
};
// clang-format on

}  // namespace

TAPER_UNARY_OPS(TAPER_DEFINE_UNARY)
TAPER_DEFINE(round, round_decimals, (int64_t decimals), (decimals))

OpList unary_ops() { return selected<kRows>(); }

}  // namespace taper
