// Ops that read, make and replace diagonals.
#pragma once

#include "taper/tensor.h"

namespace taper {

// Makes a matrix from a vector, or copies a diagonal of a matrix.
TAPER_API Tensor diag(const Tensor& self, int64_t diagonal = 0);
TAPER_API Tensor diag_embed(const Tensor& self, int64_t offset = 0, int64_t dim1 = -2,
                            int64_t dim2 = -1);
TAPER_API Tensor diagonal_scatter(const Tensor& self, const Tensor& src, int64_t offset = 0,
                                  int64_t dim1 = 0, int64_t dim2 = 1);
TAPER_API Tensor trace(const Tensor& self);

TAPER_API Tensor diagflat(const Tensor& self, int64_t offset = 0);
TAPER_API Tensor& fill_diagonal_(Tensor& self, const Scalar& fill_value, bool wrap = false);

}  // namespace taper
