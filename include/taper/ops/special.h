// The less common elementwise functions, and comparisons of whole tensors.
#pragma once

#include <optional>

#include "taper/tensor.h"

// Each gives `special_name(x)`.
// clang-format off
#define TAPER_BESSEL_FUNCTIONS(X)                                                            \
  X(i1) X(i0e) X(i1e) X(bessel_j0) X(bessel_j1) X(bessel_y0) X(bessel_y1)                    \
  X(modified_bessel_k0) X(modified_bessel_k1)                                                \
  X(scaled_modified_bessel_k0) X(scaled_modified_bessel_k1)
// clang-format on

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
TAPER_UNARY_FORMS(i0)
TAPER_UNARY_FORMS(sinc)
TAPER_UNARY_FORMS(deg2rad)
TAPER_UNARY_FORMS(rad2deg)
TAPER_FORMS(heaviside, const Tensor& values)
TAPER_FORMS(gcd, const Tensor& other)
TAPER_FORMS(lcm, const Tensor& other)
// The regularized lower and upper incomplete gamma functions.
TAPER_FORMS(igamma, const Tensor& other)
TAPER_FORMS(igammac, const Tensor& other)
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

TAPER_API bool is_nonzero(const Tensor& self);

// The logarithm of the gamma function, and its derivatives.
TAPER_API Tensor lgamma(const Tensor& self);
TAPER_API Tensor digamma(const Tensor& self);
TAPER_API Tensor polygamma(int64_t n, const Tensor& self);
TAPER_API Tensor mvlgamma(const Tensor& self, int64_t p);
TAPER_API Tensor special_ndtr(const Tensor& self);
TAPER_API Tensor special_log_ndtr(const Tensor& self);
TAPER_API Tensor special_ndtri(const Tensor& self);
TAPER_API Tensor special_entr(const Tensor& self);

TAPER_API Tensor xlogy(const Scalar& self, const Tensor& other);
TAPER_API Tensor bitwise_left_shift(const Scalar& self, const Tensor& other);
TAPER_API Tensor bitwise_right_shift(const Scalar& self, const Tensor& other);
TAPER_API Tensor ldexp(const Tensor& self, const Tensor& other);
TAPER_API Tensor logaddexp2(const Tensor& self, const Tensor& other);
TAPER_API Tensor float_power(const Tensor& self, const Tensor& exponent);
TAPER_API Tensor float_power(const Tensor& self, const Scalar& exponent);
TAPER_API Tensor float_power(const Scalar& self, const Tensor& exponent);
TAPER_API Tensor isposinf(const Tensor& self);
TAPER_API Tensor isneginf(const Tensor& self);
TAPER_API Tensor isreal(const Tensor& self);
TAPER_API std::tuple<Tensor, Tensor> frexp(const Tensor& self);
TAPER_API Tensor nextafter(const Tensor& self, const Tensor& other);

#define TAPER_BESSEL(name) TAPER_API Tensor special_##name(const Tensor& self);
TAPER_BESSEL_FUNCTIONS(TAPER_BESSEL)
#undef TAPER_BESSEL

#define TAPER_SPECIAL_BINARY(name)                                \
  TAPER_API Tensor name(const Tensor& self, const Tensor& other); \
  TAPER_API Tensor name(const Tensor& self, const Scalar& other); \
  TAPER_API Tensor name(const Scalar& self, const Tensor& other);
TAPER_SPECIAL_BINARY(special_xlog1py)
TAPER_SPECIAL_BINARY(special_zeta)
#undef TAPER_SPECIAL_BINARY

// The dtype of `self + other`.
TAPER_API ScalarType result_type(const Tensor& self, const Tensor& other);
TAPER_API ScalarType result_type(const Tensor& self, const Scalar& other);
TAPER_API ScalarType result_type(const Scalar& self, const Tensor& other);

}  // namespace taper
