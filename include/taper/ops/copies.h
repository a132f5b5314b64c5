// Ops that copy, convert and fill tensors.
#pragma once

#include <optional>

#include "taper/tensor_base.h"

namespace taper {

// Broadcasts and converts `src`, which may overlap `self`.
TAPER_API Tensor& copy_(Tensor& self, const Tensor& src, bool non_blocking = false);
TAPER_API Tensor copy(const Tensor& self, const Tensor& src, bool non_blocking = false);
TAPER_API Tensor clone(const Tensor& self,
                       std::optional<MemoryFormat> memory_format = std::nullopt);

// These give `self` if it is already what they ask for.
TAPER_API Tensor contiguous(const Tensor& self,
                            MemoryFormat memory_format = MemoryFormat::Contiguous);
TAPER_API Tensor to(const Tensor& self, TensorOptions options = {}, bool non_blocking = false,
                    bool copy = false, std::optional<MemoryFormat> memory_format = std::nullopt);
TAPER_API Tensor to(const Tensor& self, ScalarType dtype, bool non_blocking = false,
                    bool copy = false, std::optional<MemoryFormat> memory_format = std::nullopt);
TAPER_API Tensor to(const Tensor& self, Device device, ScalarType dtype, bool non_blocking = false,
                    bool copy = false, std::optional<MemoryFormat> memory_format = std::nullopt);
TAPER_API Tensor to(const Tensor& self, const Tensor& other, bool non_blocking = false,
                    bool copy = false, std::optional<MemoryFormat> memory_format = std::nullopt);
TAPER_API Tensor type_as(const Tensor& self, const Tensor& other);

TAPER_API Tensor& fill_(Tensor& self, const Scalar& value);
TAPER_API Tensor& fill_(Tensor& self, const Tensor& value);
TAPER_API Tensor fill(const Tensor& self, const Scalar& value);
TAPER_API Tensor fill(const Tensor& self, const Tensor& value);
TAPER_API Tensor& zero_(Tensor& self);

template <class T>
class CopyMethods {
 public:
  T& copy_(const T& src, bool non_blocking = false) const {
    return taper::copy_(mutable_self(), src, non_blocking);
  }
  T clone(std::optional<MemoryFormat> memory_format = std::nullopt) const {
    return taper::clone(self(), memory_format);
  }
  T contiguous(MemoryFormat memory_format = MemoryFormat::Contiguous) const {
    return taper::contiguous(self(), memory_format);
  }
  T to(TensorOptions options = {}, bool non_blocking = false, bool copy = false,
       std::optional<MemoryFormat> memory_format = std::nullopt) const {
    return taper::to(self(), options, non_blocking, copy, memory_format);
  }
  T to(ScalarType dtype, bool non_blocking = false, bool copy = false,
       std::optional<MemoryFormat> memory_format = std::nullopt) const {
    return taper::to(self(), dtype, non_blocking, copy, memory_format);
  }
  T to(TypeMeta dtype, bool non_blocking = false, bool copy = false) const {
    return to(dtype.toScalarType(), non_blocking, copy);
  }
  T to(Device device, ScalarType dtype, bool non_blocking = false, bool copy = false,
       std::optional<MemoryFormat> memory_format = std::nullopt) const {
    return taper::to(self(), device, dtype, non_blocking, copy, memory_format);
  }
  T to(const T& other, bool non_blocking = false, bool copy = false,
       std::optional<MemoryFormat> memory_format = std::nullopt) const {
    return taper::to(self(), other, non_blocking, copy, memory_format);
  }
  T type_as(const T& other) const { return taper::type_as(self(), other); }
  T& fill_(const Scalar& value) const { return taper::fill_(mutable_self(), value); }
  T& fill_(const T& value) const { return taper::fill_(mutable_self(), value); }
  T& zero_() const { return taper::zero_(mutable_self()); }
  T to(MemoryFormat memory_format) const {
    return to(TensorOptions(), false, false, memory_format);
  }
  T toType(ScalarType dtype) const { return to(dtype); }
  T cpu() const { return to(kCPU); }
  T cuda() const { return to(kCUDA); }
  T hip() const { return to(kHIP); }
  T vulkan() const { return to(kVulkan); }

 private:
  const T& self() const { return static_cast<const T&>(*this); }
  T& mutable_self() const { return const_cast<T&>(self()); }
};

}  // namespace taper
