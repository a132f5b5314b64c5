// The batch-reduce kernel of microkernel.h.
#include "backends/cpu/microkernel.h"

#include <algorithm>

#include "backends/cpu/simd/epilogue.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {

// The sums, one row of the panel and one broadcast share the vector registers. Past eight rows, the
// row pointers would not fit in x86's integer registers. NEON's widest panel is 16 columns, so few
// are narrow, and taller tiles for those would only add code.
constexpr int most_rows(int vectors) {
  return std::min(HWY_ARCH_X86 ? 8 : 6, (kRegisters - vectors - 1) / vectors);
}

struct Progress {
  int64_t row = 0;
  uintptr_t prefetch = 0;
  uintptr_t prefetch_step = 0;
};

template <int Rows, int Vectors>
HWY_NOINLINE void multiply_tiles(const PanelProduct& product, int64_t tiles, Progress& progress) {
  constexpr int64_t kWidth = Vectors * kLanes;
  uintptr_t prefetch = progress.prefetch;
  const uintptr_t prefetch_step = progress.prefetch_step;
  for (; tiles > 0; --tiles, progress.row += Rows) {
    const int64_t row = progress.row;
    SumTile<Rows, Vectors> tile(product.columns - (Vectors - 1) * kLanes);
    if (product.epilogue.residual != nullptr) {
      const int64_t stride = product.epilogue.residual_row_stride;
      prefetch_tile<Rows, Vectors>(product.epilogue.residual + row * stride, stride);
    }
    float* const output = product.output + row * product.output_row_stride;
    prefetch_tile<Rows, Vectors>(output, product.output_row_stride);
    const float* panel = product.panel;
    int64_t tap = 0;
    do {
      // Counting up to zero from the end of the run saves a comparison in each step.
      const float* run_end = product.left + product.tap_offsets[tap] + product.depth;
      const float* left[Rows];
      TAPER_UNROLLED
      for (int r = 0; r < Rows; ++r) left[r] = run_end + product.row_offsets[row + r];
      int64_t k = -product.depth;
      do {
        if constexpr (Vectors > 1) {
          // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not step past its array
          __builtin_prefetch(reinterpret_cast<const void*>(prefetch), 0, 2);
          prefetch += prefetch_step;
        }
        Vector right[Vectors];
        TAPER_UNROLLED
        for (int v = 0; v < Vectors; ++v) right[v] = load(panel + v * kLanes);
        TAPER_UNROLLED
        for (int r = 0; r < Rows; ++r) {
          const Vector factor = splat(left[r][k]);
          TAPER_UNROLLED
          for (int v = 0; v < Vectors; ++v) {
            tile.sums[r][v] = hn::MulAdd(factor, right[v], tile.sums[r][v]);
          }
        }
        panel += kWidth;
      } while (++k != 0);
    } while (++tap != product.taps);
    if (product.partial != nullptr) tile.add(product.partial + row * kWidth, kWidth, Rows);
    tile.finish(product.epilogue.at(row, 0), Rows, output, product.output_row_stride);
  }
  progress.prefetch = prefetch;
}

template <int Vectors, int Rows = most_rows(Vectors)>
HWY_INLINE void multiply_tiles_of(int64_t rows, const PanelProduct& product, int64_t tiles,
                                  Progress& progress) {
  if (rows == Rows) {
    multiply_tiles<Rows, Vectors>(product, tiles, progress);
  } else if constexpr (Rows > 1) {
    multiply_tiles_of<Vectors, Rows - 1>(rows, product, tiles, progress);
  }
}

template <int Vectors>
HWY_INLINE void multiply(const PanelProduct& product) {
  if constexpr (Vectors > 1) {
    if (product.columns <= (Vectors - 1) * kLanes) return multiply<Vectors - 1>(product);
  }
  const int64_t tiles = (product.rows + most_rows(Vectors) - 1) / most_rows(Vectors);
  const int64_t steps = tiles * product.taps * product.depth;
  Progress progress;
  progress.prefetch =
      reinterpret_cast<uintptr_t>(product.upcoming_bytes > 0 ? product.upcoming : product.panel);
  progress.prefetch_step = std::min(kCacheLine, (product.upcoming_bytes + steps - 1) / steps);
  // Tiles of nearly equal height: a low one at the end would have too few sums to hide latency.
  const int64_t height = product.rows / tiles;
  const int64_t taller = product.rows % tiles;
  if (taller > 0) multiply_tiles_of<Vectors>(height + 1, product, taller, progress);
  multiply_tiles_of<Vectors>(height, product, tiles - taller, progress);
}

}  // namespace

HWY_NOINLINE void finish_ragged(const Vector* sums, int64_t row_vectors, int64_t rows,
                                int64_t last_lanes, const Epilogue& epilogue, float* to,
                                int64_t row_stride) {
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t v = 0; v < row_vectors; ++v) {
      SumTile<1, 1, /*TakesParts=*/true> one(v + 1 < row_vectors ? kLanes : last_lanes);
      one.sums[0][0] = *sums++;
      one.finish(epilogue.at(row, v * kLanes), 1, to + row * row_stride + v * kLanes, 0);
    }
  }
}

const RegisterTile kRegisterTile{kLanes, kMostVectors};

void multiply_panel(const PanelProduct& product) { multiply<kMostVectors>(product); }

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
