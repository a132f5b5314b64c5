// The Driver for one Vulkan device.
#pragma once

#include "backends/vulkan/device.h"

namespace taper::vulkan {

// It is never destroyed.
std::unique_ptr<compute::Driver> open_driver(const PhysicalDevice& physical);

}  // namespace taper::vulkan
