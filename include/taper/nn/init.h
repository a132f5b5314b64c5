// Initial values for parameters. Each function writes to its tensor, outside autograd.
#pragma once

#include <tuple>

#include "taper/nn/enums.h"
#include "taper/tensor.h"

namespace taper::nn::init {

using NonlinearityType =
    std::variant<enumtype::kLinear, enumtype::kConv1D, enumtype::kConv2D, enumtype::kConv3D,
                 enumtype::kConvTranspose1D, enumtype::kConvTranspose2D, enumtype::kConvTranspose3D,
                 enumtype::kSigmoid, enumtype::kTanh, enumtype::kReLU, enumtype::kLeakyReLU>;
using FanModeType = std::variant<enumtype::kFanIn, enumtype::kFanOut>;

// `param` and `a` are the negative slope of a leaky ReLU.
TAPER_API double calculate_gain(NonlinearityType nonlinearity, double param = 0.01);
TAPER_API std::tuple<int64_t, int64_t> _calculate_fan_in_and_fan_out(const Tensor& tensor);

TAPER_API Tensor constant_(Tensor tensor, Scalar value);
TAPER_API Tensor zeros_(Tensor tensor);
TAPER_API Tensor ones_(Tensor tensor);
TAPER_API Tensor eye_(Tensor matrix);
// The weight of a convolution that passes each channel through.
TAPER_API Tensor dirac_(Tensor tensor);

TAPER_API Tensor uniform_(Tensor tensor, double low = 0, double high = 1);
TAPER_API Tensor normal_(Tensor tensor, double mean = 0, double deviation = 1);
TAPER_API Tensor xavier_uniform_(Tensor tensor, double gain = 1);
TAPER_API Tensor xavier_normal_(Tensor tensor, double gain = 1);
TAPER_API Tensor kaiming_uniform_(Tensor tensor, double a = 0, FanModeType mode = kFanIn,
                                  NonlinearityType nonlinearity = kLeakyReLU);
TAPER_API Tensor kaiming_normal_(Tensor tensor, double a = 0, FanModeType mode = kFanIn,
                                 NonlinearityType nonlinearity = kLeakyReLU);
TAPER_API Tensor orthogonal_(Tensor tensor, double gain = 1);
// Normal, with that share of each column set to zero.
TAPER_API Tensor sparse_(Tensor tensor, double sparsity, double deviation = 0.01);

}  // namespace taper::nn::init
