// Kernels that write a tensor from a few numbers.
#pragma once

#include "core/operand.h"

namespace taper::cpu {

void fill(const Scalar& value, const Operand& output);

// Element i of the 1-d output is start + i * step.
void arange(const Scalar& start, const Scalar& step, const Operand& output);

// Evenly spaced values, with both ends exact. The output is 1-d.
void linspace(double start, double end, const Operand& output);

}  // namespace taper::cpu
