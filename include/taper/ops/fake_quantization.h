// Rounding values as quantization would, while they stay floating-point.
#pragma once

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "taper/tensor.h"

namespace taper {

TAPER_API Tensor fake_quantize_per_tensor_affine(const Tensor& self, double scale,
                                                 int64_t zero_point, int64_t quant_min,
                                                 int64_t quant_max);
TAPER_API Tensor fake_quantize_per_tensor_affine(const Tensor& self, const Tensor& scale,
                                                 const Tensor& zero_point, int64_t quant_min,
                                                 int64_t quant_max);
TAPER_API Tensor fake_quantize_per_channel_affine(const Tensor& self, const Tensor& scale,
                                                  const Tensor& zero_point, int64_t axis,
                                                  int64_t quant_min, int64_t quant_max);

}  // namespace taper
