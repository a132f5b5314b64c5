// Finishes a tile of sums that is still in registers.
#pragma once

#include "backends/cpu/microkernel.h"
#include "backends/cpu/simd/vector.h"

// Register tiles are arrays, which stay in registers only if every loop over them is unrolled.
#define TAPER_UNROLLED HWY_UNROLL(32)

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {

inline constexpr int kMostVectors = kRegisters == 32 ? 4 : 2;  // in a row of a tile
inline constexpr int64_t kCacheLine = 64;

// A large output or residual is beyond the core's cache, and can arrive while the tile is summed.
template <int Rows, int Vectors, class T>
HWY_INLINE void prefetch_tile(const T* first, int64_t row_stride) {
  TAPER_UNROLLED
  for (int r = 0; r < Rows; ++r, first += row_stride) {
    TAPER_UNROLLED
    for (int column = 0; column < Vectors * kLanesOf<T>; column += kCacheLine / sizeof(T)) {
      __builtin_prefetch(first + column, 0, 2);
    }
  }
}

// Finishes sums that have left the registers, one vector at a time.
void finish_ragged(const Vector* sums, int64_t row_vectors, int64_t rows, int64_t last_lanes,
                   const Epilogue& epilogue, float* to, int64_t row_stride);

// Rows by Vectors sums. Of the last vector of each row, only `last_lanes` lanes are real. Without
// masks, a part of a vector takes so much code that all tiles share one copy of it.
template <int Rows, int Vectors, bool TakesParts = kHasMasks>
struct SumTile {
  Vector sums[Rows][Vectors];
  int64_t last_lanes;

  HWY_INLINE explicit SumTile(int64_t lanes) : last_lanes(lanes) {
    TAPER_UNROLLED
    for (int r = 0; r < Rows; ++r) {
      TAPER_UNROLLED
      for (int v = 0; v < Vectors; ++v) sums[r][v] = zero();
    }
  }

  HWY_INLINE Vector read(const float* row, int v) const {
    const bool is_whole = v + 1 < Vectors || !TakesParts;
    return is_whole ? load(row + v * kLanes) : load_first(row + v * kLanes, last_lanes);
  }

  HWY_INLINE void add(const float* from, int64_t row_stride, int64_t rows) {
    TAPER_UNROLLED
    for (int r = 0; r < Rows; ++r, from += row_stride) {
      if (r >= rows) break;
      TAPER_UNROLLED
      for (int v = 0; v < Vectors; ++v) sums[r][v] += read(from, v);
    }
  }

  // Finishes and writes the first `rows` rows.
  HWY_INLINE void finish(const Epilogue& epilogue, int64_t rows, float* to, int64_t row_stride) {
    if (!TakesParts && last_lanes < kLanes) {
      Vector spilled[Rows * Vectors];
      TAPER_UNROLLED
      for (int i = 0; i < Rows * Vectors; ++i) spilled[i] = sums[i / Vectors][i % Vectors];
      return finish_ragged(spilled, Vectors, rows, last_lanes, Epilogue(epilogue), to, row_stride);
    }
    if (epilogue.scale != nullptr || epilogue.bias != nullptr) {
      TAPER_UNROLLED
      for (int v = 0; v < Vectors; ++v) {
        const Vector scale = epilogue.scale != nullptr ? read(epilogue.scale, v) : splat(1);
        const Vector bias = epilogue.bias != nullptr ? read(epilogue.bias, v) : zero();
        TAPER_UNROLLED
        for (int r = 0; r < Rows; ++r) sums[r][v] = hn::MulAdd(sums[r][v], scale, bias);
      }
    }
    if (epilogue.residual != nullptr) add(epilogue.residual, epilogue.residual_row_stride, rows);
    if (epilogue.clamps) {
      const Vector low = splat(epilogue.low);
      const Vector high = splat(epilogue.high);
      TAPER_UNROLLED
      for (int r = 0; r < Rows; ++r) {
        TAPER_UNROLLED
        for (int v = 0; v < Vectors; ++v) sums[r][v] = clamp(sums[r][v], low, high);
      }
    }
    TAPER_UNROLLED
    for (int r = 0; r < Rows; ++r, to += row_stride) {
      if (r >= rows) break;
      TAPER_UNROLLED
      for (int v = 0; v + 1 < Vectors; ++v) store(sums[r][v], to + v * kLanes);
      store_first(sums[r][Vectors - 1], to + (Vectors - 1) * kLanes,
                  TakesParts ? last_lanes : kLanes);
    }
  }
};

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
