// A number of any kind: a bool, an integer or a floating-point value.
#pragma once

#include <cstdint>
#include <type_traits>

#include "taper/api.h"
#include "taper/dtype.h"

namespace taper {

class TAPER_API Scalar {
 public:
  constexpr Scalar() : Scalar(0) {}
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  constexpr Scalar(T value)
      : type_(std::is_same_v<T, bool> ? kBool : kLong), integer_(static_cast<int64_t>(value)) {}
  constexpr Scalar(double value) : type_(kDouble), real_(value) {}
  Scalar(Half value) : Scalar(double{float(value)}) {}
  Scalar(BFloat16 value) : Scalar(double{float(value)}) {}

  // kBool, kLong or kDouble.
  constexpr ScalarType type() const { return type_; }
  constexpr bool isBoolean() const { return type_ == kBool; }
  constexpr bool isFloatingPoint() const { return type_ == kDouble; }
  static constexpr bool isComplex() { return false; }
  constexpr bool isIntegral(bool include_bool) const { return isIntegralType(type_, include_bool); }

  constexpr double toDouble() const { return isFloatingPoint() ? real_ : double(integer_); }
  constexpr float toFloat() const { return static_cast<float>(toDouble()); }
  constexpr bool toBool() const { return toDouble() != 0; }
  // Throws for a value that no int64 holds.
  int64_t toLong() const;
  int32_t toInt() const { return static_cast<int32_t>(toLong()); }
  int16_t toShort() const { return static_cast<int16_t>(toLong()); }
  int8_t toChar() const { return static_cast<int8_t>(toLong()); }
  uint8_t toByte() const { return static_cast<uint8_t>(toLong()); }
  Half toHalf() const { return toFloat(); }
  BFloat16 toBFloat16() const { return toFloat(); }

  constexpr Scalar operator-() const {
    return isFloatingPoint() ? Scalar(-real_) : Scalar(0 - static_cast<uint64_t>(integer_));
  }
  constexpr bool equal(const Scalar& other) const {
    return isFloatingPoint() || other.isFloatingPoint() ? toDouble() == other.toDouble()
                                                        : integer_ == other.integer_;
  }

  template <class T>
  T to() const {
    if constexpr (std::is_same_v<T, bool>)
      return toBool();
    else if constexpr (std::is_integral_v<T>)
      return static_cast<T>(toLong());
    else if constexpr (std::is_same_v<T, double>)
      return toDouble();
    else
      return T(toFloat());
  }

 private:
  ScalarType type_;
  int64_t integer_ = 0;
  double real_ = 0;
};

}  // namespace taper
