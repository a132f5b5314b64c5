// What a program's own loops need of the element types: the C++ type of each dtype, arithmetic on
// the 16-bit floats, and complex numbers beside tensors.
#pragma once

#include <complex>
#include <limits>

#include "taper/ops/complex.h"

namespace taper {

template <class T>
struct CppTypeToScalarType : std::integral_constant<ScalarType, dtype_of<T>()> {};

namespace impl {

template <ScalarType>
struct ScalarTypeToCPPType;
template <ScalarType Dtype>
using ScalarTypeToCPPTypeT = typename ScalarTypeToCPPType<Dtype>::type;

#define TAPER_ELEMENT_TYPE(...)                         \
  template <>                                           \
  struct ScalarTypeToCPPType<dtype_of<__VA_ARGS__>()> { \
    using type = __VA_ARGS__;                           \
  };
TAPER_ELEMENT_TYPE(bool)
TAPER_ELEMENT_TYPE(uint8_t)
TAPER_ELEMENT_TYPE(int8_t)
TAPER_ELEMENT_TYPE(int16_t)
TAPER_ELEMENT_TYPE(int32_t)
TAPER_ELEMENT_TYPE(int64_t)
TAPER_ELEMENT_TYPE(Half)
TAPER_ELEMENT_TYPE(BFloat16)
TAPER_ELEMENT_TYPE(float)
TAPER_ELEMENT_TYPE(double)
TAPER_ELEMENT_TYPE(std::complex<float>)
TAPER_ELEMENT_TYPE(std::complex<double>)
#undef TAPER_ELEMENT_TYPE

}  // namespace impl

namespace detail {
template <class T>
inline constexpr bool kIsShortFloat = std::is_same_v<T, Half> || std::is_same_v<T, BFloat16>;
}

// The type in which arithmetic on T is done.
template <class T>
using opmath_type = std::conditional_t<detail::kIsShortFloat<T>, float, T>;

// Scalar holds no complex number, so those have operators of their own.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define TAPER_ARITHMETIC(symbol)                                          \
  template <class T, std::enable_if_t<detail::kIsShortFloat<T>, int> = 0> \
  T operator symbol(T a, T b) {                                           \
    return float{a} symbol float{b};                                      \
  }                                                                       \
  template <class T, std::enable_if_t<detail::kIsShortFloat<T>, int> = 0> \
  T& operator symbol##=(T & a, float b) {                                 \
    return a = float{a} symbol b;                                         \
  }                                                                       \
  template <class T>                                                      \
  Tensor operator symbol(const Tensor& a, std::complex<T> b) {            \
    return a symbol complex_number(b.real(), b.imag());                   \
  }                                                                       \
  template <class T>                                                      \
  Tensor operator symbol(std::complex<T> a, const Tensor& b) {            \
    return complex_number(a.real(), a.imag()) symbol b;                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
TAPER_ARITHMETIC(+)
TAPER_ARITHMETIC(-)
TAPER_ARITHMETIC(*)
TAPER_ARITHMETIC(/)
#undef TAPER_ARITHMETIC

namespace detail {

// `Digits` counts the leading 1, which is not stored.
template <class T, int Digits>
struct ShortFloatLimits : std::numeric_limits<float> {
 private:
  static constexpr int kBias = (1 << (15 - Digits)) - 1;
  static constexpr int kUnit = 1 << (Digits - 1);  // of the exponent
  static constexpr int kInfinity = (2 * kBias + 1) * kUnit;
  static constexpr T of(int bits) { return {static_cast<uint16_t>(bits), T::from_bits()}; }

 public:
  static constexpr int digits = Digits;
  static constexpr int digits10 = (Digits - 1) * 3 / 10;
  static constexpr int max_digits10 = Digits * 3 / 10 + 2;
  static constexpr int min_exponent = 2 - kBias;
  static constexpr int max_exponent = kBias + 1;
  static constexpr int min_exponent10 = (1 - kBias) * 3 / 10;
  static constexpr int max_exponent10 = max_exponent * 3 / 10;

  static constexpr T min() { return of(kUnit); }
  static constexpr T max() { return of(kInfinity - 1); }
  static constexpr T lowest() { return of(0x8000 + kInfinity - 1); }
  static constexpr T epsilon() { return of((kBias - Digits + 1) * kUnit); }
  static constexpr T round_error() { return of((kBias - 1) * kUnit); }
  static constexpr T infinity() { return of(kInfinity); }
  static constexpr T quiet_NaN() { return of(kInfinity + kUnit / 2); }
  static constexpr T signaling_NaN() { return of(kInfinity + kUnit / 4); }
  static constexpr T denorm_min() { return of(1); }
};

}  // namespace detail
}  // namespace taper

template <>
class std::numeric_limits<taper::Half> : public taper::detail::ShortFloatLimits<taper::Half, 11> {};
template <>
class std::numeric_limits<taper::BFloat16>
    : public taper::detail::ShortFloatLimits<taper::BFloat16, 8> {};
