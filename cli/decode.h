// Decodes JPEG and PNG files.
#pragma once

#include <cstdint>
#include <string>

#include "taper/tensor.h"

namespace taper::cli {

inline constexpr int64_t kLongestSide = 1 << 16;

// Gives float32 [1, channels, height, width] with values in [0, 1], turned upright as the camera
// noted. `channels` is 1 for grey or 3 for RGB; alpha is dropped.
Tensor decode_picture(const std::string& path, int channels);

}  // namespace taper::cli
