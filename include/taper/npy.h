// NumPy's .npy files.
#pragma once

#include <string>

#include "taper/tensor.h"

namespace taper {

// Reads either byte order. An array in Fortran order gives a tensor with those strides.
TAPER_API Tensor load_npy(const std::string& path);

// Takes any strides. bfloat16, which NumPy lacks, is widened to float32.
TAPER_API void save_npy(const Tensor& tensor, const std::string& path);

}  // namespace taper
