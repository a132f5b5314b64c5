// The vector kernel behind `convolve_depthwise`.
#pragma once

#include <cstdint>

#include "backends/cpu/convolution.h"

namespace taper::cpu {

// One row of output, for a range of channels. Input, weight and output all have their channels
// innermost, `pixel_stride` floats from one position to the next.
struct DepthwiseRow {
  int64_t channels = 0;
  int64_t pixel_stride = 0;
  int64_t input_width = 0;
  int64_t output_width = 0;
  int64_t kernel_width = 0;
  WindowAxis horizontal;
  // The rows of the window that lie inside the input, and the first of them.
  int64_t kernel_rows = 0;
  const float* input = nullptr;
  int64_t input_row_step = 0;
  const float* weight = nullptr;
  float* output = nullptr;
  Epilogue epilogue;
};

TAPER_SIMD_DECLARE(void convolve_depthwise_row(const DepthwiseRow& row);)

}  // namespace taper::cpu
