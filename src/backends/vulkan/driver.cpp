// All threads share one queue, whose order is that of the calls.
#include "backends/vulkan/driver.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>

#include "backends/vulkan/batch.h"
#include "core/platform.h"

namespace taper::vulkan {
namespace {

using compute::Command;

constexpr size_t kBatchCapacity = 16;
constexpr size_t kMostInFlight = 32;
constexpr size_t kStagingBytes = size_t{8} << 20;

// One vkQueueSubmit. It is used again when it is done.
struct Submission {
  VkFence fence = VK_NULL_HANDLE;
  std::deque<Batch> batches;
};

class VulkanDriver final : public compute::Driver {
 public:
  explicit VulkanDriver(const PhysicalDevice& physical) : device_(physical) {
    // A GPU that shares its power or its cores with the CPU is better left alone.
    if (physical.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
      polling_ = std::chrono::milliseconds(3);
    device_.vk.vkGetDeviceQueue(device_.handle, device_.queue_family, 0, &queue_);
  }

  const compute::Limits& limits() const override { return device_.limits; }

  void* allocate(size_t bytes) override {
    return device_.allocate(bytes, LogicalDevice::kDeviceOnly).address;
  }

  void release(void* address) noexcept override {
    const std::lock_guard lock(mutex_);
    device_.vk.vkQueueWaitIdle(queue_);
    device_.release(address);
  }

  compute::Mapping allocate_mapped(size_t bytes) override {
    return device_.allocate_or_fail(bytes, LogicalDevice::kHostReads);
  }

  void upload(const void* from, void* to, size_t bytes) override {
    in_stages(bytes, [&](size_t done, size_t count) {
      std::memcpy(staging_.host, static_cast<const std::byte*>(from) + done, count);
      move(staging_.address, static_cast<std::byte*>(to) + done, count);
    });
  }

  void download(const void* from, void* to, size_t bytes) override {
    in_stages(bytes, [&](size_t done, size_t count) {
      move(static_cast<std::byte*>(const_cast<void*>(from)) + done, staging_.address, count);
      std::memcpy(static_cast<std::byte*>(to) + done, staging_.host, count);
    });
  }

  void enqueue(std::span<const Command> commands) override {
    const std::lock_guard lock(mutex_);
    in_flight_.push_back(submit(commands));
  }

  void execute(std::span<const Command> commands) override {
    std::unique_lock lock(mutex_);
    Submission* submission = submit(commands);
    lock.unlock();
    wait_for(*submission);
    lock.lock();
    idle_.push_back(submission);
  }

  std::unique_ptr<compute::Recording> record(std::span<const Command> commands) override {
    auto batch = std::make_unique<Batch>(device_, commands.size());
    batch->record(commands);
    return batch;
  }

  void synchronize() override {
    std::unique_lock lock(mutex_);
    retire();
    if (in_flight_.empty()) return;
    lock.unlock();
    execute({});
  }

 private:
  template <class Stage>
  void in_stages(size_t bytes, const Stage& stage) {
    const std::lock_guard lock(staging_mutex_);
    if (staging_.address == nullptr) staging_ = allocate_mapped(kStagingBytes);
    for (size_t done = 0; done < bytes; done += kStagingBytes) {
      stage(done, std::min(bytes - done, kStagingBytes));
    }
  }

  void move(void* from, void* to, size_t bytes) {
    const Command command = compute::Move{from, to, bytes};
    execute({&command, 1});
  }

  bool is_done(const Submission& submission) const {
    return device_.vk.vkGetFenceStatus(device_.handle, submission.fence) != VK_NOT_READY;
  }

  // Waking from sleep can take longer than a small model does.
  void wait_for(const Submission& submission) const {
    const auto end = std::chrono::steady_clock::now() + polling_;
    while (!is_done(submission) && std::chrono::steady_clock::now() < end) platform::spin_pause();
    check(device_.vk.vkWaitForFences(device_.handle, 1, &submission.fence, VK_TRUE, UINT64_MAX),
          "finish the work on the device");
  }

  // Takes back the submissions that are done, and waits if too many are left.
  void retire() {
    while (!in_flight_.empty() &&
           (in_flight_.size() >= kMostInFlight || is_done(*in_flight_.front()))) {
      wait_for(*in_flight_.front());
      idle_.push_back(in_flight_.front());
      in_flight_.pop_front();
    }
  }

  // It stays among the idle ones until it is submitted.
  Submission& idle_submission() {
    retire();
    if (idle_.empty()) {
      const VkFenceCreateInfo info{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
      VkFence fence = VK_NULL_HANDLE;
      check(device_.vk.vkCreateFence(device_.handle, &info, nullptr, &fence), "create a fence");
      idle_.push_back(&submissions_.emplace_back(Submission{fence}));
    }
    return *idle_.back();
  }

  // The caller holds `mutex_`.
  Submission* submit(std::span<const Command> commands) {
    Submission& submission = idle_submission();
    std::vector<VkCommandBuffer> buffers;
    for (size_t batches = 0; !commands.empty();) {
      if (const auto* replay = std::get_if<compute::Replay>(commands.data())) {
        buffers.push_back(static_cast<const Batch*>(replay->recording)->command_buffer());
        commands = commands.subspan(1);
        continue;
      }
      size_t count = 1;
      while (count < std::min(commands.size(), kBatchCapacity) &&
             !std::holds_alternative<compute::Replay>(commands[count])) {
        ++count;
      }
      if (batches == submission.batches.size())
        submission.batches.emplace_back(device_, kBatchCapacity);
      Batch& batch = submission.batches[batches++];
      batch.record(commands.first(count));
      buffers.push_back(batch.command_buffer());
      commands = commands.subspan(count);
    }
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = uint32_t(buffers.size()),
                            .pCommandBuffers = buffers.data()};
    check(device_.vk.vkResetFences(device_.handle, 1, &submission.fence), "reset a fence");
    check(device_.vk.vkQueueSubmit(queue_, 1, &info, submission.fence),
          "submit work to the device");
    idle_.pop_back();
    return &submission;
  }

  LogicalDevice device_;
  std::chrono::milliseconds polling_{0};
  std::mutex staging_mutex_;
  compute::Mapping staging_;
  std::mutex mutex_;  // for the members below
  VkQueue queue_ = VK_NULL_HANDLE;
  std::deque<Submission> submissions_;
  std::deque<Submission*> in_flight_;
  std::vector<Submission*> idle_;
};

}  // namespace

std::unique_ptr<compute::Driver> open_driver(const PhysicalDevice& physical) {
  return std::make_unique<VulkanDriver>(physical);
}

}  // namespace taper::vulkan
