#include "backends/compute/functions.h"

#include <algorithm>

#include "backends/compute/commands.h"

namespace taper::compute {
namespace {

constexpr int kNone = -1;

// By name, since naming a CPU kernel itself would keep it in the binary.
struct Row {
  std::string_view name;
  int of_reals;
  int of_integers = of_reals;
};

// clang-format off
constexpr Row kRows[]{
    {"add", kOpAdd}, {"multiply", kOpMultiply}, {"subtract", kOpSubtract}, {"divide", kOpDivide},
    {"clamp", kOpClamp}, {"leaky_relu", kOpLeakyRelu}, {"prelu", kOpPrelu}, {"elu", kOpElu},
    {"hardsigmoid", kOpHardsigmoid}, {"hardswish", kOpHardswish}, {"sigmoid", kOpSigmoid},
    {"silu", kOpSilu}, {"gelu", kOpGelu}, {"gelu_tanh", kOpGeluTanh}, {"tanh", kOpTanh},
    {"mish", kOpMish}, {"log_sigmoid", kOpLogSigmoid}, {"softplus", kOpSoftplus},
    {"maximum", kOpMaximum}, {"minimum", kOpMinimum}, {"where", kOpWhere}, {"lerp", kOpLerp},
    {"hypot", kOpHypot},
    {"equal", kOpEqual}, {"not_equal", kOpNotEqual}, {"less", kOpLess}, {"less_equal", kOpLessEqual},
    {"logical_and", kOpLogicalAnd}, {"logical_or", kOpLogicalOr}, {"logical_xor", kOpLogicalXor},
    {"negate", kOpNegate}, {"abs", kOpAbs}, {"sign", kOpSign}, {"power", kOpPower, kNone},
    {"floor", kOpFloor, kOpIdentity}, {"ceil", kOpCeil, kOpIdentity},
    {"round", kOpRound, kOpIdentity}, {"trunc", kOpTrunc, kOpIdentity},
    {"reciprocal", kOpReciprocal}, {"sqrt", kOpSqrt}, {"rsqrt", kOpRsqrt}, {"erf", kOpErf},
    {"exp", kOpExp}, {"exp2", kOpExp2}, {"expm1", kOpExpm1}, {"log", kOpLog}, {"log1p", kOpLog1p},
    {"sin", kOpSin}, {"cos", kOpCos},
    {"bitwise_and", kOpBitwiseAnd}, {"bitwise_or", kOpBitwiseOr}, {"bitwise_xor", kOpBitwiseXor},
    {"shift_left", kOpShiftLeft}, {"shift_right", kOpShiftRight},
    {"divide_trunc", kNone, kOpDivideTrunc}, {"divide_floor", kNone, kOpDivideFloor},
    {"fmod", kNone, kOpFmod}, {"remainder", kNone, kOpRemainder},
};
// clang-format on

int op_for(const cpu::ElementKernel& kernel, ScalarType compute) {
  const Row* row = std::ranges::find(kRows, kernel.name, &Row::name);
  if (row == std::end(kRows)) return kNone;
  return compute == kFloat ? row->of_reals : row->of_integers;
}

}  // namespace

bool has_function(const cpu::ElementKernel& kernel, ScalarType compute) {
  return op_for(kernel, compute) != kNone;
}

Function function_for(const cpu::ElementKernel& kernel, const std::array<double, 2>& parameters,
                      ScalarType compute) {
  const int op = op_for(kernel, compute);
  require(op != kNone);
  return {op, float(parameters[0]), float(parameters[1])};
}

}  // namespace taper::compute
