// Tensors written out in source, as in `tensor({{1, 2}, {3, 4}})`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "taper/tensor.h"

namespace taper {

// A number, a run of numbers, or a list of literals that all have one shape.
class TAPER_API TensorLiteral {
 public:
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  TensorLiteral(T value) : values_(1, value), dtype_(natural_dtype<T>()) {}
  template <class T>
  TensorLiteral(ArrayRef<T> values)
      : sizes_(1, static_cast<int64_t>(values.size())),
        values_(values.begin(), values.end()),
        dtype_(natural_dtype<T>()) {}
  template <class T>
  TensorLiteral(const std::vector<T>& values) : TensorLiteral(ArrayRef<T>(values)) {}
  TensorLiteral(std::initializer_list<TensorLiteral> items);

  Tensor to_tensor(TensorOptions options) const;

 private:
  template <class T>
  static constexpr ScalarType natural_dtype() {
    if (std::is_same_v<T, bool>) return kBool;
    return std::is_integral_v<T> ? kLong : kFloat;
  }

  std::vector<int64_t> sizes_;
  std::vector<Scalar> values_;
  ScalarType dtype_;
};

// As in libtorch, the dtype is bool, int64 or float32 unless the options set one.
inline Tensor tensor(const TensorLiteral& values, TensorOptions options = {}) {
  return values.to_tensor(options);
}

}  // namespace taper
