// Elementwise arithmetic on two or three operands.
#pragma once

#include <optional>
#include <string_view>

#include "taper/ops/forms.h"

namespace taper {

// self + alpha * other, self - alpha * other, and other - alpha * self.
TAPER_FORMS(add, const Tensor& other, const Scalar& alpha = 1)
TAPER_FORMS(add, const Scalar& other, const Scalar& alpha = 1)
TAPER_FORMS(sub, const Tensor& other, const Scalar& alpha = 1)
TAPER_FORMS(sub, const Scalar& other, const Scalar& alpha = 1)
TAPER_API Tensor rsub(const Tensor& self, const Tensor& other, const Scalar& alpha = 1);
TAPER_API Tensor rsub(const Tensor& self, const Scalar& other, const Scalar& alpha = 1);

TAPER_BINARY_FORMS(mul)
TAPER_BINARY_FORMS(div)
// The mode is "trunc", "floor", or none for true division.
TAPER_FORMS(div, const Tensor& other, std::optional<std::string_view> rounding_mode)
TAPER_FORMS(div, const Scalar& other, std::optional<std::string_view> rounding_mode)
TAPER_BINARY_FORMS(true_divide)
TAPER_BINARY_FORMS(floor_divide)
// A remainder has the sign of the divisor, and an fmod that of the dividend.
TAPER_BINARY_FORMS(remainder)
TAPER_API Tensor remainder(const Scalar& self, const Tensor& other);
TAPER_BINARY_FORMS(fmod)
TAPER_BINARY_FORMS(pow)
TAPER_API Tensor pow(const Scalar& self, const Tensor& exponent);

TAPER_API Tensor maximum(const Tensor& self, const Tensor& other);
TAPER_API Tensor minimum(const Tensor& self, const Tensor& other);
TAPER_FORMS(atan2, const Tensor& other)
TAPER_FORMS(lerp, const Tensor& end, const Tensor& weight)
TAPER_FORMS(lerp, const Tensor& end, const Scalar& weight)
TAPER_FORMS(addcmul, const Tensor& tensor1, const Tensor& tensor2, const Scalar& value = 1)
TAPER_FORMS(addcdiv, const Tensor& tensor1, const Tensor& tensor2, const Scalar& value = 1)

TAPER_FORMS(clamp, const std::optional<Scalar>& min,
            const std::optional<Scalar>& max = std::nullopt)
TAPER_FORMS(clamp, const std::optional<Tensor>& min, const std::optional<Tensor>& max)
TAPER_FORMS(clamp, const Tensor& min)
TAPER_FORMS(clip, const std::optional<Scalar>& min, const std::optional<Scalar>& max = std::nullopt)
TAPER_FORMS(clip, const std::optional<Tensor>& min, const std::optional<Tensor>& max)
TAPER_FORMS(clip, const Tensor& min)
TAPER_BINARY_FORMS(clamp_min)
TAPER_BINARY_FORMS(clamp_max)

namespace detail {
// other / self, and the remainder of that.
TAPER_API Tensor reflected_div(const Tensor& self, const Scalar& other);
TAPER_API Tensor reflected_remainder(const Tensor& self, const Scalar& other);
}  // namespace detail

template <class T>
class ArithmeticMethods {
 public:
  TAPER_METHOD_FORMS(add)
  TAPER_METHOD_FORMS(sub)
  TAPER_METHOD_FORMS(mul)
  TAPER_METHOD_FORMS(div)
  TAPER_METHOD_FORMS(true_divide)
  TAPER_METHOD_FORMS(floor_divide)
  TAPER_METHOD_FORMS(remainder)
  TAPER_METHOD_FORMS(fmod)
  TAPER_METHOD_FORMS(pow)
  TAPER_METHOD(maximum)
  TAPER_METHOD(minimum)
  TAPER_METHOD_FORMS(atan2)
  TAPER_METHOD_FORMS(lerp)
  TAPER_METHOD_FORMS(addcmul)
  TAPER_METHOD_FORMS(addcdiv)
  TAPER_METHOD_FORMS(clamp)
  TAPER_METHOD_FORMS(clip)
  TAPER_METHOD_FORMS(clamp_min)
  TAPER_METHOD_FORMS(clamp_max)

  // For `x.clamp({}, 1)`, since a template cannot take braces.
  T clamp(std::optional<Scalar> min, std::optional<Scalar> max) const {
    return taper::clamp(self(), min, max);
  }
  T& clamp_(std::optional<Scalar> min, std::optional<Scalar> max) const {
    return taper::clamp_(const_cast<T&>(self()), min, max);
  }
  T clip(std::optional<Scalar> min, std::optional<Scalar> max) const { return clamp(min, max); }
  T& clip_(std::optional<Scalar> min, std::optional<Scalar> max) const { return clamp_(min, max); }

  TAPER_OPERATOR(+, add, add)
  TAPER_OPERATOR(-, sub, rsub)
  TAPER_OPERATOR(*, mul, mul)
  TAPER_OPERATOR(/, div, detail::reflected_div)
  TAPER_OPERATOR(%, remainder, detail::reflected_remainder)
  TAPER_ASSIGNMENT(+=, add_)
  TAPER_ASSIGNMENT(-=, sub_)
  TAPER_ASSIGNMENT(*=, mul_)
  TAPER_ASSIGNMENT(/=, div_)

 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
