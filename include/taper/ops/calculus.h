// Integrals and derivatives of sampled functions.
#pragma once

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "taper/tensor.h"

namespace taper {

// By the trapezoidal rule, at the places `x` or at steps of `dx`.
TAPER_API Tensor trapezoid(const Tensor& y, const Tensor& x, int64_t dim = -1);
TAPER_API Tensor trapezoid(const Tensor& y, const Scalar& dx = 1, int64_t dim = -1);
TAPER_API Tensor cumulative_trapezoid(const Tensor& y, const Tensor& x, int64_t dim = -1);
TAPER_API Tensor cumulative_trapezoid(const Tensor& y, const Scalar& dx = 1, int64_t dim = -1);

// One tensor of slopes for each dimension, or for `dim` alone. The samples lie a step apart, or at
// the places in each dimension's vector.
TAPER_API std::vector<Tensor> gradient(const Tensor& self,
                                       const std::optional<Scalar>& spacing = {},
                                       std::optional<int64_t> dim = {}, int64_t edge_order = 1);
TAPER_API std::vector<Tensor> gradient(const Tensor& self, const Scalar& spacing, IntArrayRef dim,
                                       int64_t edge_order = 1);
TAPER_API std::vector<Tensor> gradient(const Tensor& self, TensorList spacing,
                                       std::optional<int64_t> dim = {}, int64_t edge_order = 1);

}  // namespace taper
