// Ops that look values up, count them, and find the distinct ones.
#pragma once

#include <optional>
#include <string_view>
#include <tuple>

#include "taper/tensor.h"

namespace taper {

// Where each element of `self` would go in its row of the sequence, or in its only row.
TAPER_API Tensor searchsorted(const Tensor& sorted_sequence, const Tensor& self,
                              bool out_int32 = false, bool right = false,
                              std::optional<std::string_view> side = std::nullopt,
                              const std::optional<Tensor>& sorter = std::nullopt);
TAPER_API Tensor bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32 = false,
                           bool right = false);
TAPER_API Tensor isin(const Tensor& elements, const Tensor& test_elements,
                      bool assume_unique = false, bool invert = false);

TAPER_API Tensor bincount(const Tensor& self, const std::optional<Tensor>& weights = std::nullopt,
                          int64_t minlength = 0);

// The distinct values, the place of each element among them, and their counts. The first two
// always sort.
TAPER_API std::tuple<Tensor, Tensor, Tensor> _unique2(const Tensor& self, bool sorted = true,
                                                      bool return_inverse = false,
                                                      bool return_counts = false);
TAPER_API std::tuple<Tensor, Tensor, Tensor> unique_dim(const Tensor& self, int64_t dim,
                                                        bool sorted = true,
                                                        bool return_inverse = false,
                                                        bool return_counts = false);
TAPER_API std::tuple<Tensor, Tensor, Tensor> unique_consecutive(
    const Tensor& self, bool return_inverse = false, bool return_counts = false,
    std::optional<int64_t> dim = std::nullopt);

// The coordinates of the elements that are not zero, as one tensor for each dimension.
TAPER_API std::vector<Tensor> nonzero_numpy(const Tensor& self);
TAPER_API std::vector<Tensor> where(const Tensor& condition);

// The same for one number.
TAPER_API Tensor searchsorted(const Tensor& sequence, const Scalar& self, bool out_int32 = false,
                              bool right = false,
                              std::optional<std::string_view> side = std::nullopt,
                              const std::optional<Tensor>& sorter = std::nullopt);
TAPER_API Tensor bucketize(const Scalar& self, const Tensor& boundaries, bool out_int32 = false,
                           bool right = false);
TAPER_API Tensor isin(const Tensor& elements, const Scalar& test, bool unique = false,
                      bool invert = false);
TAPER_API Tensor isin(const Scalar& element, const Tensor& tests, bool unique = false,
                      bool invert = false);
TAPER_API std::tuple<Tensor, Tensor> _unique(const Tensor& self, bool sorted = true,
                                             bool return_inverse = false);

}  // namespace taper
