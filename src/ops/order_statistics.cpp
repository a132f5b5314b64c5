// Medians, modes and running extremes.
#include "taper/ops/order_statistics.h"

#include <cmath>

#include "core/check.h"
#include "core/dispatch.h"
#include "ops/geometry.h"
#include "ops/own_derivative.h"
#include "ops/reductions.h"
#include "ops/row.h"
#include "taper/ops/joins.h"
#include "taper/ops/special.h"

namespace taper {
namespace {

using Pair = std::tuple<Tensor, Tensor>;

int64_t length_along(const Tensor& self, int64_t dim) { return at_least_1d(self).size(dim); }

// The scans below double, in each round, how far back every element has looked.
Pair running_extreme(const Tensor& self, int64_t dim, bool largest) {
  const Tensor values = at_least_1d(as_constant(self)).clone(MemoryFormat::Contiguous);
  const int64_t length = values.size(dim);
  const Tensor indices = empty_like(values, kLong);
  indices.transpose(dim, -1).copy_(arange(length, indices.options()));
  for (int64_t reach = 1; reach < length; reach *= 2) {
    const Tensor early = values.slice(dim, 0, -reach);
    const Tensor late = values.slice(dim, reach);
    const Tensor stays = (largest ? late >= early : late <= early) | late.isnan();
    for (const Tensor& each : {values, indices}) {
      each.slice(dim, reach)
          .copy_(where(stays, each.slice(dim, reach), each.slice(dim, 0, -reach)));
    }
  }
  const Tensor places = indices.view(self.sizes());
  return {Tracker::of(self) != nullptr ? self.gather(dim, places) : values.view(self.sizes()),
          places};
}

// As in PyTorch, all elements that equal the chosen one share its gradient.
Tensor one_of_all(const Tensor& self, Pair (*choose)(const Tensor&, int64_t, bool)) {
  const auto rule = [](Backward& pass) {
    const Tensor input = pass.input(0);
    const Tensor chosen = pass.output(0);
    const Tensor is_equal = (input == chosen) | (input.isnan() & chosen.isnan());
    pass.give(0, pass.gradient() / is_equal.sum() * is_equal);
  };
  const auto compute = [&] { return std::get<0>(choose(self.flatten(), 0, false)); };
  return with_derivative(self, {.inputs = {0}, .outputs = {0}}, compute, rule);
}

}  // namespace

Pair cummax(const Tensor& self, int64_t dim) { return running_extreme(self, dim, true); }
Pair cummin(const Tensor& self, int64_t dim) { return running_extreme(self, dim, false); }

Tensor logcumsumexp(const Tensor& self, int64_t dim) {
  expect_floating(self);
  Tensor totals = self.new_empty(at_least_1d(self).sizes(), compute_type(self.dtype())).copy_(self);
  for (int64_t reach = 1; reach < totals.size(dim); reach *= 2) {
    const Tensor further = logaddexp(totals.slice(dim, reach), totals.slice(dim, 0, -reach));
    totals = cat({totals.slice(dim, 0, reach), further}, dim);
  }
  return totals.view(self.sizes()).to(self.dtype());
}

Pair median(const Tensor& self, int64_t dim, bool keepdim) {
  // The maximum finds the first NaN, and refuses an empty dimension.
  const auto [largest, place] = max(self, dim, keepdim);
  const auto [values, indices] = kthvalue(self, (length_along(self, dim) + 1) / 2, dim, keepdim);
  const Tensor has_nan = largest.isnan();
  return {where(has_nan, largest, values), where(has_nan, place, indices)};
}

Tensor median(const Tensor& self) {
  if (self.numel() == 0) return self.new_full({}, NAN, kFloat).to(self.dtype());
  return one_of_all(self, median);
}

Pair aminmax(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  const IntArrayRef dims = dim ? IntArrayRef(*dim) : IntArrayRef();
  return {self.amin(dims, keepdim), self.amax(dims, keepdim)};
}

namespace {

// Sorts each line, and takes the place in it that `choose` gives. The lines it gets lie along the
// last dimension, with NaN at their ends.
Pair pick_from_sorted(const Tensor& self, int64_t dim, bool keepdim,
                      Tensor (*choose)(const Tensor& sorted)) {
  TAPER_CHECK(length_along(self, dim) > 0, "expected elements along dimension ", dim, ", got ",
              self);
  const auto [values, indices] = at_least_1d(self).movedim(dim, -1).contiguous().sort();
  const Tensor rank = choose(values);
  const auto pick = [&](const Tensor& sorted) {
    const Tensor picked = sorted.gather(-1, rank).movedim(-1, dim);
    return keepdim && self.dim() > 0 ? picked : picked.squeeze(dim);
  };
  return {pick(values), pick(indices)};
}

Tensor middle_of_numbers(const Tensor& sorted) {
  return ((~sorted.isnan()).sum(-1, true) - 1).clamp_min(0).floor_divide(2);
}

// Of runs that are equally long, the first wins.
Tensor end_of_longest_run(const Tensor& sorted) {
  const Tensor places = arange(sorted.size(-1), sorted.options().dtype(kLong));
  const Tensor starts = std::get<0>(cummax(where(sorted != sorted.roll(1, -1), places, 0), -1));
  return (places - starts).argmax(-1, true);
}

Tensor nanmedian_of_all(const Tensor& self) {
  return self.numel() == 0 ? median(self) : one_of_all(self, nanmedian);
}

constexpr std::array kRows{
    op<cummax>("aten::cummax", "self, dim"),
    op<cummin>("aten::cummin", "self, dim"),
    op<logcumsumexp>("aten::logcumsumexp", "self, dim"),
    op<mode>("aten::mode", "self, dim=-1, keepdim=False"),
    op<Tensor(const Tensor&), median>("aten::median", "self"),
    op<Pair(const Tensor&, int64_t, bool), median>("aten::median.dim", "self, dim, keepdim=False"),
    op<aminmax>("aten::aminmax", "self, *, dim=None, keepdim=False"),
    op<msort>("aten::msort", "self"),
    op<nanmedian_of_all>("aten::nanmedian", "self"),
    op<std::tuple<Tensor, Tensor>(const Tensor&, int64_t, bool), nanmedian>(
        "aten::nanmedian.dim", "self, dim, keepdim=False"),
};

}  // namespace

Pair mode(const Tensor& self, int64_t dim, bool keepdim) {
  return pick_from_sorted(self, dim, keepdim, end_of_longest_run);
}

Tensor msort(const Tensor& self) { return std::get<0>(self.sort(0)); }

Pair nanmedian(const Tensor& self, int64_t dim, bool keepdim) {
  return pick_from_sorted(self, dim, keepdim, middle_of_numbers);
}

Tensor nanmedian(const Tensor& self) { return nanmedian_of_all(self); }

OpList order_statistics_ops() { return selected<kRows>(); }

}  // namespace taper
