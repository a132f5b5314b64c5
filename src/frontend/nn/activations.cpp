// Activations and dropout.
#include "taper/nn/activations.h"

#include "frontend/nn/layers.h"
#include "taper/nn/dropout.h"
#include "taper/ops/random.h"
#include "taper/ops/scatters.h"

// Calls the op on `input`, or its in-place form if `options` ask for that.
#define MAYBE_IN_PLACE(op, ...)                                      \
  options.inplace() ? taper::op##_(input __VA_OPT__(, ) __VA_ARGS__) \
                    : taper::op(input __VA_OPT__(, ) __VA_ARGS__)

namespace taper::nn {
namespace functional {
namespace {

// An input of another rank is taken to have no batch dimension.
Tensor drop_channels(const Tensor& given, int64_t batched_rank, const DropoutFuncOptions& options) {
  const bool is_batch = given.dim() == batched_rank;
  Tensor input = is_batch ? given : given.unsqueeze(0);
  const Tensor output = MAYBE_IN_PLACE(feature_dropout, options.p(), options.training());
  if (options.inplace()) return given;
  return is_batch ? output : output.squeeze(0);
}

}  // namespace

Tensor relu(Tensor input, const ReLUFuncOptions& options) { return MAYBE_IN_PLACE(relu); }

Tensor relu6(Tensor input, const ReLU6FuncOptions& options) { return MAYBE_IN_PLACE(relu6); }

Tensor selu(Tensor input, const SELUFuncOptions& options) { return MAYBE_IN_PLACE(selu); }

Tensor elu(Tensor input, const ELUFuncOptions& options) {
  return MAYBE_IN_PLACE(elu, options.alpha());
}

Tensor celu(Tensor input, const CELUFuncOptions& options) {
  return MAYBE_IN_PLACE(celu, options.alpha());
}

Tensor leaky_relu(Tensor input, const LeakyReLUFuncOptions& options) {
  return MAYBE_IN_PLACE(leaky_relu, options.negative_slope());
}

Tensor rrelu(Tensor input, const RReLUFuncOptions& options) {
  return MAYBE_IN_PLACE(rrelu, options.lower(), options.upper(), options.training());
}

Tensor hardtanh(Tensor input, const HardtanhFuncOptions& options) {
  return MAYBE_IN_PLACE(hardtanh, options.min_val(), options.max_val());
}

Tensor threshold(Tensor input, const ThresholdFuncOptions& options) {
  return MAYBE_IN_PLACE(threshold, options.threshold(), options.value());
}

Tensor prelu(const Tensor& input, const Tensor& weight) { return taper::prelu(input, weight); }

Tensor hardshrink(const Tensor& input, const HardshrinkFuncOptions& options) {
  return taper::hardshrink(input, options.lambda());
}

Tensor softshrink(const Tensor& input, const SoftshrinkFuncOptions& options) {
  return taper::softshrink(input, options.lambda());
}

Tensor softplus(const Tensor& input, const SoftplusFuncOptions& options) {
  return taper::softplus(input, options.beta(), options.threshold());
}

Tensor gelu(const Tensor& input, const GELUFuncOptions& options) {
  return taper::gelu(input, options.approximate());
}

Tensor glu(const Tensor& input, const GLUFuncOptions& options) {
  return taper::glu(input, options.dim());
}

Tensor silu(const Tensor& input) { return taper::silu(input); }

Tensor mish(const Tensor& input) { return taper::mish(input); }

Tensor logsigmoid(const Tensor& input) { return log_sigmoid(input); }

Tensor softsign(const Tensor& input) { return input / (input.abs() + 1); }

Tensor tanhshrink(const Tensor& input) { return input - input.tanh(); }

Tensor softmax(const Tensor& input, const SoftmaxFuncOptions& options) {
  return input.softmax(options.dim(), options.dtype());
}

Tensor softmin(const Tensor& input, const SoftminFuncOptions& options) {
  return softmax(-input, options);
}

Tensor log_softmax(const Tensor& input, const LogSoftmaxFuncOptions& options) {
  return input.log_softmax(options.dim(), options.dtype());
}

Tensor gumbel_softmax(const Tensor& logits, const GumbelSoftmaxFuncOptions& options) {
  Tensor draws = empty_like(logits);
  Tensor soft = ((logits - exponential_(draws).log()) / options.tau()).softmax(options.dim());
  if (!options.hard()) return soft;
  const Tensor hard =
      scatter(zeros_like(logits), options.dim(), soft.argmax(options.dim(), /*keepdim=*/true), 1);
  // The values of the one, and the gradient of the other.
  return hard - soft.detach() + soft;
}

Tensor dropout(Tensor input, const DropoutFuncOptions& options) {
  return MAYBE_IN_PLACE(dropout, options.p(), options.training());
}

Tensor dropout2d(const Tensor& input, const Dropout2dFuncOptions& options) {
  return drop_channels(input, 4, options);
}

Tensor dropout3d(const Tensor& input, const Dropout3dFuncOptions& options) {
  return drop_channels(input, 5, options);
}

Tensor alpha_dropout(Tensor input, const AlphaDropoutFuncOptions& options) {
  return MAYBE_IN_PLACE(alpha_dropout, options.p(), options.training());
}

Tensor feature_alpha_dropout(Tensor input, const FeatureAlphaDropoutFuncOptions& options) {
  return MAYBE_IN_PLACE(feature_alpha_dropout, options.p(), options.training());
}

}  // namespace functional

namespace {

namespace F = functional;

Tensor softmax_of_channels(const Tensor& input) {
  TAPER_CHECK(input.dim() == 3 || input.dim() == 4, "expected an image or a batch of them, got ",
              input);
  return input.softmax(-3);
}

F::RReLUFuncOptions in_mode(const RReLUOptions& options, bool training) {
  return F::RReLUFuncOptions()
      .lower(options.lower())
      .upper(options.upper())
      .inplace(options.inplace())
      .training(training);
}

F::DropoutFuncOptions in_mode(const DropoutOptions& options, bool training) {
  return F::DropoutFuncOptions().p(options.p()).inplace(options.inplace()).training(training);
}

}  // namespace

void check_options(const HardtanhOptions& options) {
  TAPER_CHECK(options.min_val() < options.max_val(), "expected a min_val below the max_val, got ",
              options.min_val(), " and ", options.max_val());
}

void check_options(const DropoutOptions& options) {
  TAPER_CHECK(options.p() >= 0 && options.p() <= 1, "expected a probability from 0 to 1, got ",
              options.p());
}

DEFINE_LAYER(ReLU, F::relu(input, options), OPTION_IF_SET(inplace))
DEFINE_LAYER(ReLU6, F::relu6(input, options), OPTION_IF_SET(inplace))
DEFINE_LAYER(SELU, F::selu(input, options), OPTION_IF_SET(inplace))
DEFINE_LAYER(ELU, F::elu(input, options), OPTION(alpha), OPTION_IF_SET(inplace))
DEFINE_LAYER(CELU, F::celu(input, options), OPTION(alpha), OPTION_IF_SET(inplace))
DEFINE_LAYER(LeakyReLU, F::leaky_relu(input, options), OPTION(negative_slope),
             OPTION_IF_SET(inplace))
DEFINE_LAYER(RReLU, F::rrelu(input, in_mode(options, is_training())), OPTION(lower), OPTION(upper),
             OPTION_IF_SET(inplace))
DEFINE_LAYER(Hardtanh, F::hardtanh(input, options), OPTION(min_val), OPTION(max_val),
             OPTION_IF_SET(inplace))
DEFINE_LAYER(Threshold, F::threshold(input, options), OPTION(threshold), OPTION(value),
             OPTION_IF_SET(inplace))
DEFINE_LAYER(PReLU, taper::prelu(input, weight), OPTION(num_parameters))
DEFINE_LAYER(Hardshrink, F::hardshrink(input, options), {nullptr, options.lambda()})
DEFINE_LAYER(Softshrink, F::softshrink(input, options), {nullptr, options.lambda()})
DEFINE_LAYER(Softplus, F::softplus(input, options), OPTION(beta), OPTION(threshold))
DEFINE_LAYER(GELU, F::gelu(input, options))
DEFINE_LAYER(GLU, F::glu(input, options), OPTION(dim))
DEFINE_LAYER(Softmax, F::softmax(input, options.dim()), OPTION(dim))
DEFINE_LAYER(Softmin, F::softmin(input, options.dim()), OPTION(dim))
DEFINE_LAYER(LogSoftmax, F::log_softmax(input, options.dim()), OPTION(dim))
DEFINE_LAYER(Softmax2d, softmax_of_channels(input))
DEFINE_LAYER(SiLU, F::silu(input))
DEFINE_LAYER(Mish, F::mish(input))
DEFINE_LAYER(Sigmoid, input.sigmoid())
DEFINE_LAYER(LogSigmoid, F::logsigmoid(input))
DEFINE_LAYER(Softsign, F::softsign(input))
DEFINE_LAYER(Tanh, input.tanh())
DEFINE_LAYER(Tanhshrink, F::tanhshrink(input))

DEFINE_LAYER(Dropout, F::dropout(input, in_mode(options, is_training())), OPTION(p),
             OPTION(inplace))
DEFINE_LAYER(Dropout2d, F::dropout2d(input, in_mode(options, is_training())), OPTION(p),
             OPTION(inplace))
DEFINE_LAYER(Dropout3d, F::dropout3d(input, in_mode(options, is_training())), OPTION(p),
             OPTION(inplace))
// As in libtorch, these two never work in place.
DEFINE_LAYER(AlphaDropout, taper::alpha_dropout(input, options.p(), is_training()), OPTION(p),
             OPTION(inplace))
DEFINE_LAYER(FeatureAlphaDropout, taper::feature_alpha_dropout(input, options.p(), is_training()),
             OPTION(p), OPTION(inplace))

PReLUImpl::PReLUImpl(const PReLUOptions& given) : options(given) { PReLUImpl::reset(); }

void PReLUImpl::reset() {
  weight = register_parameter("weight", full(options.num_parameters(), options.init()));
}

}  // namespace taper::nn
