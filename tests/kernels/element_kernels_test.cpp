// Each vectorized float32 kernel against its float64 form, which the Python tests tie to PyTorch.
#include "backends/cpu/element_kernels.h"

#include <limits>

#include "support.h"

namespace taper::test {
namespace {

using namespace cpu::kernels;
using Limits = std::numeric_limits<float>;
using Values = std::vector<double>;

struct Case {
  const cpu::ElementKernel* kernel;
  double relative = 0;
  // Allowed only for inputs of at least kNearZero, so that small results keep their digits.
  double absolute = 0;
  std::array<double, 2> parameters{};
};

constexpr double kNearZero = 0.25;
constexpr double kRounding = 6e-8;
constexpr double kTorchRelative = 1.3e-6;

Values special_values() {
  Values values{Limits::quiet_NaN()};
  for (const float magnitude :
       {0.0F, Limits::denorm_min(), Limits::min(), 0.25F, 0.5F, 1.0F, 1.5F, 2.5F, 3.0F, 6.0F, 88.5F,
        104.0F, 0x1p23F, Limits::max(), Limits::infinity()}) {
    values.insert(values.end(), {magnitude, -magnitude});
  }
  return values;
}

// Every range of exponents, and a fine grid where the activations bend.
Values sweep() {
  Values values = special_values();
  for (uint64_t bits = 0; bits <= UINT32_MAX; bits += 40009) {
    values.push_back(detail::bits_as<float>(static_cast<uint32_t>(bits)));
  }
  for (int i = -50000; i <= 50000; ++i) values.push_back(static_cast<float>(i * 0.000403));
  for (int i = -5000; i <= 5000; ++i) values.push_back(static_cast<float>(i * 0.0223));
  return values;
}

template <class T>
std::vector<T> run_row(cpu::TileFunction function, const Case& test,
                       const std::vector<Values>& arguments) {
  std::vector<T> results(arguments[0].size());
  std::array<std::vector<T>, cpu::kMostArguments> inputs;
  cpu::Tile tile{1, std::ssize(results), results.data(), 0, {}, test.parameters};
  for (size_t i = 0; i < arguments.size(); ++i) {
    inputs[i].assign(arguments[i].begin(), arguments[i].end());
    tile.inputs[i].data = inputs[i].data();
  }
  function(tile);
  return results;
}

void expect_agreement(const Case& test, const std::vector<Values>& arguments) {
  ASSERT_EQ(test.kernel->arity, arguments.size()) << test.kernel->name;
  const auto actual = run_row<float>(test.kernel->float32[cpu::active_isa()], test, arguments);
  const auto expected = run_row<double>(test.kernel->float64, test, arguments);
  for (size_t i = 0; i < actual.size(); ++i) {
    if (actual[i] == float(expected[i]) || (std::isnan(actual[i]) && std::isnan(expected[i])))
      continue;
    const double absolute = std::abs(arguments[0][i]) < kNearZero ? 0 : test.absolute;
    const double allowed =
        std::max<double>(absolute, Limits::min()) + test.relative * std::abs(expected[i]);
    ASSERT_TRUE(std::isfinite(expected[i]) && std::abs(actual[i] - expected[i]) <= allowed)
        << test.kernel->name << " of " << arguments[0][i] << " is " << actual[i] << ", off by "
        << actual[i] - expected[i];
  }
}

// Every way to give each argument one of the values.
std::vector<Values> combinations(const Values& values, size_t arity) {
  std::vector<Values> arguments(arity);
  const auto count = static_cast<size_t>(std::pow(values.size(), arity));
  for (size_t i = 0; i < count; ++i) {
    size_t rest = i;
    for (Values& argument : arguments) {
      argument.push_back(values[rest % values.size()]);
      rest /= values.size();
    }
  }
  return arguments;
}

TEST(ElementKernels, UnaryOnesAgreeWithFloat64) {
  const std::vector<Values> arguments{sweep()};
  for (const Case& test : std::initializer_list<Case>{
           {&kNegate},
           {&kAbs},
           {&kSign},
           {&kFloor},
           {&kCeil},
           {&kRound},
           {&kTrunc},
           {&kSqrt},
           {&kReciprocal},
           {&kRsqrt, 2 * kRounding},
           {&kClamp, 0, 0, {0, Limits::infinity()}},
           {&kClamp, 0, 0, {-1, 6}},
           {&kClamp, 0, 0, {2, 1}},
           {&kLeakyRelu, 0, 0, {0.125}},
           {&kHardsigmoid, 3 * kRounding, 1e-7},
           {&kHardswish, 4 * kRounding, 2e-7},
           {&kExp, 3e-7},
           {&kExpm1, 5e-7},
           {&kLog, 5e-7},
           {&kLog1p, 5e-7},
           {&kSin, 4e-7, 3e-7},
           {&kCos, 4e-7, 3e-7},
           {&kErf, 8e-7},
           {&kTanh, 8e-7},
           {&kSigmoid, 5e-7, 1e-9},
           {&kSilu, 5e-7, 1e-8},
           {&kGelu, kTorchRelative, 5e-7},
           {&kGeluTanh, 5e-7, 1e-7},
           {&kMish, 6e-7},
           {&kLogSigmoid, 6e-7, 1e-37},
           {&kElu, 6e-7, 0, {1.5, 2}},
           {&kElu, 6e-7, 0, {-1, -1}},
           {&kSoftplus, 6e-7, 0, {2, 20}},
       }) {
    expect_agreement(test, arguments);
  }
}

TEST(ElementKernels, OthersAreExactOnSpecialValues) {
  for (const cpu::ElementKernel* kernel :
       {&kAdd, &kSubtract, &kMultiply, &kDivide, &kMaximum, &kMinimum, &kEqual, &kNotEqual, &kLess,
        &kLessEqual, &kPrelu, &kWhere}) {
    expect_agreement({kernel}, combinations(special_values(), kernel->arity));
  }
}

TEST(ElementKernels, LerpAgreesWithFloat64) {
  expect_agreement({&kLerp}, combinations({-3, -0.75, 0, 0.25, 0.5, 1, 2, Limits::quiet_NaN()}, 3));
}

TEST(ElementKernels, RaggedTilesWorkInPlaceAndLeaveGapsAlone) {
  constexpr int64_t kRows = 3;
  constexpr int64_t kStride = 70;
  for (int64_t columns = 1; columns < kStride; ++columns) {
    const Tensor matrix = random_tensor({kRows, kStride});
    const Tensor bias = random_tensor({columns});
    Values expected = values_of(matrix);
    const Values addends = values_of(bias);
    for (int64_t i = 0; i < kRows * kStride; ++i) {
      if (i % kStride < columns) expected[i] = float(expected[i] + addends[i % kStride]);
    }
    void* data = write_operand(matrix).data;
    kAdd.float32[cpu::active_isa()](
        {kRows, columns, data, kStride, {{{data, kStride}, {bias.const_data_ptr(), 0}}}});
    ASSERT_TRUE(is_close(matrix, expected, 0)) << columns;
  }
}

}  // namespace
}  // namespace taper::test
