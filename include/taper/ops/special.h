// The less common elementwise functions, and comparisons of whole tensors.
#pragma once

#include <optional>

#include "taper/tensor.h"

namespace taper {

TAPER_UNARY_FORMS(erfinv)
TAPER_FORMS(logit, std::optional<double> eps = std::nullopt)
TAPER_FORMS(hypot, const Tensor& other)
TAPER_BINARY_FORMS(copysign)
// self * log(other), or 0 where `self` is 0.
TAPER_BINARY_FORMS(xlogy)
TAPER_BINARY_FORMS(bitwise_left_shift)
TAPER_BINARY_FORMS(bitwise_right_shift)
// The modified Bessel function of the first kind and order 0.
TAPER_API Tensor i0(const Tensor& self);
TAPER_API Tensor logaddexp(const Tensor& self, const Tensor& other);
TAPER_API Tensor signbit(const Tensor& self);
// Unlike maximum and minimum, these pass over a NaN.
TAPER_API Tensor fmax(const Tensor& self, const Tensor& other);
TAPER_API Tensor fmin(const Tensor& self, const Tensor& other);

// Whether |self - other| <= atol + rtol * |other|.
TAPER_API Tensor isclose(const Tensor& self, const Tensor& other, double rtol = 1e-5,
                         double atol = 1e-8, bool equal_nan = false);
TAPER_API bool allclose(const Tensor& self, const Tensor& other, double rtol = 1e-5,
                        double atol = 1e-8, bool equal_nan = false);
// Whether the shapes and all elements are the same.
TAPER_API bool equal(const Tensor& self, const Tensor& other);

}  // namespace taper
