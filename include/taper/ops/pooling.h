// Pooling over the last one, two or three dimensions. The batch dimension may be left out, and a
// list of one number stands for all axes.
#pragma once

#include <optional>
#include <tuple>

#include "taper/tensor.h"

namespace taper {

// An empty stride means the kernel size. An index counts within its own line, image or volume.
TAPER_API Tensor max_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                            IntArrayRef padding = 0, IntArrayRef dilation = 1,
                            bool ceil_mode = false);
TAPER_API std::tuple<Tensor, Tensor> max_pool1d_with_indices(
    const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {}, IntArrayRef padding = 0,
    IntArrayRef dilation = 1, bool ceil_mode = false);
TAPER_API Tensor max_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                            IntArrayRef padding = 0, IntArrayRef dilation = 1,
                            bool ceil_mode = false);
TAPER_API std::tuple<Tensor, Tensor> max_pool2d_with_indices(
    const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {}, IntArrayRef padding = 0,
    IntArrayRef dilation = 1, bool ceil_mode = false);
TAPER_API Tensor max_pool3d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                            IntArrayRef padding = 0, IntArrayRef dilation = 1,
                            bool ceil_mode = false);
TAPER_API std::tuple<Tensor, Tensor> max_pool3d_with_indices(
    const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {}, IntArrayRef padding = 0,
    IntArrayRef dilation = 1, bool ceil_mode = false);

TAPER_API Tensor avg_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                            IntArrayRef padding = 0, bool ceil_mode = false,
                            bool count_include_pad = true);
TAPER_API Tensor avg_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                            IntArrayRef padding = 0, bool ceil_mode = false,
                            bool count_include_pad = true,
                            std::optional<int64_t> divisor_override = std::nullopt);
TAPER_API Tensor avg_pool3d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                            IntArrayRef padding = 0, bool ceil_mode = false,
                            bool count_include_pad = true,
                            std::optional<int64_t> divisor_override = std::nullopt);

TAPER_API Tensor adaptive_avg_pool1d(const Tensor& self, IntArrayRef output_size);
TAPER_API Tensor adaptive_avg_pool2d(const Tensor& self, IntArrayRef output_size);
TAPER_API Tensor adaptive_avg_pool3d(const Tensor& self, IntArrayRef output_size);
TAPER_API std::tuple<Tensor, Tensor> adaptive_max_pool1d(const Tensor& self,
                                                         IntArrayRef output_size);
TAPER_API std::tuple<Tensor, Tensor> adaptive_max_pool2d(const Tensor& self,
                                                         IntArrayRef output_size);
TAPER_API std::tuple<Tensor, Tensor> adaptive_max_pool3d(const Tensor& self,
                                                         IntArrayRef output_size);

// `random_samples` is [batch, channels, axes], from 0 up to 1, and spaces each channel's windows.
TAPER_API std::tuple<Tensor, Tensor> fractional_max_pool2d(const Tensor& self,
                                                           IntArrayRef kernel_size,
                                                           IntArrayRef output_size,
                                                           const Tensor& random_samples);
TAPER_API std::tuple<Tensor, Tensor> fractional_max_pool3d(const Tensor& self,
                                                           IntArrayRef kernel_size,
                                                           IntArrayRef output_size,
                                                           const Tensor& random_samples);

// Zeros, with each value back at the index that max pooling gave for it.
TAPER_API Tensor max_unpool2d(const Tensor& self, const Tensor& indices, IntArrayRef output_size);
TAPER_API Tensor max_unpool3d(const Tensor& self, const Tensor& indices, IntArrayRef output_size,
                              IntArrayRef stride, IntArrayRef padding);

// The gradient of the input `self`, from that of the result.
TAPER_API Tensor max_pool2d_with_indices_backward(const Tensor& grad_output, const Tensor& self,
                                                  IntArrayRef kernel_size, IntArrayRef stride,
                                                  IntArrayRef padding, IntArrayRef dilation,
                                                  bool ceil_mode, const Tensor& indices);
TAPER_API Tensor avg_pool2d_backward(const Tensor& grad_output, const Tensor& self,
                                     IntArrayRef kernel_size, IntArrayRef stride,
                                     IntArrayRef padding, bool ceil_mode, bool count_include_pad,
                                     std::optional<int64_t> divisor_override);
TAPER_API Tensor _adaptive_avg_pool2d_backward(const Tensor& grad_output, const Tensor& self);

}  // namespace taper
