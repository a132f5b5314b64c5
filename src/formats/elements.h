// Making the elements that were read from a file fit for use.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>

namespace taper::formats {

static_assert(std::endian::native == std::endian::little, "the readers assume little-endian hosts");

inline void swap_byte_order(std::span<std::byte> bytes, size_t element_size) {
  for (size_t at = 0; at + element_size <= bytes.size(); at += element_size) {
    std::ranges::reverse(bytes.subspan(at, element_size));
  }
}

// A C++ bool with any other value than 0 or 1 is undefined behaviour.
inline void normalize_bools(std::span<std::byte> bytes) {
  for (std::byte& byte : bytes) byte = std::min(byte, std::byte{1});
}

}  // namespace taper::formats
