// Convolution.
#pragma once

#include <optional>
#include <string_view>

#include "taper/tensor.h"

namespace taper {

TAPER_API Tensor conv1d(const Tensor& input, const Tensor& weight,
                        const std::optional<Tensor>& bias = {}, IntArrayRef stride = 1,
                        IntArrayRef padding = 0, IntArrayRef dilation = 1, int64_t groups = 1);
TAPER_API Tensor conv2d(const Tensor& input, const Tensor& weight,
                        const std::optional<Tensor>& bias = {}, IntArrayRef stride = 1,
                        IntArrayRef padding = 0, IntArrayRef dilation = 1, int64_t groups = 1);

// `padding` is "same" or "valid".
TAPER_API Tensor conv1d(const Tensor& input, const Tensor& weight,
                        const std::optional<Tensor>& bias, IntArrayRef stride,
                        std::string_view padding, IntArrayRef dilation = 1, int64_t groups = 1);
TAPER_API Tensor conv2d(const Tensor& input, const Tensor& weight,
                        const std::optional<Tensor>& bias, IntArrayRef stride,
                        std::string_view padding, IntArrayRef dilation = 1, int64_t groups = 1);

TAPER_API Tensor convolution(const Tensor& input, const Tensor& weight,
                             const std::optional<Tensor>& bias, IntArrayRef stride,
                             IntArrayRef padding, IntArrayRef dilation, bool transposed,
                             IntArrayRef output_padding, int64_t groups);

}  // namespace taper
