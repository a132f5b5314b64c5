// Pooling and resampling, vectorized across the elements that share a window, such as channels.
#include <cmath>

#include "backends/cpu/pool.h"
#include "backends/cpu/simd/strips.h"
#include "backends/cpu/taps.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {

// This many results stay in registers while a window is walked.
constexpr int kTotals = 4;

template <Pooling::Kind Kind, class Part>
HWY_INLINE void fold_pixels(Part strip, const float* first, int64_t count, int64_t step,
                            Vector* totals) {
  for (int64_t x = 0; x < count; ++x) {
    TAPER_EACH_VECTOR(i, strip) {
      const Vector value = strip.read(first + x * step, i);
      totals[i] = Kind == Pooling::kMax ? larger(totals[i], value) : totals[i] + value;
    }
  }
}

template <Pooling::Kind Kind>
void pool_row_as(const Pooling& pooling, const PoolRow<float>& row) {
  const int64_t plane_step = pooling.axes[0].dilation * row.height * row.width;
  const int64_t row_step = pooling.axes[1].dilation * row.width;
  const int64_t column_step = pooling.axes[2].dilation;
  const int64_t channels = row.channels;
  float* output = row.output;
  for (const Window columns : row.columns) {
    const int64_t corner = row.corner(columns);
    for_each_strip<kTotals>(channels, [&](auto strip) HWY_ATTR {
      Vector totals[kTotals];
      TAPER_EACH_VECTOR(i, strip) totals[i] = splat(Kind == Pooling::kMax ? -INFINITY : 0);
      for (int64_t z = 0; z < row.planes.count; ++z) {
        for (int64_t y = 0; y < row.rows.count; ++y) {
          const float* first = row.volume + (corner + z * plane_step + y * row_step) * channels;
          fold_pixels<Kind>(strip, first, columns.count, column_step * channels, totals);
        }
      }
      const Vector divisor = splat(static_cast<float>(row.divisor(columns)));
      TAPER_EACH_VECTOR(i, strip) {
        strip.write(Kind == Pooling::kMax ? totals[i] : totals[i] / divisor, output, i);
      }
    });
    output += channels;
  }
}

}  // namespace

void pool_row(const Pooling& pooling, const PoolRow<float>& row) {
  if (pooling.kind == Pooling::kMax) return pool_row_as<Pooling::kMax>(pooling, row);
  pool_row_as<Pooling::kAverage>(pooling, row);
}

void blend_rows(std::span<const Tap<float>> taps, const float* slab, int64_t width, float* output) {
  for_each_strip<kTotals>(width, [&](auto strip) HWY_ATTR {
    Vector totals[kTotals];
    // Adding to -0 changes nothing, not even the sign of a zero.
    TAPER_EACH_VECTOR(i, strip) totals[i] = splat(-0.0F);
    for (const Tap<float>& tap : taps) {
      const float* row = slab + tap.position * width;
      TAPER_EACH_VECTOR(i, strip) {
        totals[i] = hn::MulAdd(splat(tap.weight), strip.read(row, i), totals[i]);
      }
    }
    TAPER_EACH_VECTOR(i, strip) strip.write(totals[i], output, i);
  });
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
