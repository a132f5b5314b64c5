// Singular values and eigenvalues, and the pseudo-inverse, rank and condition that follow from
// them.
#include "taper/ops/spectral.h"

#include <limits>

#include "backends/blas/lapack/kernels.h"
#include "core/check.h"
#include "core/primitive.h"
#include "ops/assertions.h"
#include "ops/matrices.h"
#include "ops/own_derivative.h"
#include "ops/row.h"
#include "taper/ops/complex.h"
#include "taper/ops/diagonals.h"
#include "taper/ops/joins.h"
#include "taper/ops/linear_algebra.h"
#include "taper/ops/solvers.h"

namespace taper {
namespace {

using OptionalTensor = std::optional<Tensor>;
using Driver = std::optional<std::string_view>;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Tensor skew(const Tensor& x) { return x - x.mT(); }

// Divides element (i, j) by value j less value i. The diagonal is left as it is.
Tensor over_gaps(const Tensor& x, const Tensor& values) {
  const Tensor gaps = values.unsqueeze(-2) - values.unsqueeze(-1);
  return x / (gaps + eye(values.size(-1), values.options().dtype(toRealValueType(values.dtype()))));
}

// Its outputs are U, the values and Vh. Vectors beyond the shorter side are arbitrary, and so pass
// no gradient on.
struct SvdStep {
  static constexpr PrimitiveTraits kTraits{.name = "singular value decomposition"};

  static Kept kept(Places /*wanted*/) { return {.outputs = {0, 1, 2}}; }

  static void derive(Backward& pass) {
    const Tensor values = pass.output(1);
    const auto thin = [&](const Tensor& x) { return x.slice(-1, 0, values.size(-1)); };
    const Tensor u = thin(pass.output(0));
    const Tensor v = thin(pass.output(2).mT());
    const Tensor row = values.unsqueeze(-2);
    if (pass.gradient(1).defined())
      pass.give(0, matmul(u * pass.gradient(1).unsqueeze(-2), v.mT()));
    if (!pass.gradient(0).defined() && !pass.gradient(2).defined()) return;
    const Tensor of_u = thin(pass.gradient_or_zeros(0));
    const Tensor of_v = thin(pass.gradient_or_zeros(2).mT());
    const Tensor turns = skew(matmul(u.mT(), of_u)) * row + row.mT() * skew(matmul(v.mT(), of_v));
    pass.give(0, matmul(u, over_gaps(turns, values.square())).matmul(v.mT()));
    // The basis on the longer side can also leave its span.
    const auto outward = [&](const Tensor& basis, const Tensor& gradient) {
      return (gradient - matmul(basis, matmul(basis.mT(), gradient))) / row;
    };
    if (u.size(-2) > v.size(-2)) pass.give(0, matmul(outward(u, of_u), v.mT()));
    if (u.size(-2) < v.size(-2)) pass.give(0, matmul(u, outward(v, of_v).mT()));
  }
};

// A^-1 B for complex matrices, as a real system of twice the size.
Tensor solve_complex(const Tensor& a, const Tensor& b) {
  const Tensor blocks = cat({cat({real(a), -imag(a)}, -1), cat({imag(a), real(a)}, -1)}, -2);
  const Tensor parts = linalg_solve(blocks, cat({real(b), imag(b)}, -2));
  return complex(parts.slice(-2, 0, a.size(-1)), parts.slice(-2, a.size(-1)));
}

// Its outputs are the values and the vectors.
struct EigenStep {
  static constexpr PrimitiveTraits kTraits{.name = "eigendecomposition"};

  static Kept kept(Places /*wanted*/) { return {.outputs = {0, 1}}; }

  static void derive(Backward& pass) {
    const Tensor vectors = pass.output(1);
    const Tensor adjoint = conj(vectors.mT());
    Tensor inner = diag_embed(pass.gradient_or_zeros(0));
    if (pass.gradient(1).defined()) {
      const Tensor products = matmul(adjoint, pass.gradient(1));
      const Tensor along = products.diagonal(0, -2, -1).unsqueeze(-2);
      assert_all(imag(along).abs() <= 1e-2,
                 "expected a loss that does not depend on the phases of eigenvectors, which are "
                 "arbitrary");
      // The vectors keep their length.
      const Tensor turns = products - matmul(adjoint, vectors) * real(along);
      inner = inner + over_gaps(turns.tril(-1) + turns.triu(1), conj(pass.output(0)));
    }
    pass.give(0, real(solve_complex(adjoint, matmul(inner, adjoint))));
  }
};

struct SingularValueDecomposition {
  static constexpr PrimitiveTraits kTraits{.name = "singular value decomposition"};

  static void run(Operands inputs, Operands outputs) {
    lapack::svd(inputs[0], outputs[0], outputs[1], outputs[2], outputs[3]);
  }
};

struct SymmetricEigendecomposition {
  static constexpr PrimitiveTraits kTraits{.name = "symmetric eigendecomposition"};
  bool upper;

  void run(Operands inputs, Operands outputs) const {
    lapack::symmetric_eigen(inputs[0], upper, outputs[0], outputs[1], outputs[2]);
  }

  static Kept kept(Places /*wanted*/) { return {.outputs = {0, 1}}; }

  // As in PyTorch, both triangles of the input share the gradient.
  static void derive(Backward& pass) {
    const Tensor vectors = pass.output(1);
    Tensor inner = diag_embed(pass.gradient_or_zeros(0));
    if (pass.gradient(1).defined()) {
      inner = inner + over_gaps(skew(matmul(vectors.mT(), pass.gradient(1))) / 2, pass.output(0));
    }
    pass.give(0, matmul(vectors, inner).matmul(vectors.mT()));
  }
};

struct Eigendecomposition {
  static constexpr PrimitiveTraits kTraits{.name = "eigendecomposition"};

  static void run(Operands inputs, Operands outputs) {
    lapack::eigen(inputs[0], outputs[0], outputs[1], outputs[2]);
  }
};

std::array<Tensor, 3> singular_parts(const Tensor& self, bool full_matrices, bool compute_uv) {
  check_matrices(self);
  const int64_t rows = compute_uv ? self.size(-2) : 0;
  const int64_t columns = compute_uv ? self.size(-1) : 0;
  const Tensor u = new_matrices(self, rows, full_matrices ? rows : std::min(rows, columns));
  const Tensor vh = new_matrices(self, full_matrices ? columns : std::min(rows, columns), columns);
  const Tensor values = new_vectors(self, shorter_side(self));
  if (self.numel() > 0) {
    const Tensor statuses = new_statuses(self);
    launch(SingularValueDecomposition{}, self, {u, values, vh, statuses});
    check_statuses(statuses, MatrixFault::kNoConvergence);
  } else if (full_matrices) {
    u.copy_(identities(self, rows));
    vh.copy_(identities(self, columns));
  }
  return {u, values, vh};
}

// The gradient of any values needs the vectors.
bool needs_vectors(const Tensor& self, bool are_asked_for) {
  return are_asked_for || Tracker::of(self) != nullptr;
}

std::tuple<Tensor, Tensor, Tensor> decompose(const Tensor& self, bool full_matrices,
                                             bool compute_uv, Driver /*driver*/ = {}) {
  const bool has_vectors = needs_vectors(self, compute_uv);
  const auto [u, values, vh] = as_one_step(SvdStep{}, self, [&] {
    return singular_parts(self, full_matrices && compute_uv, has_vectors);
  });
  return {compute_uv ? u : left_out(self), values, compute_uv ? vh : left_out(self)};
}

std::tuple<Tensor, Tensor> symmetric_eigen(const Tensor& self, std::string_view uplo,
                                           bool compute_v) {
  check_square(self);
  const bool upper = uplo == "U" || uplo == "u";
  TAPER_CHECK(upper || uplo == "L" || uplo == "l", "expected the triangle 'L' or 'U', got '", uplo,
              "'");
  const int64_t order = needs_vectors(self, compute_v) ? self.size(-1) : 0;
  const Tensor values = new_vectors(self, self.size(-1));
  const Tensor vectors = new_matrices(self, order, order);
  const Tensor statuses = new_statuses(self);
  launch(SymmetricEigendecomposition{upper}, self, {values, vectors, statuses});
  check_statuses(statuses, MatrixFault::kNoConvergence);
  return {values, compute_v ? vectors : left_out(self)};
}

std::tuple<Tensor, Tensor> eigen(const Tensor& self, bool has_vectors) {
  check_square(self);
  const int64_t order = needs_vectors(self, has_vectors) ? self.size(-1) : 0;
  const Tensor values = self.new_empty(with_batch(batch_sizes(self), {self.size(-1), 2}));
  const Tensor vectors = self.new_empty(with_batch(batch_sizes(self), {order, order, 2}));
  const Tensor statuses = new_statuses(self);
  launch(Eigendecomposition{}, as_constant(self), {values, vectors, statuses});
  check_statuses(statuses, MatrixFault::kNoConvergence);
  const auto results = as_one_step(EigenStep{}, self, [&] {
    return std::array{view_as_complex(values), view_as_complex(vectors).mT()};
  });
  return {results[0], results[1]};
}

// Which of the singular values of `self`, in `magnitudes`, count as more than 0.
Tensor significant(const Tensor& self, const Tensor& magnitudes, const OptionalTensor& atol,
                   const OptionalTensor& rtol) {
  for (const OptionalTensor& tolerance : {atol, rtol}) {
    TAPER_CHECK(!tolerance || !tolerance->is_complex(), "expected a real tolerance, got ",
                *tolerance);
  }
  if (self.numel() == 0) return magnitudes > 0;
  const Tensor absolute = atol ? atol->to(self.device()) : self.new_zeros({});
  const Tensor relative = rtol ? rtol->to(self.device())
                               : where(absolute > 0, 0, self.new_full({}, default_tolerance(self)));
  return magnitudes > maximum(absolute, relative * magnitudes.amax(-1)).unsqueeze(-1);
}

Tensor pseudo_inverse(const Tensor& self, const OptionalTensor& atol, const OptionalTensor& rtol,
                      bool hermitian) {
  Tensor u;
  Tensor values;
  Tensor vh;
  if (hermitian) {
    std::tie(values, u) = linalg_eigh(self);
    vh = u.mT();
  } else {
    std::tie(u, values, vh) = linalg_svd(self, false);
  }
  const Tensor inverted =
      where(significant(self, values.abs(), atol, rtol), values.reciprocal(), 0);
  return matmul(vh.mT() * inverted.unsqueeze(-2), u.mT());
}

OptionalTensor as_tolerance(const Tensor& self, std::optional<double> value) {
  return value ? OptionalTensor(self.new_full({}, *value)) : std::nullopt;
}

template <class Order>
Tensor condition_by_inverse(const Tensor& self, const Order& order) {
  const auto [inverses, statuses] = linalg_inv_ex(self);
  const Tensor product = linalg_matrix_norm(self, order) * linalg_matrix_norm(inverses, order);
  return product.masked_fill((statuses > 0) | product.isnan(), kInfinity);
}

}  // namespace

std::tuple<Tensor, Tensor, Tensor> linalg_svd(const Tensor& self, bool full_matrices,
                                              Driver /*driver*/) {
  return decompose(self, full_matrices, true);
}

Tensor linalg_svdvals(const Tensor& self, Driver /*driver*/) {
  return std::get<1>(decompose(self, false, false));
}

std::tuple<Tensor, Tensor, Tensor> svd(const Tensor& self, bool some, bool compute_uv) {
  const auto [u, values, vh] = decompose(self, !some, compute_uv);
  if (compute_uv) return {u, values, vh.mT()};
  return {new_matrices(self, self.size(-2), self.size(-2)).zero_().mT(), values,
          new_matrices(self, self.size(-1), self.size(-1)).zero_()};
}

std::tuple<Tensor, Tensor> linalg_eigh(const Tensor& self, std::string_view uplo) {
  return symmetric_eigen(self, uplo, true);
}

Tensor linalg_eigvalsh(const Tensor& self, std::string_view uplo) {
  return std::get<0>(symmetric_eigen(self, uplo, false));
}

std::tuple<Tensor, Tensor> linalg_eig(const Tensor& self) { return eigen(self, true); }

Tensor linalg_eigvals(const Tensor& self) { return std::get<0>(eigen(self, false)); }

Tensor linalg_pinv(const Tensor& self, const OptionalTensor& atol, const OptionalTensor& rtol,
                   bool hermitian) {
  // Unlike that of the decomposition, this derivative holds for equal singular values.
  const auto rule = [](Backward& pass) {
    pass.give(0, pseudo_inverse_gradient(pass.input(0), pass.output(0), pass.gradient()));
  };
  const auto compute = [&] { return pseudo_inverse(self, atol, rtol, hermitian); };
  return with_derivative(self, {.inputs = {0}, .outputs = {0}}, compute, rule);
}

Tensor linalg_pinv(const Tensor& self, std::optional<double> atol, std::optional<double> rtol,
                   bool hermitian) {
  return linalg_pinv(self, as_tolerance(self, atol), as_tolerance(self, rtol), hermitian);
}

Tensor linalg_pinv(const Tensor& self, double rcond, bool hermitian) {
  return linalg_pinv(self, std::nullopt, as_tolerance(self, rcond), hermitian);
}

Tensor linalg_pinv(const Tensor& self, const Tensor& rcond, bool hermitian) {
  return linalg_pinv(self, std::nullopt, rcond, hermitian);
}

Tensor pinverse(const Tensor& self, double rcond) { return linalg_pinv(self, rcond); }

Tensor linalg_matrix_rank(const Tensor& self, const OptionalTensor& atol,
                          const OptionalTensor& rtol, bool hermitian) {
  const Tensor magnitudes = hermitian ? linalg_eigvalsh(self).abs() : linalg_svdvals(self);
  return significant(self, magnitudes, atol, rtol).sum(-1);
}

Tensor linalg_matrix_rank(const Tensor& self, std::optional<double> atol,
                          std::optional<double> rtol, bool hermitian) {
  return linalg_matrix_rank(self, as_tolerance(self, atol), as_tolerance(self, rtol), hermitian);
}

Tensor linalg_matrix_rank(const Tensor& self, double tol, bool hermitian) {
  return linalg_matrix_rank(self, self.new_full({}, tol), hermitian);
}

Tensor linalg_matrix_rank(const Tensor& self, const Tensor& tol, bool hermitian) {
  return linalg_matrix_rank(self, tol, as_tolerance(self, 0), hermitian);
}

Tensor linalg_cond(const Tensor& self, const std::optional<Scalar>& p) {
  check_matrices(self);
  const double order = p.value_or(2).toDouble();
  if (self.numel() == 0) return self.new_zeros(batch_sizes(self));
  if (std::abs(order) != 2) return condition_by_inverse(self, *p);
  const Tensor values = linalg_svdvals(self);
  const Tensor largest = values.select(-1, 0);
  const Tensor smallest = values.select(-1, -1);
  return order > 0 ? largest / smallest : smallest / largest;
}

Tensor linalg_cond(const Tensor& self, std::string_view p) {
  if (p != "nuc") return condition_by_inverse(self, p);
  check_square(self);
  const Tensor values = linalg_svdvals(self);
  return values.sum(-1) * values.reciprocal().sum(-1);
}

namespace {

template <class... Rest>
using Taking = Tensor(const Tensor&, Rest...);
using ByTensors = Taking<const OptionalTensor&, const OptionalTensor&, bool>;
using ByNumbers = Taking<std::optional<double>, std::optional<double>, bool>;

#define TOLERANCES ", *, atol=None, rtol=None, hermitian=False"

constexpr std::array kRows{
    op<decompose>("aten::_linalg_svd", "A, full_matrices=False, compute_uv=True, *, driver=None"),
    op<linalg_svd>("aten::linalg_svd", "A, full_matrices=True, *, driver=None"),
    op<linalg_svdvals>("aten::linalg_svdvals", "A, *, driver=None"),
    op<svd>("aten::svd", "self, some=True, compute_uv=True"),
    op<symmetric_eigen>("aten::_linalg_eigh", "A, UPLO='L', compute_v=True"),
    op<linalg_eigh>("aten::linalg_eigh", "self, UPLO='L'"),
    op<linalg_eigvalsh>("aten::linalg_eigvalsh", "self, UPLO='L'"),
    op<linalg_eig>("aten::linalg_eig", "self"),
    op<linalg_eigvals>("aten::linalg_eigvals", "self"),
    op<linalg_eigvals>("aten::_linalg_eigvals", "self"),
    op<ByTensors, linalg_pinv>("aten::linalg_pinv.atol_rtol_tensor", "self" TOLERANCES),
    op<ByNumbers, linalg_pinv>("aten::linalg_pinv.atol_rtol_float", "self" TOLERANCES),
    op<Taking<double, bool>, linalg_pinv>("aten::linalg_pinv", "self, rcond, hermitian=False"),
    op<Taking<const Tensor&, bool>, linalg_pinv>("aten::linalg_pinv.rcond_tensor",
                                                 "self, rcond, hermitian=False"),
    op<pinverse>("aten::pinverse", "self, rcond=1e-15"),
    op<ByTensors, linalg_matrix_rank>("aten::linalg_matrix_rank.atol_rtol_tensor",
                                      "input" TOLERANCES),
    op<ByNumbers, linalg_matrix_rank>("aten::linalg_matrix_rank.atol_rtol_float",
                                      "self" TOLERANCES),
    op<Taking<double, bool>, linalg_matrix_rank>("aten::linalg_matrix_rank",
                                                 "self, tol, hermitian=False"),
    op<Taking<const Tensor&, bool>, linalg_matrix_rank>("aten::linalg_matrix_rank.tol_tensor",
                                                        "input, tol, hermitian=False"),
    op<Taking<const std::optional<Scalar>&>, linalg_cond>("aten::linalg_cond", "self, p=None"),
    op<Taking<std::string_view>, linalg_cond>("aten::linalg_cond.p_str", "self, p"),
};

}  // namespace

OpList spectral_ops() { return selected<kRows>(); }

}  // namespace taper
