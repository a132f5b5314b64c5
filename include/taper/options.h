// Where a tensor lives and how it is laid out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "taper/device.h"
#include "taper/dtype.h"

namespace taper {

// Every tensor is strided. The others can be named, and factories refuse them.
enum class Layout : int8_t { Strided = 0, Sparse = 1, SparseCsr = 2 };
inline constexpr Layout kStrided = Layout::Strided;
inline constexpr Layout kSparse = Layout::Sparse;
inline constexpr Layout kSparseCsr = Layout::SparseCsr;

enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };

// The properties of a new tensor. Each one that is not set takes the factory's default.
class TensorOptions {
 public:
  constexpr TensorOptions() = default;
  constexpr TensorOptions(ScalarType dtype) : dtype_(dtype) {}
  constexpr TensorOptions(TypeMeta dtype) : dtype_(dtype.toScalarType()) {}
  constexpr TensorOptions(Device device) : device_(device) {}
  constexpr TensorOptions(DeviceType device) : device_(device) {}
  constexpr TensorOptions(DeviceType type, DeviceIndex index) : device_(Device(type, index)) {}
  TensorOptions(const std::string& device) : device_(Device(device)) {}
  // An array, since a pointer would also take the number 0.
  template <size_t Length>
  TensorOptions(const char (&device)[Length]) : device_(Device(device)) {}
  constexpr TensorOptions(Layout layout) : layout_(layout) {}
  constexpr TensorOptions(MemoryFormat format) : memory_format_(format) {}

// `name(value)` gives a copy with that value. `has_name()` and `name_opt()` tell what is set.
#define TAPER_OPTION(Type, name)                                                \
  [[nodiscard]] constexpr TensorOptions name(std::optional<Type> value) const { \
    TensorOptions changed = *this;                                              \
    changed.name##_ = value;                                                    \
    return changed;                                                             \
  }                                                                             \
  constexpr bool has_##name() const { return name##_.has_value(); }             \
  constexpr std::optional<Type> name##_opt() const { return name##_; }

  TAPER_OPTION(ScalarType, dtype)
  TAPER_OPTION(Device, device)
  TAPER_OPTION(Layout, layout)
  TAPER_OPTION(MemoryFormat, memory_format)
  TAPER_OPTION(bool, requires_grad)
  // It is accepted, and changes nothing.
  TAPER_OPTION(bool, pinned_memory)
#undef TAPER_OPTION

  template <class T>
  constexpr TensorOptions& dtype() {
    return *this = dtype(dtype_of<T>());
  }
  constexpr TensorOptions device(DeviceType type, DeviceIndex index) const {
    return device(Device(type, index));
  }
  TensorOptions device(const std::string& name) const { return device(Device(name)); }

  TypeMeta dtype() const { return dtype_ ? TypeMeta(*dtype_) : get_default_dtype(); }
  constexpr Device device() const { return device_.value_or(kCPU); }
  constexpr DeviceIndex device_index() const { return device().index(); }
  constexpr Layout layout() const { return layout_.value_or(kStrided); }
  constexpr bool is_sparse() const { return layout() == kSparse; }
  constexpr bool requires_grad() const { return requires_grad_.value_or(false); }
  constexpr bool pinned_memory() const { return pinned_memory_.value_or(false); }
  bool type_equal(TensorOptions other) const {
    return dtype() == other.dtype() && device().type() == other.device().type();
  }

  // What `other` sets takes the place of what is set here.
  constexpr TensorOptions merge_in(TensorOptions other) const {
    if (!other.dtype_) other.dtype_ = dtype_;
    if (!other.device_) other.device_ = device_;
    if (!other.layout_) other.layout_ = layout_;
    if (!other.memory_format_) other.memory_format_ = memory_format_;
    if (!other.requires_grad_) other.requires_grad_ = requires_grad_;
    if (!other.pinned_memory_) other.pinned_memory_ = pinned_memory_;
    return other;
  }

 private:
  std::optional<ScalarType> dtype_;
  std::optional<Device> device_;
  std::optional<Layout> layout_;
  std::optional<MemoryFormat> memory_format_;
  std::optional<bool> requires_grad_;
  std::optional<bool> pinned_memory_;
};

constexpr TensorOptions dtype(ScalarType type) { return type; }
template <class T>
constexpr TensorOptions dtype() {
  return dtype_of<T>();
}
constexpr TensorOptions device(Device where) { return where; }
constexpr TensorOptions layout(Layout kind) { return kind; }
constexpr TensorOptions memory_format(MemoryFormat format) { return format; }
constexpr TensorOptions requires_grad(bool required = true) {
  return TensorOptions().requires_grad(required);
}
constexpr TensorOptions device_index(DeviceIndex index) { return {kCUDA, index}; }

}  // namespace taper
