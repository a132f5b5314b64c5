// Conversions between a tensor's dtype and the three types that kernels compute in.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "backends/cpu/copy.h"

namespace taper::cpu {

// Defined for every value. C++ leaves a float that an integer cannot hold undefined; here it gives
// what PyTorch gives on x86, on every processor.
template <class To, class From>
To convert(From value) {
  if constexpr (!std::is_arithmetic_v<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (!std::is_arithmetic_v<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    using Wide = std::conditional_t<std::is_signed_v<To> && sizeof(To) <= 4, int32_t, int64_t>;
    constexpr Wide kLeast = std::numeric_limits<Wide>::min();
    const bool fits = value >= From{kLeast} && value < -From{kLeast};
    return static_cast<To>(fits ? static_cast<Wide>(value) : kLeast);
  } else {
    return static_cast<To>(value);
  }
}

// Writes the block as contiguous rows of `compute`, which is kFloat, kDouble or kLong.
void load_block(const Block& from, ScalarType compute, void* to, int64_t to_row_stride);

struct BlockTarget {
  void* data = nullptr;
  ScalarType dtype = kFloat;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

// The reverse: `from` has contiguous rows of kFloat, kDouble or kLong.
void store_block(const Block& from, const BlockTarget& to);

}  // namespace taper::cpu
