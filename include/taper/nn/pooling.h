// Pooling over one, two or three axes, and its reverse.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "taper/nn/layer.h"

namespace taper::nn {

template <size_t D>
struct AvgPoolOptions {
  AvgPoolOptions(ExpandingArray<D> kernel_size) : kernel_size_(kernel_size), stride_(kernel_size) {}
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(ExpandingArray<D>, stride);
  TORCH_ARG(ExpandingArray<D>, padding) = 0;
  TORCH_ARG(bool, ceil_mode) = false;
  TORCH_ARG(bool, count_include_pad) = true;
  // It has no effect over one axis.
  TORCH_ARG(std::optional<int64_t>, divisor_override);
};

template <size_t D>
struct MaxPoolOptions {
  MaxPoolOptions(ExpandingArray<D> kernel_size) : kernel_size_(kernel_size), stride_(kernel_size) {}
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(ExpandingArray<D>, stride);
  TORCH_ARG(ExpandingArray<D>, padding) = 0;
  TORCH_ARG(ExpandingArray<D>, dilation) = 1;
  TORCH_ARG(bool, ceil_mode) = false;
};

template <size_t D>
struct LPPoolOptions {
  LPPoolOptions(double norm_type, ExpandingArray<D> kernel_size)
      : norm_type_(norm_type), kernel_size_(kernel_size), stride_(kernel_size) {}
  TORCH_ARG(double, norm_type);
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(ExpandingArray<D>, stride);
  TORCH_ARG(bool, ceil_mode) = false;
};

// An axis with no output size keeps that of the input.
template <size_t D>
struct AdaptivePoolOptions {
  using Sizes = std::conditional_t<D == 1, ExpandingArray<1>, ExpandingArrayWithOptionalElem<D>>;

  AdaptivePoolOptions(Sizes output_size) : output_size_(output_size) {}
  TORCH_ARG(Sizes, output_size);
};

// It needs an output size or a ratio, and not both.
template <size_t D>
struct FractionalMaxPoolOptions {
  using ExpandingArrayDouble = ExpandingArray<D, double>;

  FractionalMaxPoolOptions(ExpandingArray<D> kernel_size) : kernel_size_(kernel_size) {}
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(std::optional<ExpandingArray<D>>, output_size);
  TORCH_ARG(std::optional<ExpandingArrayDouble>, output_ratio);
  TORCH_ARG(Tensor, _random_samples);
};

// Only the functions read `output_size`. The modules take it in `forward`.
template <size_t D>
struct MaxUnpoolOptions {
  MaxUnpoolOptions(ExpandingArray<D> kernel_size)
      : kernel_size_(kernel_size), stride_(kernel_size) {}
  TORCH_ARG(ExpandingArray<D>, kernel_size);
  TORCH_ARG(ExpandingArray<D>, stride);
  TORCH_ARG(ExpandingArray<D>, padding) = 0;
  TORCH_ARG(std::optional<std::vector<int64_t>>, output_size);
};

#define TAPER_NN_POOL_OPTIONS(Suffix)                                  \
  TAPER_NN_OPTION_RANKS(AvgPool, Suffix, AvgPoolOptions);              \
  TAPER_NN_OPTION_RANKS(MaxPool, Suffix, MaxPoolOptions);              \
  TAPER_NN_OPTION_RANKS(LPPool, Suffix, LPPoolOptions);                \
  TAPER_NN_OPTION_RANKS(AdaptiveAvgPool, Suffix, AdaptivePoolOptions); \
  TAPER_NN_OPTION_RANKS(AdaptiveMaxPool, Suffix, AdaptivePoolOptions); \
  TAPER_NN_OPTION_RANKS(MaxUnpool, Suffix, MaxUnpoolOptions);          \
  using FractionalMaxPool2d##Suffix = FractionalMaxPoolOptions<2>;     \
  using FractionalMaxPool3d##Suffix = FractionalMaxPoolOptions<3>
TAPER_NN_POOL_OPTIONS(Options);

namespace functional {

TAPER_NN_POOL_OPTIONS(FuncOptions);
#undef TAPER_NN_POOL_OPTIONS

#define TAPER_NN_MAX_POOL(name, Options)                                        \
  TAPER_API Tensor name(const Tensor& input, const Options& options);           \
  TAPER_API std::tuple<Tensor, Tensor> name##_with_indices(const Tensor& input, \
                                                           const Options& options);
#define TAPER_NN_POOLS(D)                                                                 \
  TAPER_API Tensor avg_pool##D##d(const Tensor& input, const AvgPoolOptions<D>& options); \
  TAPER_API Tensor lp_pool##D##d(const Tensor& input, const LPPoolOptions<D>& options);   \
  TAPER_API Tensor adaptive_avg_pool##D##d(const Tensor& input,                           \
                                           const AdaptivePoolOptions<D>& options);        \
  TAPER_API Tensor max_unpool##D##d(const Tensor& input, const Tensor& indices,           \
                                    const MaxUnpoolOptions<D>& options);                  \
  TAPER_NN_MAX_POOL(max_pool##D##d, MaxPoolOptions<D>)                                    \
  TAPER_NN_MAX_POOL(adaptive_max_pool##D##d, AdaptivePoolOptions<D>)
TAPER_NN_POOLS(1)
TAPER_NN_POOLS(2)
TAPER_NN_POOLS(3)
TAPER_NN_MAX_POOL(fractional_max_pool2d, FractionalMaxPoolOptions<2>)
TAPER_NN_MAX_POOL(fractional_max_pool3d, FractionalMaxPoolOptions<3>)
#undef TAPER_NN_POOLS
#undef TAPER_NN_MAX_POOL

}  // namespace functional

#define TAPER_NN_WITH_INDICES std::tuple<Tensor, Tensor> forward_with_indices(const Tensor& input);
TAPER_NN_FAMILY(AvgPool, AvgPoolOptions<D>, );
TAPER_NN_FAMILY(LPPool, LPPoolOptions<D>, );
TAPER_NN_FAMILY(AdaptiveAvgPool, AdaptivePoolOptions<D>, );
TAPER_NN_FAMILY(MaxPool, MaxPoolOptions<D>, TAPER_NN_WITH_INDICES);
TAPER_NN_FAMILY(AdaptiveMaxPool, AdaptivePoolOptions<D>, TAPER_NN_WITH_INDICES);
#undef TAPER_NN_WITH_INDICES

template <size_t D, class Derived>
class TAPER_API MaxUnpoolImpl : public detail::Layer<Derived, MaxUnpoolOptions<D>> {
 public:
  using detail::Layer<Derived, MaxUnpoolOptions<D>>::Layer;

  Tensor forward(const Tensor& input, const Tensor& indices,
                 const std::optional<std::vector<int64_t>>& output_size = std::nullopt);
  void pretty_print(std::ostream& stream) const override;

 protected:
  TAPER_FORWARD_DEFAULTS({2, AnyValue(std::optional<std::vector<int64_t>>())})
};
TAPER_NN_RANKS(MaxUnpool);

template <size_t D, class Derived>
class TAPER_API FractionalMaxPoolImpl : public Cloneable<Derived> {
 public:
  FractionalMaxPoolImpl(ExpandingArray<D> kernel_size)
      : FractionalMaxPoolImpl(FractionalMaxPoolOptions<D>(kernel_size)) {}
  explicit FractionalMaxPoolImpl(const FractionalMaxPoolOptions<D>& given);

  Tensor forward(const Tensor& input);
  std::tuple<Tensor, Tensor> forward_with_indices(const Tensor& input);
  void reset() override;
  void pretty_print(std::ostream& stream) const override;

  FractionalMaxPoolOptions<D> options;
  Tensor _random_samples;
};
TAPER_NN_RANK(FractionalMaxPool, 2);
TAPER_NN_RANK(FractionalMaxPool, 3);

}  // namespace taper::nn
