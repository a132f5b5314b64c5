// The CUDA and HIP back ends, which share their code.
#pragma once

#include "backends/compute/driver.h"

namespace taper::gpu {

#if defined(TAPER_CUDA)
inline constexpr bool kHasCuda = true;
#else
inline constexpr bool kHasCuda = false;
#endif

#if defined(TAPER_HIP)
inline constexpr bool kHasHip = true;
#else
inline constexpr bool kHasHip = false;
#endif

std::unique_ptr<compute::Backend> make_cuda();
std::unique_ptr<compute::Backend> make_hip();

inline constexpr auto kMakeCuda = kHasCuda ? make_cuda : nullptr;
inline constexpr auto kMakeHip = kHasHip ? make_hip : nullptr;

}  // namespace taper::gpu
