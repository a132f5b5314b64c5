// A Fourier transform by its definition, for a short line that holds NaN or infinity.
//
// A fast transform multiplies them by zeros, and so spreads NaN further than the sums do. PyTorch's
// library spells short transforms out, and does not.
#pragma once

#include "backends/cpu/fourier.h"

namespace taper::cpu {

constexpr bool is_spelled_out(int64_t length) { return length <= (length % 2 == 0 ? 16 : 49); }

// Each operand is one line: [numbers, parts], in float32 or float64.
void sum_transform(const FourierTables& tables, double scale, const Operand& input,
                   const Operand& output);

}  // namespace taper::cpu
