// The depthwise kernel. A tile is one vector of channels for several neighbouring outputs, so each
// input is loaded once for all the outputs whose window covers it.
#include "backends/cpu/depthwise.h"

#include <algorithm>

#include "backends/cpu/simd/epilogue.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {

constexpr int kTileOutputs = 8;
using RowTile = SumTile<kTileOutputs, 1>;

// The tile's input positions, `step` floats apart. Only those in [first, end) are inside the image,
// and the one numbered `first` lies at `offset`.
struct Positions {
  int64_t first;
  int64_t end;
  int64_t offset;
  int64_t step;
};

template <bool Whole>
HWY_INLINE Vector load_channels(const float* from, int64_t lanes) {
  return Whole ? load(from) : load_first(from, lanes);
}

template <int Width, int Stride, bool Whole>
HWY_INLINE void accumulate(const float* input, const Positions& positions, const float* weight,
                           int64_t weight_step, RowTile& tile) {
  Vector weights[Width];
  TAPER_UNROLLED
  for (int k = 0; k < Width; ++k) {
    weights[k] = load_channels<Whole>(weight + k * weight_step, tile.last_lanes);
  }
  int64_t offset = positions.offset;
  TAPER_UNROLLED
  for (int position = 0; position < (kTileOutputs - 1) * Stride + Width; ++position) {
    if (position < positions.first) continue;
    if (position >= positions.end) break;
    const Vector value = load_channels<Whole>(input + offset, tile.last_lanes);
    offset += positions.step;
    TAPER_UNROLLED
    for (int k = 0; k < Width; ++k) {
      const int output = (position - k) / Stride;
      if (position < k || (position - k) % Stride != 0 || output >= kTileOutputs) continue;
      tile.sums[output][0] = hn::MulAdd(value, weights[k], tile.sums[output][0]);
    }
  }
}

// Of `count` positions that start at column `left` and are `spacing` columns apart.
HWY_INLINE Positions clip(const DepthwiseRow& row, int64_t left, int64_t spacing, int64_t count) {
  const int64_t first = (std::max<int64_t>(-left, 0) + spacing - 1) / spacing;
  return {first, std::min(count, (row.input_width - left + spacing - 1) / spacing),
          (left + first * spacing) * row.pixel_stride, spacing * row.pixel_stride};
}

// A Width of 0 stands for any window, which is then taken one column at a time.
template <int Width, int Stride, bool Whole>
HWY_INLINE void convolve_tile(const DepthwiseRow& row, int64_t x, int64_t channel) {
  const int64_t outputs = std::min<int64_t>(kTileOutputs, row.output_width - x);
  const int64_t left = x * row.horizontal.stride - row.horizontal.padding;
  RowTile tile(Whole ? kLanes : row.channels - channel);
  for (int64_t column = 0; column < (Width == 0 ? row.kernel_width : 1); ++column) {
    const Positions positions = Width == 0 ? clip(row, left + column * row.horizontal.dilation,
                                                  row.horizontal.stride, outputs)
                                           : clip(row, left, 1, (outputs - 1) * Stride + Width);
    for (int64_t y = 0; y < row.kernel_rows; ++y) {
      accumulate<std::max(Width, 1), Stride, Whole>(
          row.input + y * row.input_row_step + channel, positions,
          row.weight + (y * row.kernel_width + column) * row.pixel_stride + channel,
          row.pixel_stride, tile);
    }
  }
  tile.finish(row.epilogue.at(x, channel), outputs, row.output + x * row.pixel_stride + channel,
              row.pixel_stride);
}

// Without masks a vector is narrow, so few layers have channels left over.
[[maybe_unused]] HWY_NOINLINE void convolve_last_channels(const DepthwiseRow& row, int64_t x,
                                                          int64_t channel) {
  convolve_tile<0, 1, false>(row, x, channel);
}

template <int Width, int Stride>
HWY_NOINLINE void convolve_row(const DepthwiseRow& given) {
  // A local copy cannot alias the output, so its fields need no reloading after each store.
  const DepthwiseRow row = given;
  for (int64_t x = 0; x < row.output_width; x += kTileOutputs) {
    int64_t channel = 0;
    for (; channel + kLanes <= row.channels; channel += kLanes) {
      convolve_tile<Width, Stride, true>(row, x, channel);
    }
    if (channel == row.channels) continue;
    if constexpr (kHasMasks) {
      convolve_tile<Width, Stride, false>(row, x, channel);
    } else {
      convolve_last_channels(given, x, channel);
    }
  }
}

}  // namespace

void convolve_depthwise_row(const DepthwiseRow& row) {
  const auto is = [&](int64_t width, int64_t stride) {
    return row.horizontal.dilation == 1 && row.kernel_width == width &&
           row.horizontal.stride == stride;
  };
  if (is(3, 1)) return convolve_row<3, 1>(row);
  if (is(3, 2)) return convolve_row<3, 2>(row);
  if (is(5, 1)) return convolve_row<5, 1>(row);
  if (is(5, 2)) return convolve_row<5, 2>(row);
  if (is(7, 1)) return convolve_row<7, 1>(row);
  convolve_row<0, 1>(row);
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
