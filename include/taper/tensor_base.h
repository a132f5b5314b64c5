// The handle to a tensor and its properties. The ops that are methods come with tensor.h.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "taper/api.h"
#include "taper/array_ref.h"
#include "taper/grad_mode.h"
#include "taper/options.h"
#include "taper/scalar.h"
#include "taper/tensor_impl.h"

namespace taper {

class Tensor;
using TensorList = ArrayRef<Tensor>;

namespace autograd {
class Node;
}

// Copies of a handle share one tensor. Every property of an undefined tensor throws.
class TAPER_API TensorBase {
 public:
  TensorBase() = default;
  explicit TensorBase(std::shared_ptr<TensorImpl> impl) : impl_(std::move(impl)) {}

  bool defined() const { return impl_ != nullptr; }
  bool is_same(const TensorBase& other) const { return impl_ == other.impl_; }
  bool is_alias_of(const TensorBase& other) const { return impl().storage == other.impl().storage; }

  IntArrayRef sizes() const { return impl().geometry.sizes; }
  IntArrayRef strides() const { return impl().geometry.strides; }
  int64_t size(int64_t dim) const { return sizes()[place_of(dim)]; }
  int64_t stride(int64_t dim) const { return strides()[place_of(dim)]; }
  int64_t dim() const { return static_cast<int64_t>(sizes().size()); }
  int64_t numel() const {
    int64_t count = 1;
    for (const int64_t size : sizes()) count *= size;
    return count;
  }
  int64_t storage_offset() const { return impl().geometry.offset; }
  bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;

  ScalarType scalar_type() const { return impl().dtype; }
  ScalarType dtype() const { return scalar_type(); }
  Device device() const;
  bool is_cpu() const { return device().is_cpu(); }
  bool is_cuda() const { return device().is_cuda(); }
  bool is_vulkan() const { return device().is_vulkan(); }
  TensorOptions options() const {
    return TensorOptions(scalar_type()).device(device()).layout(kStrided);
  }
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

  bool requires_grad() const {
    return defined() && (impl_->requires_grad || (impl_->base && impl_->base->requires_grad));
  }
  const Tensor& set_requires_grad(bool on) const;
  const Tensor& requires_grad_(bool on = true) const { return set_requires_grad(on); }
  bool is_leaf() const;
  // The step that made this tensor, or null for a leaf.
  std::shared_ptr<autograd::Node> grad_fn() const;

  // What backward has added up for a leaf. It is undefined before that.
  const Tensor& grad() const;
  Tensor& mutable_grad() const;
  void retain_grad() const;
  bool retains_grad() const;

  void backward() const;
  void backward(const Tensor& gradient, std::optional<bool> retain_graph = std::nullopt,
                bool create_graph = false, std::optional<TensorList> inputs = std::nullopt) const;

  // The hook takes this tensor's gradient, and may return another.
  template <class Hook, class T = Tensor>
  unsigned register_hook(Hook hook) const {
    return add_hook([hook = std::move(hook)](const T& gradient) mutable -> T {
      if constexpr (std::is_void_v<std::invoke_result_t<Hook&, T>>) {
        hook(gradient);
        return {};
      } else {
        return hook(gradient);
      }
    });
  }
  void remove_hook(unsigned position) const;

  // As `detach`, but backward does not notice writes through it.
  Tensor data() const;
  Tensor variable_data() const;
  Tensor tensor_data() const;
  template <class T>
  T* data() const {
    return data_ptr<T>();
  }
  // Takes the other's elements, shape and dtype, and keeps its own place in the graph.
  void set_data(const TensorBase& other) const;
  Tensor& detach_() const;
  // Grows with each write to the elements.
  int64_t _version() const;

  void reset() { impl_.reset(); }
  size_t use_count() const { return static_cast<size_t>(impl_.use_count()); }
  TensorImpl* unsafeGetTensorImpl() const { return impl_.get(); }
  const std::shared_ptr<TensorImpl>& getIntrusivePtr() const { return impl_; }
  TensorImpl& impl() const {
    if (!defined()) fail_undefined();
    return *impl_;
  }

 private:
  [[noreturn]] static void fail_undefined();
  [[noreturn]] void fail_dimension(int64_t dim) const;
  size_t place_of(int64_t dim) const {
    const auto place = static_cast<size_t>(dim < 0 ? dim + this->dim() : dim);
    if (place >= sizes().size()) fail_dimension(dim);
    return place;
  }

  unsigned add_hook(std::function<Tensor(const Tensor&)> hook) const;
  void check_dtype(ScalarType expected) const;

  std::shared_ptr<TensorImpl> impl_;
};

}  // namespace taper
