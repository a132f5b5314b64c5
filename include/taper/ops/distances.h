// Distances and similarities between vectors.
#pragma once

#include <optional>

#include "taper/tensor.h"

namespace taper {

// Between every row of `x1` and every row of `x2`. For a `p` of 2, a matrix product is faster and
// less exact: the mode 1 always uses one, 2 never does, and 0 does above 25 rows.
TAPER_API Tensor cdist(const Tensor& x1, const Tensor& x2, double p = 2,
                       std::optional<int64_t> compute_mode = std::nullopt);
// Between each row and those after it.
TAPER_API Tensor pdist(const Tensor& self, double p = 2);
TAPER_API Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p = 2,
                                   double eps = 1e-6, bool keepdim = false);
TAPER_API Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim = 1,
                                   double eps = 1e-8);

TAPER_API Tensor dist(const Tensor& self, const Tensor& other, const Scalar& p = 2);

}  // namespace taper
