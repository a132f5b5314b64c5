// Pooling over windows of the last three dimensions of [batch, channels, depth, height, width].
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "backends/cpu/isa.h"
#include "core/operand.h"

namespace taper::cpu {

// How windows lie along one dimension. Every number fits in 32 bits.
struct PoolAxis {
  // The windows cover the input evenly, whatever the sizes, and the other fields keep their
  // defaults.
  bool adaptive = false;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t padding = 0;
  int64_t dilation = 1;
};

struct Pooling {
  enum Kind : uint8_t { kMax, kAverage };

  Kind kind = kMax;
  std::array<PoolAxis, 3> axes;
  // An average divides by `divisor`, or if that is 0 by the window's size, with or without padding.
  bool counts_padding = false;
  int64_t divisor = 0;
};

// Any strides and dtype will do, but only channels-last operands are not copied. `indices` may be
// absent; it gets the position of each maximum in its volume.
void pool(const Pooling& pooling, const Operand& input, const Operand& output,
          const Operand& indices);

// The gradient of an average: each element of `pooled` is shared among the places of its window.
void spread_averages(const Pooling& pooling, const Operand& pooled, const Operand& output);

// The positions first, first + dilation, ... of one window that lie inside the input.
struct Window {
  int64_t first = 0;
  int64_t count = 0;
  int64_t share = 0;  // this axis's factor of an average's divisor
};

// One row of the output, in channels-last layout.
template <class T>
struct PoolRow {
  const T* volume = nullptr;
  int64_t height = 0;  // of the volume
  int64_t width = 0;
  int64_t channels = 0;
  Window planes;
  Window rows;
  std::span<const Window> columns;
  T* output = nullptr;

  int64_t corner(const Window& window) const {
    return (planes.first * height + rows.first) * width + window.first;
  }
  int64_t divisor(const Window& window) const { return planes.share * rows.share * window.share; }
};

TAPER_SIMD_DECLARE(void pool_row(const Pooling& pooling, const PoolRow<float>& row);)

}  // namespace taper::cpu
