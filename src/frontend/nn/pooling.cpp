// Pooling, and its reverse.
#include "taper/nn/pooling.h"

#include "core/shape.h"
#include "frontend/nn/layers.h"
#include "taper/ops/pooling.h"
#include "taper/ops/random.h"

namespace taper::nn {
namespace {

using WithIndices = std::tuple<Tensor, Tensor>;

// The sizes of the last `count` axes, which follow the channels.
IntArrayRef pooled_axes(const Tensor& input, size_t count) {
  const size_t rank = input.sizes().size();
  TAPER_CHECK(rank == count + 1 || rank == count + 2, "expected an input of ", count + 1, " or ",
              count + 2, " dimensions, got ", input);
  return input.sizes().slice(rank - count);
}

template <size_t D>
Tensor average(const Tensor& input, const AvgPoolOptions<D>& options) {
  const auto pool = [&](auto... divisor) {
    return OF_RANK(taper::avg_pool)(input, options.kernel_size(), options.stride(),
                                    options.padding(), options.ceil_mode(),
                                    options.count_include_pad(), divisor...);
  };
  if constexpr (D == 1) {
    return pool();
  } else {
    return pool(options.divisor_override());
  }
}

template <class Pool, size_t D>
auto maximum_by(Pool pool, const Tensor& input, const MaxPoolOptions<D>& options) {
  return pool(input, options.kernel_size(), options.stride(), options.padding(), options.dilation(),
              options.ceil_mode());
}

template <size_t D>
Tensor window_norms(const Tensor& input, const LPPoolOptions<D>& options) {
  const Tensor means =
      average(input.pow(options.norm_type()), AvgPoolOptions<D>(options.kernel_size())
                                                  .stride(options.stride())
                                                  .ceil_mode(options.ceil_mode()));
  // This changes no value, but gives a window of zeros a gradient of zero, and not NaN.
  const Tensor guarded = means.sign() * means.abs().relu();
  return (guarded * element_count(options.kernel_size())).pow(1 / options.norm_type());
}

template <size_t D>
Dims adapted_size(const Tensor& input, const AdaptivePoolOptions<D>& options) {
  Dims sizes = pooled_axes(input, D);
  for (size_t axis = 0; axis < D; ++axis)
    sizes[axis] = std::optional<int64_t>((*options.output_size())[axis]).value_or(sizes[axis]);
  return sizes;
}

template <size_t D>
Dims unpooled_size(const Tensor& input, const MaxUnpoolOptions<D>& options) {
  Dims sizes = pooled_axes(input, D);
  for (size_t axis = 0; axis < D; ++axis) {
    const int64_t stride = (*options.stride())[axis];
    const int64_t usual = (sizes[axis] - 1) * stride + (*options.kernel_size())[axis] -
                          2 * (*options.padding())[axis];
    sizes[axis] = options.output_size() ? trailing_axes(*options.output_size(), D)[axis] : usual;
    TAPER_CHECK(sizes[axis] >= usual - stride && sizes[axis] <= usual + stride,
                "expected an output size within ", stride, " of ", usual, " on axis ", axis,
                ", got ", sizes[axis]);
  }
  return sizes;
}

template <size_t D>
void check_fraction(const FractionalMaxPoolOptions<D>& options) {
  TAPER_CHECK(options.output_size().has_value() != options.output_ratio().has_value(),
              "expected either an output_size or an output_ratio");
  if (!options.output_ratio()) return;
  for (const double ratio : **options.output_ratio())
    TAPER_CHECK(ratio > 0 && ratio < 1, "expected an output_ratio between 0 and 1, got ", ratio);
}

template <size_t D>
WithIndices pool_fractions(const Tensor& input, const FractionalMaxPoolOptions<D>& options,
                           Tensor samples) {
  check_fraction(options);
  Dims sizes = pooled_axes(input, D);
  for (size_t axis = 0; axis < D; ++axis) {
    sizes[axis] = options.output_size()
                      ? (**options.output_size())[axis]
                      : int64_t(double(sizes[axis]) * (**options.output_ratio())[axis]);
  }
  constexpr auto kAxes = int64_t(D);
  if (!samples.defined()) {
    const int64_t batch = input.dim() == kAxes + 2 ? input.size(0) : 1;
    samples = rand({batch, input.size(-kAxes - 1), kAxes}, input.options());
  }
  return by_rank<D>(nullptr, taper::fractional_max_pool2d, taper::fractional_max_pool3d)(
      input, options.kernel_size(), sizes, samples);
}

}  // namespace

namespace functional {

#define DEFINE_POOLS(D)                                                                            \
  Tensor avg_pool##D##d(const Tensor& input, const AvgPoolOptions<D>& options) {                   \
    return average(input, options);                                                                \
  }                                                                                                \
  Tensor lp_pool##D##d(const Tensor& input, const LPPoolOptions<D>& options) {                     \
    return window_norms(input, options);                                                           \
  }                                                                                                \
  Tensor max_pool##D##d(const Tensor& input, const MaxPoolOptions<D>& options) {                   \
    return maximum_by(taper::max_pool##D##d, input, options);                                      \
  }                                                                                                \
  WithIndices max_pool##D##d_with_indices(const Tensor& input, const MaxPoolOptions<D>& options) { \
    return maximum_by(taper::max_pool##D##d_with_indices, input, options);                         \
  }                                                                                                \
  Tensor adaptive_avg_pool##D##d(const Tensor& input, const AdaptivePoolOptions<D>& options) {     \
    return taper::adaptive_avg_pool##D##d(input, adapted_size(input, options));                    \
  }                                                                                                \
  Tensor adaptive_max_pool##D##d(const Tensor& input, const AdaptivePoolOptions<D>& options) {     \
    return std::get<0>(adaptive_max_pool##D##d_with_indices(input, options));                      \
  }                                                                                                \
  WithIndices adaptive_max_pool##D##d_with_indices(const Tensor& input,                            \
                                                   const AdaptivePoolOptions<D>& options) {        \
    return taper::adaptive_max_pool##D##d(input, adapted_size(input, options));                    \
  }
DEFINE_POOLS(1)
DEFINE_POOLS(2)
DEFINE_POOLS(3)

#define DEFINE_FRACTIONAL_POOL(D)                                                                  \
  Tensor fractional_max_pool##D##d(const Tensor& input,                                            \
                                   const FractionalMaxPoolOptions<D>& options) {                   \
    return std::get<0>(fractional_max_pool##D##d_with_indices(input, options));                    \
  }                                                                                                \
  WithIndices fractional_max_pool##D##d_with_indices(const Tensor& input,                          \
                                                     const FractionalMaxPoolOptions<D>& options) { \
    return pool_fractions(input, options, options._random_samples());                              \
  }
DEFINE_FRACTIONAL_POOL(2)
DEFINE_FRACTIONAL_POOL(3)

Tensor max_unpool1d(const Tensor& input, const Tensor& indices,
                    const MaxUnpoolOptions<1>& options) {
  const int64_t length = unpooled_size(input, options)[0];
  return taper::max_unpool2d(input.unsqueeze(-1), indices.unsqueeze(-1), {length, 1}).squeeze(-1);
}

Tensor max_unpool2d(const Tensor& input, const Tensor& indices,
                    const MaxUnpoolOptions<2>& options) {
  return taper::max_unpool2d(input, indices, unpooled_size(input, options));
}

Tensor max_unpool3d(const Tensor& input, const Tensor& indices,
                    const MaxUnpoolOptions<3>& options) {
  return taper::max_unpool3d(input, indices, unpooled_size(input, options), options.stride(),
                             options.padding());
}

}  // namespace functional

DEFINE_FAMILY(AvgPool, average(input, options), OPTION(kernel_size), OPTION(stride),
              OPTION(padding))
DEFINE_FAMILY(LPPool, window_norms(input, options), OPTION(norm_type), OPTION(kernel_size),
              OPTION(stride), OPTION(ceil_mode))
DEFINE_FAMILY(MaxPool, OF_RANK(functional::max_pool)(input, options), OPTION(kernel_size),
              OPTION(stride), OPTION(padding), OPTION(dilation), OPTION(ceil_mode))
DEFINE_FAMILY(AdaptiveAvgPool, OF_RANK(functional::adaptive_avg_pool)(input, options),
              OPTION(output_size))
DEFINE_FAMILY(AdaptiveMaxPool, OF_RANK(functional::adaptive_max_pool)(input, options),
              OPTION(output_size))

FOR_ANY_RANK WithIndices MaxPoolImpl<D, Derived>::forward_with_indices(const Tensor& input) {
  return OF_RANK(functional::max_pool, _with_indices)(input, this->options);
}

FOR_ANY_RANK WithIndices
AdaptiveMaxPoolImpl<D, Derived>::forward_with_indices(const Tensor& input) {
  return OF_RANK(functional::adaptive_max_pool, _with_indices)(input, this->options);
}

FOR_ANY_RANK Tensor
MaxUnpoolImpl<D, Derived>::forward(const Tensor& input, const Tensor& indices,
                                   const std::optional<std::vector<int64_t>>& output_size) {
  return OF_RANK(functional::max_unpool)(
      input, indices, MaxUnpoolOptions<D>(this->options).output_size(output_size));
}

FOR_ANY_RANK void MaxUnpoolImpl<D, Derived>::pretty_print(std::ostream& stream) const {
  const auto& options = this->options;
  describe(stream, "MaxUnpool", D, {OPTION(kernel_size), OPTION(stride), OPTION(padding)});
}

FOR_ANY_RANK FractionalMaxPoolImpl<D, Derived>::FractionalMaxPoolImpl(
    const FractionalMaxPoolOptions<D>& given)
    : options(given) {
  FractionalMaxPoolImpl::reset();
}

FOR_ANY_RANK Tensor FractionalMaxPoolImpl<D, Derived>::forward(const Tensor& input) {
  return std::get<0>(forward_with_indices(input));
}

FOR_ANY_RANK WithIndices
FractionalMaxPoolImpl<D, Derived>::forward_with_indices(const Tensor& input) {
  return pool_fractions(input, options, _random_samples);
}

FOR_ANY_RANK void FractionalMaxPoolImpl<D, Derived>::reset() {
  check_fraction(options);
  _random_samples = this->register_buffer("_random_samples", options._random_samples());
}

FOR_ANY_RANK void FractionalMaxPoolImpl<D, Derived>::pretty_print(std::ostream& stream) const {
  describe(stream, "FractionalMaxPool", D, {});
}

INSTANTIATE_RANKS(AvgPoolImpl, AvgPool);
INSTANTIATE_RANKS(LPPoolImpl, LPPool);
INSTANTIATE_RANKS(MaxPoolImpl, MaxPool);
INSTANTIATE_RANKS(AdaptiveAvgPoolImpl, AdaptiveAvgPool);
INSTANTIATE_RANKS(AdaptiveMaxPoolImpl, AdaptiveMaxPool);
INSTANTIATE_RANKS(MaxUnpoolImpl, MaxUnpool);
template class FractionalMaxPoolImpl<2, FractionalMaxPool2dImpl>;
template class FractionalMaxPoolImpl<3, FractionalMaxPool3dImpl>;

}  // namespace taper::nn
