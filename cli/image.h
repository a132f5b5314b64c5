// Turns a picture file into a model's input: decode, resize, crop, normalize.
#pragma once

#include "options.h"
#include "taper/module.h"

namespace taper::cli {

// Whether the input can be floating-point [1, 1 or 3, height, width].
bool takes_picture(const ValueInfo& input);

Tensor read_picture(const ImageOptions& options, const ValueInfo& input);

}  // namespace taper::cli
