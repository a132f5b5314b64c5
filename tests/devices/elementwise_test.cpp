// Every elementwise function that GPUs have, alone and in chains.
#include "backends/cpu/element_kernels.h"
#include "harness.h"
#include "ops/primitives.h"

namespace taper::test {
namespace {

using namespace cpu::kernels;
using cpu::Chain;
using Source = Chain::Source;

constexpr Source input(size_t index) { return {Source::kInput, index}; }
constexpr Source constant(size_t index) { return {Source::kConstant, index}; }
constexpr Source step(size_t index) { return {Source::kStep, index}; }

Chain chain_of(const cpu::ElementKernel& kernel, ScalarType compute,
               std::array<double, 2> parameters = {}) {
  return {compute, {}, {{&kernel, {input(0), input(1), input(2)}, parameters}}};
}

void check_chain(const Chain& chain, const Tensors& inputs, const Tensor& output,
                 const Arrangements& arrangements = all_arrangements()) {
  Chain wide = chain;
  if (wide.compute == kFloat) wide.compute = kDouble;
  const Tensor expected = widened(output).clone();
  launch(Elementwise{wide}, inputs, expected);
  expect_conforms({make_primitive(Elementwise{chain}), inputs, {output}}, {nearly(expected)},
                  arrangements);
}

// Each of the values beside each other, as the first two arguments.
Tensors pairs_of(const Tensor& values, size_t arity) {
  const int64_t count = values.numel();
  const Tensors all{values.expand({count, count}), values.unsqueeze(1).expand({count, count}),
                    sample({count, count}, values.dtype())};
  return {all.begin(), all.begin() + int64_t(arity)};
}

struct RealFunction {
  const cpu::ElementKernel* kernel;
  std::array<double, 2> parameters{};
};

std::vector<RealFunction> real_functions() {
  std::vector<RealFunction> functions{{&kClamp, {-0.5, 2}},
                                      {&kClamp, {0, kInfinity}},
                                      {&kLeakyRelu, {0.25}},
                                      {&kElu, {1.5, 0.5}},
                                      {&kSoftplus, {2, 20}}};
  for (const cpu::ElementKernel* kernel :
       {&kAdd,        &kSubtract,  &kMultiply,   &kDivide,   &kPower, &kMaximum,
        &kMinimum,    &kNegate,    &kAbs,        &kSign,     &kFloor, &kCeil,
        &kRound,      &kTrunc,     &kEqual,      &kNotEqual, &kLess,  &kLessEqual,
        &kLogicalAnd, &kLogicalOr, &kLogicalXor, &kWhere,    &kLerp,  &kReciprocal,
        &kSqrt,       &kRsqrt,     &kErf,        &kExp,      &kExp2,  &kExpm1,
        &kLog,        &kLog1p,     &kSin,        &kCos,      &kTanh,  &kSigmoid,
        &kLogSigmoid, &kSilu,      &kGelu,       &kGeluTanh, &kMish,  &kHardsigmoid,
        &kHardswish,  &kPrelu,     &kHypot}) {
    functions.push_back({kernel});
  }
  return functions;
}

TEST(Elementwise, RealFunctionsAtSpecialValues) {
  const Tensor values =
      tensor_of({0, -0.0, 1,   -1,    0.5, -0.5, 1.5,   2.5,  2,         -3,
                 7, 20,   -20, 1e-10, 200, -200, -1e10, kNan, kInfinity, -kInfinity},
                {20});
  for (const auto& [kernel, parameters] : real_functions()) {
    SCOPED_TRACE(kernel->name);
    check_chain(chain_of(*kernel, kFloat, parameters), pairs_of(values, kernel->arity),
                empty({20, 20}), {{kDense}, {kShifted}});
  }
}

TEST(Elementwise, RealFunctionsOverTheirRange) {
  for (const auto& [kernel, parameters] : real_functions()) {
    SCOPED_TRACE(kernel->name);
    Tensors inputs{sample({7, 148}) * 12, sample({7, 148}) * 4, sample({7, 148})};
    inputs.resize(kernel->arity);
    check_chain(chain_of(*kernel, kFloat, parameters), inputs, empty({7, 148}),
                {{kPadded}, {kScattered}});
  }
}

// A large exponent magnifies every error in the logarithm of the base.
TEST(Elementwise, PowersUpToOverflow) {
  for (const double spread : {0.01, 0.5, 3.0, 80.0}) {
    const Tensor bases = (sample({2000}) * spread).exp();
    const Tensor exponents = (sample({2000}) * 88).abs() / bases.log();
    for (const Tensor& each : {exponents, exponents.trunc()}) {
      check_chain(chain_of(kPower, kFloat), {bases, each}, empty({2000}), {{kDense}});
    }
  }
}

TEST(Elementwise, IntegerFunctions) {
  const Tensor values =
      tensor_of({1, -1, 2, -3, 7, 31, 32, 63, 64, 0x1p31, -0x1p31, 0x1p32 + 5, 0x1p62, -0x1p63, 0},
                {15}, kLong);
  for (const cpu::ElementKernel* kernel :
       {&kAdd,       &kSubtract,   &kMultiply,   &kMaximum,   &kMinimum,    &kNegate, &kAbs,
        &kSign,      &kFloor,      &kCeil,       &kRound,     &kTrunc,      &kEqual,  &kNotEqual,
        &kLess,      &kLessEqual,  &kLogicalAnd, &kLogicalOr, &kLogicalXor, &kWhere,  &kBitwiseAnd,
        &kBitwiseOr, &kBitwiseXor, &kShiftLeft,  &kShiftRight}) {
    SCOPED_TRACE(kernel->name);
    check_chain(chain_of(*kernel, kLong), pairs_of(values, kernel->arity), empty({15, 15}, kLong),
                some_arrangements());
  }
  for (const cpu::ElementKernel* kernel : {&kDivideTrunc, &kDivideFloor, &kFmod, &kRemainder}) {
    SCOPED_TRACE(kernel->name);
    check_chain(chain_of(*kernel, kLong), pairs_of(values.slice(0, 0, 14), 2),
                empty({14, 14}, kLong), some_arrangements());
  }
}

TEST(Elementwise, EveryDtype) {
  for (const ScalarType dtype : kDtypes) {
    if (dtype == kDouble) continue;
    const Tensors inputs{sample({3, 89}, dtype), sample({3, 89}, dtype)};
    const ScalarType compute = compute_type(dtype);
    check_chain(chain_of(kAdd, compute), inputs, empty({3, 89}, dtype), some_arrangements());
    check_chain(chain_of(kLess, compute), inputs, empty({3, 89}, kBool), some_arrangements());
    // A broadcast input of any dtype may join vectors of float32.
    check_chain(chain_of(kMultiply, kFloat), {sample({3, 8}), sample({3, 1}, dtype).expand({3, 8})},
                empty({3, 8}), {{kDense}, {kShifted}});
  }
}

TEST(Elementwise, VectorsOfNarrowDtypes) {
  for (const ScalarType dtype : kReals) {
    const Tensors inputs{sample({3, 92}, kBool), sample({3, 92}, dtype), sample({3, 92}, dtype)};
    const Arrangements aligned{{kDense}, {kPadded}};
    check_chain(chain_of(kWhere, kFloat), inputs, empty({3, 92}, dtype), aligned);
    check_chain(chain_of(kLess, kFloat), {inputs[1], inputs[2]}, empty({3, 92}, kBool), aligned);
  }
}

TEST(Elementwise, WholeQuotientsAreExact) {
  const Tensor divisors = arange(1, 257, kFloat).expand({64, 256});
  const Tensor quotients = arange(64, kFloat).unsqueeze(1).expand({64, 256});
  const Tensor dividends = quotients * divisors;
  expect_conforms(observe("elementwise", [&] { div(dividends, divisors); }), {exactly(quotients)},
                  {{kDense}});
}

TEST(Elementwise, AwkwardSizesAndBroadcasts) {
  for (const Dims& sizes :
       {Dims{}, Dims{1}, Dims{257}, Dims{1028}, Dims{3, 4, 5, 4}, Dims{2, 3, 2, 3, 2, 3, 2}}) {
    Dims row = sizes;
    if (!row.empty()) row[0] = 1;
    check_chain(chain_of(kLerp, kFloat),
                {sample(sizes), sample(row).expand(sizes), sample({}).expand(sizes)}, empty(sizes));
  }
}

TEST(Elementwise, InPlace) {
  const Tensor both = sample({5, 212});
  check_chain(chain_of(kSubtract, kFloat), {both, sample({5, 212})}, both);
}

TEST(Elementwise, TheLongestChain) {
  Chain chain{.constants = {0.75, -2}};
  Tensors inputs(compute::kMostChainInputs);
  for (Tensor& each : inputs) each = sample({9, 36});
  chain.steps = {{&kMultiply, {input(0), constant(0)}}, {&kMaximum, {constant(1), input(1)}}};
  // The first result and all inputs stay in use to the end, so no register is left over.
  while (chain.steps.size() < compute::kMostChainSteps - 1) {
    const size_t count = chain.steps.size();
    chain.steps.push_back({count % 3 == 0 ? &kTanh : (count % 3 == 1 ? &kSubtract : &kAdd),
                           {step(count - 1), input(count % inputs.size())}});
  }
  chain.steps.push_back({&kAdd, {step(chain.steps.size() - 1), step(0)}});
  check_chain(chain, inputs, empty({9, 36}));
}

TEST(Elementwise, IntegerConstantsKeepAllTheirBits) {
  const Chain chain{kLong, {int64_t{0x123456789abcdef}}, {{&kBitwiseXor, {input(0), constant(0)}}}};
  check_chain(chain, {sample({33}, kLong)}, empty({33}, kLong), {{kDense}});
}

TEST(Elementwise, InSeveralBindings) {
  const LimitsScope small = with_binding_bytes(1000);
  check_chain(chain_of(kAdd, kFloat), {sample({13, 76}), sample({76}).expand({13, 76})},
              empty({13, 76}), {{kDense}, {kShifted}, {kDense, kTransposed}});
}

}  // namespace
}  // namespace taper::test
