// The Driver for one CUDA or HIP device.
#pragma once

#include "backends/compute/driver.h"
#include "backends/gpu/math_libraries.h"
#include "backends/gpu/runtime.h"

namespace taper::gpu {

// Neither the driver nor what it refers to is ever destroyed.
std::unique_ptr<compute::Driver> open_driver(const Runtime& runtime, MathLibraries& libraries,
                                             int index);

}  // namespace taper::gpu
