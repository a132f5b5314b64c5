// Weighted sums of rows, which is what resizing and sampling come down to.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <type_traits>

#include "backends/cpu/isa.h"

namespace taper::cpu {

template <class T>
struct Tap {
  int64_t position = 0;
  T weight = 0;
};

// Keys' cubic convolution kernel, whose slope at distance 1 is `slope`.
template <class T>
T cubic_weight(T distance, T slope) {
  if (distance < 1) return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1;
  if (distance >= 2) return 0;
  return ((slope * distance - 5 * slope) * distance + 8 * slope) * distance - 4 * slope;
}

TAPER_SIMD_DECLARE(void blend_rows(std::span<const Tap<float>> taps, const float* slab,
                                   int64_t width, float* output);)

// Writes one row of `width`: the weighted sum of the rows of `slab` that the taps name.
template <class T>
void blend_rows(std::span<const Tap<T>> taps, const T* slab, int64_t width, T* output) {
  if (taps.empty()) return std::fill(output, output + width, T(0));
  if constexpr (std::is_same_v<T, float>) {
    if (width > 1) return TAPER_SIMD(blend_rows)(taps, slab, width, output);
  }
  for (int64_t column = 0; column < width; ++column) {
    T total = taps[0].weight * slab[taps[0].position * width + column];
    for (const Tap<T>& tap : taps.subspan(1)) {
      total += tap.weight * slab[tap.position * width + column];
    }
    output[column] = total;
  }
}

}  // namespace taper::cpu
