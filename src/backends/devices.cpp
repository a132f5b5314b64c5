// Finding the back ends and opening their devices. Every build has this file.
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "backends/compute/driver.h"
#include "backends/gpu/backend.h"
#include "backends/vulkan/backend.h"
#include "core/accelerator.h"
#include "core/check.h"
#include "core/platform.h"

namespace taper {
namespace {

using compute::Backend;

struct Entry {
  DeviceType type;
  const char* name;
  const char* option;
  std::unique_ptr<Backend> (*make)() = nullptr;

  // What is made is never destroyed, since a static tensor may need it to the last.
  Backend* backend = nullptr;
  const std::string* problem = nullptr;
  std::array<std::atomic<Accelerator*>, INT8_MAX + 1> devices{};
};

constinit std::mutex opening_mutex;
constinit std::atomic<bool> is_forked{false};
constexpr const char* kForked =
    "this process was forked after taper had started a GPU; start child processes with spawn";
constinit Entry vulkan_entry{kVulkan, "Vulkan", "TAPER_VULKAN", vulkan::kMakeBackend};
constinit Entry cuda_entry{kCUDA, "CUDA", "TAPER_CUDA", gpu::kMakeCuda};
constinit Entry hip_entry{kHIP, "HIP", "TAPER_HIP", gpu::kMakeHip};

// As in PyTorch's builds for ROCm, "cuda" is then the name of the AMD GPU.
constexpr bool kCudaMeansHip = !gpu::kHasCuda && gpu::kHasHip;

Entry& entry_of(DeviceType type) {
  for (Entry* entry : {&vulkan_entry, &cuda_entry, &hip_entry}) {
    if (entry->type == type) return *entry;
  }
  fail("expected vulkan, cuda or hip, got ", Device(type));
}

Entry& entry_behind(DeviceType type) {
  return kCudaMeansHip && type == kCUDA ? hip_entry : entry_of(type);
}

// Null if the back end cannot be used. The caller holds the lock.
Backend* backend_of(Entry& entry) {
  if (is_forked && entry.make != nullptr) {
    static const std::string problem = kForked;
    entry.problem = &problem;
    return nullptr;
  }
  if (entry.backend != nullptr || entry.problem != nullptr) return entry.backend;
  try {
    TAPER_CHECK(entry.make != nullptr, "this build of taper has no ", entry.name,
                " back end; rebuild it with -D", entry.option, "=ON");
    TAPER_CHECK(!platform::is_fully_static(),
                "a fully static program cannot load a GPU's driver; link it without -static");
    entry.backend = entry.make().release();
    platform::call_in_forked_child([] { is_forked = true; });
  } catch (const Error& error) {
    entry.problem = new std::string(error.what());
  }
  return entry.backend;
}

std::atomic<bool>& tf32_setting() {
  const auto is_asked_for = [] {
    const char* text = std::getenv("TAPER_ALLOW_TF32");
    return text != nullptr && std::string_view(text) == "1";
  };
  static std::atomic<bool> allows{is_asked_for()};
  return allows;
}

}  // namespace

Accelerator& Accelerator::of(Device device) {
  Entry& entry = entry_behind(device.type());
  const DeviceIndex index = std::max<DeviceIndex>(device.index(), 0);
  Accelerator* open = entry.devices[index].load(std::memory_order_acquire);
  if (open != nullptr && !is_forked) return *open;
  const std::lock_guard lock(opening_mutex);
  Backend* backend = backend_of(entry);
  TAPER_CHECK(backend != nullptr, "cannot use ", device, ": ", *entry.problem);
  const auto count = std::ssize(backend->device_names());
  TAPER_CHECK(index < count, "cannot use ", device, ": there ", count == 1 ? "is " : "are ", count,
              " ", entry.name, count == 1 ? " device" : " devices");
  if constexpr (kHasAccelerators) {
    const DeviceType type = kCudaMeansHip && entry.type == kHIP ? kCUDA : entry.type;
    if (entry.devices[index] == nullptr) {
      entry.devices[index] =
          compute::make_accelerator({type, index}, backend->open(index)).release();
    }
  }
  return *entry.devices[index];
}

bool compute::is_cut_off_by_fork() { return is_forked; }

BackendInfo backend_info(DeviceType type) {
  Entry& entry = entry_of(type);
  const std::lock_guard lock(opening_mutex);
  Backend* backend = backend_of(entry);
  if (backend == nullptr) return {type, entry.make != nullptr, false, *entry.problem};
  return {type, true, true, "", backend->device_names(), backend->libraries()};
}

DeviceIndex cuda::device_count() {
  const std::lock_guard lock(opening_mutex);
  Backend* backend = backend_of(entry_behind(kCUDA));
  return DeviceIndex(backend == nullptr ? 0 : backend->device_names().size());
}

DeviceStatistics device_statistics(Device device) {
  return device.is_cpu() ? DeviceStatistics() : Accelerator::of(device).statistics();
}

void synchronize(Device device) {
  if (!device.is_cpu()) Accelerator::of(device).synchronize();
}

void empty_cache(Device device) {
  if (!device.is_cpu() && !is_forked) Accelerator::of(device).empty_cache();
}

void set_allow_tf32(bool allow) { tf32_setting() = allow; }
bool allow_tf32() { return tf32_setting(); }

}  // namespace taper
