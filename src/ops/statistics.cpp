// Variances, vector norms, logsumexp, and totals that skip some elements.
#include <cmath>
#include <limits>

#include "core/check.h"
#include "core/dispatch.h"
#include "ops/expression.h"
#include "ops/own_derivative.h"
#include "ops/reductions.h"
#include "ops/row.h"
#include "taper/ops/statistics.h"

namespace taper {
namespace {

using cpu::Fold;
using OptionalDtype = std::optional<ScalarType>;
using OptionalScalar = const std::optional<Scalar>&;
using Pair = std::tuple<Tensor, Tensor>;

enum class Spread : uint8_t { kVariance, kDeviation };

// Its outputs are the variance and the mean.
struct Moments {
  static constexpr PrimitiveTraits kTraits{.name = "variance"};
  double freedom;
  double count;

  static Kept kept(Places /*wanted*/) { return {.inputs = {0}, .outputs = {1}}; }

  void derive(Backward& pass) const {
    if (count == 0) return pass.give_zeros(0);
    if (pass.gradient(1).defined()) {
      pass.give(0, (pass.gradient(1) / count).expand(pass.input_shape(0).sizes));
    }
    if (!pass.gradient(0).defined()) return;
    const auto slope = [](Value g, Value x, Value mean) { return g * (x - mean); };
    pass.give(0, fused(slope, pass.gradient(0) / (freedom / 2), pass.input(0), pass.output(1)));
  }
};

// The reduced dimensions stay, and the results have the input's compute type.
Pair variance_and_mean(const Tensor& self, const ReducedDims& dims, OptionalScalar correction) {
  expect_floating(self);
  const double freedom = std::max(double(dims.count()) - correction.value_or(1).toDouble(), 0.0);
  const auto [variance, mean] = as_one_step(Moments{freedom, double(dims.count())}, self, [&] {
    // The second step takes out the rounding of the first, so that equal values have no spread.
    const Tensor estimate = dims.mean(self);
    const Tensor refined = estimate + dims.mean(self.to(estimate.scalar_type()) - estimate);
    const Tensor center = where(isinf(estimate), estimate, refined);
    return std::array{dims.reduce({Fold::kSquares, freedom}, self, center.scalar_type(), center),
                      center};
  });
  return {variance, mean};
}

Tensor spread_of(Spread kind, const Tensor& variance) {
  return kind == Spread::kVariance ? variance : root_of_squares(variance);
}

Tensor spread(Spread kind, const Tensor& self, OptionalIntArrayRef dim, OptionalScalar correction,
              bool keepdim) {
  const ReducedDims dims(self, dim);
  const Tensor variance = std::get<0>(variance_and_mean(self, dims, correction));
  return dims.finish(spread_of(kind, variance).to(self.scalar_type()), keepdim);
}

// PyTorch keeps a running mean, which any element that follows an infinity turns into NaN.
Tensor as_running_mean(const Tensor& mean, const Tensor& self, const ReducedDims& dims) {
  if (self.numel() == 0) return mean;
  Tensor last = self.isinf();
  const Tensor infinities = dims.reduce({Fold::kSum}, last, mean.scalar_type());
  for (int64_t dim = 0; dim < self.dim(); ++dim) {
    if (mean.size(dim) == 1) last = last.narrow(dim, -1, 1);
  }
  return mean.masked_fill(infinities > last, std::numeric_limits<double>::quiet_NaN());
}

Pair spread_and_mean(Spread kind, const Tensor& self, OptionalIntArrayRef dim,
                     OptionalScalar correction, bool keepdim) {
  const ReducedDims dims(self, dim);
  const auto [variance, mean] = variance_and_mean(self, dims, correction);
  return {dims.finish(spread_of(kind, variance).to(self.scalar_type()), keepdim),
          dims.finish(as_running_mean(mean, self, dims).to(self.scalar_type()), keepdim)};
}

// The reduced dimensions stay, and the result has the input's compute type.
Tensor vector_norm(const Tensor& input, const ReducedDims& dims, double order) {
  const ScalarType dtype = compute_type(input.scalar_type());
  if (order < 0 || std::isinf(order)) dims.expect_elements(input);
  if (order == 2) return root_of_squares(dims.reduce({Fold::kSquares}, input, dtype));
  if (order == 0) return with_zero_gradient(input, dims.reduce({Fold::kSum}, input != 0, dtype));
  const Tensor sizes = input.to(dtype).abs();
  if (std::isinf(order)) return dims.reduce({order > 0 ? Fold::kMax : Fold::kMin}, sizes, dtype);
  if (order == 1) return dims.reduce({Fold::kSum}, sizes, dtype);
  const auto compute = [&] {
    return dims.reduce({Fold::kSum}, sizes.pow(order), dtype).pow(1 / order);
  };
  const auto rule = [order](Backward& pass) {
    const auto slope = [&](Value g, Value size, Value norm) {
      const Value counts = size & norm;
      const Value share = choose(counts, size, 1) / choose(counts, norm, 1);
      return choose(counts, g * apply(cpu::kernels::kPower, {share, order - 1}), 0);
    };
    pass.give(0, fused(slope, pass.gradient(), pass.input(0), pass.output(0)));
  };
  return with_derivative(sizes, {.inputs = {0}, .outputs = {0}}, compute, rule);
}

}  // namespace

Pair var_mean(const Tensor& self, OptionalIntArrayRef dim, OptionalScalar correction,
              bool keepdim) {
  return spread_and_mean(Spread::kVariance, self, dim, correction, keepdim);
}

Pair std_mean(const Tensor& self, OptionalIntArrayRef dim, OptionalScalar correction,
              bool keepdim) {
  return spread_and_mean(Spread::kDeviation, self, dim, correction, keepdim);
}

Tensor var(const Tensor& self, OptionalIntArrayRef dim, OptionalScalar correction, bool keepdim) {
  return spread(Spread::kVariance, self, dim, correction, keepdim);
}

Tensor std(const Tensor& self, OptionalIntArrayRef dim, OptionalScalar correction, bool keepdim) {
  return spread(Spread::kDeviation, self, dim, correction, keepdim);
}

// The forms that say `unbiased` in place of a correction.
#define DEFINE_UNBIASED_FORMS(Result, name)                                               \
  Result name(const Tensor& self, OptionalIntArrayRef dim, bool unbiased, bool keepdim) { \
    return name(self, dim, std::optional<Scalar>(unbiased ? 1 : 0), keepdim);             \
  }                                                                                       \
  Result name(const Tensor& self, bool unbiased) {                                        \
    return name(self, std::nullopt, unbiased, false);                                     \
  }                                                                                       \
  Result name(const Tensor& self, int dim) { return name(self, IntArrayRef{dim}, true, false); }
DEFINE_UNBIASED_FORMS(Tensor, var)
DEFINE_UNBIASED_FORMS(Tensor, std)
DEFINE_UNBIASED_FORMS(Pair, var_mean)
DEFINE_UNBIASED_FORMS(Pair, std_mean)

Tensor linalg_vector_norm(const Tensor& self, const Scalar& ord, OptionalIntArrayRef dim,
                          bool keepdim, OptionalDtype dtype) {
  const Tensor converted = self.to(dtype.value_or(self.scalar_type()));
  TAPER_CHECK(converted.is_complex() || !self.is_complex(), "expected a complex dtype for ", self,
              ", got ", converted.dtype());
  const Tensor input = converted.is_complex() ? converted.abs() : converted;
  expect_floating(input);
  const ReducedDims dims(input, dim);
  return dims.finish(vector_norm(input, dims, ord.toDouble()).to(input.scalar_type()), keepdim);
}

Tensor norm(const Tensor& self, const Scalar& p) { return linalg_vector_norm(self, p); }

Tensor norm(const Tensor& self, OptionalScalar p, ScalarType dtype) {
  return norm(self, p, {}, false, dtype);
}

Tensor norm(const Tensor& self, OptionalScalar p, IntArrayRef dim, bool keepdim) {
  return norm(self, p, dim, keepdim, self.scalar_type());
}

Tensor norm(const Tensor& self, OptionalScalar p, IntArrayRef dim, bool keepdim, ScalarType dtype) {
  return linalg_vector_norm(self, p.value_or(2), dim, keepdim, dtype);
}

Tensor logsumexp(const Tensor& self, IntArrayRef dim, bool keepdim) {
  const ScalarType dtype = self.is_floating_point() ? self.scalar_type() : kFloat;
  const ScalarType compute = compute_type(dtype);
  const ReducedDims dims(self, dim);
  Tensor peak = dims.reduce({Fold::kMax}, as_constant(self), compute);
  // Subtracting an infinite peak from itself would give NaN.
  peak = peak.masked_fill(peak.isinf(), 0);
  const Tensor total = dims.reduce({Fold::kSum}, (self.to(compute) - peak).exp(), compute);
  return dims.finish((total.log() + peak).to(dtype), keepdim);
}

namespace {

#define SPREAD_ROWS(Result, name)                                                 \
  op<Result(const Tensor&, bool), name>("aten::" #name, "self, unbiased=True"),   \
      op<Result(const Tensor&, OptionalIntArrayRef, bool, bool), name>(           \
          "aten::" #name ".dim", "self, dim, unbiased=True, keepdim=False"),      \
      op<Result(const Tensor&, OptionalIntArrayRef, OptionalScalar, bool), name>( \
          "aten::" #name ".correction", "self, dim=None, *, correction=None, keepdim=False")

constexpr std::array kRows{
    SPREAD_ROWS(Tensor, var),
    SPREAD_ROWS(Tensor, std),
    SPREAD_ROWS(Pair, var_mean),
    SPREAD_ROWS(Pair, std_mean),
    op<linalg_vector_norm>("aten::linalg_vector_norm",
                           "self, ord=2, dim=None, keepdim=False, *, dtype=None"),
    op<Tensor(const Tensor&, const Scalar&), norm>("aten::norm.Scalar", "self, p=2"),
    op<Tensor(const Tensor&, OptionalScalar, ScalarType), norm>("aten::norm.ScalarOpt_dtype",
                                                                "self, p, *, dtype"),
    op<Tensor(const Tensor&, OptionalScalar, IntArrayRef, bool), norm>(
        "aten::norm.ScalarOpt_dim", "self, p, dim, keepdim=False"),
    op<Tensor(const Tensor&, OptionalScalar, IntArrayRef, bool, ScalarType), norm>(
        "aten::norm.ScalarOpt_dim_dtype", "self, p, dim, keepdim, *, dtype"),
    op<Tensor(const Tensor&, IntArrayRef), count_nonzero>("aten::count_nonzero.dim_IntList",
                                                          "self, dim"),
    op<Tensor(const Tensor&, std::optional<int64_t>), count_nonzero>("aten::count_nonzero",
                                                                     "self, dim=None"),
    op<nansum>("aten::nansum", "self, dim=None, keepdim=False, *, dtype=None"),
    op<nanmean>("aten::nanmean", "self, dim=None, keepdim=False, *, dtype=None"),
    op<logsumexp>("aten::special_logsumexp", "self, dim, keepdim=False"),
    op<logsumexp>("aten::logsumexp", "self, dim, keepdim=False"),
};

}  // namespace

Tensor count_nonzero(const Tensor& self, IntArrayRef dim) { return (self != 0).sum(dim); }

Tensor count_nonzero(const Tensor& self, std::optional<int64_t> dim) {
  return count_nonzero(self, dim ? IntArrayRef(*dim) : IntArrayRef());
}

Tensor nansum(const Tensor& self, OptionalIntArrayRef dim, bool keepdim, OptionalDtype dtype) {
  return (self.is_floating_point() ? where(self.isnan(), 0, self) : self).sum(dim, keepdim, dtype);
}

Tensor nanmean(const Tensor& self, OptionalIntArrayRef dim, bool keepdim, OptionalDtype dtype) {
  expect_floating(self);
  return nansum(self, dim, keepdim, dtype) / self.isnan().logical_not().sum(dim, keepdim);
}

OpList statistics_ops() { return selected<kRows>(); }

}  // namespace taper
