#define VOLK_IMPLEMENTATION
#include "backends/vulkan/api.h"

#include "core/check.h"

namespace taper::vulkan {

void check(VkResult result, const char* doing) {
  const bool lacks_memory =
      result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
  TAPER_CHECK(result == VK_SUCCESS, lacks_memory ? "out of memory: " : "", "could not ", doing,
              result == VK_ERROR_DEVICE_LOST ? ": the device was lost" : "", " (VkResult ",
              int{result}, ")");
}

}  // namespace taper::vulkan
