// Comparisons, logic, and choosing between elements.
#pragma once

#include <optional>

#include "taper/ops/forms.h"

// Each takes a tensor or a number.
// clang-format off
#define TAPER_COMPARISON_OPS(X) \
  X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(bitwise_and) X(bitwise_or) X(bitwise_xor)
// clang-format on

namespace taper {

TAPER_COMPARISON_OPS(TAPER_BINARY_FORMS)
TAPER_API Tensor bitwise_and(const Scalar& self, const Tensor& other);
TAPER_API Tensor bitwise_or(const Scalar& self, const Tensor& other);
TAPER_API Tensor bitwise_xor(const Scalar& self, const Tensor& other);
TAPER_UNARY_FORMS(bitwise_not)

TAPER_FORMS(logical_and, const Tensor& other)
TAPER_FORMS(logical_or, const Tensor& other)
TAPER_FORMS(logical_xor, const Tensor& other)
TAPER_UNARY_FORMS(logical_not)

TAPER_API Tensor where(const Tensor& condition, const Tensor& self, const Tensor& other);
TAPER_API Tensor where(const Tensor& condition, const Tensor& self, const Scalar& other);
TAPER_API Tensor where(const Tensor& condition, const Scalar& self, const Tensor& other);
TAPER_API Tensor where(const Tensor& condition, const Scalar& self, const Scalar& other);
TAPER_FORMS(masked_fill, const Tensor& mask, const Tensor& value)
TAPER_FORMS(masked_fill, const Tensor& mask, const Scalar& value)

TAPER_API Tensor isnan(const Tensor& self);
TAPER_API Tensor isinf(const Tensor& self);
TAPER_API Tensor isfinite(const Tensor& self);
// By default NaN becomes 0, and the infinities become the dtype's largest finite values.
TAPER_FORMS(nan_to_num, std::optional<double> nan = std::nullopt,
            std::optional<double> posinf = std::nullopt,
            std::optional<double> neginf = std::nullopt)

template <class T>
class ComparisonMethods {
 public:
  TAPER_COMPARISON_OPS(TAPER_METHOD_FORMS)
  TAPER_METHOD_FORMS(bitwise_not)
  TAPER_METHOD_FORMS(logical_and)
  TAPER_METHOD_FORMS(logical_or)
  TAPER_METHOD_FORMS(logical_xor)
  TAPER_METHOD_FORMS(logical_not)
  TAPER_METHOD_FORMS(masked_fill)
  TAPER_METHOD(isnan)
  TAPER_METHOD(isinf)
  TAPER_METHOD(isfinite)

  T nan_to_num(std::optional<double> nan = {}, std::optional<double> posinf = {},
               std::optional<double> neginf = {}) const {
    return taper::nan_to_num(self(), nan, posinf, neginf);
  }
  T& nan_to_num_(std::optional<double> nan = {}, std::optional<double> posinf = {},
                 std::optional<double> neginf = {}) const {
    return taper::nan_to_num_(const_cast<T&>(self()), nan, posinf, neginf);
  }
  T where(const T& condition, const T& other) const {
    return taper::where(condition, self(), other);
  }
  T where(const T& condition, const Scalar& other) const {
    return taper::where(condition, self(), other);
  }

  TAPER_OPERATOR(==, eq, eq)
  TAPER_OPERATOR(!=, ne, ne)
  TAPER_OPERATOR(<, lt, gt)
  TAPER_OPERATOR(<=, le, ge)
  TAPER_OPERATOR(>, gt, lt)
  TAPER_OPERATOR(>=, ge, le)
  TAPER_OPERATOR(&, bitwise_and, bitwise_and)
  TAPER_OPERATOR(|, bitwise_or, bitwise_or)
  TAPER_OPERATOR(^, bitwise_xor, bitwise_xor)
  TAPER_ASSIGNMENT(&=, bitwise_and_)
  TAPER_ASSIGNMENT(|=, bitwise_or_)
  TAPER_ASSIGNMENT(^=, bitwise_xor_)
  friend T operator~(const T& a) { return taper::bitwise_not(a); }

 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
