// Kernels that assemble an output from copies of blocks.
#pragma once

#include <cstdint>

#include "core/operand.h"

namespace taper::cpu {

// The parts may have any dtypes. Their sizes along `dim` add up to the output's.
void concatenate(Operands parts, int64_t dim, const Operand& output);

struct Padding {
  enum Mode : uint8_t { kConstant, kReflect, kReplicate, kCircular };

  Mode mode = kConstant;
  // Where the input starts along each dimension. The output's sizes give the amounts after it.
  Dims before;
  Scalar value;
};

// A reflected border is narrower than the input, and a circular one is no wider.
void pad(const Padding& padding, const Operand& input, const Operand& output);

}  // namespace taper::cpu
