// Random tensors. For one seed, they have PyTorch's values on the CPU.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "taper/generator.h"
#include "taper/tensor.h"

namespace taper {

// Seeds the process's generators, for the CPU and for every GPU.
TAPER_API void manual_seed(uint64_t seed);

namespace cuda {
// These seed only that of the GPUs, which share one.
TAPER_API void manual_seed(uint64_t seed);
inline void manual_seed_all(uint64_t seed) { manual_seed(seed); }
}  // namespace cuda

// Declares a factory, and its form with a generator. The arguments are its first parameters.
#define TAPER_RANDOM(name, defaults, ...)                                \
  TAPER_API Tensor name(__VA_ARGS__, TensorOptions options = defaults);  \
  TAPER_API Tensor name(__VA_ARGS__, const OptionalGenerator& generator, \
                        TensorOptions options = defaults);
#define TAPER_RANDOM_LIKE(name, ...)                                     \
  TAPER_API Tensor name(__VA_ARGS__, TensorOptions options = {},         \
                        std::optional<MemoryFormat> memory_format = {}); \
  TAPER_API Tensor name(__VA_ARGS__, const OptionalGenerator& generator, \
                        TensorOptions options = {},                      \
                        std::optional<MemoryFormat> memory_format = {});

// Uniform in [0, 1).
TAPER_RANDOM(rand, TensorOptions(), IntArrayRef size)
TAPER_RANDOM_LIKE(rand_like, const Tensor& self)
// Normal, with mean 0 and variance 1.
TAPER_RANDOM(randn, TensorOptions(), IntArrayRef size)
TAPER_RANDOM_LIKE(randn_like, const Tensor& self)
// Uniform in [low, high). As in libtorch, options that set no dtype give the default one.
TAPER_RANDOM(randint, kLong, int64_t high, IntArrayRef size)
TAPER_RANDOM(randint, kLong, int64_t low, int64_t high, IntArrayRef size)
TAPER_RANDOM_LIKE(randint_like, const Tensor& self, int64_t high)
TAPER_RANDOM_LIKE(randint_like, const Tensor& self, int64_t low, int64_t high)
TAPER_RANDOM(randperm, kLong, int64_t n)

#undef TAPER_RANDOM
#undef TAPER_RANDOM_LIKE

TAPER_API Tensor normal(double mean, double deviation, IntArrayRef size,
                        const OptionalGenerator& generator = {}, TensorOptions options = {});
TAPER_API Tensor normal(const Tensor& mean, double deviation = 1,
                        const OptionalGenerator& generator = {});
TAPER_API Tensor normal(double mean, const Tensor& deviation,
                        const OptionalGenerator& generator = {});
TAPER_API Tensor normal(const Tensor& mean, const Tensor& deviation,
                        const OptionalGenerator& generator = {});

TAPER_API Tensor& uniform_(Tensor& self, double from = 0, double to = 1,
                           const OptionalGenerator& generator = {});
TAPER_API Tensor& normal_(Tensor& self, double mean = 0, double deviation = 1,
                          const OptionalGenerator& generator = {});
TAPER_API Tensor& exponential_(Tensor& self, double lambd = 1,
                               const OptionalGenerator& generator = {});
TAPER_API Tensor& cauchy_(Tensor& self, double median = 0, double sigma = 1,
                          const OptionalGenerator& generator = {});
TAPER_API Tensor& log_normal_(Tensor& self, double mean = 1, double deviation = 2,
                              const OptionalGenerator& generator = {});
TAPER_API Tensor& geometric_(Tensor& self, double p, const OptionalGenerator& generator = {});
// Whole numbers in [from, to). Without an end, they go up to the largest that the dtype holds
// exactly.
TAPER_API Tensor& random_(Tensor& self, const OptionalGenerator& generator = {});
TAPER_API Tensor& random_(Tensor& self, int64_t to, const OptionalGenerator& generator = {});
TAPER_API Tensor& random_(Tensor& self, int64_t from, std::optional<int64_t> to,
                          const OptionalGenerator& generator = {});

// 1 with the probability `p`, and otherwise 0.
TAPER_API Tensor& bernoulli_(Tensor& self, double p = 0.5, const OptionalGenerator& generator = {});
TAPER_API Tensor& bernoulli_(Tensor& self, const Tensor& p,
                             const OptionalGenerator& generator = {});
TAPER_API Tensor bernoulli(const Tensor& p, const OptionalGenerator& generator = {});
TAPER_API Tensor bernoulli(const Tensor& self, double p, const OptionalGenerator& generator = {});
// Positions in each row of `self`, whose elements are weights.
TAPER_API Tensor multinomial(const Tensor& self, int64_t num_samples, bool replacement = false,
                             const OptionalGenerator& generator = {});

// The result, and the mask of what was kept.
TAPER_API std::tuple<Tensor, Tensor> native_dropout(const Tensor& input, double p,
                                                    std::optional<bool> train);

}  // namespace taper
