// What the ops of linear algebra share: checks of matrices and of LAPACK's statuses, and results.
#pragma once

#include "core/dims.h"
#include "taper/tensor.h"

namespace taper {

// These also ask for float32 or float64.
void check_matrices(const Tensor& self);
void check_square(const Tensor& self);
void check_pivots(const Tensor& lu, const Tensor& pivots);

inline int64_t shorter_side(const Tensor& self) { return std::min(self.size(-2), self.size(-1)); }
// The share of the largest singular value below which one is taken for rounding error.
double default_tolerance(const Tensor& self);

// All dimensions but the last two.
IntArrayRef batch_sizes(const Tensor& matrices);
Dims with_batch(IntArrayRef batch, IntArrayRef sizes);
// The view with these batch sizes before its last `rank` dimensions.
Tensor expand_batch(const Tensor& self, IntArrayRef batch, size_t rank = 2);

// Column-major, as LAPACK writes them and PyTorch gives them.
Tensor new_column_major(const Tensor& like, IntArrayRef sizes);
// For each matrix of `like`: a column-major matrix, a vector, and a status.
Tensor new_matrices(const Tensor& like, int64_t rows, int64_t columns);
Tensor new_vectors(const Tensor& like, int64_t size, TensorOptions options = {});
Tensor new_statuses(const Tensor& like);
// A view of one matrix.
Tensor identities(const Tensor& like, int64_t size);

// Stands for a result that was not asked for.
inline Tensor left_out(const Tensor& like) { return like.new_empty({0}); }

// The gradient of the matrices `a`, from that of their pseudo-inverses.
Tensor pseudo_inverse_gradient(const Tensor& a, const Tensor& inverse, const Tensor& gradient);

// What a positive status means.
enum class MatrixFault : uint8_t { kSingular, kIndefinite, kRankDeficient, kNoConvergence };

// Throws LinAlgError for the first status that is not 0, also when it runs in a plan.
void check_statuses(const Tensor& statuses, MatrixFault fault);

}  // namespace taper
