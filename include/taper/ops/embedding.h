// Embedding tables.
#pragma once

#include <optional>
#include <tuple>

#include "taper/tensor.h"

namespace taper {

TAPER_API Tensor embedding(const Tensor& weight, const Tensor& indices, int64_t padding_idx = -1,
                           bool scale_grad_by_freq = false, bool sparse = false);

// The sum (mode 0), mean (1) or maximum (2) of the rows in each bag, which starts at its offset
// into `indices`. The other three results serve the gradient.
TAPER_API std::tuple<Tensor, Tensor, Tensor, Tensor> embedding_bag(
    const Tensor& weight, const Tensor& indices, const Tensor& offsets,
    bool scale_grad_by_freq = false, int64_t mode = 0, bool sparse = false,
    const std::optional<Tensor>& per_sample_weights = {}, bool include_last_offset = false,
    std::optional<int64_t> padding_idx = std::nullopt);

// Scales each slice along `dim` whose norm exceeds the limit down to it.
TAPER_API Tensor renorm(const Tensor& self, const Scalar& p, int64_t dim, const Scalar& maxnorm);
TAPER_API Tensor& embedding_renorm_(Tensor& self, const Tensor& indices, double max_norm,
                                    double norm_type);

}  // namespace taper
