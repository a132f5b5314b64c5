// Random tensors. For one seed, they have PyTorch's values on the CPU.
#pragma once

#include <cstdint>
#include <optional>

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

TAPER_API Tensor randperm(int64_t n, TensorOptions options = {});
TAPER_API Tensor rand_like(const Tensor& self, TensorOptions options = {},
                           std::optional<MemoryFormat> memory_format = std::nullopt);
TAPER_API Tensor randn_like(const Tensor& self, TensorOptions options = {},
                            std::optional<MemoryFormat> memory_format = std::nullopt);

TAPER_API Tensor& uniform_(Tensor& self, double from = 0, double to = 1);
TAPER_API Tensor& normal_(Tensor& self, double mean = 0, double deviation = 1);
TAPER_API Tensor& exponential_(Tensor& self, double lambd = 1);
// 1 with the probability `p`, and otherwise 0.
TAPER_API Tensor& bernoulli_(Tensor& self, double p = 0.5);
TAPER_API Tensor& bernoulli_(Tensor& self, const Tensor& p);
TAPER_API Tensor bernoulli(const Tensor& p);
// Positions in each row of `self`, whose elements are weights.
TAPER_API Tensor multinomial(const Tensor& self, int64_t num_samples, bool replacement = false);

}  // namespace taper
