// The names of devices, and the thread's default one.
#include "taper/device.h"

#include <array>
#include <charconv>
#include <cstring>
#include <utility>

#include "core/accelerator.h"
#include "core/check.h"

namespace taper {
namespace {

constexpr std::array<std::pair<std::string_view, DeviceType>, 7> kTypeNames{{{"cpu", kCPU},
                                                                             {"cuda", kCUDA},
                                                                             {"hip", kHIP},
                                                                             {"vulkan", kVulkan},
                                                                             {"meta", kMeta},
                                                                             {"xpu", kXPU},
                                                                             {"mps", kMPS}}};

constinit thread_local Device current_default = kCPU;

Device parse(std::string_view name) {
  const size_t colon = std::min(name.find(':'), name.size());
  DeviceIndex index = -1;
  const auto parsed =
      std::from_chars(name.begin() + colon + (colon < name.size()), name.end(), index);
  const bool is_whole = colon == name.size() || (index >= 0 && parsed.ptr == name.end());
  for (const auto& [type_name, type] : kTypeNames) {
    if (is_whole && type_name == name.substr(0, colon)) return {type, index};
  }
  fail("expected a device such as cpu, cuda, cuda:1, hip or vulkan, got \"", printable(name), "\"");
}

}  // namespace

Device::Device(const std::string& name) : Device(parse(name)) {}

std::string Device::str() const {
  std::string name = "unknown";
  for (const auto& [type_name, type] : kTypeNames) {
    if (type == type_) name = type_name;
  }
  return has_index() ? taper::str(name, ":", int{index_}) : name;
}

Device resolve(Device device) {
  if (device.is_cpu()) return kCPU;
  TAPER_CHECK(device.is_cuda() || device.is_hip() || device.is_vulkan(),
              "expected the device cpu, cuda, hip or vulkan, got ", device);
  return Accelerator::of(device).device();
}

Memory allocate(size_t bytes, Device device) {
  return device.is_cpu() ? allocate(bytes) : Accelerator::of(device).allocate(bytes);
}

void copy_bytes(Location from, Location to, size_t bytes) {
  if (bytes == 0) return;
  if (from.device.is_cpu() && to.device.is_cpu()) {
    std::memcpy(to.address, from.address, bytes);
    return;
  }
  if (from.device.is_cpu())
    return Accelerator::of(to.device).upload(from.address, to.address, bytes);
  if (to.device.is_cpu())
    return Accelerator::of(from.device).download(from.address, to.address, bytes);
  const Memory between = allocate(bytes);
  copy_bytes(from, {kCPU, between.get()}, bytes);
  copy_bytes({kCPU, between.get()}, to, bytes);
}

Device default_device() { return current_default; }

DefaultDeviceScope::DefaultDeviceScope(Device device)
    : previous_(std::exchange(current_default, device)) {}

DefaultDeviceScope::~DefaultDeviceScope() { current_default = previous_; }

}  // namespace taper
