// LogicalDevice: an open Vulkan device, with its buffers and its pipelines.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "backends/compute/driver.h"
#include "backends/vulkan/api.h"

namespace taper::vulkan {

// The slots, and then the arguments.
inline constexpr uint32_t kBindings = compute::kSlots + 1;
// Every device allows a binding to start at a multiple of this.
inline constexpr size_t kBindingAlignment = 256;

struct PhysicalDevice {
  VkPhysicalDevice handle;
  VkPhysicalDeviceProperties properties;
  uint32_t queue_family;
};

struct Place {
  VkBuffer buffer;
  VkDeviceSize offset;
};

// It is never destroyed. Any number of threads may use it.
class LogicalDevice {
 public:
  enum Use : uint8_t { kDeviceOnly, kHostWrites, kHostReads };

  explicit LogicalDevice(const PhysicalDevice& physical);

  // Each buffer gets a range of made-up addresses. Gives a null one when memory runs out.
  compute::Mapping allocate(size_t bytes, Use use);
  // The same, but it throws.
  compute::Mapping allocate_or_fail(size_t bytes, Use use);
  // No command may still use it.
  void release(void* address);
  Place locate(const void* address);

  VkPipeline pipeline_of(const compute::Kernel& kernel);

  VkDevice handle = VK_NULL_HANDLE;
  VolkDeviceTable vk{};
  uint32_t queue_family;
  VkDescriptorSetLayout set_layout = VK_NULL_HANDLE;
  VkPipelineLayout pipeline_layout = VK_NULL_HANDLE;
  compute::Limits limits;

 private:
  struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    uint32_t heap = 0;
    VkDeviceSize bytes = 0;
  };

  void create_layouts();
  bool give_memory(Buffer& buffer, Use use);

  VkPhysicalDeviceMemoryProperties memory_{};
  VkDeviceSize largest_allocation_ = 0;
  std::mutex buffers_mutex_;
  std::array<VkDeviceSize, VK_MAX_MEMORY_HEAPS> heap_use_{};
  std::map<uint64_t, Buffer> buffers_;  // by number, from 1 on
  std::mutex pipelines_mutex_;
  std::map<const compute::Kernel*, VkPipeline> pipelines_;
};

}  // namespace taper::vulkan
