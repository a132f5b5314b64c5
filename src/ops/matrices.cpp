#include "ops/matrices.h"

#include <limits>

#include "backends/blas/lapack/kernels.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/row.h"

namespace taper {
namespace {

std::string complaint(MatrixFault fault, int32_t status, const std::string& culprit) {
  if (status == lapack::kHasNan) {
    return str("expected a matrix of numbers, but ", culprit, " has non-finite values");
  }
  if (status < 0) return str("LAPACK refused its argument ", -int64_t{status}, " for ", culprit);
  switch (fault) {
    case MatrixFault::kSingular:
      return str("expected an invertible matrix, but ", culprit,
                 " is singular: the diagonal element ", status,
                 " of its triangular factor is zero");
    case MatrixFault::kIndefinite:
      return str("expected a positive-definite matrix, but ", culprit,
                 " is not: its leading minor of order ", status, " is not positive-definite");
    case MatrixFault::kRankDeficient:
      return str("the driver 'gels' needs full rank, but ", culprit,
                 " does not have full rank (error code: ", status, "); use 'gelsy' or 'gelsd'");
    default:
      return str("the algorithm failed to converge, because ", culprit,
                 " is ill-conditioned or has too many repeated values (error code: ", status, ")");
  }
}

// A primitive, so that ops that check can still be planned. Nothing reads its output.
struct StatusCheck {
  static constexpr PrimitiveTraits kTraits{.name = "matrix check", .has_effects = true};
  MatrixFault fault;

  void run(Operands inputs, Operands outputs) const {
    const Operand& statuses = inputs[0];
    const int64_t count = statuses.numel();
    for (int64_t index = 0; index < count; ++index) {
      const int32_t status =
          statuses.as<int32_t>()[offset_at(statuses.sizes, statuses.strides, index)];
      if (status == 0) continue;
      const std::string culprit = statuses.dim() == 0 ? "the input" : str("batch element ", index);
      throw LinAlgError(complaint(fault, status, culprit));
    }
    *outputs[0].as<bool>() = true;
  }
};

// Decomposed programs say only which op the statuses came from.
void check_errors(const Tensor& info, std::string_view api_name, bool /*is_matrix*/) {
  TAPER_CHECK(info.dtype() == kInt, "expected statuses of int32, got ", info);
  const auto names = [&](std::string_view part) {
    return api_name.find(part) != std::string_view::npos;
  };
  MatrixFault fault = MatrixFault::kSingular;
  if (names("cholesky") && !names("inv") && !names("solve")) fault = MatrixFault::kIndefinite;
  if (names("svd") || names("eig")) fault = MatrixFault::kNoConvergence;
  if (names("lstsq")) fault = MatrixFault::kRankDeficient;
  check_statuses(info, fault);
}

constexpr std::array kRows{
    op<check_errors>("aten::_linalg_check_errors", "info, api_name, *, is_matrix"),
};

}  // namespace

void check_matrices(const Tensor& self) {
  TAPER_CHECK(self.dim() >= 2, "expected a matrix or a batch of matrices, got ", self);
  TAPER_CHECK(!self.is_complex(), "expected real matrices, got ", self,
              "; taper factorizes no complex ones");
  TAPER_CHECK(self.dtype() == kFloat || self.dtype() == kDouble,
              "expected matrices of float32 or float64, got ", self, "; convert them with to()");
}

void check_square(const Tensor& self) {
  check_matrices(self);
  TAPER_CHECK(self.size(-2) == self.size(-1), "expected square matrices, got ", self);
}

void check_pivots(const Tensor& lu, const Tensor& pivots) {
  const Dims sizes = with_batch(batch_sizes(lu), shorter_side(lu));
  TAPER_CHECK(pivots.dtype() == kInt && sizes == pivots.sizes(), "expected the pivots int32 ",
              sizes, " that lu_factor gives for ", lu, ", got ", pivots);
}

double default_tolerance(const Tensor& self) {
  const double epsilon = self.dtype() == kFloat ? std::numeric_limits<float>::epsilon()
                                                : std::numeric_limits<double>::epsilon();
  return epsilon * double(std::max(self.size(-2), self.size(-1)));
}

IntArrayRef batch_sizes(const Tensor& matrices) {
  return matrices.sizes().slice(0, matrices.dim() - 2);
}

Dims with_batch(IntArrayRef batch, IntArrayRef sizes) {
  Dims all = batch;
  for (const int64_t size : sizes) all.push_back(size);
  return all;
}

Tensor expand_batch(const Tensor& self, IntArrayRef batch, size_t rank) {
  return self.expand(with_batch(batch, self.sizes().slice(self.dim() - rank)));
}

Tensor new_column_major(const Tensor& like, IntArrayRef sizes) {
  return empty_strided(sizes, lapack::column_major_strides(sizes), like.options());
}

Tensor new_matrices(const Tensor& like, int64_t rows, int64_t columns) {
  return new_column_major(like, with_batch(batch_sizes(like), {rows, columns}));
}

Tensor new_vectors(const Tensor& like, int64_t size, TensorOptions options) {
  return like.new_empty(with_batch(batch_sizes(like), size), options);
}

Tensor new_statuses(const Tensor& like) { return like.new_empty(batch_sizes(like), kInt); }

Tensor identities(const Tensor& like, int64_t size) {
  return expand_batch(eye(size, like.options()), batch_sizes(like));
}

Tensor pseudo_inverse_gradient(const Tensor& a, const Tensor& inverse, const Tensor& gradient) {
  // These count only as far as they lie outside the span of the columns, and of the rows.
  const Tensor by_columns = matmul(gradient.mT(), inverse).matmul(inverse.mT());
  const Tensor by_rows = matmul(inverse.mT(), matmul(inverse, gradient.mT()));
  return by_columns - matmul(a, matmul(inverse, by_columns)) + by_rows -
         matmul(by_rows, inverse).matmul(a) - matmul(inverse.mT(), gradient).matmul(inverse.mT());
}

void check_statuses(const Tensor& statuses, MatrixFault fault) {
  launch(StatusCheck{fault}, statuses, statuses.new_empty({}, kBool));
}

OpList matrices_ops() { return selected<kRows>(); }

}  // namespace taper
