// Products of more than matrices, and norms of matrices.
#pragma once

#include <optional>

#include "taper/tensor.h"

namespace taper {

// Without `dim`, it takes the first dimension of size 3.
TAPER_API Tensor cross(const Tensor& self, const Tensor& other,
                       std::optional<int64_t> dim = std::nullopt);
TAPER_API Tensor tensordot(const Tensor& self, const Tensor& other, IntArrayRef dims_self,
                           IntArrayRef dims_other);
TAPER_API Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight,
                          const std::optional<Tensor>& bias = std::nullopt);
TAPER_API Tensor addmv(const Tensor& self, const Tensor& mat, const Tensor& vec,
                       const Scalar& beta = 1, const Scalar& alpha = 1);

// The singular values, in descending order.
TAPER_API Tensor linalg_svdvals(const Tensor& self);
// With an order and two dimensions, this is a norm of matrices, and otherwise one of vectors.
TAPER_API Tensor linalg_norm(const Tensor& self, const std::optional<Scalar>& ord = std::nullopt,
                             OptionalIntArrayRef dim = std::nullopt, bool keepdim = false,
                             std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor frobenius_norm(const Tensor& self, IntArrayRef dim, bool keepdim = false);

}  // namespace taper
