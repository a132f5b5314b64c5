#include "backends/vulkan/device.h"

#include <algorithm>

#include "core/check.h"

namespace taper::vulkan {
namespace {

// An address is a buffer's number, and then this many bits of offset.
constexpr int kOffsetBits = 40;
static_assert(sizeof(void*) == 8);

// What a memory type must have, best first.
std::array<VkMemoryPropertyFlags, 2> wishes_for(LogicalDevice::Use use) {
  constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  constexpr VkMemoryPropertyFlags kMapped =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  if (use == LogicalDevice::kDeviceOnly) return {kLocal, kLocal};
  return {kMapped | (use == LogicalDevice::kHostWrites
                         ? kLocal
                         : VkMemoryPropertyFlags{VK_MEMORY_PROPERTY_HOST_CACHED_BIT}),
          kMapped};
}

// Only the vendors' extensions tell. Elsewhere, schedules make do with the order of magnitude.
int processors_of(const PhysicalDevice& device) {
  const auto extensions = listed<VkExtensionProperties>([&](uint32_t* count, auto items) {
    vkEnumerateDeviceExtensionProperties(device.handle, nullptr, count, items);
  });
  const auto ask = [&](std::string_view name, void* answer) {
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, answer};
    const auto is_named = [&](const VkExtensionProperties& each) {
      return each.extensionName == name;
    };
    const bool is_offered = std::ranges::any_of(extensions, is_named);
    if (is_offered) vkGetPhysicalDeviceProperties2(device.handle, &all);
    return is_offered;
  };
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  if (ask(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME, &nvidia)) return int(nvidia.shaderSMCount);
  VkPhysicalDeviceShaderCorePropertiesAMD amd{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD};
  if (ask(VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME, &amd)) {
    return int(amd.shaderEngineCount * amd.shaderArraysPerEngineCount *
               amd.computeUnitsPerShaderArray);
  }
  if (device.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) return 2;
  return device.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 32 : 8;
}

}  // namespace

LogicalDevice::LogicalDevice(const PhysicalDevice& physical) : queue_family(physical.queue_family) {
  VkPhysicalDeviceFeatures offered{};
  vkGetPhysicalDeviceFeatures(physical.handle, &offered);
  const VkPhysicalDeviceFeatures features{.shaderInt64 = offered.shaderInt64};
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .pEnabledFeatures = &features};
  check(vkCreateDevice(physical.handle, &info, nullptr, &handle), "open the device");
  volkLoadDeviceTable(&vk, handle);
  create_layouts();

  VkPhysicalDeviceMaintenance3Properties sizes{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                  .pNext = &sizes};
  vkGetPhysicalDeviceProperties2(physical.handle, &all);
  largest_allocation_ = std::min(sizes.maxMemoryAllocationSize, VkDeviceSize{1} << kOffsetBits);
  vkGetPhysicalDeviceMemoryProperties(physical.handle, &memory_);
  const VkPhysicalDeviceLimits& own = physical.properties.limits;
  // A binding starts before its operand, and ends on a whole word.
  limits = {std::min<size_t>(own.maxStorageBufferRange, INT32_MAX) - 2 * kBindingAlignment,
            own.maxComputeSharedMemorySize, processors_of(physical),
            offered.shaderInt64 == VK_TRUE};
}

void LogicalDevice::create_layouts() {
  std::array<VkDescriptorSetLayoutBinding, kBindings> bindings{};
  for (uint32_t i = 0; i < kBindings; ++i) {
    bindings[i] = {i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  }
  const VkDescriptorSetLayoutCreateInfo set{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = kBindings,
      .pBindings = bindings.data()};
  check(vk.vkCreateDescriptorSetLayout(handle, &set, nullptr, &set_layout), "create a layout");
  const VkPipelineLayoutCreateInfo pipeline{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                            .setLayoutCount = 1,
                                            .pSetLayouts = &set_layout};
  check(vk.vkCreatePipelineLayout(handle, &pipeline, nullptr, &pipeline_layout), "create a layout");
}

// Some drivers give more than a heap holds, and fail only when it is used.
bool LogicalDevice::give_memory(Buffer& buffer, Use use) {
  VkMemoryRequirements needs{};
  vk.vkGetBufferMemoryRequirements(handle, buffer.handle, &needs);
  buffer.bytes = needs.size;
  for (const VkMemoryPropertyFlags wish : wishes_for(use)) {
    for (uint32_t index = 0; index < memory_.memoryTypeCount; ++index) {
      const auto [flags, heap] = memory_.memoryTypes[index];
      if ((needs.memoryTypeBits >> index & 1) == 0 || (flags & wish) != wish ||
          heap_use_[heap] + needs.size > memory_.memoryHeaps[heap].size) {
        continue;
      }
      const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                      index};
      if (vk.vkAllocateMemory(handle, &info, nullptr, &buffer.memory) != VK_SUCCESS) break;
      buffer.heap = heap;
      return true;
    }
  }
  buffer.memory = VK_NULL_HANDLE;
  return false;
}

compute::Mapping LogicalDevice::allocate(size_t bytes, Use use) {
  const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = bytes,
                                .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                         VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  Buffer buffer;
  if (bytes > largest_allocation_ ||
      vk.vkCreateBuffer(handle, &info, nullptr, &buffer.handle) != VK_SUCCESS) {
    return {};
  }
  const std::lock_guard lock(buffers_mutex_);
  void* host = nullptr;
  if (!give_memory(buffer, use) ||
      vk.vkBindBufferMemory(handle, buffer.handle, buffer.memory, 0) != VK_SUCCESS ||
      (use != kDeviceOnly &&
       vk.vkMapMemory(handle, buffer.memory, 0, VK_WHOLE_SIZE, 0, &host) != VK_SUCCESS)) {
    vk.vkDestroyBuffer(handle, buffer.handle, nullptr);
    vk.vkFreeMemory(handle, buffer.memory, nullptr);
    return {};
  }
  heap_use_[buffer.heap] += buffer.bytes;
  uint64_t number = 1;
  while (!buffers_.try_emplace(number, buffer).second) ++number;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing follows this pointer
  return {reinterpret_cast<void*>(number << kOffsetBits), static_cast<std::byte*>(host)};
}

compute::Mapping LogicalDevice::allocate_or_fail(size_t bytes, Use use) {
  const compute::Mapping mapping = allocate(bytes, use);
  if (mapping.address == nullptr)
    throw compute::NoRoom("out of memory: could not allocate a buffer for Vulkan's commands");
  return mapping;
}

void LogicalDevice::release(void* address) {
  const std::lock_guard lock(buffers_mutex_);
  const Buffer buffer =
      buffers_.extract(reinterpret_cast<uint64_t>(address) >> kOffsetBits).mapped();
  vk.vkDestroyBuffer(handle, buffer.handle, nullptr);
  vk.vkFreeMemory(handle, buffer.memory, nullptr);
  heap_use_[buffer.heap] -= buffer.bytes;
}

Place LogicalDevice::locate(const void* address) {
  const auto bits = reinterpret_cast<uint64_t>(address);
  const std::lock_guard lock(buffers_mutex_);
  return {buffers_.at(bits >> kOffsetBits).handle, bits % (uint64_t{1} << kOffsetBits)};
}

VkPipeline LogicalDevice::pipeline_of(const compute::Kernel& kernel) {
  const std::lock_guard lock(pipelines_mutex_);
  VkPipeline& pipeline = pipelines_[&kernel];
  if (pipeline != VK_NULL_HANDLE) return pipeline;
  const VkShaderModuleCreateInfo code{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
      .codeSize = kernel.spirv.size(),
      .pCode = reinterpret_cast<const uint32_t*>(kernel.spirv.data())};
  VkShaderModule module = VK_NULL_HANDLE;
  check(vk.vkCreateShaderModule(handle, &code, nullptr, &module), "load a shader");
  // kStages in dialect.inc. Two stages of the largest tiling take 41 KiB.
  const int32_t stages = limits.shared_bytes >= size_t{48} << 10 ? 2 : 1;
  const VkSpecializationMapEntry entry{0, 0, sizeof(stages)};
  const VkSpecializationInfo constants{1, &entry, sizeof(stages), &stages};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = pipeline_layout};
  const VkResult result =
      vk.vkCreateComputePipelines(handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
  vk.vkDestroyShaderModule(handle, module, nullptr);
  check(result, str("compile the shader ", kernel.name).c_str());
  return pipeline;
}

}  // namespace taper::vulkan
