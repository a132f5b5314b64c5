// Max pooling over windows that each channel spaces in its own pseudo-random way.
#include "core/check.h"
#include "ops/reductions.h"
#include "ops/row.h"
#include "taper/ops/pooling.h"

namespace taper {
namespace {

using Pair = std::tuple<Tensor, Tensor>;

// The positions along one axis that `count` windows cover, one window after another. `samples` is
// [batch, channels, 1].
Tensor covered_positions(const Tensor& samples, int64_t input_size, int64_t window, int64_t count) {
  const int64_t room = input_size - window;
  TAPER_CHECK(window > 0 && window <= input_size && count > 0 && count - 1 <= room, "expected ",
              count, " different windows of ", window, " to fit into ", input_size, " elements");
  const double spacing = count > 1 ? double(room) / double(count - 1) : 0;
  const Tensor shifted = ((arange(count, samples.options()) + samples) * spacing).to(kLong);
  const Tensor starts = shifted - shifted.narrow(-1, 0, 1);
  starts.select(-1, -1).fill_(room);
  return (starts.unsqueeze(-1) + arange(window, starts.options())).flatten(2);
}

// Lays the windows side by side, which leaves plain pooling to do.
Pair pool_fractionally(const Tensor& self, IntArrayRef kernel_size, IntArrayRef output_size,
                       const Tensor& random_samples, int64_t axes) {
  if (self.dim() == axes + 1) {
    const auto [values, indices] =
        pool_fractionally(self.unsqueeze(0), kernel_size, output_size, random_samples, axes);
    return {values.squeeze(0), indices.squeeze(0)};
  }
  TAPER_CHECK(self.dim() == axes + 2, "expected ", axes + 1, " or ", axes + 2, " dimensions, got ",
              self);
  expect_floating(self);
  TAPER_CHECK(std::ssize(kernel_size) == axes && std::ssize(output_size) == axes,
              "expected a kernel size and an output size of ", axes, " numbers, got ", kernel_size,
              " and ", output_size);
  TAPER_CHECK(random_samples.dim() == 3 && random_samples.size(0) >= self.size(0) &&
                  random_samples.size(1) == self.size(1) && random_samples.size(2) == axes &&
                  random_samples.dtype() == self.dtype(),
              "expected ", axes, " random samples for each channel of ", self, ", got ",
              random_samples);
  const Tensor samples = random_samples.narrow(0, 0, self.size(0));
  Tensor positions = self.new_zeros(self.sizes().slice(0, 2), kLong);
  for (int64_t axis = 0; axis < axes; ++axis) {
    // For images, the width's sample comes first.
    const Tensor sample = samples.narrow(2, axes == 2 ? 1 - axis : axis, 1);
    Tensor covered =
        covered_positions(sample, self.size(axis + 2), kernel_size[axis], output_size[axis]);
    while (covered.dim() <= positions.dim()) covered = covered.unsqueeze(2);
    positions = positions.unsqueeze(-1) * self.size(axis + 2) + covered;
  }
  const Tensor windows = self.flatten(2).gather(2, positions.flatten(2)).view_as(positions);
  const auto [values, found] = axes == 2 ? max_pool2d_with_indices(windows, kernel_size)
                                         : max_pool3d_with_indices(windows, kernel_size);
  return {values, positions.flatten(2).gather(2, found.flatten(2)).view_as(found)};
}

}  // namespace

Pair fractional_max_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef output_size,
                           const Tensor& random_samples) {
  return pool_fractionally(self, kernel_size, output_size, random_samples, 2);
}

Pair fractional_max_pool3d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef output_size,
                           const Tensor& random_samples) {
  return pool_fractionally(self, kernel_size, output_size, random_samples, 3);
}

namespace {

constexpr auto kSignature = "self, kernel_size, output_size, random_samples";

constexpr std::array kRows{
    op<fractional_max_pool2d>("aten::fractional_max_pool2d", kSignature),
    op<fractional_max_pool3d>("aten::fractional_max_pool3d", kSignature),
};

}  // namespace

OpList fractional_pooling_ops() { return selected<kRows>(); }

}  // namespace taper
