// Operand: a tensor as a kernel sees it.
#pragma once

#include <cstdint>

#include "core/shape.h"
#include "taper/tensor_base.h"

namespace taper {

// It owns nothing, so a plan can point one into its arena at no cost. An optional input that was
// not given is `Operand{}`.
struct Operand {
  void* data = nullptr;
  ScalarType dtype = kFloat;
  IntArrayRef sizes;
  IntArrayRef strides;

  bool present() const { return data != nullptr; }
  int64_t dim() const { return static_cast<int64_t>(sizes.size()); }
  int64_t numel() const { return product_of(sizes); }
  // A negative dimension counts from the end.
  int64_t size(int64_t index) const { return sizes[index < 0 ? index + dim() : index]; }
  int64_t stride(int64_t index) const { return strides[index < 0 ? index + dim() : index]; }
  bool is_contiguous() const { return taper::is_contiguous(sizes, strides); }

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }

  // The address that lies `offset` elements after the first.
  void* at(int64_t offset) const { return as<std::byte>() + offset * elementSize(dtype); }
};

using Operands = ArrayRef<Operand>;

// The tensor must outlive the operand. An undefined tensor gives an absent operand.
Operand read_operand(const TensorBase& tensor);
Operand write_operand(const TensorBase& tensor);

}  // namespace taper
