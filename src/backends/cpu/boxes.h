// Kernels on the overlap of boxes, measured as their intersection over their union.
#pragma once

#include "core/operand.h"

namespace taper::cpu {

// `boxes` is [count, 4]: left, top, right, bottom. `kept`, bool [count], tells for each box that no
// kept box before it overlaps it by more than the threshold.
void suppress_overlaps(double threshold, const Operand& boxes, const Operand& kept);

// A box is a row of five: the center's x and y, width, height, and degrees counter-clockwise. The
// output has one row for each of `first`, and one column for each of `second`.
void rotated_overlaps(const Operand& first, const Operand& second, const Operand& output);

}  // namespace taper::cpu
