// The LU, Cholesky and QR factorizations, and determinants.
#include "taper/ops/factorizations.h"

#include <limits>

#include "backends/blas/lapack/kernels.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/matrices.h"
#include "ops/own_derivative.h"
#include "ops/row.h"
#include "taper/ops/diagonals.h"
#include "taper/ops/joins.h"
#include "taper/ops/solvers.h"

namespace taper {
namespace {

Tensor permutation_matrices(const Tensor& lu, const Tensor& pivots);

// X U^-T, for upper triangular U.
Tensor over_transpose(const Tensor& x, const Tensor& upper) {
  return linalg_solve_triangular(upper.mT(), x, /*upper=*/false, /*left=*/false);
}

// The symmetric matrices with this lower triangle.
Tensor mirrored(const Tensor& x) { return x.tril() + x.tril(-1).mT(); }

struct LuFactorization {
  static constexpr PrimitiveTraits kTraits{.name = "LU factorization"};

  static void run(Operands inputs, Operands outputs) {
    lapack::lu_factor(inputs[0], outputs[0], outputs[1], outputs[2]);
  }

  static Kept kept(Places /*wanted*/) { return {.outputs = {0, 1}}; }

  // Beside their common square, a wide U or a tall L has a rest.
  static void derive(Backward& pass) {
    const Tensor lu = pass.output(0);
    const Tensor& gradient = pass.gradient();
    const int64_t order = shorter_side(lu);
    const auto square = [&](const Tensor& x) { return x.slice(-2, 0, order).slice(-1, 0, order); };
    const auto right = [&](const Tensor& x) { return x.slice(-2, 0, order).slice(-1, order); };
    const auto below = [&](const Tensor& x) { return x.slice(-2, order).slice(-1, 0, order); };
    const Tensor lower = square(lu).tril(-1) + identities(lu, order);
    const Tensor upper = square(lu).triu();
    const Tensor inner =
        (matmul(lower.mT(), square(gradient).tril(-1)) - matmul(right(gradient), right(lu).mT()))
            .tril(-1) +
        (matmul(square(gradient).triu(), upper.mT()) - matmul(below(lu).mT(), below(gradient)))
            .triu();
    const Tensor top = linalg_solve_triangular(
        lower.mT(), cat({over_transpose(inner, upper), right(gradient)}, -1), /*upper=*/true);
    const Tensor pivoted =
        lu.size(-2) > order ? cat({top, over_transpose(below(gradient), upper)}, -2) : top;
    pass.give(0, matmul(permutation_matrices(lu, pass.output(1)), pivoted));
  }
};

struct RowOrder {
  static constexpr PrimitiveTraits kTraits{.name = "order of pivoted rows"};

  static void run(Operands inputs, Operands outputs) { lapack::row_order(inputs[0], outputs[0]); }
};

struct CholeskyFactorization {
  static constexpr PrimitiveTraits kTraits{.name = "Cholesky factorization"};
  bool upper;

  void run(Operands inputs, Operands outputs) const {
    lapack::cholesky(inputs[0], upper, outputs[0], outputs[1]);
  }

  static Kept kept(Places /*wanted*/) { return {.outputs = {0}}; }

  // As in PyTorch, both triangles of the input share the gradient.
  void derive(Backward& pass) const {
    const Tensor factor = upper ? pass.output(0) : pass.output(0).mT();
    const Tensor gradient = upper ? pass.gradient().mT() : pass.gradient();
    const Tensor inner = mirrored(matmul(factor, gradient)) / 2;
    pass.give(0, over_transpose(linalg_solve_triangular(factor, inner, /*upper=*/true), factor));
  }
};

struct QrFactorization {
  static constexpr PrimitiveTraits kTraits{.name = "QR factorization"};

  static void run(Operands inputs, Operands outputs) {
    lapack::qr_factor(inputs[0], outputs[0], outputs[1]);
  }
};

struct FormQ {
  static constexpr PrimitiveTraits kTraits{.name = "product of reflectors"};

  static void run(Operands inputs, Operands outputs) {
    lapack::form_q(inputs[0], inputs[1], outputs[0]);
  }
};

struct MultiplyByQ {
  static constexpr PrimitiveTraits kTraits{.name = "reflection"};
  bool transposed;

  void run(Operands inputs, Operands outputs) const {
    lapack::multiply_by_q(inputs[0], inputs[1], inputs[2], transposed, outputs[0]);
  }
};

Tensor permutation_matrices(const Tensor& lu, const Tensor& pivots) {
  check_pivots(lu, pivots);
  const Tensor order = new_vectors(lu, lu.size(-2), kLong);
  launch(RowOrder{}, pivots, order);
  return (arange(lu.size(-2), order.options()).unsqueeze(1) == order.unsqueeze(-2)).to(lu.dtype());
}

// The determinant is the product of the diagonal, times the sign.
struct Determinant {
  explicit Determinant(const Tensor& self) : is_transposed(self.is_contiguous()) {
    check_square(self);
    // As in PyTorch: the transpose has the same determinant, and may be in LAPACK's layout.
    std::tie(lu, pivots, std::ignore) = linalg_lu_factor_ex(is_transposed ? self.mT() : self);
    diagonal = lu.diagonal(0, -2, -1);
    const Tensor exchanges = (pivots != arange(1, self.size(-1) + 1, pivots.options())).sum(-1);
    sign = (1 - 2 * (exchanges & 1)).to(self.dtype());
  }

  // The determinant's slopes. A pivot of 0 becomes tiny, which cancels between the two factors.
  Tensor cofactors() const {
    const Tensor largest = as_constant(lu).abs().amax({-2, -1}).unsqueeze(-1);
    const Tensor tiny = where(largest == 0, 1, largest) * default_tolerance(lu);
    const Tensor shift = where(diagonal == 0, tiny, 0);
    const Tensor inverse =
        linalg_lu_solve(lu + diag_embed(shift), pivots, identities(lu, lu.size(-1)),
                        /*left=*/true, /*adjoint=*/!is_transposed);
    return inverse * (sign * (diagonal + shift).prod(-1)).unsqueeze(-1).unsqueeze(-1);
  }

  bool is_transposed;
  Tensor lu, pivots, diagonal, sign;
};

std::tuple<Tensor, Tensor, Tensor> det_and_factors(const Tensor& self) {
  const Determinant parts(as_constant(self));
  const auto compute = [&] { return parts.sign * parts.diagonal.prod(-1); };
  const auto rule = [](Backward& pass) {
    const Tensor input = pass.input(0);
    if (input.numel() == 0) return pass.give_zeros(0);
    pass.give(0, pass.gradient().unsqueeze(-1).unsqueeze(-1) * Determinant(input).cofactors());
  };
  return {with_derivative(self, {.inputs = {0}}, compute, rule), parts.lu, parts.pivots};
}

std::tuple<Tensor, Tensor, Tensor, Tensor> slogdet_and_factors(const Tensor& self) {
  const Determinant parts(as_constant(self));
  const auto compute = [&] { return parts.diagonal.abs().log().sum(-1); };
  const auto rule = [](Backward& pass) {
    const Tensor inverse = std::get<0>(linalg_inv_ex(pass.input(0)));
    pass.give(0, pass.gradient().unsqueeze(-1).unsqueeze(-1) * inverse.mT());
  };
  return {with_zero_gradient(self, parts.sign * parts.diagonal.sign().prod(-1)),
          with_derivative(self, {.inputs = {0}}, compute, rule), parts.lu, parts.pivots};
}

// The columns of `self` that have a scale.
Tensor reflectors_of(const Tensor& self, const Tensor& tau) {
  check_matrices(self);
  TAPER_CHECK(tau.dtype() == self.dtype() && tau.dim() == self.dim() - 1 &&
                  tau.sizes().slice(0, tau.dim() - 1) == batch_sizes(self) &&
                  tau.size(-1) <= shorter_side(self),
              "expected at most ", shorter_side(self), " scales for each matrix of ", self,
              ", in its dtype, got ", tau);
  return self.narrow(-1, 0, tau.size(-1));
}

// Q X or its transpose's, one reflection at a time. Unlike LAPACK's, this has a derivative.
Tensor reflected(const Tensor& reflectors, const Tensor& tau, Tensor x, bool transposed) {
  const int64_t count = tau.size(-1);
  if (count == 0) return x + with_zero_gradient({reflectors, tau}, x.new_zeros({}));
  const Tensor vectors = reflectors.tril(-1) + eye(reflectors.size(-2), count, x.options());
  for (int64_t step = 0; step < count; ++step) {
    const int64_t i = transposed ? step : count - 1 - step;
    const Tensor vector = vectors.narrow(-1, i, 1);
    x = x - vector * tau.narrow(-1, i, 1).unsqueeze(-1) * matmul(vector.mT(), x);
  }
  return x;
}

struct QrStep {
  static constexpr PrimitiveTraits kTraits{.name = "QR factorization"};
  bool has_q;

  static Kept kept(Places /*wanted*/) { return {.outputs = {0, 1}}; }

  void derive(Backward& pass) const {
    const Tensor q = pass.output(0);
    const Tensor r = pass.output(1);
    TAPER_CHECK(has_q && r.size(-2) <= r.size(-1),
                "expected the mode 'reduced' for the gradient of the QR factorization of ",
                pass.input_shape(0).sizes);
    const Tensor of_q = pass.gradient_or_zeros(0);
    const Tensor of_r = pass.gradient_or_zeros(1).triu();
    // A wide matrix is a square one, and a rest that Q only turns.
    const int64_t order = r.size(-2);
    const Tensor square = r.slice(-1, 0, order);
    const Tensor of_rest = of_r.slice(-1, order);
    const Tensor of_basis = of_q + matmul(q, matmul(r.slice(-1, order), of_rest.mT()));
    const Tensor inner = matmul(square, of_r.slice(-1, 0, order).mT()) - matmul(of_basis.mT(), q);
    pass.give(
        0, cat({over_transpose(of_basis + matmul(q, mirrored(inner)), square), matmul(q, of_rest)},
               -1));
  }
};

Tensor first_columns_of_q(const Tensor& factors, const Tensor& tau, int64_t count) {
  const Tensor reflectors = reflectors_of(factors, tau);
  if (Tracker::of({factors, tau}) != nullptr) {
    const Tensor columns = eye(factors.size(-2), count, factors.options());
    return reflected(reflectors, tau, expand_batch(columns, batch_sizes(factors)), false);
  }
  Tensor q = new_matrices(factors, factors.size(-2), count);
  launch(FormQ{}, {reflectors, tau}, q);
  return q;
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> linalg_lu_factor_ex(const Tensor& self, bool pivot,
                                                       bool check_errors) {
  check_matrices(self);
  TAPER_CHECK(pivot, "expected pivot=True, because LAPACK has no LU factorization without");
  const Tensor lu = new_matrices(self, self.size(-2), self.size(-1));
  const Tensor pivots = new_vectors(self, shorter_side(self), kInt);
  const Tensor statuses = new_statuses(self);
  launch(LuFactorization{}, self, {lu, pivots, statuses});
  if (check_errors) check_statuses(statuses, MatrixFault::kSingular);
  return {lu, pivots, statuses};
}

std::tuple<Tensor, Tensor> linalg_lu_factor(const Tensor& self, bool pivot) {
  const auto [lu, pivots, statuses] = linalg_lu_factor_ex(self, pivot, true);
  return {lu, pivots};
}

std::tuple<Tensor, Tensor, Tensor> lu_unpack(const Tensor& lu, const Tensor& pivots,
                                             bool unpack_data, bool unpack_pivots) {
  check_matrices(lu);
  const Tensor permutations = unpack_pivots ? permutation_matrices(lu, pivots) : left_out(lu);
  if (!unpack_data) return {permutations, left_out(lu), left_out(lu)};
  const Tensor lower = lu.narrow(-1, 0, shorter_side(lu)).tril();
  lower.diagonal(0, -2, -1).fill_(1);
  return {permutations, lower, lu.narrow(-2, 0, shorter_side(lu)).triu()};
}

std::tuple<Tensor, Tensor, Tensor> linalg_lu(const Tensor& self, bool pivot) {
  const auto [lu, pivots, statuses] = linalg_lu_factor_ex(self, pivot);
  return lu_unpack(lu, pivots);
}

Tensor linalg_det(const Tensor& self) { return std::get<0>(det_and_factors(self)); }

std::tuple<Tensor, Tensor> linalg_slogdet(const Tensor& self) {
  const auto [sign, logarithm, lu, pivots] = slogdet_and_factors(self);
  return {sign, logarithm};
}

Tensor det(const Tensor& self) { return linalg_det(self); }

std::tuple<Tensor, Tensor> slogdet(const Tensor& self) { return linalg_slogdet(self); }

Tensor logdet(const Tensor& self) {
  const auto [sign, logarithm] = linalg_slogdet(self);
  return logarithm.masked_fill(sign == -1, std::numeric_limits<double>::quiet_NaN());
}

std::tuple<Tensor, Tensor> linalg_cholesky_ex(const Tensor& self, bool upper, bool check_errors) {
  check_square(self);
  const Tensor factor = new_column_major(self, self.sizes());
  const Tensor statuses = new_statuses(self);
  launch(CholeskyFactorization{upper}, self, {factor, statuses});
  if (check_errors) check_statuses(statuses, MatrixFault::kIndefinite);
  return {factor, statuses};
}

Tensor linalg_cholesky(const Tensor& self, bool upper) {
  return std::get<0>(linalg_cholesky_ex(self, upper, true));
}

Tensor cholesky(const Tensor& self, bool upper) { return linalg_cholesky(self, upper); }

std::tuple<Tensor, Tensor> geqrf(const Tensor& self) {
  check_matrices(self);
  const Tensor factors = new_column_major(self, self.sizes());
  const Tensor tau = new_vectors(self, shorter_side(self));
  launch(QrFactorization{}, self, {factors, tau});
  return {factors, tau};
}

Tensor linalg_householder_product(const Tensor& self, const Tensor& tau) {
  check_matrices(self);
  TAPER_CHECK(self.size(-2) >= self.size(-1), "expected no more columns than rows, got ", self);
  return first_columns_of_q(self, tau, self.size(-1));
}

Tensor orgqr(const Tensor& self, const Tensor& tau) {
  return linalg_householder_product(self, tau);
}

Tensor ormqr(const Tensor& self, const Tensor& tau, const Tensor& other, bool left,
             bool transpose) {
  const Tensor reflectors = reflectors_of(self, tau);
  TAPER_CHECK(other.dtype() == self.dtype() && other.dim() == self.dim() &&
                  batch_sizes(other) == batch_sizes(self) &&
                  other.size(left ? -2 : -1) == self.size(-2),
              "expected the dtype and batch of ", self, ", and ", self.size(-2),
              left ? " rows" : " columns", ", got ", other);
  if (Tracker::of({self, tau, other}) != nullptr) {
    return left ? reflected(reflectors, tau, other, transpose)
                : reflected(reflectors, tau, other.mT(), !transpose).mT();
  }
  Tensor product = new_column_major(other, other.sizes());
  launch(MultiplyByQ{transpose == left}, {reflectors, tau, left ? other : other.mT()},
         left ? product : product.mT());
  return product;
}

std::tuple<Tensor, Tensor> linalg_qr(const Tensor& self, std::string_view mode) {
  TAPER_CHECK(mode == "reduced" || mode == "complete" || mode == "r",
              "expected the mode 'reduced', 'complete' or 'r', got '", mode, "'");
  const auto [q, r] = as_one_step(QrStep{mode != "r"}, self, [&] {
    const auto [factors, tau] = geqrf(self);
    const int64_t inner = mode == "complete" ? self.size(-2) : shorter_side(self);
    return std::array{mode == "r" ? left_out(self) : first_columns_of_q(factors, tau, inner),
                      factors.narrow(-2, 0, inner).mT().tril().mT()};
  });
  return {q, r};
}

std::tuple<Tensor, Tensor> qr(const Tensor& self, bool some) {
  return linalg_qr(self, some ? "reduced" : "complete");
}

namespace {

constexpr std::array kRows{
    op<linalg_lu_factor>("aten::linalg_lu_factor", "A, *, pivot=True"),
    op<linalg_lu_factor_ex>("aten::linalg_lu_factor_ex", "A, *, pivot=True, check_errors=False"),
    op("aten::_lu_with_info", "self, pivot=True, check_errors=True",
       [](const Tensor& self, bool pivot, bool /*check_errors, which PyTorch ignores too*/) {
         return linalg_lu_factor_ex(self, pivot);
       }),
    op<linalg_lu>("aten::linalg_lu", "A, *, pivot=True"),
    op<lu_unpack>("aten::lu_unpack", "LU_data, LU_pivots, unpack_data=True, unpack_pivots=True"),
    op<det_and_factors>("aten::_linalg_det", "A"),
    op<linalg_det>("aten::linalg_det", "A"),
    op<det>("aten::det", "self"),
    op<slogdet_and_factors>("aten::_linalg_slogdet", "A"),
    op<linalg_slogdet>("aten::linalg_slogdet", "A"),
    op<slogdet>("aten::slogdet", "self"),
    op<logdet>("aten::logdet", "self"),
    op<linalg_cholesky>("aten::linalg_cholesky", "self, *, upper=False"),
    op<linalg_cholesky_ex>("aten::linalg_cholesky_ex", "self, *, upper=False, check_errors=False"),
    op<cholesky>("aten::cholesky", "self, upper=False"),
    op<geqrf>("aten::geqrf", "self"),
    op<linalg_householder_product>("aten::linalg_householder_product", "input, tau"),
    op<orgqr>("aten::orgqr", "self, input2"),
    op<ormqr>("aten::ormqr", "self, input2, input3, left=True, transpose=False"),
    op<linalg_qr>("aten::linalg_qr", "A, mode='reduced'"),
    op<qr>("aten::qr", "self, some=True"),
};

}  // namespace

OpList factorizations_ops() { return selected<kRows>(); }

}  // namespace taper
