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
  constexpr TensorOptions(ScalarType dtype) { set(kDtype, dtype); }
  constexpr TensorOptions(TypeMeta dtype) : TensorOptions(dtype.toScalarType()) {}
  // A template, so that `TensorOptions({kCUDA, 1})` is not ambiguous.
  template <class = void>
  constexpr TensorOptions(Device device) {
    set(kDeviceType, device.type());
    set(kDeviceIndex, device.index());
  }
  constexpr TensorOptions(DeviceType device) : TensorOptions(Device(device)) {}
  constexpr TensorOptions(DeviceType type, DeviceIndex index)
      : TensorOptions(Device(type, index)) {}
  TensorOptions(const std::string& device) : TensorOptions(Device(device)) {}
  // A template, since a pointer would also take the number 0.
  template <class Letter, std::enable_if_t<std::is_same_v<Letter, char>, int> = 0>
  TensorOptions(const Letter* device) : TensorOptions(Device(device)) {}
  constexpr TensorOptions(Layout layout) { set(kLayout, layout); }
  constexpr TensorOptions(MemoryFormat format) { set(kFormat, format); }

#define TAPER_OPTION(Type, name, field)                                         \
  [[nodiscard]] constexpr TensorOptions name(std::optional<Type> value) const { \
    TensorOptions changed = without(field);                                     \
    if (value) changed.set(field, *value);                                      \
    return changed;                                                             \
  }                                                                             \
  constexpr bool has_##name() const { return has(field); }                      \
  constexpr std::optional<Type> name##_opt() const {                            \
    return has(field) ? std::optional(get<Type>(field)) : std::nullopt;         \
  }

  TAPER_OPTION(ScalarType, dtype, kDtype)
  TAPER_OPTION(Layout, layout, kLayout)
  TAPER_OPTION(MemoryFormat, memory_format, kFormat)
  TAPER_OPTION(bool, requires_grad, kRequiresGrad)
  TAPER_OPTION(bool, pinned_memory, kPinned)
#undef TAPER_OPTION

  [[nodiscard]] constexpr TensorOptions device(std::optional<Device> value) const {
    TensorOptions changed = without(kDeviceType).without(kDeviceIndex);
    if (value) changed.bytes_ |= TensorOptions(*value).bytes_;
    return changed;
  }
  constexpr bool has_device() const { return has(kDeviceType); }
  constexpr std::optional<Device> device_opt() const {
    return has_device() ? std::optional(device()) : std::nullopt;
  }

  template <class T>
  constexpr TensorOptions& dtype() {
    return *this = dtype(dtype_of<T>());
  }
  constexpr TensorOptions device(DeviceType type, DeviceIndex index) const {
    return device(Device(type, index));
  }
  TensorOptions device(const std::string& name) const { return device(Device(name)); }

  TypeMeta dtype() const {
    return has_dtype() ? TypeMeta(get<ScalarType>(kDtype)) : get_default_dtype();
  }
  constexpr Device device() const {
    return {has_device() ? get<DeviceType>(kDeviceType) : kCPU, get<DeviceIndex>(kDeviceIndex)};
  }
  constexpr DeviceIndex device_index() const { return device().index(); }
  [[nodiscard]] constexpr TensorOptions device_index(DeviceIndex index) const {
    return device(kCUDA, index);
  }
  constexpr Layout layout() const { return layout_opt().value_or(kStrided); }
  constexpr bool is_sparse() const { return layout() == kSparse; }
  constexpr bool requires_grad() const { return requires_grad_opt().value_or(false); }
  constexpr bool pinned_memory() const { return pinned_memory_opt().value_or(false); }
  bool type_equal(TensorOptions other) const {
    return dtype() == other.dtype() && device().type() == other.device().type();
  }

  // What `other` sets takes the place of what is set here.
  constexpr TensorOptions merge_in(TensorOptions other) const {
    TensorOptions kept = other.has_device() ? without(kDeviceIndex) : *this;
    for (const Field field : {kDtype, kDeviceType, kLayout, kFormat, kRequiresGrad, kPinned}) {
      if (other.has(field)) kept = kept.without(field);
    }
    other.bytes_ |= kept.bytes_;
    return other;
  }

 private:
  // Each has a byte of one word, which holds its value plus 1, or 0 if it is not set. Options then
  // stay in a register; as a struct of optionals they cost a small op a third of its time.
  enum Field : uint8_t {
    kDtype,
    kDeviceType,
    kDeviceIndex,
    kLayout,
    kFormat,
    kRequiresGrad,
    kPinned
  };

  constexpr uint8_t byte(Field field) const { return static_cast<uint8_t>(bytes_ >> (8 * field)); }
  constexpr bool has(Field field) const { return byte(field) != 0; }
  template <class T>
  constexpr T get(Field field) const {
    return static_cast<T>(byte(field) - 1);
  }
  // The field is not set yet.
  template <class T>
  constexpr void set(Field field, T value) {
    bytes_ |= uint64_t{static_cast<uint8_t>(static_cast<int>(value) + 1)} << (8 * field);
  }
  constexpr TensorOptions without(Field field) const {
    TensorOptions changed = *this;
    changed.bytes_ &= ~(uint64_t{0xff} << (8 * field));
    return changed;
  }

  uint64_t bytes_ = 0;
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
