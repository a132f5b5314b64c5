// Looking values up, counting them, and finding the distinct ones.
#include "taper/ops/searching.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/cpu/search.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/assertions.h"
#include "ops/promotion.h"
#include "ops/row.h"
#include "ops/values.h"
#include "taper/ops/joins.h"
#include "taper/ops/literals.h"

namespace taper {
namespace {

using Optional = const std::optional<Tensor>&;
using OptionalInt = std::optional<int64_t>;
using Side = std::optional<std::string_view>;
// The distinct values, the place of each element among them, and their counts.
using Distinct = std::tuple<Tensor, Tensor, Tensor>;

// Takes the bounds and the values.
struct Search {
  static constexpr PrimitiveTraits kTraits{.name = "search"};
  bool right;

  void run(Operands inputs, Operands outputs) const {
    cpu::search_sorted(inputs[0], inputs[1], right, outputs[0]);
  }
};

// A number as the 0-d tensor that it acts as beside `other`.
Tensor beside(const Tensor& other, const Scalar& number) {
  const ScalarType dtype = result_type({other, number});
  return other.new_full({}, number, number.type()).to(dtype);
}

Tensor as_rows(const Tensor& slices) {
  return slices.reshape({slices.size(0), element_count(slices.sizes().slice(1))});
}

// Of the slices along dimension 0, where only neighbours count as the same.
Distinct distinct_runs(const Tensor& slices) {
  const int64_t count = slices.size(0);
  const Tensor rows = as_rows(slices);
  const Tensor starts = slices.new_ones({count}, kBool);
  starts.slice(0, 1).copy_((rows.slice(0, 1) != rows.slice(0, 0, -1)).any(1));
  const Tensor firsts = starts.nonzero().squeeze(1);
  return {slices.index_select(0, firsts), starts.cumsum(0) - 1,
          diff(firsts, 1, 0, {}, firsts.new_full({1}, count))};
}

// Stable sorts from the last column to the first give this order. NaN is the largest value.
Tensor lexicographic_order(const Tensor& rows) {
  Tensor order = arange(rows.size(0), rows.options().dtype(kLong));
  for (int64_t column = rows.size(1); column-- > 0;) {
    order = order.index_select(0, rows.select(1, column).index_select(0, order).argsort());
  }
  return order;
}

// An insertion sort whose comparison passes over the columns in which either row has NaN.
Tensor insertion_order(const Tensor& rows) {
  const Tensor less = rows.unsqueeze(1) < rows;
  const Tensor deciding = (less | less.transpose(0, 1)).to(kByte).argmax(2, true);
  const std::vector<int64_t> precedes = read_integers(less.gather(2, deciding).flatten().to(kLong));
  const int64_t count = rows.size(0);
  std::vector<int64_t> order{0};
  for (int64_t row = 1; row < count; ++row) {
    const auto comes_before = [&](int64_t other) { return precedes[row * count + other] != 0; };
    const auto place = comes_before(order[0])
                           ? order.begin()
                           : std::find_if_not(order.rbegin(), order.rend(), comes_before).base();
    order.insert(place, row);
  }
  return tensor(order, rows.options().dtype(kLong));
}

Distinct distinct_in_order(const Tensor& slices, const Tensor& order) {
  const auto [values, places, counts] = distinct_runs(slices.index_select(0, order));
  return {values, empty_like(places).index_copy_(0, order, places), counts};
}

Distinct distinct_sorted(const Tensor& slices) {
  return distinct_in_order(slices, lexicographic_order(as_rows(slices)));
}

// PyTorch's comparison of slices passes over NaN, so where they end up depends on the steps of the
// sort. For a few slices, those are an insertion sort's.
Distinct distinct_sorted_slices(const Tensor& slices) {
  constexpr int64_t kMostInserted = 16;
  if (slices.size(0) > kMostInserted || !slices.isnan().any().item<bool>()) {
    return distinct_sorted(slices);
  }
  return distinct_in_order(slices, insertion_order(as_rows(slices)));
}

using Finder = Distinct(const Tensor&);

Distinct distinct_elements(Finder* find, const Tensor& self, bool return_inverse,
                           bool return_counts) {
  const auto [values, places, counts] = find(self.flatten());
  return {values, return_inverse ? places.view(self.sizes()) : places.new_empty({0}),
          return_counts ? counts : places.new_empty({0})};
}

// PyTorch's CPU kernel gives all three results, whichever are asked for.
Distinct distinct_slices(Finder* find, const Tensor& self, int64_t dim) {
  TAPER_CHECK(self.size(dim) == 0 || self.numel() > 0, "expected slices that are not empty, got ",
              self);
  const auto [values, places, counts] = find(self.movedim(dim, 0));
  return {values.movedim(0, dim), places, counts};
}

}  // namespace

Tensor searchsorted(const Tensor& sorted_sequence, const Tensor& self, bool out_int32, bool right,
                    Side side, Optional sorter) {
  TAPER_CHECK(!side || *side == "right" || (*side == "left" && !right),
              "expected the side 'right', or 'left' with right=False, got '", *side, "'");
  TAPER_CHECK(sorted_sequence.dim() > 0, "expected a sequence with at least 1 dimension, got ",
              sorted_sequence);
  const IntArrayRef batch = sorted_sequence.sizes().slice(0, sorted_sequence.dim() - 1);
  TAPER_CHECK(batch.empty() || (self.dim() == sorted_sequence.dim() &&
                                self.sizes().slice(0, batch.size()) == batch),
              "expected a row of values for each row of ", sorted_sequence, ", got ", self);
  Tensor bounds = sorted_sequence;
  if (sorter && sorter->defined()) {
    TAPER_CHECK(sorter->sizes() == bounds.sizes(), "expected a sorter of shape ", bounds.sizes(),
                ", got ", *sorter);
    bounds = bounds.gather(-1, *sorter);
  }
  const ScalarType dtype = result_type({bounds, self});
  const Dims sizes{element_count(batch), batch.empty() ? self.numel() : self.size(-1)};
  const Tensor places = self.new_empty(sizes, out_int32 ? kInt : kLong);
  launch(Search{right || side == "right"},
         {bounds.to(dtype).reshape({sizes[0], bounds.size(-1)}), self.to(dtype).reshape(sizes)},
         places);
  return places.view(self.sizes());
}

Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32, bool right) {
  TAPER_CHECK(boundaries.dim() == 1, "expected a vector of boundaries, got ", boundaries);
  return searchsorted(boundaries, self, out_int32, right);
}

Tensor isin(const Tensor& elements, const Tensor& test_elements, bool /*assume_unique*/,
            bool invert) {
  TAPER_CHECK(elements.dtype() != kBool && test_elements.dtype() != kBool, "expected numbers, got ",
              elements, " and ", test_elements);
  if (test_elements.numel() == 0) return elements.new_full(elements.sizes(), invert, kBool);
  const ScalarType dtype = result_type({elements, test_elements});
  const Tensor wanted = elements.to(dtype);
  const Tensor sorted = std::get<0>(sort(test_elements.to(dtype).flatten()));
  // A NaN among the bounds would mislead the search.
  const Tensor places = searchsorted(sorted.nan_to_num(HUGE_VAL, HUGE_VAL, -HUGE_VAL), wanted);
  const Tensor nearest = sorted.take(places.clamp_max(sorted.numel() - 1));
  return invert ? nearest != wanted : nearest == wanted;
}

Tensor bincount(const Tensor& self, Optional weights, int64_t minlength) {
  TAPER_CHECK(self.dim() == 1 && isIntegralType(self.dtype(), /*include_bool=*/false),
              "expected a vector of integers, got ", self);
  TAPER_CHECK(minlength >= 0, "expected a minlength of at least 0, got ", minlength);
  if (self.numel() == 0) return self.new_zeros({minlength}, kLong);
  const auto most = self.max().item<int64_t>();
  TAPER_CHECK(most < std::numeric_limits<int64_t>::max() && self.min().item<int64_t>() >= 0,
              "expected values of at least 0 that can number a bin, got ", self.min().item(),
              " to ", most);
  const Tensor terms = weights && weights->defined()
                           ? weights->to(weights->dtype() == kFloat ? kFloat : kDouble)
                           : ones_like(self, kLong);
  return terms.new_zeros({std::max(most + 1, minlength)}).index_add_(0, self.to(kLong), terms);
}

Tensor repeat_interleave(const Tensor& repeats, OptionalInt output_size) {
  TAPER_CHECK(repeats.dim() == 1 && (repeats.dtype() == kLong || repeats.dtype() == kInt),
              "expected repeats as a vector of int64 or int32, got ", repeats);
  assert_all(repeats >= 0, "expected repeats of at least 0");
  if (output_size)
    assert_all(repeats.sum() == *output_size,
               str("expected repeats that add up to the output_size ", *output_size));
  const int64_t total = output_size ? *output_size : repeats.sum().item<int64_t>();
  return searchsorted(repeats.cumsum(0), arange(total, repeats.options().dtype(kLong)),
                      repeats.dtype() == kInt, /*right=*/true);
}

Tensor repeat_interleave(const Tensor& self, const Tensor& repeats, OptionalInt dim,
                         OptionalInt output_size) {
  if (!dim) return repeat_interleave(self.flatten(), repeats, 0, output_size);
  TAPER_CHECK(repeats.dim() <= 1 && (repeats.numel() == 1 || repeats.numel() == self.size(*dim)),
              "expected 1 or ", self.size(*dim), " repeats, got ", repeats);
  return self.index_select(*dim, repeat_interleave(repeats.expand({self.size(*dim)}), output_size));
}

Distinct _unique2(const Tensor& self, bool /*sorted*/, bool return_inverse, bool return_counts) {
  return distinct_elements(distinct_sorted, self, return_inverse, return_counts);
}

Distinct unique_dim(const Tensor& self, int64_t dim, bool /*sorted*/, bool /*return_inverse*/,
                    bool /*return_counts*/) {
  return distinct_slices(distinct_sorted_slices, self, dim);
}

Distinct unique_consecutive(const Tensor& self, bool return_inverse, bool return_counts,
                            OptionalInt dim) {
  if (dim && (*dim != 0 || self.dim() != 1)) return distinct_slices(distinct_runs, self, *dim);
  return distinct_elements(distinct_runs, self, return_inverse, return_counts);
}

namespace {

#define SEARCH_NAMES \
  "sorted_sequence, self, *, out_int32=False, right=False, side=None, sorter=None"
#define BUCKET_NAMES "self, boundaries, *, out_int32=False, right=False"
#define ISIN_FLAGS ", *, assume_unique=False, invert=False"

constexpr std::array kRows{
    op<Tensor(const Tensor&, const Tensor&, bool, bool, std::optional<std::string_view>,
              const std::optional<Tensor>&),
       searchsorted>("aten::searchsorted.Tensor", SEARCH_NAMES),
    op<Tensor(const Tensor&, const Scalar&, bool, bool, std::optional<std::string_view>,
              const std::optional<Tensor>&),
       searchsorted>("aten::searchsorted.Scalar", SEARCH_NAMES),
    op<Tensor(const Tensor&, const Tensor&, bool, bool), bucketize>("aten::bucketize.Tensor",
                                                                    BUCKET_NAMES),
    op<Tensor(const Scalar&, const Tensor&, bool, bool), bucketize>("aten::bucketize.Scalar",
                                                                    BUCKET_NAMES),
    op<Tensor(const Tensor&, const Tensor&, bool, bool), isin>(
        "aten::isin.Tensor_Tensor", "elements, test_elements" ISIN_FLAGS),
    op<Tensor(const Tensor&, const Scalar&, bool, bool), isin>("aten::isin.Tensor_Scalar",
                                                               "elements, test_element" ISIN_FLAGS),
    op<Tensor(const Scalar&, const Tensor&, bool, bool), isin>("aten::isin.Scalar_Tensor",
                                                               "element, test_elements" ISIN_FLAGS),
    op<bincount>("aten::bincount", "self, weights=None, minlength=0"),
    op<Tensor(const Tensor&, OptionalInt), repeat_interleave>("aten::repeat_interleave.Tensor",
                                                              "repeats, *, output_size=None"),
    op<Tensor(const Tensor&, const Tensor&, OptionalInt, OptionalInt), repeat_interleave>(
        "aten::repeat_interleave.self_Tensor", "self, repeats, dim=None, *, output_size=None"),
    op<_unique2>("aten::_unique2", "self, sorted=True, return_inverse=False, return_counts=False"),
    op<_unique>("aten::_unique", "self, sorted=True, return_inverse=False"),
    op<unique_dim>("aten::unique_dim",
                   "self, dim, sorted=True, return_inverse=False, return_counts=False"),
    op<unique_consecutive>("aten::unique_consecutive",
                           "self, return_inverse=False, return_counts=False, dim=None"),
};

}  // namespace

Tensor searchsorted(const Tensor& sequence, const Scalar& self, bool out_int32, bool right,
                    std::optional<std::string_view> side, const std::optional<Tensor>& sorter) {
  return searchsorted(sequence, beside(sequence, self), out_int32, right, side, sorter);
}

Tensor bucketize(const Scalar& self, const Tensor& boundaries, bool out_int32, bool right) {
  return bucketize(beside(boundaries, self), boundaries, out_int32, right);
}

Tensor isin(const Tensor& elements, const Scalar& test, bool unique, bool invert) {
  return isin(elements, beside(elements, test), unique, invert);
}

Tensor isin(const Scalar& element, const Tensor& tests, bool unique, bool invert) {
  return isin(beside(tests, element), tests, unique, invert);
}

std::tuple<Tensor, Tensor> _unique(const Tensor& self, bool sorted, bool return_inverse) {
  const auto [values, places, counts] = _unique2(self, sorted, return_inverse, false);
  return std::tuple(values, places);
}

OpList searching_ops() { return selected<kRows>(); }

}  // namespace taper
