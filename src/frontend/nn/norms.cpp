// Batch, instance, layer, group and local response norms.
#include "taper/nn/norms.h"

#include "frontend/nn/layers.h"
#include "taper/nn/init.h"
#include "taper/ops/norms.h"
#include "taper/ops/padding.h"
#include "taper/ops/pooling.h"

namespace taper::nn {
namespace {

// For each channel, the sum of it, the `before` channels before it, and the `after` ones after it.
Tensor sum_nearby_channels(const Tensor& values, int64_t before, int64_t after) {
  const Tensor padded = constant_pad_nd(values.flatten(2).unsqueeze(1), {0, 0, before, after});
  return avg_pool2d(padded, {before + after + 1, 1}, /*stride=*/1, /*padding=*/0,
                    /*ceil_mode=*/false, /*count_include_pad=*/true, /*divisor_override=*/1)
      .reshape(values.sizes());
}

template <class Offset>
Tensor damp(const Tensor& input, const Tensor& energy, const ResponseNormOptions<Offset>& options) {
  return input /
         (energy * (options.alpha() / double(options.size())) + options.k()).pow(options.beta());
}

// In libtorch this window is symmetric, and never lets go of the first channel.
Tensor cross_map_norm(const Tensor& input, const CrossMapLRN2dOptions& options) {
  TAPER_CHECK(input.dim() == 4 && options.size() > 0,
              "expected a batch of images and a positive size, got ", input, " and ",
              options.size());
  const int64_t reach = (options.size() - 1) / 2;
  const Tensor squares = input * input;
  const Tensor is_past_first = (arange(input.size(1), input.device()) > reach).view({-1, 1, 1});
  return damp(input,
              sum_nearby_channels(squares, reach, reach) + squares.narrow(1, 0, 1) * is_past_first,
              options);
}

void reset_affine(const Tensor& weight, const Tensor& bias) {
  if (weight.defined()) init::ones_(weight);
  if (bias.defined()) init::zeros_(bias);
}

void register_state(Module& owner, detail::NormState& state, int64_t features, bool is_affine,
                    bool tracks) {
  const auto add_buffer = [&](const char* name, IntArrayRef sizes, TensorOptions options) {
    return owner.register_buffer(name, tracks ? empty(sizes, options) : Tensor());
  };
  state.weight = add_parameter(owner, "weight", features, is_affine);
  state.bias = add_parameter(owner, "bias", features, is_affine);
  state.running_mean = add_buffer("running_mean", features, {});
  state.running_var = add_buffer("running_var", features, {});
  state.num_batches_tracked = add_buffer("num_batches_tracked", {}, kLong);
  state.reset_parameters();
}

Tensor run_batch_norm(const Tensor& input, int64_t axes, const detail::NormState& state,
                      const BatchNormOptions& options, bool training) {
  TAPER_CHECK(input.dim() == axes + 2 || (axes == 1 && input.dim() == 2), "expected an input of ",
              axes == 1 ? "2 or " : "", axes + 2, " dimensions, got ", input);
  double momentum = options.momentum().value_or(0);
  if (training && options.track_running_stats() && state.num_batches_tracked.defined()) {
    state.num_batches_tracked.add_(1);
    if (!options.momentum()) momentum = 1 / state.num_batches_tracked.item<double>();
  }
  return functional::batch_norm(input, state.running_mean, state.running_var,
                                functional::BatchNormFuncOptions()
                                    .weight(state.weight)
                                    .bias(state.bias)
                                    .training(training || !options.track_running_stats())
                                    .momentum(momentum)
                                    .eps(options.eps()));
}

Tensor run_instance_norm(const Tensor& input, int64_t axes, const detail::NormState& state,
                         const InstanceNormOptions& options, bool training) {
  if (input.dim() == axes + 1)
    return run_instance_norm(input.unsqueeze(0), axes, state, options, training).squeeze(0);
  TAPER_CHECK(input.dim() == axes + 2, "expected an input of ", axes + 1, " or ", axes + 2,
              " dimensions, got ", input);
  return taper::instance_norm(input, state.weight, state.bias, state.running_mean,
                              state.running_var, training || !options.track_running_stats(),
                              options.momentum(), options.eps(), /*cudnn_enabled=*/false);
}

}  // namespace

namespace functional {

Tensor batch_norm(const Tensor& input, const Tensor& running_mean, const Tensor& running_var,
                  const BatchNormFuncOptions& options) {
  TAPER_CHECK(input.dim() >= 2, "expected an input [batch, channels, ...], got ", input);
  TAPER_CHECK(!options.training() || input.numel() == 0 || input.numel() > input.size(1),
              "expected more than one value for each channel in training, got ", input,
              "; use a larger batch, or call eval()");
  return taper::batch_norm(input, options.weight(), options.bias(), running_mean, running_var,
                           options.training(), options.momentum(), options.eps(),
                           /*cudnn_enabled=*/false);
}

Tensor instance_norm(const Tensor& input, const InstanceNormFuncOptions& options) {
  return taper::instance_norm(input, options.weight(), options.bias(), options.running_mean(),
                              options.running_var(), options.use_input_stats(), options.momentum(),
                              options.eps(), /*cudnn_enabled=*/false);
}

Tensor layer_norm(const Tensor& input, const LayerNormFuncOptions& options) {
  return taper::layer_norm(input, options.normalized_shape(), options.weight(), options.bias(),
                           options.eps());
}

Tensor group_norm(const Tensor& input, const GroupNormFuncOptions& options) {
  return taper::group_norm(input, options.num_groups(), options.weight(), options.bias(),
                           options.eps());
}

Tensor local_response_norm(const Tensor& input, const LocalResponseNormFuncOptions& options) {
  const int64_t size = options.size();
  TAPER_CHECK(input.dim() >= 3 && size > 0,
              "expected at least 3 dimensions and a positive size, got ", input, " and ", size);
  return damp(input, sum_nearby_channels(input * input, size / 2, (size - 1) / 2), options);
}

Tensor normalize(const Tensor& input, const NormalizeFuncOptions& options) {
  Tensor result = input / input.norm(options.p(), options.dim(), true).clamp_min(options.eps());
  return options.out() ? options.out()->copy_(result) : result;
}

}  // namespace functional

void detail::NormState::reset_running_stats() {
  if (!running_mean.defined()) return;
  init::zeros_(running_mean);
  init::ones_(running_var);
  init::zeros_(num_batches_tracked);
}

void detail::NormState::reset_parameters() {
  reset_running_stats();
  reset_affine(weight, bias);
}

#define DEFINE_RUNNING_NORM(Family, run)                                                          \
  FOR_ANY_RANK Family##Impl<D, Derived>::Family##Impl(const Family##Options& given)               \
      : options(given) {                                                                          \
    Family##Impl::reset();                                                                        \
  }                                                                                               \
  FOR_ANY_RANK void Family##Impl<D, Derived>::reset() {                                           \
    register_state(*this, *this, options.num_features(), options.affine(),                        \
                   options.track_running_stats());                                                \
  }                                                                                               \
  DEFINE_FAMILY(Family, run(input, D, *this, options, this->is_training()),                       \
                {nullptr, options.num_features()}, OPTION(eps), OPTION(momentum), OPTION(affine), \
                OPTION(track_running_stats))                                                      \
  INSTANTIATE_RANKS(Family##Impl, Family)
DEFINE_RUNNING_NORM(BatchNorm, run_batch_norm);
DEFINE_RUNNING_NORM(InstanceNorm, run_instance_norm);

LayerNormImpl::LayerNormImpl(std::vector<int64_t> normalized_shape)
    : LayerNormImpl(LayerNormOptions(std::move(normalized_shape))) {}

LayerNormImpl::LayerNormImpl(LayerNormOptions given) : options(std::move(given)) {
  LayerNormImpl::reset();
}

void LayerNormImpl::reset() {
  weight = add_parameter(*this, "weight", options.normalized_shape(), options.elementwise_affine());
  bias = add_parameter(*this, "bias", options.normalized_shape(), options.elementwise_affine());
  reset_parameters();
}

void LayerNormImpl::reset_parameters() { reset_affine(weight, bias); }

DEFINE_LAYER(LayerNorm,
             taper::layer_norm(input, options.normalized_shape(), weight, bias, options.eps()),
             {nullptr, options.normalized_shape()}, OPTION(eps), OPTION(elementwise_affine))

GroupNormImpl::GroupNormImpl(int64_t num_groups, int64_t num_channels)
    : GroupNormImpl(GroupNormOptions(num_groups, num_channels)) {}

GroupNormImpl::GroupNormImpl(const GroupNormOptions& given) : options(given) {
  GroupNormImpl::reset();
}

void GroupNormImpl::reset() {
  weight = add_parameter(*this, "weight", options.num_channels(), options.affine());
  bias = add_parameter(*this, "bias", options.num_channels(), options.affine());
  reset_parameters();
}

void GroupNormImpl::reset_parameters() { reset_affine(weight, bias); }

DEFINE_LAYER(GroupNorm, taper::group_norm(input, options.num_groups(), weight, bias, options.eps()),
             {nullptr, options.num_groups()}, {nullptr, options.num_channels()}, OPTION(eps),
             OPTION(affine))

DEFINE_LAYER(LocalResponseNorm, functional::local_response_norm(input, options),
             {nullptr, options.size()}, OPTION(alpha), OPTION(beta), OPTION(k))
DEFINE_LAYER(CrossMapLRN2d, cross_map_norm(input, options), {nullptr, options.size()},
             OPTION(alpha), OPTION(beta), OPTION(k))

}  // namespace taper::nn
