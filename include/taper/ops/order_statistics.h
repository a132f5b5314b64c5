// Medians, ranks and running extremes.
#pragma once

#include <optional>
#include <tuple>

#include "taper/tensor.h"

namespace taper {

// The lower of the two middle values, or NaN if there is one. A pair holds values, then indices.
TAPER_API Tensor median(const Tensor& self);
TAPER_API std::tuple<Tensor, Tensor> median(const Tensor& self, int64_t dim, bool keepdim = false);
// The smallest value has a `k` of 1.
TAPER_API std::tuple<Tensor, Tensor> kthvalue(const Tensor& self, int64_t k, int64_t dim = -1,
                                              bool keepdim = false);
TAPER_API std::tuple<Tensor, Tensor> aminmax(const Tensor& self,
                                             std::optional<int64_t> dim = std::nullopt,
                                             bool keepdim = false);

// Of equal values, the last gives the index.
TAPER_API std::tuple<Tensor, Tensor> cummax(const Tensor& self, int64_t dim);
TAPER_API std::tuple<Tensor, Tensor> cummin(const Tensor& self, int64_t dim);
// The running logsumexp, which is a smooth cummax.
TAPER_API Tensor logcumsumexp(const Tensor& self, int64_t dim);

TAPER_API std::tuple<Tensor, Tensor> mode(const Tensor& self, int64_t dim = -1,
                                          bool keepdim = false);
TAPER_API Tensor msort(const Tensor& self);
TAPER_API std::tuple<Tensor, Tensor> nanmedian(const Tensor& self, int64_t dim,
                                               bool keepdim = false);
TAPER_API Tensor nanmedian(const Tensor& self);

}  // namespace taper
