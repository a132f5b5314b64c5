// Resampling along one dimension. Every filter is separable, so a picture takes two passes.
#pragma once

#include <cstdint>
#include <span>

#include "backends/cpu/isa.h"
#include "core/operand.h"

namespace taper::cpu {

enum class Filter : uint8_t {
  kNearest,       // the element under the output's left edge
  kNearestExact,  // the element under the output's center
  kLinear,
  kCubic,
  kLinearAntialiased,
  kCubicAntialiased,
};

struct Resampling {
  Filter filter = Filter::kNearest;
  int64_t dim = 0;
  // The distance in the input between neighbouring outputs: from 0 to 2^56.
  double step = 1;
  // The centers of the first elements coincide, and not their outer edges.
  bool align_corners = false;
};

// The sizes differ only at `dim`. It computes in double for a float64 input and else in float32.
void resample(const Resampling& resampling, const Operand& input, const Operand& output);

template <class T>
struct Tap {
  int64_t position = 0;
  T weight = 0;
};

// Writes one row of `width`: the weighted sum of the rows of `slab` that the taps name. There is at
// least one tap.
TAPER_SIMD_DECLARE(void blend_rows(std::span<const Tap<float>> taps, const float* slab,
                                   int64_t width, float* output);)

}  // namespace taper::cpu
