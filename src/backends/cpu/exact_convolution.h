// Convolution in plain loops, for float64 and the integers, which float32 would round.
#pragma once

#include "backends/cpu/convolution.h"

namespace taper::cpu {

// The call has four dimensions.
void convolve_exactly(const ConvolutionCall& call);

}  // namespace taper::cpu
