// The vectorized parts of copies.
#pragma once

#include "backends/cpu/copy.h"
#include "backends/cpu/isa.h"

namespace taper::cpu {

// As `load_floats`, for a block that has elements. False, with nothing written, if no vectorized
// loop suits its dtype and strides.
TAPER_SIMD_DECLARE(bool try_load_floats(const Block& from, float* to, int64_t to_row_stride);)

// The same for elements of one byte, if the block's columns are contiguous.
TAPER_SIMD_DECLARE(bool try_transpose_bytes(const Block& from, uint8_t* to, int64_t to_row_stride);)

}  // namespace taper::cpu
