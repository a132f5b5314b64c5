// Linear and bilinear layers, and the modules that only change a shape.
#include "taper/nn/linear.h"

#include "frontend/nn/layers.h"
#include "taper/ops/linear_algebra.h"

namespace taper::nn {
namespace {

std::string in_braces(IntArrayRef sizes) {
  std::string text = str(sizes);
  text.front() = '{';
  text.back() = '}';
  return text;
}

}  // namespace

Tensor functional::linear(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  return taper::linear(input, weight, bias);
}

Tensor functional::bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight,
                            const Tensor& bias) {
  return taper::bilinear(input1, input2, weight, bias);
}

LinearImpl::LinearImpl(int64_t in_features, int64_t out_features)
    : LinearImpl(LinearOptions(in_features, out_features)) {}

LinearImpl::LinearImpl(const LinearOptions& given) : options(given) { LinearImpl::reset(); }

Tensor LinearImpl::forward(const Tensor& input) { return taper::linear(input, weight, bias); }

void LinearImpl::reset() {
  weight = add_parameter(*this, "weight", {options.out_features(), options.in_features()});
  bias = add_parameter(*this, "bias", options.out_features(), options.bias());
  reset_parameters();
}

void LinearImpl::reset_parameters() { fill_uniform({weight, bias}, weight.size(1)); }

void LinearImpl::pretty_print(std::ostream& stream) const {
  describe(stream, "Linear", {OPTION(in_features), OPTION(out_features), OPTION(bias)});
}

BilinearImpl::BilinearImpl(int64_t in1_features, int64_t in2_features, int64_t out_features)
    : BilinearImpl(BilinearOptions(in1_features, in2_features, out_features)) {}

BilinearImpl::BilinearImpl(const BilinearOptions& given) : options(given) { BilinearImpl::reset(); }

Tensor BilinearImpl::forward(const Tensor& input1, const Tensor& input2) {
  return taper::bilinear(input1, input2, weight, bias);
}

void BilinearImpl::reset() {
  weight = add_parameter(*this, "weight",
                         {options.out_features(), options.in1_features(), options.in2_features()});
  bias = add_parameter(*this, "bias", options.out_features(), options.bias());
  reset_parameters();
}

void BilinearImpl::reset_parameters() { fill_uniform({weight, bias}, weight.size(1)); }

void BilinearImpl::pretty_print(std::ostream& stream) const {
  describe(stream, "Bilinear",
           {OPTION(in1_features), OPTION(in2_features), OPTION(out_features), OPTION(bias)});
}

DEFINE_LAYER(Identity, input)
DEFINE_LAYER(Flatten, input.flatten(options.start_dim(), options.end_dim()), OPTION(start_dim),
             OPTION(end_dim))
DEFINE_LAYER(Unflatten, input.unflatten(options.dim(), options.sizes()), OPTION(dim),
             {"unflattened_size", in_braces(options.sizes())})

}  // namespace taper::nn
