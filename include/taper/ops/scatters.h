// Ops that fill or reduce elements by index or by mask.
#pragma once

#include <string_view>

#include "taper/tensor.h"

namespace taper {

// `reduce` is "sum", "prod", "mean", "amax" or "amin". For a sum of slices, use index_add.
TAPER_API Tensor scatter_reduce(const Tensor& self, int64_t dim, const Tensor& index,
                                const Tensor& src, std::string_view reduce,
                                bool include_self = true);
TAPER_API Tensor index_reduce(const Tensor& self, int64_t dim, const Tensor& index,
                              const Tensor& source, std::string_view reduce,
                              bool include_self = true);

TAPER_API Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index,
                            const Tensor& value);
TAPER_API Tensor index_fill(const Tensor& self, int64_t dim, const Tensor& index,
                            const Scalar& value);
// The elements that the mask chooses take those of `source`, both in row-major order.
TAPER_API Tensor masked_scatter(const Tensor& self, const Tensor& mask, const Tensor& source);

// `index` counts through `self` in row-major order.
TAPER_API Tensor put(const Tensor& self, const Tensor& index, const Tensor& source,
                     bool accumulate = false);

}  // namespace taper
