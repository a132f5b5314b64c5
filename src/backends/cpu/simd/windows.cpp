// Pooling and resampling, vectorized across the elements that share a window, such as channels.
#include <algorithm>
#include <cmath>

#include "backends/cpu/pool.h"
#include "backends/cpu/simd/blend.h"
#include "backends/cpu/winners.h"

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
  blend(taps, slab, width, output);
}

void blend_slab(const TapLists<float>& lists, const float* slab, int64_t width, float* output) {
  for (size_t i = 0; i < lists.size(); ++i) blend(lists[i], slab, width, output + i * width);
}

void blend_slab_of_bytes(const TapLists<int16_t>& lists, int bits, const uint8_t* slab,
                         int64_t width, uint8_t* output) {
  const hn::RebindToSigned<Floats> integers;
  const hn::Rebind<uint8_t, Floats> bytes;
  for (size_t i = 0; i < lists.size(); ++i, output += width) {
    const std::span taps = lists[i];
    for (int64_t next = 0; next < width; next += kLanes) {
      // The last vector overlaps the one before it.
      const int64_t first = std::min(next, width - kLanes);
      auto total = hn::Set(integers, (1 << bits) / 2);
      for (const Tap<int16_t>& tap : taps) {
        const auto row = hn::LoadU(bytes, slab + tap.position * width + first);
        total += hn::PromoteTo(integers, row) * hn::Set(integers, tap.weight);
      }
      hn::StoreU(hn::DemoteTo(bytes, hn::ShiftRightSame(total, bits)), bytes, output + first);
    }
  }
}

void pick_winners(const Contest<float>& contest, float* best, int32_t* winners) {
  const hn::RebindToSigned<Floats> integers;
  // Positions pass through as the bits of floats.
  const auto bits_of = [&](int32_t position)
                           HWY_ATTR { return hn::BitCast(Floats(), hn::Set(integers, position)); };
  const auto nan_may_win = hn::FirstN(Floats(), contest.nan_wins ? kLanes : 0);
  for_each_strip(contest.width, [&](auto strip) HWY_ATTR {
    Vector largest = splat(contest.floor);
    Vector winner = bits_of(contest.no_winner);
    for (const int32_t position : contest.positions) {
      const Vector value = strip.read(contest.slab + position * contest.width);
      const auto wins = hn::Or(value > largest, hn::And(hn::IsNaN(value), nan_may_win));
      largest = hn::IfThenElse(wins, value, largest);
      winner = hn::IfThenElse(wins, bits_of(position), winner);
    }
    strip.write(largest, best);
    strip.write(winner, reinterpret_cast<float*>(winners));
  });
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
