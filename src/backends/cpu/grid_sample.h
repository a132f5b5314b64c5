// Sampling images or volumes at the places that a grid gives.
#pragma once

#include <cstdint>

#include "backends/cpu/isa.h"
#include "core/operand.h"

namespace taper::cpu {

struct GridSampling {
  // Both are numbered as in ATen.
  enum Filter : uint8_t { kLinear, kNearest, kCubic };
  enum Outside : uint8_t { kZeros, kBorder, kReflection };

  Filter filter = kLinear;
  Outside outside = kZeros;
  // -1 and 1 are the centers of the outermost pixels, and not their outer edges.
  bool align_corners = false;
};

// The input is [batch, channels, 2 or 3 axes], and the grid [batch, as many axes, coordinates],
// with the coordinate along the width first. The cubic filter is for images only. Any strides and
// floating-point dtype will do, but only a channels-last input and output are not copied.
void sample_grid(const GridSampling& sampling, const Operand& input, const Operand& grid,
                 const Operand& output);

// Some neighbouring points of one image or volume. All is dense, channels-last, and of the input's
// dtype, which is float32 or float64.
struct GridPoints {
  Operand input;  // only its first image or volume is read
  const void* coordinates = nullptr;
  int64_t count = 0;
  void* output = nullptr;
};

TAPER_SIMD_DECLARE(void sample_points(const GridSampling& sampling, const GridPoints& points);)

}  // namespace taper::cpu
