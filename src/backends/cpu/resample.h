// Resampling along one dimension. Every filter is separable, so a picture takes two passes.
#pragma once

#include <cstdint>

#include "core/operand.h"

namespace taper::cpu {

enum class Filter : uint8_t {
  kNearest,       // the element under the output's left edge
  kNearestExact,  // the element under the output's center
  kLinear,
  kCubic,
  kLinearAntialiased,
  kCubicAntialiased,
  kLanczos,  // three lobes, always antialiased
};

constexpr bool is_nearest(Filter filter) {
  return filter == Filter::kNearest || filter == Filter::kNearestExact;
}

constexpr bool is_antialiased(Filter filter) { return filter >= Filter::kLinearAntialiased; }

struct Resampling {
  Filter filter = Filter::kNearest;
  int64_t dim = 0;
  // The distance in the input between neighbouring outputs: from 0 to 2^56.
  double step = 1;
  // The centers of the first elements coincide, and not their outer edges.
  bool align_corners = false;
  // PyTorch has two kernels for the nearest element, which round a position on an edge differently.
  // This is the CPU's for large, planar pictures.
  bool rounds_as_planar = false;
  // The adjoint of resampling the output's size to the input's. It is for floating-point numbers.
  bool is_transposed = false;
};

// The sizes differ only at `dim`. It computes in double for float64, in fixed point for a smooth
// filter on uint8, and else in float32.
void resample(const Resampling& resampling, const Operand& input, const Operand& output);

}  // namespace taper::cpu
