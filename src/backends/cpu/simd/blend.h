// The weighted sum of rows, for kernels that want it inline.
#pragma once

#include "backends/cpu/simd/strips.h"
#include "backends/cpu/taps.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {

HWY_INLINE void blend(std::span<const Tap<float>> taps, const float* slab, int64_t width,
                      float* output) {
  // This many sums stay in registers while the taps are walked.
  constexpr int kSums = 4;
  for_each_strip<kSums>(width, [&](auto strip) HWY_ATTR {
    Vector totals[kSums];
    // Adding to -0 changes nothing, not even the sign of a zero.
    TAPER_EACH_VECTOR(i, strip) totals[i] = splat(taps.empty() ? 0.0F : -0.0F);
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
