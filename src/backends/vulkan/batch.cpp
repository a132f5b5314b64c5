#include "backends/vulkan/batch.h"

#include <cstring>

#include "core/shape.h"

namespace taper::vulkan {
namespace {

using compute::Dispatch;

// As dialect.inc declares it.
struct Arguments {
  uint32_t groups;
  std::array<uint32_t, compute::kSlots> starts;
  compute::Header header;
  decltype(Dispatch::parameters) parameters;
};

constexpr size_t kArgumentsBytes = round_up(sizeof(Arguments), kBindingAlignment);
constexpr Batch::Work kShaders{VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_READ_BIT,
                               VK_ACCESS_SHADER_WRITE_BIT};
constexpr Batch::Work kTransfers{VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT,
                                 VK_ACCESS_TRANSFER_WRITE_BIT};
constexpr Batch::Work kBoth{kShaders.stages | kTransfers.stages, kShaders.reads | kTransfers.reads,
                            kShaders.writes | kTransfers.writes};
constexpr Batch::Work kHost{VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT,
                            VK_ACCESS_HOST_WRITE_BIT};

}  // namespace

// It delegates, so that the destructor runs if a step throws.
Batch::Batch(LogicalDevice& device, size_t capacity) : Batch(device) {
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = device.queue_family};
  check(device.vk.vkCreateCommandPool(device.handle, &pool, nullptr, &command_pool_),
        "create a command pool");
  const VkCommandBufferAllocateInfo buffer{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = command_pool_,
                                           .commandBufferCount = 1};
  check(device.vk.vkAllocateCommandBuffers(device.handle, &buffer, &commands_),
        "create a command buffer");
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                  uint32_t(capacity * kBindings)};
  const VkDescriptorPoolCreateInfo descriptors{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
      .maxSets = uint32_t(capacity),
      .poolSizeCount = 1,
      .pPoolSizes = &size};
  check(device.vk.vkCreateDescriptorPool(device.handle, &descriptors, nullptr, &descriptor_pool_),
        "create a descriptor pool");
  // The first place is for the slots that hold nothing.
  arguments_ =
      device.allocate_or_fail((capacity + 1) * kArgumentsBytes, LogicalDevice::kHostWrites);
}

Batch::~Batch() {
  device_.vk.vkDestroyCommandPool(device_.handle, command_pool_, nullptr);
  device_.vk.vkDestroyDescriptorPool(device_.handle, descriptor_pool_, nullptr);
  if (arguments_.address != nullptr) device_.release(arguments_.address);
}

void Batch::add_barrier(const Work& before, const Work& after) const {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, before.writes,
                                after.reads | after.writes};
  device_.vk.vkCmdPipelineBarrier(commands_, before.stages, after.stages, 0, 1, &barrier, 0,
                                  nullptr, 0, nullptr);
}

VkDescriptorSet Batch::bind(const Dispatch& dispatch, size_t number) const {
  VkBuffer own = device_.locate(arguments_.address).buffer;
  const size_t own_offset = (number + 1) * kArgumentsBytes;
  Arguments arguments{dispatch.groups, {}, dispatch.header, dispatch.parameters};
  std::array<VkDescriptorBufferInfo, kBindings> buffers{};
  buffers.fill({own, 0, kArgumentsBytes});
  buffers.back().offset = own_offset;
  for (size_t slot = 0; slot < dispatch.slots.size(); ++slot) {
    const auto [address, bytes] = dispatch.slots[slot];
    if (address == nullptr) continue;
    const Place place = device_.locate(address);
    const uint32_t start = arguments.starts[slot] = place.offset % kBindingAlignment;
    buffers[slot] = {place.buffer, place.offset - start,
                     size_t(round_up(int64_t(start + bytes), 4))};
  }
  std::memcpy(arguments_.host + own_offset, &arguments, sizeof(arguments));

  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                         descriptor_pool_, 1, &device_.set_layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(device_.vk.vkAllocateDescriptorSets(device_.handle, &info, &set), "allocate descriptors");
  // A write runs on through the bindings that follow.
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .descriptorCount = kBindings,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   .pBufferInfo = buffers.data()};
  device_.vk.vkUpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
  return set;
}

void Batch::add(const Dispatch& dispatch, size_t number) const {
  constexpr int64_t kMostGroupsAlongOneAxis = 65535;
  VkDescriptorSet set = bind(dispatch, number);
  device_.vk.vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE,
                               device_.pipeline_of(*dispatch.kernel));
  device_.vk.vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE,
                                     device_.pipeline_layout, 0, 1, &set, 0, nullptr);
  const int64_t rows = ceil_div(dispatch.groups, kMostGroupsAlongOneAxis);
  device_.vk.vkCmdDispatch(commands_, uint32_t(ceil_div(dispatch.groups, rows)), uint32_t(rows), 1);
}

void Batch::add(const compute::Move& move) const {
  const Place from = device_.locate(move.from);
  const Place to = device_.locate(move.to);
  const VkBufferCopy region{from.offset, to.offset, move.bytes};
  device_.vk.vkCmdCopyBuffer(commands_, from.buffer, to.buffer, 1, &region);
}

void Batch::record(std::span<const compute::Command> commands) {
  check(device_.vk.vkResetCommandPool(device_.handle, command_pool_, 0), "reset a command pool");
  check(device_.vk.vkResetDescriptorPool(device_.handle, descriptor_pool_, 0), "reset descriptors");
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(device_.vk.vkBeginCommandBuffer(commands_, &begin), "begin a command buffer");
  size_t dispatches = 0;
  bool follows_dispatch = false;
  for (const compute::Command& command : commands) {
    const auto* dispatch = std::get_if<Dispatch>(&command);
    // Barriers between shaders alone cost less.
    const Work& work = follows_dispatch && dispatch != nullptr ? kShaders : kBoth;
    add_barrier(work, work);
    follows_dispatch = dispatch != nullptr;
    if (dispatch != nullptr) {
      add(*dispatch, dispatches++);
    } else {
      add(std::get<compute::Move>(command));
    }
  }
  add_barrier(kBoth, kHost);
  check(device_.vk.vkEndCommandBuffer(commands_), "end a command buffer");
}

}  // namespace taper::vulkan
