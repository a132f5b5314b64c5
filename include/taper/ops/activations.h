// Activation functions, and dropout.
#pragma once

#include <string_view>

#include "taper/generator.h"
#include "taper/ops/forms.h"

// clang-format off
// Those that take nothing but their input.
#define TAPER_PLAIN_ACTIVATIONS(X) \
  X(relu) X(relu6) X(selu) X(silu) X(mish) X(hardswish) X(hardsigmoid)
#define TAPER_DROPOUT_OPS(X) X(dropout) X(feature_dropout) X(alpha_dropout) X(feature_alpha_dropout)
// clang-format on

namespace taper {

TAPER_PLAIN_ACTIVATIONS(TAPER_UNARY_FORMS)
TAPER_FORMS(hardtanh, const Scalar& min_val = -1, const Scalar& max_val = 1)
TAPER_FORMS(leaky_relu, const Scalar& negative_slope = 0.01)
TAPER_FORMS(elu, const Scalar& alpha = 1, const Scalar& scale = 1, const Scalar& input_scale = 1)
TAPER_FORMS(celu, const Scalar& alpha = 1.0)
// `approximate` is "none" or "tanh".
TAPER_FORMS(gelu, std::string_view approximate = "none")
TAPER_FORMS(threshold, const Scalar& threshold, const Scalar& value)
// When `training`, each negative element gets a random slope.
TAPER_FORMS(rrelu, const Scalar& lower = 1. / 8, const Scalar& upper = 1. / 3,
            bool training = false, const OptionalGenerator& generator = {})

// `weight` holds one slope, or one for each index of dimension 1.
TAPER_API Tensor prelu(const Tensor& self, const Tensor& weight);
TAPER_API Tensor softplus(const Tensor& self, const Scalar& beta = 1, const Scalar& threshold = 20);
TAPER_API Tensor log_sigmoid(const Tensor& self);
TAPER_API Tensor glu(const Tensor& self, int64_t dim = -1);
TAPER_API Tensor hardshrink(const Tensor& self, const Scalar& lambd = 0.5);
TAPER_API Tensor softshrink(const Tensor& self, const Scalar& lambd = 0.5);

// Unless `train`, these give `self` back.
#define TAPER_DROPOUT_FORMS(name) TAPER_FORMS(name, double p, bool train)
TAPER_DROPOUT_OPS(TAPER_DROPOUT_FORMS)
#undef TAPER_DROPOUT_FORMS

template <class T>
class ActivationMethods {
 public:
  TAPER_METHOD_FORMS(relu)
  TAPER_METHOD(prelu)
  TAPER_METHOD(hardshrink)

 private:
  const T& self() const { return static_cast<const T&>(*this); }
};

}  // namespace taper
