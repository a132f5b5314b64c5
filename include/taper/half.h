// The two 16-bit floating-point types. Both round to nearest, ties to even.
#pragma once

#include <cstdint>
#include <cstring>

namespace taper {
namespace detail {

struct FromBits {};

template <class To, class From>
To bits_as(From from) {
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

}  // namespace detail

struct Half {
  uint16_t x;

  static constexpr detail::FromBits from_bits() { return {}; }

  Half() = default;
  constexpr Half(uint16_t bits, detail::FromBits /*tag*/) : x(bits) {}
  Half(float value) {
    const auto bits = detail::bits_as<uint32_t>(value);
    const uint32_t magnitude = bits & 0x7fffffffU;
    uint32_t result = 0;
    if (magnitude >= 0x47800000U) {  // 65536 and above, or NaN
      result = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    } else if (magnitude < 0x38800000U) {
      // A float near 0.5 has the spacing of a subnormal half, so this addition does the rounding.
      result = detail::bits_as<uint32_t>(detail::bits_as<float>(magnitude) + 0.5F) - 0x3f000000U;
    } else {
      result = (magnitude - 0x38000000U + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
    }
    x = static_cast<uint16_t>(result | ((bits >> 16) & 0x8000U));
  }

  operator float() const {
    const uint32_t magnitude = x & 0x7fffU;
    uint32_t result = (magnitude << 13) + (magnitude >= 0x7c00U ? 0x70000000U : 0x38000000U);
    if (magnitude < 0x400U) result = detail::bits_as<uint32_t>(float(magnitude) * 0x1p-24F);
    return detail::bits_as<float>(result | ((x & 0x8000U) << 16));
  }
};

struct BFloat16 {
  uint16_t x;

  static constexpr detail::FromBits from_bits() { return {}; }

  BFloat16() = default;
  constexpr BFloat16(uint16_t bits, detail::FromBits /*tag*/) : x(bits) {}
  BFloat16(float value) {
    const auto bits = detail::bits_as<uint32_t>(value);
    const bool is_nan = (bits & 0x7fffffffU) > 0x7f800000U;
    x = static_cast<uint16_t>(is_nan ? 0x7fc0U : (bits + 0x7fffU + ((bits >> 16) & 1U)) >> 16);
  }

  operator float() const { return detail::bits_as<float>(uint32_t{x} << 16); }
};

}  // namespace taper
