// Kernels on the overlap of boxes, measured as their intersection over their union.
#pragma once

#include <cstdint>

#include "backends/cpu/isa.h"
#include "core/operand.h"

namespace taper::cpu {

// `boxes` is [count, 4]: left, top, right, bottom. `kept`, bool [count], tells for each box that no
// kept box before it overlaps it by more than the threshold.
void suppress_overlaps(double threshold, const Operand& boxes, const Operand& kept);

// A box is a row of five: the center's x and y, width, height, and degrees counter-clockwise. The
// output has one row for each of `first`, and one column for each of `second`.
void rotated_overlaps(const Operand& first, const Operand& second, const Operand& output);

// One array for each property of the boxes.
template <class T>
struct BoxEdges {
  int64_t count = 0;
  const T* left = nullptr;
  const T* top = nullptr;
  const T* right = nullptr;
  const T* bottom = nullptr;
  const T* area = nullptr;
};

// Writes 1 for each box after `index` that overlaps that one by more than `limit`.
TAPER_SIMD_DECLARE(void suppress_after(const BoxEdges<float>& boxes, int64_t index, float limit,
                                       float* suppressed);)

}  // namespace taper::cpu
