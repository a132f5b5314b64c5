// Batch: a command buffer, with the descriptors and the arguments of its dispatches.
#pragma once

#include "backends/vulkan/device.h"

namespace taper::vulkan {

class Batch final : public compute::Recording {
 public:
  struct Work {
    VkPipelineStageFlags stages;
    VkAccessFlags reads, writes;
  };

  // With room for this many dispatches.
  Batch(LogicalDevice& device, size_t capacity);
  ~Batch() override;
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  // Takes dispatches and moves, in place of those before, which must be done. Each waits for all
  // that was submitted earlier, and the host sees what they write.
  void record(std::span<const compute::Command> commands);
  VkCommandBuffer command_buffer() const { return commands_; }

 private:
  explicit Batch(LogicalDevice& device) : device_(device) {}
  void add_barrier(const Work& before, const Work& after) const;
  VkDescriptorSet bind(const compute::Dispatch& dispatch, size_t number) const;
  void add(const compute::Dispatch& dispatch, size_t number) const;
  void add(const compute::Move& move) const;

  LogicalDevice& device_;
  VkCommandPool command_pool_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkDescriptorPool descriptor_pool_ = VK_NULL_HANDLE;
  compute::Mapping arguments_;
};

}  // namespace taper::vulkan
