// Clipping gradients, and parameters as one vector.
#pragma once

#include "taper/tensor.h"

namespace taper::nn::utils {

// Scales the gradients down until their joint norm is at most `max_norm`. Gives the norm before.
TAPER_API double clip_grad_norm_(TensorList parameters, double max_norm, double norm_type = 2,
                                 bool error_if_nonfinite = false);
TAPER_API void clip_grad_value_(TensorList parameters, double clip_value);

TAPER_API Tensor parameters_to_vector(TensorList parameters);
// The parameters then share the vector's memory.
TAPER_API void vector_to_parameters(const Tensor& vector, TensorList parameters);

}  // namespace taper::nn::utils
