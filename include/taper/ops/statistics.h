// Counts, histograms, quantiles and covariances.
#pragma once

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "taper/tensor.h"

namespace taper {

TAPER_API Tensor count_nonzero(const Tensor& self, IntArrayRef dim);
TAPER_API Tensor count_nonzero(const Tensor& self, std::optional<int64_t> dim = std::nullopt);
TAPER_API Tensor nansum(const Tensor& self, OptionalIntArrayRef dim = std::nullopt,
                        bool keepdim = false, std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor nanmean(const Tensor& self, OptionalIntArrayRef dim = std::nullopt,
                         bool keepdim = false, std::optional<ScalarType> dtype = std::nullopt);

TAPER_API Tensor histc(const Tensor& self, int64_t bins = 100, const Scalar& min = 0,
                       const Scalar& max = 0);
TAPER_API std::tuple<Tensor, Tensor> histogram(const Tensor& self, int64_t bins = 100,
                                               OptionalArrayRef<double> range = std::nullopt,
                                               const std::optional<Tensor>& weight = std::nullopt,
                                               bool density = false);
TAPER_API std::tuple<Tensor, Tensor> histogram(const Tensor& self, const Tensor& bins,
                                               const std::optional<Tensor>& weight = std::nullopt,
                                               bool density = false);
TAPER_API Tensor quantile(const Tensor& self, const Tensor& q,
                          std::optional<int64_t> dim = std::nullopt, bool keepdim = false,
                          std::string_view interpolation = "linear");
TAPER_API Tensor quantile(const Tensor& self, double q, std::optional<int64_t> dim = std::nullopt,
                          bool keepdim = false, std::string_view interpolation = "linear");
TAPER_API Tensor nanquantile(const Tensor& self, const Tensor& q,
                             std::optional<int64_t> dim = std::nullopt, bool keepdim = false,
                             std::string_view interpolation = "linear");
TAPER_API Tensor nanquantile(const Tensor& self, double q,
                             std::optional<int64_t> dim = std::nullopt, bool keepdim = false,
                             std::string_view interpolation = "linear");
TAPER_API Tensor cov(const Tensor& self, int64_t correction = 1,
                     const std::optional<Tensor>& fweights = std::nullopt,
                     const std::optional<Tensor>& aweights = std::nullopt);
TAPER_API Tensor corrcoef(const Tensor& self);
TAPER_API Tensor segment_reduce(const Tensor& data, std::string_view reduce,
                                const std::optional<Tensor>& lengths = std::nullopt,
                                const std::optional<Tensor>& indices = std::nullopt,
                                const std::optional<Tensor>& offsets = std::nullopt,
                                int64_t axis = 0, bool unsafe = false,
                                const std::optional<Scalar>& initial = std::nullopt);

}  // namespace taper
