// Activation functions and their modules.
#pragma once

#include <optional>
#include <string>

#include "taper/nn/layer.h"

namespace taper::nn {

struct ReLUOptions {
  ReLUOptions(bool inplace = false) : inplace_(inplace) {}
  TORCH_ARG(bool, inplace);
};
using ReLU6Options = ReLUOptions;
using SELUOptions = ReLUOptions;

struct ELUOptions {
  TORCH_ARG(double, alpha) = 1;
  TORCH_ARG(bool, inplace) = false;
};
using CELUOptions = ELUOptions;

struct LeakyReLUOptions {
  TORCH_ARG(double, negative_slope) = 1e-2;
  TORCH_ARG(bool, inplace) = false;
};

struct RReLUOptions {
  TORCH_ARG(double, lower) = 1.0 / 8;
  TORCH_ARG(double, upper) = 1.0 / 3;
  TORCH_ARG(bool, inplace) = false;
};

struct PReLUOptions {
  TORCH_ARG(int64_t, num_parameters) = 1;
  TORCH_ARG(double, init) = 0.25;
};

struct HardtanhOptions {
  TORCH_ARG(double, min_val) = -1;
  TORCH_ARG(double, max_val) = 1;
  TORCH_ARG(bool, inplace) = false;
};
TAPER_API void check_options(const HardtanhOptions& options);

struct ThresholdOptions {
  ThresholdOptions(double threshold, double value) : threshold_(threshold), value_(value) {}
  TORCH_ARG(double, threshold);
  TORCH_ARG(double, value);
  TORCH_ARG(bool, inplace) = false;
};

struct HardshrinkOptions {
  HardshrinkOptions(double lambda = 0.5) : lambda_(lambda) {}
  TORCH_ARG(double, lambda);
};
using SoftshrinkOptions = HardshrinkOptions;

struct SoftplusOptions {
  TORCH_ARG(double, beta) = 1;
  TORCH_ARG(double, threshold) = 20;
};

struct GELUOptions {
  // "none" or "tanh".
  TORCH_ARG(std::string, approximate) = "none";
};

struct GLUOptions {
  GLUOptions(int64_t dim = -1) : dim_(dim) {}
  TORCH_ARG(int64_t, dim);
};

struct SoftmaxOptions {
  SoftmaxOptions(int64_t dim) : dim_(dim) {}
  TORCH_ARG(int64_t, dim);
};
using SoftminOptions = SoftmaxOptions;
using LogSoftmaxOptions = SoftmaxOptions;

namespace functional {

using ReLUFuncOptions = ReLUOptions;
using ReLU6FuncOptions = ReLU6Options;
using SELUFuncOptions = SELUOptions;
using ELUFuncOptions = ELUOptions;
using CELUFuncOptions = CELUOptions;
using LeakyReLUFuncOptions = LeakyReLUOptions;
using HardtanhFuncOptions = HardtanhOptions;
using ThresholdFuncOptions = ThresholdOptions;
using HardshrinkFuncOptions = HardshrinkOptions;
using SoftshrinkFuncOptions = SoftshrinkOptions;
using SoftplusFuncOptions = SoftplusOptions;
using GELUFuncOptions = GELUOptions;
using GLUFuncOptions = GLUOptions;

struct RReLUFuncOptions {
  TORCH_ARG(double, lower) = 1.0 / 8;
  TORCH_ARG(double, upper) = 1.0 / 3;
  TORCH_ARG(bool, training) = false;
  TORCH_ARG(bool, inplace) = false;
};

struct SoftmaxFuncOptions {
  SoftmaxFuncOptions(int64_t dim) : dim_(dim) {}
  TORCH_ARG(int64_t, dim);
  TORCH_ARG(std::optional<ScalarType>, dtype);
};
using SoftminFuncOptions = SoftmaxFuncOptions;
using LogSoftmaxFuncOptions = SoftmaxFuncOptions;

struct GumbelSoftmaxFuncOptions {
  TORCH_ARG(double, tau) = 1;
  TORCH_ARG(bool, hard) = false;
  TORCH_ARG(int, dim) = -1;
};

TAPER_API Tensor relu(Tensor input, const ReLUFuncOptions& options = {});
TAPER_API Tensor relu6(Tensor input, const ReLU6FuncOptions& options = {});
TAPER_API Tensor selu(Tensor input, const SELUFuncOptions& options = {});
TAPER_API Tensor elu(Tensor input, const ELUFuncOptions& options = {});
TAPER_API Tensor celu(Tensor input, const CELUFuncOptions& options = {});
TAPER_API Tensor leaky_relu(Tensor input, const LeakyReLUFuncOptions& options = {});
TAPER_API Tensor rrelu(Tensor input, const RReLUFuncOptions& options = {});
TAPER_API Tensor hardtanh(Tensor input, const HardtanhFuncOptions& options = {});
TAPER_API Tensor threshold(Tensor input, const ThresholdFuncOptions& options);
TAPER_API Tensor prelu(const Tensor& input, const Tensor& weight);
TAPER_API Tensor hardshrink(const Tensor& input, const HardshrinkFuncOptions& options = {});
TAPER_API Tensor softshrink(const Tensor& input, const SoftshrinkFuncOptions& options = {});
TAPER_API Tensor softplus(const Tensor& input, const SoftplusFuncOptions& options = {});
TAPER_API Tensor gelu(const Tensor& input, const GELUFuncOptions& options = {});
TAPER_API Tensor glu(const Tensor& input, const GLUFuncOptions& options = {});
TAPER_API Tensor silu(const Tensor& input);
TAPER_API Tensor mish(const Tensor& input);
TAPER_API Tensor logsigmoid(const Tensor& input);
TAPER_API Tensor softsign(const Tensor& input);
TAPER_API Tensor tanhshrink(const Tensor& input);
TAPER_API Tensor softmax(const Tensor& input, const SoftmaxFuncOptions& options);
TAPER_API Tensor softmin(const Tensor& input, const SoftminFuncOptions& options);
TAPER_API Tensor log_softmax(const Tensor& input, const LogSoftmaxFuncOptions& options);
TAPER_API Tensor gumbel_softmax(const Tensor& logits, const GumbelSoftmaxFuncOptions& options = {});

}  // namespace functional

TAPER_NN_LAYER(ReLU, ReLUOptions, const Tensor& input);
TAPER_NN_LAYER(ReLU6, ReLU6Options, const Tensor& input);
TAPER_NN_LAYER(SELU, SELUOptions, const Tensor& input);
TAPER_NN_LAYER(ELU, ELUOptions, const Tensor& input);
TAPER_NN_LAYER(CELU, CELUOptions, const Tensor& input);
TAPER_NN_LAYER(LeakyReLU, LeakyReLUOptions, const Tensor& input);
TAPER_NN_LAYER(RReLU, RReLUOptions, const Tensor& input);
TAPER_NN_LAYER(Hardtanh, HardtanhOptions, const Tensor& input);
TAPER_NN_LAYER(Threshold, ThresholdOptions, const Tensor& input);
TAPER_NN_LAYER(Hardshrink, HardshrinkOptions, const Tensor& input);
TAPER_NN_LAYER(Softshrink, SoftshrinkOptions, const Tensor& input);
TAPER_NN_LAYER(Softplus, SoftplusOptions, const Tensor& input);
TAPER_NN_LAYER(GELU, GELUOptions, const Tensor& input);
TAPER_NN_LAYER(GLU, GLUOptions, const Tensor& input);
TAPER_NN_LAYER(Softmax, SoftmaxOptions, const Tensor& input);
TAPER_NN_LAYER(Softmin, SoftminOptions, const Tensor& input);
TAPER_NN_LAYER(LogSoftmax, LogSoftmaxOptions, const Tensor& input);
TAPER_NN_LAYER(Softmax2d, detail::NoOptions, const Tensor& input);
TAPER_NN_LAYER(SiLU, detail::NoOptions, const Tensor& input);
TAPER_NN_LAYER(Mish, detail::NoOptions, const Tensor& input);
TAPER_NN_LAYER(Sigmoid, detail::NoOptions, const Tensor& input);
TAPER_NN_LAYER(LogSigmoid, detail::NoOptions, const Tensor& input);
TAPER_NN_LAYER(Softsign, detail::NoOptions, const Tensor& input);
TAPER_NN_LAYER(Tanh, detail::NoOptions, const Tensor& input);
TAPER_NN_LAYER(Tanhshrink, detail::NoOptions, const Tensor& input);

class TAPER_API PReLUImpl : public Cloneable<PReLUImpl> {
 public:
  explicit PReLUImpl(const PReLUOptions& given = {});

  Tensor forward(const Tensor& input);
  void reset() override;
  void pretty_print(std::ostream& stream) const override;

  PReLUOptions options;
  Tensor weight;
};
TORCH_MODULE(PReLU);

}  // namespace taper::nn
