// Activation functions.
#include <cmath>

#include "backends/cpu/random.h"
#include "ops/forms.h"
#include "ops/geometry.h"
#include "ops/reductions.h"
#include "ops/scalars.h"
#include "taper/ops/random.h"

namespace taper {
namespace {

Tensor random_slopes(const Tensor& x, const Scalar& lower, const Scalar& upper) {
  expect_floating(x);
  // PyTorch draws a float64 for each element that needs a slope, and for no other.
  const Tensor is_scaled = at_least_1d(x <= 0);
  Tensor drawn = x.new_empty({is_scaled.sum().item<int64_t>()}, kDouble);
  uniform_(drawn, lower.toDouble(), upper.toDouble());
  return x.new_ones(is_scaled.sizes())
      .index_put_({is_scaled}, drawn.to(x.dtype()), false)
      .view_as(x);
}

namespace formulas {

using namespace cpu::kernels;
using enum Typing;

Formula silu(const Tensor& x) { return {kSilu, kCommon, {x}}; }
Formula mish(const Tensor& x) { return {kMish, kCommon, {x}}; }
Formula hardswish(const Tensor& x) { return {kHardswish, kCommon, {x}}; }
Formula hardsigmoid(const Tensor& x) { return {kHardsigmoid, kCommon, {x}}; }

Formula relu(const Tensor& x) {
  Formula formula(kCommon, {x});
  formula.apply_clamp(x, 0, std::nullopt, kOpenClamp);
  return formula;
}

// Unlike those of clamp, the bounds never change the dtype.
Formula hardtanh(const Tensor& x, const Scalar& low, const Scalar& high) {
  TAPER_CHECK(x.scalar_type() != kByte || (low.toLong() >= 0 && high.toLong() >= 0),
              "expected bounds of at least 0 for uint8, got ", low, " and ", high);
  Formula formula(kCommon, {x});
  formula.apply_clamp(x, low, high, kOpenClamp);
  return formula;
}

Formula relu6(const Tensor& x) { return formulas::hardtanh(x, 0, 6); }

Formula leaky_relu(const Tensor& x, const Scalar& slope) {
  return {kLeakyRelu, kCommon, {x}, {slope.toDouble()}};
}

Formula rrelu(const Tensor& x, const Scalar& lower, const Scalar& upper, bool training,
              const std::optional<IValue>& /*generator*/) {
  if (training) return {kMultiply, kCommon, {x, random_slopes(x, lower, upper)}};
  TAPER_CHECK(lower.toDouble() <= upper.toDouble(), "expected a lower bound of at most ", upper,
              ", got ", lower);
  return formulas::leaky_relu(x, (lower.toDouble() + upper.toDouble()) / 2);
}

Formula prelu(const Tensor& x, const Tensor& weight) {
  const int64_t channels = x.dim() > 1 ? x.size(1) : 1;
  TAPER_CHECK(weight.scalar_type() == x.scalar_type() && weight.dim() <= 1 &&
                  (weight.numel() == 1 || weight.numel() == channels),
              "expected a weight of ", x.scalar_type(), " with one slope, or one for each of ",
              channels, " channels, got ", weight);
  Dims sizes(x.dim(), 1);
  if (x.dim() > 1) sizes[1] = weight.numel();
  return {kPrelu, kCommon, {x, weight.reshape(sizes)}};
}

Formula elu(const Tensor& x, const Scalar& alpha, const Scalar& scale, const Scalar& input_scale) {
  Formula formula(kCommon, {x});
  formula.keep_scalar_precision();
  const auto unscaled = formula.apply(kElu, {x}, {alpha.toDouble(), input_scale.toDouble()});
  if (scale.toDouble() != 1) formula.apply(kMultiply, {unscaled, scale});
  return formula;
}

Formula selu(const Tensor& x) {
  return formulas::elu(x, 1.6732632423543772, 1.0507009873554805, 1);
}

Formula celu(const Tensor& x, const Scalar& alpha) {
  TAPER_CHECK(alpha.toDouble() != 0, "expected an alpha other than 0, got ", alpha);
  return formulas::elu(x, alpha, 1, 1 / alpha.toDouble());
}

Formula gelu(const Tensor& x, std::string_view approximate) {
  TAPER_CHECK(approximate == "none" || approximate == "tanh",
              "expected the approximation 'none' or 'tanh', got '", approximate, "'");
  return {approximate == "none" ? kGelu : kGeluTanh, kCommon, {x}};
}

Formula threshold(const Tensor& x, const Scalar& threshold, const Scalar& value) {
  Formula formula(kNumeric, {x});
  formula.keep_scalar_precision();
  check_storable(threshold, formula.dtype());
  check_storable(value, formula.dtype());
  formula.apply(kWhere, {formula.apply(kLessEqual, {x, threshold}), value, x});
  return formula;
}

Formula softplus(const Tensor& x, const Scalar& beta, const Scalar& threshold) {
  return {kSoftplus, kCommon, {x}, {beta.toDouble(), threshold.toDouble()}};
}

Formula log_sigmoid(const Tensor& x) {
  Formula formula(kLogSigmoid, kCommon, {x});
  formula.make_contiguous();
  return formula;
}

Formula glu(const Tensor& x, int64_t dim) {
  TAPER_CHECK(x.size(dim) % 2 == 0, "expected an even size in dimension ", dim, ", got ", x);
  const int64_t half = x.size(dim) / 2;
  const Tensor value = x.narrow(dim, 0, half);
  const Tensor gate = x.narrow(dim, half, half);
  Formula formula(kCommon, {value, gate});
  formula.apply(kMultiply, {value, formula.apply(kSigmoid, {gate})});
  return formula;
}

Formula hardshrink(const Tensor& x, const Scalar& limit) {
  TAPER_CHECK(x.is_floating_point(), "expected a floating-point tensor, got ", x);
  Formula formula(kCommon, {x});
  const auto is_small = formula.apply(kLessEqual, {formula.apply(kAbs, {x}), limit});
  formula.apply(kWhere, {is_small, 0, x});
  return formula;
}

Formula softshrink(const Tensor& x, const Scalar& limit) {
  const double bound = limit.toDouble();
  TAPER_CHECK(bound >= 0 && std::isfinite(bound), "expected a finite lambd of at least 0, got ",
              limit);
  Formula formula(kCommon, {x});
  formula.apply(kSubtract, {x, formula.apply(kClamp, {x}, {-bound, bound})});
  return formula;
}

}  // namespace formulas

std::tuple<Tensor, Tensor> rrelu_and_slopes(const Tensor& self, const Tensor& noise,
                                            const Scalar& lower, const Scalar& upper, bool training,
                                            const std::optional<IValue>& generator) {
  if (!training)
    return {formulas::rrelu(self, lower, upper, false, generator).evaluate(),
            noise.detach().clone()};
  const Tensor slopes = random_slopes(self, lower, upper);
  return {self * slopes, slopes};
}

#define RRELU_NAMES ", lower=0.125, upper=0.3333333333333333, training=False, generator=None"

// clang-format off
constexpr std::array kRows{
    TAPER_PLAIN_ACTIVATIONS(TAPER_UNARY_ROWS)
    TAPER_ROWS(hardtanh, "", ", min_val=-1, max_val=1", hardtanh)
    TAPER_ROWS(leaky_relu, "", ", negative_slope=0.01", leaky_relu)
    TAPER_ROWS(elu, "", ", alpha=1, scale=1, input_scale=1", elu)
    TAPER_ROWS(celu, "", ", alpha=1.0", celu)
    TAPER_ROWS(gelu, "", ", *, approximate='none'", gelu)
    TAPER_ROWS(threshold, "", ", threshold, value", threshold)
    op<prelu>("aten::prelu", "self, weight"),
    op<softplus>("aten::softplus", "self, beta=1, threshold=20"),
    op<log_sigmoid>("aten::log_sigmoid", "self"),
    op<glu>("aten::glu", "self, dim=-1"),
    op<hardshrink>("aten::hardshrink", "self, lambd=0.5"),
    op<softshrink>("aten::softshrink", "self, lambd=0.5"),
    TAPER_ROWS(rrelu, "", RRELU_NAMES, rrelu)
    op<rrelu_and_slopes>("aten::rrelu_with_noise_functional", "self, noise" RRELU_NAMES),
};
// clang-format on

}  // namespace

Tensor rrelu(const Tensor& self, const Scalar& lower, const Scalar& upper, bool training,
             const OptionalGenerator& generator) {
  const cpu::GeneratorScope scope(generator);
  return formulas::rrelu(self, lower, upper, training, {}).evaluate();
}

Tensor& rrelu_(Tensor& self, const Scalar& lower, const Scalar& upper, bool training,
               const OptionalGenerator& generator) {
  const cpu::GeneratorScope scope(generator);
  formulas::rrelu(self, lower, upper, training, {}).assign_to(self);
  return self;
}

TAPER_PLAIN_ACTIVATIONS(TAPER_DEFINE_UNARY)
TAPER_DEFINE(hardtanh, hardtanh, (const Scalar& min_val, const Scalar& max_val), (min_val, max_val))
TAPER_DEFINE(leaky_relu, leaky_relu, (const Scalar& negative_slope), (negative_slope))
TAPER_DEFINE(elu, elu, (const Scalar& alpha, const Scalar& scale, const Scalar& input_scale),
             (alpha, scale, input_scale))
TAPER_DEFINE(celu, celu, (const Scalar& alpha), (alpha))
TAPER_DEFINE(gelu, gelu, (std::string_view approximate), (approximate))
TAPER_DEFINE(threshold, threshold, (const Scalar& threshold, const Scalar& value),
             (threshold, value))

Tensor prelu(const Tensor& self, const Tensor& weight) {
  return formulas::prelu(self, weight).evaluate();
}

Tensor softplus(const Tensor& self, const Scalar& beta, const Scalar& threshold) {
  return formulas::softplus(self, beta, threshold).evaluate();
}

Tensor hardshrink(const Tensor& self, const Scalar& lambd) {
  return formulas::hardshrink(self, lambd).evaluate();
}

Tensor softshrink(const Tensor& self, const Scalar& lambd) {
  return formulas::softshrink(self, lambd).evaluate();
}

Tensor log_sigmoid(const Tensor& self) { return formulas::log_sigmoid(self).evaluate(); }
Tensor glu(const Tensor& self, int64_t dim) { return formulas::glu(self, dim).evaluate(); }

OpList activations_ops() { return selected<kRows>(); }

}  // namespace taper
