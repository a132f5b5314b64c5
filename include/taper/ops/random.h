// Random tensors. For one seed, float32, float64 and integers have PyTorch's values on the CPU.
#pragma once

#include <cstdint>

#include "taper/tensor.h"

namespace taper {

TAPER_API void manual_seed(uint64_t seed);

// Uniform in [0, 1).
TAPER_API Tensor rand(IntArrayRef size, TensorOptions options = {});
// Normal, with mean 0 and variance 1.
TAPER_API Tensor randn(IntArrayRef size, TensorOptions options = {});
// Uniform in [low, high), and int64 by default.
TAPER_API Tensor randint(int64_t high, IntArrayRef size, TensorOptions options = {});
TAPER_API Tensor randint(int64_t low, int64_t high, IntArrayRef size, TensorOptions options = {});

}  // namespace taper
