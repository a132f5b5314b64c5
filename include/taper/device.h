// Device: where a tensor's elements are.
#pragma once

#include <cstdint>
#include <string>

#include "taper/api.h"

namespace taper {

// The numbers are PyTorch's. In a build with HIP and without CUDA, kCUDA means the AMD GPU too.
// Meta, XPU and MPS can be named, and are never available.
enum class DeviceType : int8_t {
  CPU = 0,
  CUDA = 1,
  HIP = 6,
  Meta = 9,
  Vulkan = 10,
  XPU = 12,
  MPS = 13
};
inline constexpr DeviceType kCPU = DeviceType::CPU;
inline constexpr DeviceType kCUDA = DeviceType::CUDA;
inline constexpr DeviceType kHIP = DeviceType::HIP;
inline constexpr DeviceType kVulkan = DeviceType::Vulkan;
inline constexpr DeviceType kMeta = DeviceType::Meta;
inline constexpr DeviceType kXPU = DeviceType::XPU;
inline constexpr DeviceType kMPS = DeviceType::MPS;

using DeviceIndex = int8_t;

class TAPER_API Device {
 public:
  using Type = DeviceType;

  // With no index, it means the first of its type.
  constexpr Device(DeviceType type, DeviceIndex index = -1) : type_(type), index_(index) {}
  // "cpu", "cuda", "hip" or "vulkan", and optionally an index, as in "cuda:1".
  Device(const std::string& name);

  constexpr DeviceType type() const { return type_; }
  constexpr DeviceIndex index() const { return index_; }
  constexpr bool has_index() const { return index_ >= 0; }
  constexpr bool is_cpu() const { return type_ == kCPU; }
  constexpr bool is_cuda() const { return type_ == kCUDA; }
  constexpr bool is_hip() const { return type_ == kHIP; }
  constexpr bool is_vulkan() const { return type_ == kVulkan; }
  constexpr bool is_meta() const { return type_ == kMeta; }
  constexpr bool is_xpu() const { return type_ == kXPU; }
  constexpr bool is_mps() const { return type_ == kMPS; }
  constexpr void set_index(DeviceIndex index) { index_ = index; }
  std::string str() const;

  friend constexpr bool operator==(Device a, Device b) {
    return a.type_ == b.type_ && a.index_ == b.index_;
  }
  friend constexpr bool operator!=(Device a, Device b) { return !(a == b); }

 private:
  DeviceType type_;
  DeviceIndex index_;
};

}  // namespace taper
