// Pooling over the last one or two dimensions. The batch dimension may be left out, and a list of
// one number stands for both height and width.
#pragma once

#include <optional>
#include <tuple>

#include "taper/tensor.h"

namespace taper {

// An empty stride means the kernel size. An index counts within its plane.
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

TAPER_API Tensor avg_pool1d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                            IntArrayRef padding = 0, bool ceil_mode = false,
                            bool count_include_pad = true);
TAPER_API Tensor avg_pool2d(const Tensor& self, IntArrayRef kernel_size, IntArrayRef stride = {},
                            IntArrayRef padding = 0, bool ceil_mode = false,
                            bool count_include_pad = true,
                            std::optional<int64_t> divisor_override = std::nullopt);

TAPER_API Tensor adaptive_avg_pool1d(const Tensor& self, IntArrayRef output_size);
TAPER_API Tensor adaptive_avg_pool2d(const Tensor& self, IntArrayRef output_size);
TAPER_API std::tuple<Tensor, Tensor> adaptive_max_pool1d(const Tensor& self,
                                                         IntArrayRef output_size);
TAPER_API std::tuple<Tensor, Tensor> adaptive_max_pool2d(const Tensor& self,
                                                         IntArrayRef output_size);

}  // namespace taper
