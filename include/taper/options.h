// Where a tensor lives and how it is laid out.
#pragma once

#include <cstdint>
#include <optional>

#include "taper/device.h"
#include "taper/dtype.h"

namespace taper {

enum class Layout : int8_t { Strided = 0 };
inline constexpr Layout kStrided = Layout::Strided;

enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

// The properties of a new tensor. Each one that is not set takes the factory's default.
class TensorOptions {
 public:
  constexpr TensorOptions() = default;
  constexpr TensorOptions(ScalarType dtype) : dtype_(dtype) {}
  constexpr TensorOptions(Device device) : device_(device) {}
  constexpr TensorOptions(DeviceType device) : device_(device) {}
  // An array, since a pointer would also take the number 0.
  template <size_t Length>
  TensorOptions(const char (&device)[Length]) : device_(Device(device)) {}

  constexpr TensorOptions dtype(std::optional<ScalarType> dtype) const { return {dtype, device_}; }
  constexpr TensorOptions device(std::optional<Device> device) const { return {dtype_, device}; }
  constexpr TensorOptions device(DeviceType type, DeviceIndex index) const {
    return device(Device(type, index));
  }

  constexpr ScalarType dtype() const { return dtype_.value_or(kFloat); }
  constexpr Device device() const { return device_.value_or(kCPU); }
  constexpr std::optional<ScalarType> dtype_opt() const { return dtype_; }
  constexpr std::optional<Device> device_opt() const { return device_; }

 private:
  constexpr TensorOptions(std::optional<ScalarType> dtype, std::optional<Device> device)
      : dtype_(dtype), device_(device) {}

  std::optional<ScalarType> dtype_;
  std::optional<Device> device_;
};

constexpr TensorOptions dtype(ScalarType type) { return type; }
constexpr TensorOptions device(Device where) { return where; }

}  // namespace taper
