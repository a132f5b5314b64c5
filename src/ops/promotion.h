// The operands of elementwise ops, and PyTorch's rules for the dtype and strides of their results.
#pragma once

#include <initializer_list>
#include <type_traits>

#include "core/dims.h"
#include "ops/unbox.h"

namespace taper {

// A borrowed tensor, or a number.
struct Term {
  Term(const Tensor& value) : tensor(&value) {}
  Term(const Scalar& value) : number(value) {}
  template <class T>
    requires std::is_arithmetic_v<T>
  Term(T value) : number(value) {}
  Term(const TensorOrScalar& value) : tensor(std::get_if<Tensor>(&value)) {
    if (const Scalar* held = std::get_if<Scalar>(&value)) number = *held;
  }

  bool is_number() const { return tensor == nullptr; }
  // A number or a 0-d tensor.
  bool is_scalar() const { return is_number() || tensor->dim() == 0; }
  // A floating-point number counts as float32.
  ScalarType dtype() const;

  const Tensor* tensor = nullptr;
  Scalar number;
};

using Terms = std::initializer_list<Term>;

// Tensors with dimensions decide. A 0-d tensor, and after it a number, counts only if it is of a
// higher kind: bool, then integer, then floating point. A complex one makes the result complex.
ScalarType result_type(Terms terms);

// Dense strides that order the dimensions as the inputs do; where inputs disagree, the first wins.
// Each input broadcasts to `sizes`.
Dims result_strides(IntArrayRef sizes, TensorList inputs);

// The strides that show `tensor` with the given sizes, to which it must broadcast.
Dims broadcast_strides(const Tensor& tensor, IntArrayRef sizes);

}  // namespace taper
