// Ops that make new tensors.
#pragma once

#include <functional>
#include <optional>

#include "taper/tensor_base.h"

namespace taper {

TAPER_API Tensor empty(IntArrayRef size, TensorOptions options = {},
                       std::optional<MemoryFormat> memory_format = std::nullopt);
TAPER_API Tensor empty_strided(IntArrayRef size, IntArrayRef stride, TensorOptions options = {});
// `physical_layout` lists the dimensions from outermost to innermost.
TAPER_API Tensor empty_permuted(IntArrayRef size, IntArrayRef physical_layout,
                                TensorOptions options = {});
TAPER_API Tensor zeros(IntArrayRef size, TensorOptions options = {});
TAPER_API Tensor ones(IntArrayRef size, TensorOptions options = {});
TAPER_API Tensor full(IntArrayRef size, const Scalar& fill_value, TensorOptions options = {});
TAPER_API Tensor scalar_tensor(const Scalar& value, TensorOptions options = {});

TAPER_API Tensor empty_like(const Tensor& self, TensorOptions options = {},
                            std::optional<MemoryFormat> memory_format = std::nullopt);
TAPER_API Tensor zeros_like(const Tensor& self, TensorOptions options = {},
                            std::optional<MemoryFormat> memory_format = std::nullopt);
TAPER_API Tensor ones_like(const Tensor& self, TensorOptions options = {},
                           std::optional<MemoryFormat> memory_format = std::nullopt);
TAPER_API Tensor full_like(const Tensor& self, const Scalar& fill_value, TensorOptions options = {},
                           std::optional<MemoryFormat> memory_format = std::nullopt);

TAPER_API Tensor new_empty(const Tensor& self, IntArrayRef size, TensorOptions options = {});
TAPER_API Tensor new_empty_strided(const Tensor& self, IntArrayRef size, IntArrayRef stride,
                                   TensorOptions options = {});
TAPER_API Tensor new_zeros(const Tensor& self, IntArrayRef size, TensorOptions options = {});
TAPER_API Tensor new_ones(const Tensor& self, IntArrayRef size, TensorOptions options = {});
TAPER_API Tensor new_full(const Tensor& self, IntArrayRef size, const Scalar& fill_value,
                          TensorOptions options = {});

TAPER_API Tensor arange(const Scalar& end, TensorOptions options = {});
TAPER_API Tensor arange(const Scalar& start, const Scalar& end, TensorOptions options = {});
TAPER_API Tensor arange(const Scalar& start, const Scalar& end, const Scalar& step,
                        TensorOptions options = {});
TAPER_API Tensor linspace(const Scalar& start, const Scalar& end, int64_t steps,
                          TensorOptions options = {});
// Unlike `arange`, it includes the end, and its dtype is the default one.
TAPER_API Tensor range(const Scalar& start, const Scalar& end, const Scalar& step,
                       TensorOptions options = {});
TAPER_API Tensor range(const Scalar& start, const Scalar& end, TensorOptions options = {});
TAPER_API Tensor linspace(const Tensor& start, const Tensor& end, int64_t steps,
                          TensorOptions options = {});
TAPER_API Tensor logspace(const Scalar& start, const Scalar& end, int64_t steps, double base = 10,
                          TensorOptions options = {});
TAPER_API Tensor eye(int64_t n, TensorOptions options = {});
TAPER_API Tensor eye(int64_t n, int64_t m, TensorOptions options = {});

// A tensor on the caller's memory, which must outlive it and its views. The deleter, if there is
// one, is called when the last of them ends.
TAPER_API Tensor from_blob(void* data, IntArrayRef sizes, TensorOptions options = {});
TAPER_API Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                           TensorOptions options = {});
TAPER_API Tensor from_blob(void* data, IntArrayRef sizes, std::function<void(void*)> deleter,
                           TensorOptions options = {});
TAPER_API Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                           std::function<void(void*)> deleter, TensorOptions options = {});

template <class T>
class FactoryMethods {
 public:
  T new_empty(IntArrayRef size, TensorOptions options = {}) const {
    return taper::new_empty(self(), size, options);
  }
  T new_empty_strided(IntArrayRef size, IntArrayRef stride, TensorOptions options = {}) const {
    return taper::new_empty_strided(self(), size, stride, options);
  }
  T new_zeros(IntArrayRef size, TensorOptions options = {}) const {
    return taper::new_zeros(self(), size, options);
  }
  T new_ones(IntArrayRef size, TensorOptions options = {}) const {
    return taper::new_ones(self(), size, options);
  }
  T new_full(IntArrayRef size, const Scalar& fill_value, TensorOptions options = {}) const {
    return taper::new_full(self(), size, fill_value, options);
  }

 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
