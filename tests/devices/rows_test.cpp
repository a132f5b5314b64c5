// Reductions, scans, softmax and norms.
#include "harness.h"

namespace taper::test {
namespace {

struct Rows {
  Dims sizes;
  int64_t dim;

  int64_t length() const { return sizes[dim]; }
};

// Teams of every size, from one thread to a group, with rows that end inside and past a run.
std::vector<Rows> awkward_rows() {
  return {{{1, 1}, 1},   {{259, 3}, 1},  {{37, 8}, 1},    {{5, 67}, 1}, {{3, 132}, 1},
          {{3, 257}, 1}, {{2, 1028}, 1}, {{3, 31, 7}, 1}, {{131, 9}, 0}};
}

// One row each with NaN, infinity, -infinity, only -infinity, and ordinary numbers.
Tensor special_rows(int64_t length) {
  Tensor rows = sample({5, length});
  put(rows, length - 1, kNan);
  put(rows, length + 2, kInfinity);
  put(rows, 2 * length, -kInfinity);
  rows[3].fill_(-kInfinity);
  return rows;
}

void check_sum(const Tensor& x, const Dims& dims, const Arrangements& arrangements) {
  const Tensor wide = widened(x);
  const Tensor sums = wide.sum(dims);
  expect_conforms(
      observe("reduce", [&] { x.sum(dims); }),
      {x.is_floating_point() ? as_sums(sums, wide.abs().sum(dims), x.numel() / sums.numel())
                             : exactly(sums)},
      arrangements);
}

void check_extremes(const Tensor& x, int64_t dim) {
  const Tensor wide = widened(x);
  expect_conforms(observe("reduce", [&] { x.amax(dim); }), {exactly(wide.amax(dim))},
                  some_arrangements());
  expect_conforms(observe("reduce", [&] { x.amin(dim); }), {exactly(wide.amin(dim))},
                  some_arrangements());
  if (x.dtype() == kBool) return;
  expect_conforms(observe("locate", [&] { x.argmax(dim); }), {exactly(wide.argmax(dim))},
                  some_arrangements());
}

void check_moments(const Tensor& x, int64_t dim) {
  const Tensor wide = widened(x);
  expect_conforms(observe("reduce", [&] { x.mean(dim); }),
                  {as_sums(wide.mean(dim), wide.abs().mean(dim), x.size(dim))},
                  some_arrangements());
  const Tensor variance = wide.var(IntArrayRef(dim), false);
  expect_conforms(observe("reduce", [&] { x.var(IntArrayRef(dim), false); }),
                  {as_sums(variance, variance, x.size(dim))}, some_arrangements());
}

TEST(Reduce, AwkwardSizes) {
  for (const Rows& rows : awkward_rows()) {
    check_sum(sample(rows.sizes), {rows.dim}, all_arrangements());
    check_sum(sample(rows.sizes, kLong), {rows.dim}, some_arrangements());
    // Few distinct values, so that the first of several maxima must win.
    check_extremes(sample_integers(rows.sizes, -20, -1, kFloat), rows.dim);
    check_moments(sample(rows.sizes), rows.dim);
  }
}

TEST(Reduce, SeveralDimensionsAndBroadcasts) {
  check_sum(sample({3, 5, 4, 7}), {0, 2}, all_arrangements());
  check_sum(sample({3, 5, 4, 7}), {0, 1, 2, 3}, all_arrangements());
  check_sum(sample({3, 1, 7}).expand({3, 37, 7}), {1}, some_arrangements());
}

TEST(Reduce, LongRowsInParts) {
  const LimitsScope wide = with_processors(132);
  for (const Rows& rows : {Rows{{2, 17'417}, 1}, Rows{{2311, 9}, 0}}) {
    check_sum(sample(rows.sizes), {rows.dim}, {{kDense}, {kScattered}});
    check_sum(sample(rows.sizes, kInt), {rows.dim}, {{kDense}});
    check_extremes(sample(rows.sizes, kHalf), rows.dim);
    check_moments(sample(rows.sizes), rows.dim);
  }
}

// On one processor, these have rows to spare, and so get the smallest teams.
TEST(Rows, OfVectors) {
  for (const int processors : {1, 132}) {
    const LimitsScope scope = with_processors(processors);
    for (const Dims& sizes : {Dims{3, 4}, Dims{67, 1028}, Dims{2, 70'004}}) {
      const Tensor x = sample(sizes);
      check_sum(x, {1}, {{kDense}, {kPadded}});
      const Tensor ties = sample_integers(sizes, -20, -1, kFloat);
      put(ties, 6, kNan);
      expect_conforms(observe("locate", [&] { ties.argmax(1, true); }),
                      {exactly(ties.argmax(1, true))}, {{kDense}});
      expect_conforms(observe("reduce", [&] { ties.amin(1, true); }), {exactly(ties.amin(1, true))},
                      {{kDense}});
      const Tensor variance = widened(x).var(IntArrayRef(1), false);
      expect_conforms(observe("reduce", [&] { x.var(IntArrayRef(1), false); }),
                      {as_sums(variance, variance, sizes[1])}, {{kDense}});
      expect_conforms(observe("softmax", [&] { log_softmax(x, 1); }),
                      {nearly(log_softmax(widened(x), 1))}, {{kPadded}});
    }
  }
}

TEST(Reduce, ColumnsOnOneProcessor) {
  const LimitsScope narrow = with_processors(1);
  check_sum(sample({70, 1031}), {0}, {{kDense}});
}

TEST(Reduce, EveryDtype) {
  for (const ScalarType dtype : kDtypes) {
    if (dtype == kDouble) continue;
    check_sum(sample({5, 67}, dtype), {1}, some_arrangements());
    check_extremes(sample({5, 67}, dtype), 1);
  }
}

TEST(Reduce, NanAndInfinity) {
  for (const int64_t length : {3, 301}) {
    check_sum(special_rows(length), {1}, some_arrangements());
    check_extremes(special_rows(length), 1);
  }
}

TEST(Reduce, Products) {
  for (const Tensor& x : {sample({5, 67}) * 0.25 + 1, sample({5, 67}, kLong).bitwise_or(1)}) {
    const Tensor all = widened(x).prod(1);
    const Tensor running = widened(x).cumprod(1);
    expect_conforms(observe("reduce", [&] { x.prod(1); }), {as_sums(all, widened(all), 67)});
    expect_conforms(observe("scan", [&] { x.cumprod(1); }),
                    {as_sums(running, widened(running), 67)});
  }
}

void check_scan(const Tensor& x, int64_t dim) {
  const Tensor wide = widened(x);
  expect_conforms(
      observe("scan", [&] { x.cumsum(dim); }),
      {x.is_floating_point() ? as_sums(wide.cumsum(dim), wide.abs().cumsum(dim), x.size(dim))
                             : exactly(wide.cumsum(dim))},
      some_arrangements());
}

TEST(Scan, AwkwardSizesAndEveryDtype) {
  for (const Rows& rows : awkward_rows()) {
    check_scan(sample(rows.sizes), rows.dim);
    check_scan(sample(rows.sizes, kLong), rows.dim);
  }
  for (const ScalarType dtype : kDtypes) {
    if (dtype != kDouble) check_scan(sample({3, 37}, dtype), 1);
  }
  check_scan(special_rows(37), 1);
}

void check_softmax(const Tensor& x, int64_t dim) {
  for (const auto op : {softmax, log_softmax, _safe_softmax}) {
    const Tensor expected = op(widened(x), dim, std::nullopt);
    // Small probabilities would pass any absolute tolerance. Their exponents, which lie within 16
    // of the largest, are rounded too.
    expect_conforms(
        observe("softmax", [&] { op(x, dim, std::nullopt); }),
        {op == log_softmax ? nearly(expected) : as_sums(expected, 4 * expected, x.size(dim))},
        some_arrangements());
  }
}

TEST(Softmax, AwkwardSizesAndEveryDtype) {
  for (const Rows& rows : awkward_rows()) check_softmax(sample(rows.sizes) * 8, rows.dim);
  for (const ScalarType dtype : kReals) check_softmax(sample({5, 67}, dtype) * 4, 1);
}

TEST(Softmax, ExtremeValues) {
  check_softmax(sample({3, 67}) * 8 + 1e4, 1);
  for (const int64_t length : {3, 301}) check_softmax(special_rows(length), 1);
}

void check_norms(const Tensor& x, int64_t dims, const Arrangements& arrangements) {
  const IntArrayRef row = x.sizes().slice(x.dim() - dims);
  const Tensor weight = sample(row, x.dtype());
  const Tensor bias = sample(row, x.dtype());
  expect_conforms(observe("layer_norm", [&] { layer_norm(x, row, weight, bias); }),
                  {nearly(layer_norm(widened(x), row, widened(weight), widened(bias)))},
                  arrangements);
  expect_conforms(observe("layer_norm", [&] { layer_norm(x, row); }),
                  {nearly(layer_norm(widened(x), row))}, some_arrangements());
  expect_conforms(observe("layer_norm", [&] { rms_norm(x, row, weight, 0.25); }),
                  {nearly(rms_norm(widened(x), row, widened(weight), 0.25))}, some_arrangements());
}

TEST(Norm, AwkwardSizesAndEveryDtype) {
  for (const Rows& rows : awkward_rows()) {
    check_norms(sample(rows.sizes), std::ssize(rows.sizes) - rows.dim, all_arrangements());
  }
  for (const ScalarType dtype : kReals) check_norms(sample({5, 68}, dtype), 1, {{kDense}});
}

TEST(Norm, ExtremeValues) {
  check_norms(sample({3, 260}) + 10, 1, {{kDense}, {kShifted}});
  check_norms(special_rows(36), 1, {{kDense}, {kShifted}});
}

}  // namespace
}  // namespace taper::test
