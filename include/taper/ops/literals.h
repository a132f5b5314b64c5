// Tensors written out in source, as in `tensor({{1, 2}, {3, 4}})`.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "taper/tensor.h"

namespace taper {

namespace detail {

// As in libtorch, `int` gives int64, and `double` gives float32, which stands for the default
// dtype.
template <class T>
constexpr ScalarType literal_dtype() {
  if constexpr (std::is_floating_point_v<T>) {
    return kFloat;
  } else if constexpr (std::is_enum_v<T> ||
                       (std::is_integral_v<T> && (sizeof(T) >= 4 || std::is_same_v<T, uint16_t> ||
                                                  std::is_same_v<T, char>))) {
    return kLong;
  } else {
    return dtype_of<T>();
  }
}

// `elements` has the dtype `stored`.
TAPER_API Tensor tensor_of_run(const void* elements, size_t count, ScalarType stored,
                               ScalarType natural, TensorOptions options);

}  // namespace detail

// A number, a run of numbers, or a list of literals that all have one shape.
class TAPER_API TensorLiteral {
 public:
  template <class T, std::enable_if_t<std::is_convertible_v<T, double>, int> = 0>
  TensorLiteral(T value) : values_(1, value), dtype_(detail::literal_dtype<T>()) {}
  template <class T>
  TensorLiteral(ArrayRef<T> values)
      : sizes_(1, static_cast<int64_t>(values.size())),
        values_(values.begin(), values.end()),
        dtype_(detail::literal_dtype<T>()) {}
  template <class T>
  TensorLiteral(const std::vector<T>& values) : TensorLiteral(ArrayRef<T>(values)) {}
  TensorLiteral(std::initializer_list<TensorLiteral> items);

  Tensor to_tensor(TensorOptions options) const;

 private:
  std::vector<int64_t> sizes_;
  std::vector<Scalar> values_;
  ScalarType dtype_;
};

inline Tensor tensor(const TensorLiteral& values, TensorOptions options = {}) {
  return values.to_tensor(options);
}

// A long run is copied at once, where a dtype holds its elements as they are.
template <class T>
Tensor tensor(ArrayRef<T> values, TensorOptions options = {}) {
  if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double> ||
                std::is_same_v<T, int32_t> || std::is_same_v<T, int64_t> ||
                std::is_same_v<T, uint8_t> || detail::kIsComplex<T>) {
    return detail::tensor_of_run(values.data(), values.size(), dtype_of<T>(),
                                 detail::literal_dtype<T>(), options);
  } else {
    return TensorLiteral(values).to_tensor(options);
  }
}

template <class T>
Tensor tensor(const std::vector<T>& values, TensorOptions options = {}) {
  return tensor(ArrayRef<T>(values), options);
}

}  // namespace taper
