#include "backends/vulkan/backend.h"

#include <algorithm>
#include <cstdlib>

#include "backends/vulkan/driver.h"
#include "core/check.h"

namespace taper::vulkan {
namespace {

constexpr const char* kAdvice = "install your GPU's Vulkan driver (on Debian: mesa-vulkan-drivers)";

VkInstance create_instance() {
  TAPER_CHECK(volkInitialize() == VK_SUCCESS,
              "the Vulkan loader is missing; install it (on Debian: libvulkan1)");
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pEngineName = "taper",
                                      .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  const VkResult result = vkCreateInstance(&info, nullptr, &instance);
  TAPER_CHECK(result != VK_ERROR_INCOMPATIBLE_DRIVER, "there is no driver for Vulkan 1.1; ",
              kAdvice);
  check(result, "start Vulkan");
  volkLoadInstanceOnly(instance);
  return instance;
}

// Throws if the device cannot run the kernels.
PhysicalDevice examine(VkPhysicalDevice handle) {
  PhysicalDevice device{handle};
  vkGetPhysicalDeviceProperties(handle, &device.properties);
  const char* name = device.properties.deviceName;
  const VkPhysicalDeviceLimits& limits = device.properties.limits;
  TAPER_CHECK(device.properties.apiVersion >= VK_API_VERSION_1_1, name, " lacks Vulkan 1.1");
  TAPER_CHECK(std::min(limits.maxComputeWorkGroupInvocations, limits.maxComputeWorkGroupSize[0]) >=
                  compute::kThreads,
              name, " cannot run groups of ", compute::kThreads, " threads");
  TAPER_CHECK(limits.maxPerStageDescriptorStorageBuffers >= kBindings, name, " cannot bind ",
              kBindings, " buffers to a shader");
  const auto families = listed<VkQueueFamilyProperties>([&](uint32_t* count, auto items) {
    vkGetPhysicalDeviceQueueFamilyProperties(handle, count, items);
  });
  const auto family = std::ranges::find_if(families, [](const VkQueueFamilyProperties& each) {
    return (each.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
  });
  TAPER_CHECK(family != families.end(), name, " has no queue for compute shaders");
  device.queue_family = uint32_t(family - families.begin());
  return device;
}

// Discrete GPUs come first, and software devices last.
int rank_of(const PhysicalDevice& device) {
  if (device.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU) return 0;
  return device.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? 2 : 1;
}

class VulkanBackend final : public compute::Backend {
 public:
  VulkanBackend() {
    VkInstance instance = create_instance();
    std::string problem = str("Vulkan finds no device; ", kAdvice);
    for (VkPhysicalDevice handle : listed<VkPhysicalDevice>([&](uint32_t* count, auto items) {
           vkEnumeratePhysicalDevices(instance, count, items);
         })) {
      try {
        devices_.push_back(examine(handle));
      } catch (const Error& error) {
        problem = error.what();
      }
    }
    TAPER_CHECK(!devices_.empty(), problem);
    std::ranges::stable_sort(devices_, {}, rank_of);
  }

  std::vector<std::string> device_names() override {
    std::vector<std::string> names(devices_.size());
    std::ranges::transform(devices_, names.begin(), [](const PhysicalDevice& device) {
      return device.properties.deviceName;
    });
    return names;
  }

  std::unique_ptr<compute::Driver> open(int index) override { return open_driver(devices_[index]); }

 private:
  std::vector<PhysicalDevice> devices_;
};

}  // namespace

std::unique_ptr<compute::Backend> make_backend() { return std::make_unique<VulkanBackend>(); }

}  // namespace taper::vulkan
