// The one register-tiled kernel behind matrix products, convolution and attention.
#pragma once

#include <cstdint>

#include "backends/cpu/isa.h"

namespace taper::cpu {

// Applied in registers: clamp(sum * scale + bias + residual). A null pointer skips its term.
struct Epilogue {
  const float* scale = nullptr;  // one for each column
  const float* bias = nullptr;
  const float* residual = nullptr;  // may be the output itself
  int64_t residual_row_stride = 0;
  bool clamps = false;
  float low = 0;
  float high = 0;

  // The epilogue of the block that starts at this row and column.
  Epilogue at(int64_t row, int64_t column) const {
    Epilogue moved = *this;
    if (scale != nullptr) moved.scale += column;
    if (bias != nullptr) moved.bias += column;
    if (residual != nullptr) moved.residual += row * residual_row_stride + column;
    return moved;
  }
};

// output[r][c] = epilogue(partial[r][c] + sum over t and k of
//                         left[row_offsets[r] + tap_offsets[t] + k] * panel[t * depth + k][c])
//
// A matrix product has one tap. A convolution has one for each contiguous run of its window, and so
// needs no im2col buffer. The rows of `panel` and `partial` are `columns` rounded up to whole
// vectors, of which there are at most RegisterTile::vectors.
struct PanelProduct {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t taps = 1;   // at least 1
  int64_t depth = 0;  // at least 1
  const float* left = nullptr;
  const int64_t* row_offsets = nullptr;
  const int64_t* tap_offsets = nullptr;
  const float* panel = nullptr;
  const float* partial = nullptr;  // optional; may be the output itself
  float* output = nullptr;
  int64_t output_row_stride = 0;
  Epilogue epilogue;
  // What the next call will read. It is fetched evenly over this call, so that weights stream from
  // main memory while the arithmetic runs.
  const void* upcoming = nullptr;
  int64_t upcoming_bytes = 0;
};

struct RegisterTile {
  int64_t lanes;    // floats in a vector
  int64_t vectors;  // in the widest panel
};

TAPER_SIMD_DECLARE(extern const RegisterTile kRegisterTile;
                   void multiply_panel(const PanelProduct& product);)

}  // namespace taper::cpu
