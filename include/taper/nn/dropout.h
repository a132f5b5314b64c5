// Dropout of elements and of channels. The modules drop only in training.
#pragma once

#include "taper/nn/layer.h"

namespace taper::nn {

struct DropoutOptions {
  DropoutOptions(double p = 0.5) : p_(p) {}
  TORCH_ARG(double, p);
  TORCH_ARG(bool, inplace) = false;
};
TAPER_API void check_options(const DropoutOptions& options);
using Dropout2dOptions = DropoutOptions;
using Dropout3dOptions = DropoutOptions;
using AlphaDropoutOptions = DropoutOptions;
using FeatureAlphaDropoutOptions = DropoutOptions;

namespace functional {

template <bool TrainsByDefault>
struct AnyDropoutFuncOptions {
  TORCH_ARG(double, p) = 0.5;
  TORCH_ARG(bool, training) = TrainsByDefault;
  TORCH_ARG(bool, inplace) = false;
};
using DropoutFuncOptions = AnyDropoutFuncOptions<true>;
using Dropout2dFuncOptions = DropoutFuncOptions;
using Dropout3dFuncOptions = DropoutFuncOptions;
using AlphaDropoutFuncOptions = AnyDropoutFuncOptions<false>;
using FeatureAlphaDropoutFuncOptions = AlphaDropoutFuncOptions;

TAPER_API Tensor dropout(Tensor input, const DropoutFuncOptions& options = {});
TAPER_API Tensor dropout2d(const Tensor& input, const Dropout2dFuncOptions& options = {});
TAPER_API Tensor dropout3d(const Tensor& input, const Dropout3dFuncOptions& options = {});
TAPER_API Tensor alpha_dropout(Tensor input, const AlphaDropoutFuncOptions& options = {});
TAPER_API Tensor feature_alpha_dropout(Tensor input,
                                       const FeatureAlphaDropoutFuncOptions& options = {});

}  // namespace functional

TAPER_NN_LAYER(Dropout, DropoutOptions, const Tensor& input);
TAPER_NN_LAYER(Dropout2d, DropoutOptions, const Tensor& input);
TAPER_NN_LAYER(Dropout3d, DropoutOptions, const Tensor& input);
TAPER_NN_LAYER(AlphaDropout, DropoutOptions, const Tensor& input);
TAPER_NN_LAYER(FeatureAlphaDropout, DropoutOptions, const Tensor& input);

}  // namespace taper::nn
