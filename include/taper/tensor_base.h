// The handle to a tensor and its properties. The ops that are methods come with tensor.h.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "taper/api.h"
#include "taper/array_ref.h"
#include "taper/options.h"
#include "taper/scalar.h"

namespace taper {

class Tensor;
struct TensorImpl;
using TensorList = ArrayRef<Tensor>;

// Copies of a handle share one tensor. Every property of an undefined tensor throws.
class TAPER_API TensorBase {
 public:
  TensorBase() = default;
  explicit TensorBase(std::shared_ptr<TensorImpl> impl) : impl_(std::move(impl)) {}

  bool defined() const { return impl_ != nullptr; }
  bool is_same(const TensorBase& other) const { return impl_ == other.impl_; }
  bool is_alias_of(const TensorBase& other) const;

  IntArrayRef sizes() const;
  IntArrayRef strides() const;
  int64_t size(int64_t dim) const;
  int64_t stride(int64_t dim) const;
  int64_t dim() const;
  int64_t numel() const;
  int64_t storage_offset() const;
  bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;

  ScalarType scalar_type() const;
  ScalarType dtype() const { return scalar_type(); }
  Device device() const;
  bool is_cpu() const { return device().is_cpu(); }
  bool is_cuda() const { return device().is_cuda(); }
  bool is_vulkan() const { return device().is_vulkan(); }
  TensorOptions options() const { return TensorOptions(scalar_type()).device(device()); }
  bool is_floating_point() const { return isFloatingType(scalar_type()); }
  bool is_complex() const { return isComplexType(scalar_type()); }
  int64_t element_size() const { return static_cast<int64_t>(elementSize(scalar_type())); }
  size_t nbytes() const { return static_cast<size_t>(numel() * element_size()); }

  // The first element, for reading. On a GPU, these are addresses in its memory.
  const void* const_data_ptr() const;
  // The first element, for writing at any later time: no plan takes this tensor as a constant.
  void* data_ptr() const;
  void* mutable_data_ptr() const { return data_ptr(); }

  template <class T>
  const T* const_data_ptr() const {
    check_dtype(dtype_of<T>());
    return static_cast<const T*>(const_data_ptr());
  }
  template <class T>
  T* data_ptr() const {
    check_dtype(dtype_of<T>());
    return static_cast<T*>(data_ptr());
  }
  template <class T>
  T* mutable_data_ptr() const {
    return data_ptr<T>();
  }

  // The value of a tensor with one element.
  Scalar item() const;
  template <class T>
  T item() const {
    return item().to<T>();
  }

  TensorImpl& impl() const;

 private:
  void check_dtype(ScalarType expected) const;

  std::shared_ptr<TensorImpl> impl_;
};

}  // namespace taper
