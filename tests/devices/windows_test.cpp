// Pooling and resampling.
#include "harness.h"

namespace taper::test {
namespace {

using WithPositions = std::function<std::tuple<Tensor, Tensor>(const Tensor&)>;
using Op = std::function<Tensor(const Tensor&)>;

// Plans keep images with their channels last, which kernels may take four at a time.
Arrangements image_arrangements() {
  Arrangements arrangements = some_arrangements();
  arrangements.push_back({kPaddedChannels});
  return arrangements;
}

void check_max(const Tensor& x, const WithPositions& op) {
  const auto [values, positions] = op(widened(x));
  expect_conforms(observe("pool", [&] { op(x); }), {exactly(values), exactly(positions)},
                  image_arrangements());
}

void check(std::string_view name, const Tensor& x, const Op& op) {
  expect_conforms(observe(name, [&] { op(x); }), {nearly(op(widened(x)))}, image_arrangements());
}

Tensors images() {
  Tensor special = sample({1, 4, 11, 7});
  put(special, 9, kNan);
  put(special, 40, kInfinity);
  special[0][1].fill_(-kInfinity);
  return {sample({2, 5, 11, 13}), sample({1, 8, 9, 9}), sample({1, 3, 7, 6}, kHalf),
          sample({1, 3, 7, 6}, kBFloat16), special};
}

TEST(Pool, Maxima) {
  for (const Tensor& image : images()) {
    check("pool", image, [](const Tensor& x) { return max_pool2d(x, 3, 2, 1); });
    check_max(image, [](const Tensor& x) {
      return max_pool2d_with_indices(x, {2, 3}, {2, 1}, 1, {3, 2}, true);
    });
    check_max(image, [](const Tensor& x) { return adaptive_max_pool2d(x, {3, 8}); });
  }
  check_max(sample_integers({2, 3, 5, 6, 7}, 0, 3, kFloat),
            [](const Tensor& x) { return max_pool3d_with_indices(x, {2, 3, 2}, 2, 1); });
  check_max(sample({1, 1, 1}), [](const Tensor& x) { return max_pool1d_with_indices(x, 1); });
}

TEST(Pool, Averages) {
  for (const Tensor& image : images()) {
    for (const bool counts_padding : {false, true}) {
      check("pool", image, [&](const Tensor& x) {
        return avg_pool2d(x, {3, 4}, {2, 3}, 1, true, counts_padding);
      });
    }
    check("pool", image, [](const Tensor& x) { return avg_pool2d(x, 2, 1, 0, false, true, 5); });
    check("pool", image, [](const Tensor& x) { return adaptive_avg_pool2d(x, {4, 15}); });
  }
  check("pool", sample({2, 3, 5, 6, 7}), [](const Tensor& x) { return avg_pool3d(x, 3, 2, 1); });
}

// Each size differs along one dimension alone, which takes one pass.
TEST(Resample, EachFilter) {
  for (const ScalarType dtype : kReals) {
    const Tensor image = sample({2, 3, 7, 12}, dtype);
    for (const Dims& size : {Dims{7, 29}, Dims{16, 12}, Dims{7, 5}, Dims{1, 12}}) {
      check("resample", image, [&](const Tensor& x) { return upsample_nearest2d(x, size); });
      check("resample", image, [&](const Tensor& x) { return _upsample_nearest_exact2d(x, size); });
      for (const bool aligns : {false, true}) {
        check("resample", image,
              [&](const Tensor& x) { return upsample_bilinear2d(x, size, aligns); });
        check("resample", image,
              [&](const Tensor& x) { return upsample_bicubic2d(x, size, aligns); });
      }
    }
  }
}

TEST(Resample, NanAndInfinity) {
  const Tensor image = sample({1, 2, 1, 9});
  put(image, 3, kNan);
  put(image, 13, kInfinity);
  check("resample", image, [](const Tensor& x) { return upsample_nearest2d(x, {1, 18}); });
  check("resample", image, [](const Tensor& x) { return upsample_bilinear2d(x, {1, 18}, false); });
}

}  // namespace
}  // namespace taper::test
