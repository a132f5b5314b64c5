// Which numbers a dtype can store.
#pragma once

#include <cstdint>
#include <limits>

#include "core/check.h"
#include "taper/scalar.h"

namespace taper {

// A floating-point dtype is taken to hold any integer, by rounding it.
constexpr bool holds(ScalarType dtype, int64_t number) {
  if (isFloatingType(dtype)) return true;
  if (dtype == kBool) return number == 0 || number == 1;
  if (dtype == kByte) return number >= 0 && number <= std::numeric_limits<uint8_t>::max();
  const int64_t most = std::numeric_limits<int64_t>::max() >> (64 - 8 * elementSize(dtype));
  return number >= -most - 1 && number <= most;
}

// Throws for a value that overflows an integer dtype. As in PyTorch, uint8 wraps a negative one.
inline void check_storable(const Scalar& value, ScalarType dtype) {
  if (!isIntegralType(dtype, /*include_bool=*/false)) return;
  const int64_t number = value.toLong();
  const bool wraps = dtype == kByte && number < 0 && number >= -255;
  TAPER_CHECK(wraps || holds(dtype, number), "expected a value that fits in ", dtype, ", got ",
              value);
}

}  // namespace taper
