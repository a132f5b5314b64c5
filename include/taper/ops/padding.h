// Ops that add a border to a tensor.
#pragma once

#include <optional>
#include <string_view>

#include "taper/tensor.h"

namespace taper {

// `pad` holds the amounts before and after the last dimension, then those of the one before it, and
// so on. A negative amount crops. The modes are "constant", "reflect", "replicate" and "circular".
TAPER_API Tensor pad(const Tensor& self, IntArrayRef pad, std::string_view mode = "constant",
                     std::optional<double> value = std::nullopt);
TAPER_API Tensor constant_pad_nd(const Tensor& self, IntArrayRef pad, const Scalar& value = 0);

// One mode each, for a batch or for a single line, image or volume with channels.
TAPER_API Tensor reflection_pad1d(const Tensor& self, IntArrayRef padding);
TAPER_API Tensor reflection_pad2d(const Tensor& self, IntArrayRef padding);
TAPER_API Tensor reflection_pad3d(const Tensor& self, IntArrayRef padding);
TAPER_API Tensor replication_pad1d(const Tensor& self, IntArrayRef padding);
TAPER_API Tensor replication_pad2d(const Tensor& self, IntArrayRef padding);
TAPER_API Tensor replication_pad3d(const Tensor& self, IntArrayRef padding);
TAPER_API Tensor _pad_circular(const Tensor& self, IntArrayRef pad);

// Each sliding window of a zero-padded image, as one column.
TAPER_API Tensor im2col(const Tensor& self, IntArrayRef kernel_size, IntArrayRef dilation,
                        IntArrayRef padding, IntArrayRef stride);
// Puts such columns back, and adds them where they overlap.
TAPER_API Tensor col2im(const Tensor& self, IntArrayRef output_size, IntArrayRef kernel_size,
                        IntArrayRef dilation, IntArrayRef padding, IntArrayRef stride);

}  // namespace taper
