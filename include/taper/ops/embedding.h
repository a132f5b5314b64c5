// Embedding tables.
#pragma once

#include "taper/tensor.h"

namespace taper {

TAPER_API Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t padding_idx = -1,
                           bool scale_grad_by_freq = false, bool sparse = false);

}  // namespace taper
