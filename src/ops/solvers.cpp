// Linear systems, inverses and least squares.
#include "taper/ops/solvers.h"

#include <cctype>
#include <numeric>

#include "backends/blas/lapack/kernels.h"
#include "core/check.h"
#include "core/primitive.h"
#include "core/shape.h"
#include "ops/matrices.h"
#include "ops/own_derivative.h"
#include "ops/row.h"
#include "taper/ops/factorizations.h"
#include "taper/ops/spectral.h"

namespace taper {
namespace {

using lapack::LeastSquaresDriver;

struct LuSolve {
  static constexpr PrimitiveTraits kTraits{.name = "LU solve"};
  bool transposed;

  void run(Operands inputs, Operands outputs) const {
    lapack::lu_solve(inputs[0], inputs[1], inputs[2], transposed, outputs[0]);
  }

  static Kept kept(Places wanted) {
    return {.inputs = {0, 1}, .outputs = wanted.has(0) ? Places{0} : Places()};
  }

  void derive(Backward& pass) const {
    const Tensor lu = pass.input(0);
    const Tensor pivots = pass.input(1);
    const Tensor of_sides = linalg_lu_solve(lu, pivots, pass.gradient(), true, !transposed);
    if (pass.wants(2)) pass.give(2, of_sides);
    if (!pass.wants(0)) return;
    const auto [order, lower, upper] = lu_unpack(lu, pivots);
    const Tensor outer = -matmul(of_sides, pass.output(0).mT());
    const Tensor of_product = matmul(order.mT(), transposed ? outer.mT() : outer);
    pass.give(0, matmul(of_product, upper.mT()).tril(-1) + matmul(lower.mT(), of_product).triu());
  }
};

struct TriangularSolve {
  static constexpr PrimitiveTraits kTraits{.name = "triangular solve"};
  lapack::TriangularSystem system;

  void run(Operands inputs, Operands outputs) const {
    lapack::solve_triangular(inputs[0], inputs[1], system, outputs[0]);
  }

  static Kept kept(Places wanted) {
    return {.inputs = {0}, .outputs = wanted.has(0) ? Places{0} : Places()};
  }

  void derive(Backward& pass) const {
    const Tensor of_sides = linalg_solve_triangular(
        pass.input(0).mT(), pass.gradient(), !system.upper, system.left, system.has_unit_diagonal);
    if (pass.wants(1)) pass.give(1, of_sides);
    if (!pass.wants(0)) return;
    const Tensor solution = pass.output(0).mT();
    const Tensor outer = system.left ? -matmul(of_sides, solution) : -matmul(solution, of_sides);
    const int64_t skipped = system.has_unit_diagonal ? 1 : 0;
    pass.give(0, system.upper ? outer.triu(skipped) : outer.tril(-skipped));
  }
};

// From the gradient of the matrix that it is the Cholesky factor of. As in PyTorch, the triangle
// of zeros gets one too.
Tensor factor_gradient(const Tensor& factor, bool upper, const Tensor& gradient) {
  const Tensor symmetric = gradient + gradient.mT();
  return upper ? matmul(factor, symmetric) : matmul(symmetric, factor);
}

struct CholeskyInverse {
  static constexpr PrimitiveTraits kTraits{.name = "Cholesky inverse"};
  bool upper;

  void run(Operands inputs, Operands outputs) const {
    lapack::cholesky_inverse(inputs[0], upper, outputs[0], outputs[1]);
  }

  static Kept kept(Places /*wanted*/) { return {.inputs = {0}, .outputs = {0}}; }

  void derive(Backward& pass) const {
    const Tensor inverse = pass.output(0);
    pass.give(0, factor_gradient(pass.input(0), upper,
                                 -matmul(inverse, pass.gradient()).matmul(inverse)));
  }
};

struct LeastSquares {
  static constexpr PrimitiveTraits kTraits{.name = "least squares"};
  LeastSquaresDriver driver;
  double rcond;

  void run(Operands inputs, Operands outputs) const {
    lapack::least_squares(inputs[0], inputs[1], driver, rcond,
                          {outputs[0], outputs[1], outputs[2], outputs[3]});
  }
};

// A X = B or X A = B, whose derivative uses the factors again.
struct SolveStep {
  static constexpr PrimitiveTraits kTraits{.name = "solve"};
  enum Input : uint8_t { kMatrices, kSides, kFactors, kPivots };
  bool left;

  static Kept kept(Places /*wanted*/) {
    return {.inputs = {kMatrices, kFactors, kPivots}, .outputs = {0}};
  }

  void derive(Backward& pass) const {
    // The factors are constants, and so do not serve a second derivative.
    const Tensor lu = GradMode::is_enabled()
                          ? std::get<0>(linalg_lu_factor_ex(pass.input(kMatrices)))
                          : pass.input(kFactors);
    const Tensor of_sides =
        linalg_lu_solve(lu, pass.input(kPivots), pass.gradient(), left, /*adjoint=*/true);
    if (pass.wants(kSides)) pass.give(kSides, of_sides);
    pass.give_if_wanted(kMatrices, [&] {
      const Tensor solution = pass.output(0).mT();
      return left ? -matmul(of_sides, solution) : -matmul(solution, of_sides);
    });
  }
};

// Its outputs are the solution and the residuals.
struct LeastSquaresStep {
  static constexpr PrimitiveTraits kTraits{.name = "least squares"};

  static Kept kept(Places /*wanted*/) { return {.inputs = {0, 1}, .outputs = {0}}; }

  static void derive(Backward& pass) {
    const Tensor a = pass.input(0);
    const Tensor b = pass.input(1);
    const Tensor inverse = linalg_pinv(a);
    const Tensor gradient = pass.gradient_or_zeros(0);
    pass.give_if_wanted(
        0, [&] { return pseudo_inverse_gradient(a, inverse, matmul(gradient, b.mT())); });
    pass.give_if_wanted(1, [&] { return matmul(inverse.mT(), gradient); });
    if (!pass.gradient(1).defined() || pass.gradient(1).numel() == 0) return;
    const Tensor solution = pass.output(0);
    const Tensor of_sides = (b - matmul(a, solution)) * (pass.gradient(1).unsqueeze(-2) * 2);
    pass.give_if_wanted(0, [&] { return -matmul(of_sides, solution.mT()); });
    if (pass.wants(1)) pass.give(1, of_sides);
  }
};

// Checks the two sides of A X = B or X A = B, and gives their common batch.
Dims system_batch(const Tensor& a, const Tensor& b, bool left) {
  TAPER_CHECK(b.dim() >= 2 && b.dtype() == a.dtype() && b.size(left ? -2 : -1) == a.size(-2),
              "expected right-hand sides of ", a.dtype(), " with ", a.size(-2),
              left ? " rows" : " columns", " for ", a, ", got ", b);
  return broadcast_sizes(batch_sizes(a), batch_sizes(b));
}

// The solution, the factors, the pivots and the statuses.
std::tuple<Tensor, Tensor, Tensor, Tensor> solve_by_lu(const Tensor& a, const Tensor& b, bool left,
                                                       bool check_errors) {
  check_square(a);
  const bool are_vectors = b.dim() == 1 || b.sizes() == a.sizes().slice(0, a.dim() - 1);
  TAPER_CHECK(left || !are_vectors, "expected matrices for left=False, got the vectors ", b,
              "; use unsqueeze(-2)");
  const Tensor sides = are_vectors ? b.unsqueeze(-1) : b;
  system_batch(a, sides, left);
  const auto [lu, pivots, statuses] = linalg_lu_factor_ex(as_constant(a), true, check_errors);
  Tensor solution = as_one_step(SolveStep{left}, {a, sides, lu, pivots},
                                [&] { return linalg_lu_solve(lu, pivots, sides, left); });
  if (are_vectors) {
    // PyTorch lays out a batch of vectors as if it were a matrix.
    solution = solution.squeeze(-1);
    if (solution.dim() > 1) solution = solution.mT().contiguous().mT();
  }
  return {solution, lu, pivots, statuses};
}

LeastSquaresDriver driver_named(std::string_view name) {
  constexpr std::array<std::string_view, 4> kNames{"gels", "gelsy", "gelsd", "gelss"};
  const auto is_named = [&](std::string_view known) {
    return std::ranges::equal(name, known, {}, [](unsigned char c) { return std::tolower(c); });
  };
  const size_t found = std::ranges::find_if(kNames, is_named) - kNames.begin();
  TAPER_CHECK(found < kNames.size(),
              "expected the driver 'gels', 'gelsy', 'gelsd' or 'gelss', got '", name, "'");
  return LeastSquaresDriver(found);
}

// A result about each matrix of `a` alone, without the repeats that broadcasting gave it.
Tensor once_for_each(const Tensor& a, Tensor result) {
  for (int64_t dim = 0; dim < a.dim() - 2; ++dim) {
    if (result.size(dim) > a.size(dim)) result = result.narrow(dim, 0, 1);
  }
  return result.contiguous();
}

}  // namespace

Tensor linalg_lu_solve(const Tensor& lu, const Tensor& pivots, const Tensor& b, bool left,
                       bool adjoint) {
  check_square(lu);
  check_pivots(lu, pivots);
  const Dims batch = system_batch(lu, b, left);
  // X A = B is the transpose of a system on the left.
  const Tensor sides = expand_batch(left ? b : b.mT(), batch);
  const Tensor solution = new_column_major(lu, sides.sizes());
  launch(LuSolve{adjoint == left}, {expand_batch(lu, batch), expand_batch(pivots, batch, 1), sides},
         solution);
  return left ? solution : solution.mT();
}

Tensor lu_solve(const Tensor& self, const Tensor& lu, const Tensor& pivots) {
  return linalg_lu_solve(lu, pivots, self);
}

std::tuple<Tensor, Tensor> linalg_solve_ex(const Tensor& a, const Tensor& b, bool left,
                                           bool check_errors) {
  const auto [solution, lu, pivots, statuses] = solve_by_lu(a, b, left, check_errors);
  return {solution, statuses};
}

Tensor linalg_solve(const Tensor& a, const Tensor& b, bool left) {
  return std::get<0>(solve_by_lu(a, b, left, true));
}

std::tuple<Tensor, Tensor> linalg_inv_ex(const Tensor& self, bool check_errors) {
  check_square(self);
  return linalg_solve_ex(self, identities(self, self.size(-1)).mT(), true, check_errors);
}

Tensor linalg_inv(const Tensor& self) { return std::get<0>(linalg_inv_ex(self, true)); }

Tensor inverse(const Tensor& self) { return linalg_inv(self); }

Tensor linalg_solve_triangular(const Tensor& a, const Tensor& b, bool upper, bool left,
                               bool unitriangular) {
  check_square(a);
  const Dims batch = system_batch(a, b, left);
  const Tensor sides = expand_batch(b, batch);
  Tensor solution = new_column_major(a, sides.sizes());
  launch(TriangularSolve{{.upper = upper, .left = left, .has_unit_diagonal = unitriangular}},
         {expand_batch(a, batch), sides}, solution);
  return solution;
}

std::tuple<Tensor, Tensor> triangular_solve(const Tensor& self, const Tensor& matrix, bool upper,
                                            bool transpose, bool unitriangular) {
  check_square(matrix);
  const Tensor solution = linalg_solve_triangular(transpose ? matrix.mT() : matrix, self,
                                                  upper != transpose, true, unitriangular);
  return {solution, new_matrices(solution, matrix.size(-1), matrix.size(-1)).copy_(matrix)};
}

Tensor cholesky_solve(const Tensor& self, const Tensor& factor, bool upper) {
  check_square(factor);
  const Tensor lower = upper ? factor.mT() : factor;
  const auto compute = [&] {
    return linalg_solve_triangular(lower.mT(), linalg_solve_triangular(lower, self, false), true);
  };
  const auto rule = [upper](Backward& pass) {
    const Tensor of_sides = cholesky_solve(pass.gradient(), pass.input(1), upper);
    if (pass.wants(0)) pass.give(0, of_sides);
    pass.give_if_wanted(1, [&] {
      return factor_gradient(pass.input(1), upper, -matmul(of_sides, pass.output(0).mT()));
    });
  };
  return with_derivative({self, factor}, {.inputs = {1}, .outputs = {0}}, compute, rule);
}

Tensor cholesky_inverse(const Tensor& self, bool upper) {
  check_square(self);
  Tensor result = new_column_major(self, self.sizes());
  const Tensor statuses = new_statuses(self);
  launch(CholeskyInverse{upper}, self, {result, statuses});
  check_statuses(statuses, MatrixFault::kSingular);
  return result;
}

Tensor linalg_tensorsolve(const Tensor& self, const Tensor& other, OptionalIntArrayRef dims) {
  Dims last(dims ? dims->size() : 0);
  std::iota(last.begin(), last.end(), -std::ssize(last));
  const Tensor a = dims ? self.movedim(*dims, last) : self;
  const int64_t count = other.numel();
  TAPER_CHECK(other.dim() <= a.dim() && element_count(a.sizes().slice(other.dim())) == count,
              "expected as many unknowns in the last dimensions of ", a, " as equations in ",
              other);
  return linalg_solve(a.reshape({count, count}), other.reshape({count}))
      .reshape(a.sizes().slice(other.dim()));
}

Tensor linalg_tensorinv(const Tensor& self, int64_t ind) {
  TAPER_CHECK(ind > 0 && ind <= self.dim(), "expected an ind from 1 to ", self.dim(), ", got ",
              ind);
  const IntArrayRef rows = self.sizes().slice(0, ind);
  const IntArrayRef columns = self.sizes().slice(ind);
  const int64_t count = element_count(rows);
  TAPER_CHECK(element_count(columns) == count, "expected equally many elements in the shapes ",
              rows, " and ", columns);
  return linalg_inv(self.reshape({count, count})).reshape(with_batch(columns, rows));
}

std::tuple<Tensor, Tensor, Tensor, Tensor> linalg_lstsq(const Tensor& a, const Tensor& b,
                                                        std::optional<double> rcond,
                                                        std::optional<std::string_view> driver) {
  check_matrices(a);
  const bool are_vectors = b.dim() == a.dim() - 1;
  TAPER_CHECK(are_vectors || b.dim() == a.dim(), "expected right-hand sides with ", a.dim(), " or ",
              a.dim() - 1, " dimensions for ", a, ", got ", b);
  const LeastSquaresDriver chosen = driver_named(driver.value_or("gelsy"));
  const bool has_rank = chosen != LeastSquaresDriver::kGels;
  const bool has_values = has_rank && chosen != LeastSquaresDriver::kGelsy;
  const Tensor given = are_vectors ? b.unsqueeze(-1) : b;
  const Tensor matrices = expand_batch(as_constant(a), system_batch(a, given, true));
  const int64_t rows = a.size(-2);
  const int64_t columns = a.size(-1);
  const int64_t count = given.size(-1);
  // LAPACK needs a right-hand side even to find the rank.
  const Tensor sides =
      expand_batch(count > 0 ? as_constant(given) : a.new_zeros({rows, 1}), batch_sizes(matrices));

  Tensor tall = new_matrices(matrices, std::max(rows, columns), sides.size(-1));
  const Tensor rank = a.new_empty(batch_sizes(matrices), kLong);
  const Tensor values = new_vectors(matrices, std::min(rows, columns));
  const Tensor statuses = new_statuses(matrices);
  launch(LeastSquares{chosen, rcond.value_or(default_tolerance(a))}, {matrices, sides},
         {tall, rank, values, statuses});
  check_statuses(statuses, has_rank ? MatrixFault::kNoConvergence : MatrixFault::kRankDeficient);

  tall = tall.narrow(-1, 0, count);
  // The shape of the residuals depends on the ranks, so those drivers end a plan's region here.
  const bool has_residuals =
      rows > columns && (has_values ? (rank == columns).all().item<bool>() : !has_rank);
  const auto [solution, residuals] = as_one_step(LeastSquaresStep{}, {a, given}, [&] {
    return std::array{
        tall.narrow(-2, 0, columns),
        has_residuals ? tall.slice(-2, columns).square().sum(-2).contiguous() : left_out(a)};
  });
  return {are_vectors ? solution.squeeze(-1) : solution, residuals,
          has_rank ? once_for_each(a, rank) : left_out(rank),
          has_values ? once_for_each(a, values) : left_out(a)};
}

namespace {

#define SOLVE_FLAGS "A, B, *, left=True, check_errors=False"

constexpr std::array kRows{
    op<linalg_solve>("aten::linalg_solve", "A, B, *, left=True"),
    op<linalg_solve_ex>("aten::linalg_solve_ex", SOLVE_FLAGS),
    op<solve_by_lu>("aten::_linalg_solve_ex", SOLVE_FLAGS),
    op<linalg_lu_solve>("aten::linalg_lu_solve", "LU, pivots, B, *, left=True, adjoint=False"),
    op<lu_solve>("aten::lu_solve", "self, LU_data, LU_pivots"),
    op<linalg_inv>("aten::linalg_inv", "A"),
    op<linalg_inv_ex>("aten::linalg_inv_ex", "A, *, check_errors=False"),
    op<inverse>("aten::inverse", "self"),
    op<linalg_solve_triangular>("aten::linalg_solve_triangular",
                                "self, B, *, upper, left=True, unitriangular=False"),
    op<triangular_solve>("aten::triangular_solve",
                         "self, A, upper=True, transpose=False, unitriangular=False"),
    op<cholesky_solve>("aten::cholesky_solve", "self, input2, upper=False"),
    op<cholesky_inverse>("aten::cholesky_inverse", "self, upper=False"),
    op<linalg_tensorsolve>("aten::linalg_tensorsolve", "self, other, dims=None"),
    op<linalg_tensorinv>("aten::linalg_tensorinv", "self, ind=2"),
    op<linalg_lstsq>("aten::linalg_lstsq", "self, b, rcond=None, *, driver=None"),
};

}  // namespace

OpList solvers_ops() { return selected<kRows>(); }

}  // namespace taper
