// torchvision's ops that read each channel at places of its own: deformable convolution, and
// position-sensitive pooling of regions.
#include <cmath>

#include "core/check.h"
#include "ops/assertions.h"
#include "ops/detection.h"
#include "ops/reductions.h"
#include "ops/row.h"
#include "taper/ops/convolution.h"
#include "taper/ops/grids.h"
#include "taper/ops/joins.h"
#include "taper/ops/padding.h"
#include "taper/ops/special.h"

namespace taper {
namespace {

using Pair = std::tuple<Tensor, Tensor>;

// A convolution's window along one side of the image.
struct Axis {
  int64_t size;
  int64_t taps;
  int64_t stride;
  int64_t padding;
  int64_t dilation;

  int64_t outputs() const {
    constexpr int64_t kMost = INT32_MAX;
    TAPER_CHECK(stride > 0 && stride <= kMost && dilation > 0 && dilation <= kMost &&
                    padding >= 0 && padding <= kMost && taps > 0 && taps <= kMost,
                "expected a positive kernel, stride and dilation, and padding of at least 0, got ",
                taps, ", ", stride, ", ", dilation, " and ", padding);
    return (size + 2 * padding - dilation * (taps - 1) - 1) / stride + 1;
  }

  // [taps, outputs]: the pixel that each tap reads when it is not moved.
  Tensor places(TensorOptions options) const {
    return arange(taps, options).unsqueeze(1) * dilation +
           (arange(outputs(), options) * stride - padding);
  }

  Tensor as_grid(const Tensor& pixels) const { return (pixels * 2 + 1) / size - 1; }
};

// Samples every tap into a channel of its own, which leaves a convolution with no window.
Tensor deform_conv2d(const Tensor& input, const Tensor& weight, const Tensor& offset,
                     const Tensor& mask, const Tensor& bias, int64_t stride_h, int64_t stride_w,
                     int64_t pad_h, int64_t pad_w, int64_t dilation_h, int64_t dilation_w,
                     int64_t groups, int64_t offset_groups, bool use_mask) {
  expect_floating(input);
  TAPER_CHECK(input.dim() == 4 && weight.dim() == 4,
              "expected a batch of images and a weight with 4 dimensions, got ", input, " and ",
              weight);
  const int64_t batch = input.size(0);
  const int64_t channels = input.size(1);
  TAPER_CHECK(offset_groups > 0 && offset_groups <= channels && channels % offset_groups == 0,
              "expected offset groups that divide the ", channels, " channels, got ",
              offset_groups);
  const Axis down{input.size(2), weight.size(2), stride_h, pad_h, dilation_h};
  const Axis across{input.size(3), weight.size(3), stride_w, pad_w, dilation_w};
  const int64_t height = down.outputs();
  const int64_t width = across.outputs();
  const int64_t taps = down.taps * across.taps;
  const auto by_tap = [&](const Tensor& tensor, int64_t numbers, const char* name) {
    const Dims sizes{batch, offset_groups * taps * numbers, height, width};
    TAPER_CHECK(tensor.sizes() == sizes, "expected ", name, " of shape ", sizes, ", got ", tensor);
    return tensor.reshape({batch * offset_groups, down.taps, across.taps, numbers, height, width});
  };

  // 16 bits would not tell neighbouring pixels apart.
  const TensorOptions options = input.options().dtype(promoteTypes(input.dtype(), kFloat));
  const Tensor shifts = by_tap(offset, 2, "offsets");
  const Tensor rows = shifts.select(3, 0) + down.places(options).view({down.taps, 1, height, 1});
  const Tensor columns = shifts.select(3, 1) + across.places(options).unsqueeze(1);
  const Tensor grid = stack({across.as_grid(columns), down.as_grid(rows)}, -1).flatten(1, 3);
  const Tensor images = input.unflatten(1, {offset_groups, channels / offset_groups}).flatten(0, 1);
  Tensor samples = grid_sampler_2d(images.to(options), grid, 0, 0, /*align_corners=*/false);
  if (use_mask) samples = samples * by_tap(mask, 1, "a mask").flatten(1, 4).unsqueeze(1);
  return conv2d(samples.to(input.dtype()).reshape({batch, channels * taps, height, width}),
                weight.flatten(1).unsqueeze(2).unsqueeze(3), bias, {1, 1}, IntArrayRef{0, 0},
                {1, 1}, groups);
}

// [regions, results' channels, rows, columns]: the channel of the input that each bin reads.
Tensor channel_of_bins(const Tensor& input, const Tensor& rois, int64_t rows, int64_t columns) {
  TAPER_CHECK(input.dim() == 4 && rois.dim() == 2 && rois.size(1) == 5,
              "expected a batch of images and regions of 5 numbers, got ", input, " and ", rois);
  const int64_t channels = input.size(1);
  TAPER_CHECK(rows > 0 && columns > 0 && channels % rows == 0 && channels / rows % columns == 0,
              "expected channels for each of ", rows, " by ", columns, " bins, got ", input);
  return arange(channels, input.options().dtype(kInt))
      .view({channels / rows / columns, rows, columns})
      .repeat({rois.size(0), 1, 1, 1});
}

Pair ps_roi_align(const Tensor& input, const Tensor& rois, double spatial_scale, int64_t rows,
                  int64_t columns, int64_t sampling_ratio) {
  const Tensor channels = channel_of_bins(input, rois, rows, columns);
  const Tensor all =
      aligned_bins({spatial_scale, sampling_ratio, /*aligned=*/true}, input, rois, rows, columns);
  return {all.gather(1, channels.to(kLong)), channels};
}

// The whole pixels that bins cover along one side, as [regions, 1, bins].
struct Spans {
  Spans(const Tensor& first, const Tensor& last, int64_t bins, int64_t size) {
    const Tensor origin = first.view({first.size(0), 1, 1});
    const Tensor length = (last.view_as(origin) - origin).clamp_min(1) / bins;
    const Tensor edges = arange(bins + 1, first.options()) * length;
    const auto inside = [&](const Tensor& edge) {
      return (edge + origin).clamp(0, size - 1).to(kLong);
    };
    start = inside(edges.slice(2, 0, -1).floor());
    end = inside(edges.slice(2, 1).ceil());
  }

  Tensor start;
  Tensor end;
};

// Each bin's mean comes from four corners of a table of sums.
Pair ps_roi_pool(const Tensor& input, const Tensor& rois, double spatial_scale, int64_t rows,
                 int64_t columns) {
  expect_floating(input);
  const Tensor channels = channel_of_bins(input, rois, rows, columns);
  const Tensor scaled = rois.to(promoteTypes(rois.dtype(), kFloat)).t() * spatial_scale;
  const Tensor corners = (scaled + copysign(full_like(scaled, 0.5), scaled)).trunc();
  const Spans down(corners[2], corners[4], rows, input.size(2));
  const Spans across(corners[1], corners[3], columns, input.size(3));
  const Tensor images = rois.select(1, 0).to(kLong).view({rois.size(0), 1, 1, 1});
  assert_all(images >= 0, "expected regions that each name an image");
  const auto sum_bins = [&](const Tensor& pixels) {
    const Tensor table = pad(pixels.cumsum(2, kDouble).cumsum(3), {1, 0, 1, 0});
    const auto sum_to = [&](const Tensor& row, const Tensor& column) {
      return index(table, {images, channels, row.unsqueeze(3), column.unsqueeze(2)});
    };
    return (sum_to(down.end, across.end) - sum_to(down.end, across.start)) -
           (sum_to(down.start, across.end) - sum_to(down.start, across.start));
  };
  // In the table, NaN and infinity would reach the bins beyond them, so they are only counted.
  const auto infinity_unless = [&](const Tensor& is_bounded) {
    const Tensor counts = sum_bins(is_bounded.logical_not());
    return counts.masked_fill(counts > 0, HUGE_VAL);
  };
  const Tensor sums = sum_bins(input.nan_to_num(0, 0, 0)) + infinity_unless(input < HUGE_VAL) -
                      infinity_unless(input > -HUGE_VAL);
  const Tensor area =
      (down.end - down.start).unsqueeze(3) * (across.end - across.start).unsqueeze(2);
  return {where(area > 0, sums / area.clamp_min(1), 0).to(input.dtype()), channels};
}

constexpr std::array kRows{
    op<deform_conv2d>("torchvision::deform_conv2d",
                      "input, weight, offset, mask, bias, stride_h, stride_w, pad_h, pad_w, "
                      "dilation_h, dilation_w, groups, offset_groups, use_mask"),
    op<ps_roi_align>("torchvision::ps_roi_align",
                     "input, rois, spatial_scale, pooled_height, pooled_width, sampling_ratio"),
    op<ps_roi_pool>("torchvision::ps_roi_pool",
                    "input, rois, spatial_scale, pooled_height, pooled_width"),
};

}  // namespace

OpList deformable_ops() { return selected<kRows>(); }

}  // namespace taper
