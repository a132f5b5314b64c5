// Histograms, quantiles, covariances and segments of samples.
#include <cmath>

#include "core/check.h"
#include "core/shape.h"
#include "ops/assertions.h"
#include "ops/geometry.h"
#include "ops/reductions.h"
#include "ops/row.h"
#include "taper/ops/joins.h"
#include "taper/ops/padding.h"
#include "taper/ops/scatters.h"
#include "taper/ops/searching.h"
#include "taper/ops/statistics.h"

namespace taper {
namespace {

struct Range {
  Tensor low;
  Tensor high;
};

// Equal bounds stand for those of the values.
Range histogram_range(const Tensor& values, double low, double high) {
  if (low == high && values.numel() > 0) {
    const Range found{values.min(), values.max()};
    assert_all(found.low.isfinite() & found.high.isfinite(), "expected finite values, or a range");
    const Tensor margin = (found.low == found.high).to(values.dtype());
    return {found.low - margin, found.high + margin};
  }
  TAPER_CHECK(std::isfinite(low) && std::isfinite(high) && low <= high,
              "expected a finite range, got ", low, " to ", high);
  return {values.new_full({}, low), values.new_full({}, high)};
}

using Histogram = std::tuple<Tensor, Tensor>;

// Each bin includes its lower edge, and the last one its upper edge too.
Histogram histogram_in(const Tensor& self, const Tensor& edges, const std::optional<Tensor>& weight,
                       bool density) {
  expect_floating(self);
  TAPER_CHECK(edges.dim() == 1 && edges.size(0) > 1 && edges.dtype() == self.dtype(),
              "expected a vector of at least 2 edges of ", self.dtype(), ", got ", edges);
  const Tensor weights = weight ? weight->flatten() : self.new_ones({self.numel()});
  TAPER_CHECK(weights.numel() == self.numel() && weights.dtype() == self.dtype(),
              "expected a weight for each element of ", self, ", got ", weights);
  const Tensor values = self.flatten();
  const int64_t bins = edges.size(0) - 1;
  const Tensor inside = (values >= edges[0]) & (values <= edges[bins]);
  const Tensor places = (searchsorted(edges, values, false, /*right=*/true) - 1).clamp(0, bins - 1);
  const Tensor totals = self.new_zeros({bins}).index_add_(0, places, where(inside, weights, 0));
  return {density ? totals / totals.sum() / diff(edges) : totals, edges.clone()};
}

// `ranks` count along the last dimension, and may lie between elements.
Tensor at_ranks(const Tensor& sorted, const Tensor& ranks, std::string_view interpolation) {
  const auto at = [&](const Tensor& whole) { return sorted.gather(-1, whole.to(kLong)); };
  if (interpolation == "lower") return at(ranks.floor());
  if (interpolation == "higher") return at(ranks.ceil());
  if (interpolation == "nearest") return at(ranks.round());
  if (interpolation == "midpoint") return lerp(at(ranks.floor()), at(ranks.ceil()), 0.5);
  TAPER_CHECK(interpolation == "linear", "expected the interpolation linear, lower, higher, ",
              "midpoint or nearest, got ", interpolation);
  return lerp(at(ranks.floor()), at(ranks.ceil()), ranks.frac());
}

enum class Nan : uint8_t { kSpreads, kIsSkipped };

template <Nan Rule>
Tensor quantiles(const Tensor& self, const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                 std::string_view interpolation) {
  TAPER_CHECK(self.numel() > 0 && (self.dtype() == kFloat || self.dtype() == kDouble),
              "expected float32 or float64 with elements, got ", self);
  TAPER_CHECK(q.dim() <= 1 && q.dtype() == self.dtype(), "expected a number or a vector of ",
              self.dtype(), " as q, got ", q);
  assert_all((q >= 0) & (q <= 1), "expected q from 0 to 1");
  // NaN sorts last.
  const Tensor sorted =
      std::get<0>((dim ? at_least_1d(self).movedim(*dim, -1) : self.flatten()).sort());
  const int64_t last = sorted.size(-1) - 1;
  const Tensor missing = sorted.isnan().sum(-1, /*keepdim=*/true);
  const Tensor ranks = Rule == Nan::kIsSkipped ? q * (last - missing).clamp_min(0)
                                               : where(missing > 0, last, q * last);
  Dims sizes = dim ? Dims(self.sizes()) : Dims(keepdim ? self.dim() : 0, 1);
  if (dim && self.dim() > 0) {
    sizes.erase_at(wrap_dim(*dim, self.dim()));
    if (keepdim) sizes.insert_at(wrap_dim(*dim, self.dim()), 1);
  }
  if (q.dim() == 1) sizes.insert_at(0, q.size(0));
  return at_ranks(sorted, ranks, interpolation).movedim(-1, 0).reshape(sizes);
}

template <Nan Rule>
Tensor one_quantile(const Tensor& self, double q, std::optional<int64_t> dim, bool keepdim,
                    std::string_view interpolation) {
  return quantiles<Rule>(self, self.new_full({}, q), dim, keepdim, interpolation);
}

#define QUANTILE_NAMES "self, q, dim=None, keepdim=False, *, interpolation='linear'"

constexpr std::array kRows{
    op<histc>("aten::histc", "self, bins=100, min=0, max=0"),
    op<histogram_in>("aten::histogram.bins_tensor", "self, bins, *, weight=None, density=False"),
    op<std::tuple<Tensor, Tensor>(const Tensor&, int64_t, OptionalArrayRef<double>,
                                  const std::optional<Tensor>&, bool),
       histogram>("aten::histogram.bin_ct",
                  "self, bins=100, *, range=None, weight=None, density=False"),
    op<quantiles<Nan::kSpreads>>("aten::quantile", QUANTILE_NAMES),
    op<one_quantile<Nan::kSpreads>>("aten::quantile.scalar", QUANTILE_NAMES),
    op<quantiles<Nan::kIsSkipped>>("aten::nanquantile", QUANTILE_NAMES),
    op<one_quantile<Nan::kIsSkipped>>("aten::nanquantile.scalar", QUANTILE_NAMES),
    op<cov>("aten::cov", "self, *, correction=1, fweights=None, aweights=None"),
    op<corrcoef>("aten::corrcoef", "self"),
    op<segment_reduce>(
        "aten::segment_reduce",
        "data, reduce, *, lengths=None, indices=None, offsets=None, axis=0, unsafe=False, "
        "initial=None"),
};

}  // namespace

Tensor histc(const Tensor& self, int64_t bins, const Scalar& min, const Scalar& max) {
  expect_floating(self);
  TAPER_CHECK(bins > 0, "expected at least one bin, got ", bins);
  const Tensor values = self.flatten();
  const auto [low, high] = histogram_range(values, min.toDouble(), max.toDouble());
  const Tensor inside = (values >= low) & (values <= high);
  const Tensor place = where(inside, (values - low) * bins / (high - low), 0).to(kLong);
  return place.new_zeros({bins})
      .index_add_(0, place.clamp(0, bins - 1), inside.to(kLong))
      .to(self.dtype());
}

Histogram histogram(const Tensor& self, int64_t bins, OptionalArrayRef<double> range,
                    const std::optional<Tensor>& weight, bool density) {
  expect_floating(self);
  TAPER_CHECK(bins > 0, "expected at least one bin, got ", bins);
  TAPER_CHECK(!range || range->size() == 2, "expected a range of 2 numbers, got ", range->size());
  const auto bound = [&](int side) {
    if (range) return self.new_full({}, (*range)[side], kDouble);
    if (self.numel() == 0) return self.new_full({}, side, kDouble);
    return (side == 0 ? self.min() : self.max()).to(kDouble);
  };
  const Tensor low = bound(0);
  const Tensor high = bound(1);
  assert_all(low.isfinite() & high.isfinite() & (low <= high), "expected a finite, rising range");
  const Tensor margin = (low == high).to(kDouble) / 2;
  const Tensor edges = lerp(low - margin, high + margin, linspace(0, 1, bins + 1, low.options()));
  return histogram_in(self, edges.to(self.dtype()), weight, density);
}

std::tuple<Tensor, Tensor> histogram(const Tensor& self, const Tensor& bins,
                                     const std::optional<Tensor>& weight, bool density) {
  return histogram_in(self, bins, weight, density);
}

Tensor quantile(const Tensor& self, const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                std::string_view interpolation) {
  return quantiles<Nan::kSpreads>(self, q, dim, keepdim, interpolation);
}

Tensor quantile(const Tensor& self, double q, std::optional<int64_t> dim, bool keepdim,
                std::string_view interpolation) {
  return one_quantile<Nan::kSpreads>(self, q, dim, keepdim, interpolation);
}

Tensor nanquantile(const Tensor& self, const Tensor& q, std::optional<int64_t> dim, bool keepdim,
                   std::string_view interpolation) {
  return quantiles<Nan::kIsSkipped>(self, q, dim, keepdim, interpolation);
}

Tensor nanquantile(const Tensor& self, double q, std::optional<int64_t> dim, bool keepdim,
                   std::string_view interpolation) {
  return one_quantile<Nan::kIsSkipped>(self, q, dim, keepdim, interpolation);
}

// Each row is a variable. An observation counts `fweights` times, and is trusted by `aweights`.
Tensor cov(const Tensor& self, int64_t correction, const std::optional<Tensor>& fweights,
           const std::optional<Tensor>& aweights) {
  TAPER_CHECK(self.dim() <= 2 && self.dtype() != kBool && !self.is_complex(),
              "expected real numbers in at most 2 dimensions, got ", self);
  const Tensor rows = self.dim() == 2 ? self : self.reshape({1, self.numel()});
  Tensor weights = rows.new_ones({rows.size(1)}, kLong);
  const auto weigh = [&](const Tensor& given, bool has_right_dtype, const char* kind) {
    TAPER_CHECK(has_right_dtype && given.dim() <= 1 && given.numel() == rows.size(1), "expected ",
                kind, " weights for ", rows.size(1), " observations, got ", given);
    weights = weights * given;
    if (given.numel() == 0) return;
    assert_all((given >= 0).all() & (weights.sum() != 0),
               "expected weights of at least 0 that are not all 0");
  };
  if (fweights) weigh(*fweights, isIntegralType(fweights->dtype(), false), "integer");
  if (aweights) weigh(*aweights, aweights->is_floating_point(), "floating-point");
  const Tensor total = weights.sum();
  const Tensor lost =
      aweights ? (weights * *aweights).sum() / total * correction : total.new_full({}, correction);
  const Tensor centered = rows - (rows * weights).sum(1, /*keepdim=*/true) / total;
  return (matmul(centered, (centered * weights).t()) / (total - lost).clamp_min(0)).squeeze();
}

Tensor corrcoef(const Tensor& self) {
  const Tensor all = cov(self, 1, {}, {});
  // One variable correlates fully with itself, unless it is constant or not finite.
  if (all.dim() == 0) return all.div(all);
  const Tensor deviations = all.diagonal().sqrt();
  return (all / deviations.unsqueeze(1) / deviations).clamp(-1, 1);
}

// Segments lie between neighbouring offsets, along their last dimension and the data's `axis`.
Tensor segment_reduce(const Tensor& data, std::string_view reduce,
                      const std::optional<Tensor>& lengths, const std::optional<Tensor>& indices,
                      const std::optional<Tensor>& offsets, int64_t axis, bool unsafe,
                      const std::optional<Scalar>& initial) {
  expect_floating(data);
  TAPER_CHECK(!indices && (lengths || offsets), "expected lengths or offsets, and no indices");
  const Tensor edges = offsets ? offsets->to(kLong) : pad(lengths->cumsum(-1), {1, 0});
  axis = wrap_dim(axis, data.dim());
  TAPER_CHECK(edges.dim() == axis + 1 && edges.size(-1) > 0, "expected segments along dimension ",
              axis, ", got ", edges);
  Tensor counts = diff(edges);
  if (!unsafe && !offsets) {
    assert_all((counts >= 0).all() & (edges.select(-1, -1) == data.size(axis)),
               "expected lengths of at least 0 that add up to the data's");
  }
  Tensor segments = searchsorted(
      edges, arange(data.size(axis), edges.options()).expand(data.sizes().slice(0, axis + 1)),
      false, /*right=*/true);
  while (segments.dim() < data.dim()) {
    segments = segments.unsqueeze(-1);
    counts = counts.unsqueeze(-1);
  }
  // One more segment at each end takes what lies outside the offsets.
  Dims sizes = data.sizes();
  sizes[axis] = edges.size(-1) + 1;
  const auto combine = [&](std::string_view how, double identity) {
    const Tensor start = data.new_full(sizes, initial.value_or(identity));
    return scatter_reduce(start, axis, segments.expand_as(data), data, how)
        .slice(axis, 1, -1)
        .clone(MemoryFormat::Contiguous);
  };
  if (reduce == "max" || reduce == "amax") return combine("amax", -HUGE_VAL);
  if (reduce == "min" || reduce == "amin") return combine("amin", HUGE_VAL);
  if (reduce == "mean") return combine("sum", 0) / (initial ? counts.clamp_min(1) : counts);
  return combine(reduce, reduce == "prod" ? 1 : 0);
}

OpList summaries_ops() { return selected<kRows>(); }

}  // namespace taper
