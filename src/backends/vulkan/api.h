// Vulkan's functions, through volk.
#pragma once

// The build renames volk's globals, so that they cannot clash with a program's own use of Vulkan.
#include <volk_names.h>
// This must follow.
#include <volk.h>

namespace taper::vulkan {

// Throws unless the result is success.
void check(VkResult result, const char* doing);

}  // namespace taper::vulkan
