// The Vulkan back end.
#pragma once

#include "backends/compute/driver.h"

namespace taper::vulkan {

std::unique_ptr<compute::Backend> make_backend();

#if defined(TAPER_VULKAN)
inline constexpr auto kMakeBackend = make_backend;
#else
inline constexpr auto kMakeBackend = nullptr;
#endif

}  // namespace taper::vulkan
