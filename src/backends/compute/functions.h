// The elementwise functions that kernels have.
#pragma once

#include "backends/compute/kernels/parameters.h"
#include "backends/cpu/elementwise.h"

namespace taper::compute {

bool has_function(const cpu::ElementKernel& kernel, ScalarType compute);

// The counterpart of a CPU kernel, for kFloat or kLong. Throws NoKernel if there is none.
Function function_for(const cpu::ElementKernel& kernel, const std::array<double, 2>& parameters,
                      ScalarType compute);

}  // namespace taper::compute
