// Products of more than matrices, and powers and norms of matrices.
#pragma once

#include <optional>
#include <string_view>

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

TAPER_API Tensor linalg_matrix_power(const Tensor& self, int64_t n);
TAPER_API Tensor linalg_matrix_exp(const Tensor& self);

// The order is 1, 2 or infinity or the negative of one, "fro" or "nuc".
TAPER_API Tensor linalg_matrix_norm(const Tensor& self, const Scalar& ord,
                                    IntArrayRef dim = {-2, -1}, bool keepdim = false,
                                    std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor linalg_matrix_norm(const Tensor& self, std::string_view ord = "fro",
                                    IntArrayRef dim = {-2, -1}, bool keepdim = false,
                                    std::optional<ScalarType> dtype = std::nullopt);
// With an order and two dimensions, this is a norm of matrices, and otherwise one of vectors.
TAPER_API Tensor linalg_norm(const Tensor& self, const std::optional<Scalar>& ord = std::nullopt,
                             OptionalIntArrayRef dim = std::nullopt, bool keepdim = false,
                             std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor linalg_norm(const Tensor& self, std::string_view ord,
                             OptionalIntArrayRef dim = std::nullopt, bool keepdim = false,
                             std::optional<ScalarType> dtype = std::nullopt);
TAPER_API Tensor nuclear_norm(const Tensor& self, bool keepdim = false);
TAPER_API Tensor nuclear_norm(const Tensor& self, IntArrayRef dim, bool keepdim = false);
TAPER_API Tensor frobenius_norm(const Tensor& self, IntArrayRef dim, bool keepdim = false);

TAPER_API Tensor linalg_cross(const Tensor& self, const Tensor& other, int64_t dim = -1);
TAPER_API Tensor addr(const Tensor& self, const Tensor& vec1, const Tensor& vec2,
                      const Scalar& beta = 1, const Scalar& alpha = 1);
TAPER_API Tensor linalg_vander(const Tensor& x, std::optional<int64_t> columns = std::nullopt);
TAPER_API Tensor norm_except_dim(const Tensor& v, int64_t pow = 2, int64_t dim = 0);
TAPER_API Tensor _weight_norm(const Tensor& v, const Tensor& g, int64_t dim = 0);

TAPER_API Tensor vdot(const Tensor& self, const Tensor& other);
TAPER_API Tensor addbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2,
                        const Scalar& beta = 1, const Scalar& alpha = 1);
TAPER_API Tensor inner(const Tensor& self, const Tensor& other);
TAPER_API Tensor linalg_vecdot(const Tensor& x, const Tensor& y, int64_t dim = -1);
TAPER_API Tensor kron(const Tensor& self, const Tensor& other);

}  // namespace taper
