// Products of more than matrices, powers and norms of matrices, and norms of weights.
#include "taper/ops/linear_algebra.h"

#include <algorithm>
#include <cmath>

#include "backends/blas/lapack/kernels.h"
#include "core/check.h"
#include "core/dispatch.h"
#include "core/primitive.h"
#include "core/shape.h"
#include "ops/geometry.h"
#include "ops/matrices.h"
#include "ops/own_derivative.h"
#include "ops/row.h"
#include "taper/ops/joins.h"
#include "taper/ops/solvers.h"
#include "taper/ops/spectral.h"

namespace taper {
namespace {

using OptionalDtype = std::optional<ScalarType>;

struct MatrixExponential {
  static constexpr PrimitiveTraits kTraits{.name = "matrix exponential"};

  static void run(Operands inputs, Operands outputs) { lapack::exponential(inputs[0], outputs[0]); }

  static Kept kept(Places /*wanted*/) { return {.inputs = {0}}; }

  // The exponential of [[A, E], [0, A]] has the derivative at A towards E in its corner. E is
  // scaled to 1, since a large one would cost accuracy.
  static void derive(Backward& pass) {
    const Tensor a = pass.input(0).mT();
    if (a.numel() == 0) return pass.give_zeros(0);
    const Tensor largest = as_constant(pass.gradient()).abs().amax({-2, -1}, /*keepdim=*/true);
    const Tensor scale = where(largest == 0, 1, largest);
    const Tensor blocks =
        cat({cat({a, pass.gradient() / scale}, -1), cat({zeros_like(a), a}, -1)}, -2);
    pass.give(0, linalg_matrix_exp(blocks).slice(-2, 0, a.size(-1)).slice(-1, a.size(-1)) * scale);
  }
};

// The matrix whose columns run over `summed`. The other sizes are appended to `kept`.
Tensor as_matrix(const Tensor& tensor, const Dims& summed, Dims& kept) {
  Dims order;
  Dims sizes{1, 1};
  for (const int64_t dim : all_dims(tensor)) {
    const bool is_summed = std::ranges::count(summed, dim) > 0;
    sizes[is_summed ? 1 : 0] *= tensor.size(dim);
    if (is_summed) continue;
    order.push_back(dim);
    kept.push_back(tensor.size(dim));
  }
  for (const int64_t dim : summed) order.push_back(dim);
  return tensor.permute(order).reshape(sizes);
}

Dims matrix_dims(const Tensor& self, IntArrayRef dim) {
  TAPER_CHECK(self.dim() >= 2 && dim.size() == 2, "expected two dimensions of a matrix, got ", dim,
              " of ", self);
  return distinct_dims(dim, self.dim());
}

// They lie along the first of `dims`, and the second has size 1.
Tensor singular_values_along(const Tensor& self, IntArrayRef dims, OptionalDtype dtype) {
  const Tensor matrices = self.to(dtype.value_or(self.dtype())).movedim(dims, {-2, -1});
  return linalg_svdvals(matrices).unsqueeze(-1).movedim({-2, -1}, dims);
}

std::tuple<Tensor, Tensor> weight_and_norm(const Tensor& v, const Tensor& g, int64_t dim) {
  TAPER_CHECK(v.is_floating_point(), "expected a floating-point weight, got ", v);
  const Tensor wide = v.to(compute_type(v.dtype()));
  const Tensor norms = norm_except_dim(wide, 2, dim);
  return {(wide * (g / norms)).to(promoteTypes(v.dtype(), g.dtype())), as_constant(norms)};
}

}  // namespace

Tensor cross(const Tensor& self, const Tensor& other, std::optional<int64_t> dim) {
  if (dim) return linalg_cross(self, other, *dim);
  const IntArrayRef sizes = self.sizes();
  const int64_t first = std::ranges::find(sizes, 3) - sizes.begin();
  TAPER_CHECK(first < self.dim(), "expected a dimension of size 3, got ", self);
  return linalg_cross(self, other, first);
}

Tensor tensordot(const Tensor& self, const Tensor& other, IntArrayRef dims_self,
                 IntArrayRef dims_other) {
  TAPER_CHECK(dims_self.size() == dims_other.size(), "expected equally many dimensions, got ",
              dims_self, " and ", dims_other);
  const Dims left_dims = distinct_dims(dims_self, self.dim());
  const Dims right_dims = distinct_dims(dims_other, other.dim());
  Tensor left = self;
  Tensor right = other;
  for (size_t i = 0; i < left_dims.size(); ++i) {
    const int64_t left_size = self.size(left_dims[i]);
    const int64_t right_size = other.size(right_dims[i]);
    TAPER_CHECK(left_size == right_size || left_size == 1 || right_size == 1,
                "expected equal sizes in the dimensions ", dims_self, " of ", self, " and ",
                dims_other, " of ", other);
    // A factor that broadcasts is taken out of the sum.
    if (left_size == right_size) continue;
    Tensor& terms = left_size == 1 ? right : left;
    terms = terms.sum(left_size == 1 ? right_dims[i] : left_dims[i], true, terms.scalar_type());
  }
  Dims sizes;
  const Tensor rows = as_matrix(left, left_dims, sizes);
  const Tensor columns = as_matrix(right, right_dims, sizes);
  return linear(rows, columns).view(sizes);
}

Tensor bilinear(const Tensor& input1, const Tensor& input2, const Tensor& weight,
                const std::optional<Tensor>& bias) {
  TAPER_CHECK(
      weight.dim() == 3 && input1.dim() > 0 && input1.dim() == input2.dim() &&
          input1.sizes().slice(0, input1.dim() - 1) == input2.sizes().slice(0, input1.dim() - 1) &&
          input1.size(-1) == weight.size(1) && input2.size(-1) == weight.size(2),
      "expected inputs [..., A] and [..., B] and a weight [outputs, A, B], got ", input1, ", ",
      input2, " and ", weight);
  Tensor result = matmul(tensordot(input1, weight, -1, 1), input2.unsqueeze(-1)).squeeze(-1);
  if (!bias || !bias->defined()) return result;
  TAPER_CHECK(bias->sizes().equals({weight.size(0)}), "expected a bias of shape [", weight.size(0),
              "], got ", *bias);
  return result + *bias;
}

Tensor addmv(const Tensor& self, const Tensor& mat, const Tensor& vec, const Scalar& beta,
             const Scalar& alpha) {
  TAPER_CHECK(self.dim() <= 1 && mat.dim() == 2 && vec.dim() == 1,
              "expected a vector, a matrix and a vector, got ", self, ", ", mat, " and ", vec);
  return addmm(self, vec.unsqueeze(0), mat.t(), beta, alpha).squeeze(0);
}

Tensor linalg_matrix_power(const Tensor& self, int64_t n) {
  TAPER_CHECK(self.dim() >= 2 && self.size(-2) == self.size(-1), "expected square matrices, got ",
              self);
  if (n == 0)
    return with_zero_gradient(self,
                              identities(self, self.size(-1)).clone(MemoryFormat::Contiguous));
  if (n == 1) return self.clone(MemoryFormat::Contiguous);
  Tensor square = n < 0 ? linalg_inv(self) : self;
  // PyTorch's order for this power, which decides where NaN goes.
  if (n == 3 || n == -3) return matmul(matmul(square, square), square);
  Tensor result;
  for (; n != 0; n /= 2) {
    if (n % 2 != 0) result = result.defined() ? matmul(result, square) : square;
    if (n / 2 != 0) square = matmul(square, square);
  }
  return result;
}

Tensor matrix_power(const Tensor& self, int64_t n) { return linalg_matrix_power(self, n); }

Tensor linalg_matrix_exp(const Tensor& self) {
  const Tensor wide = self.is_floating_point() ? self.to(compute_type(self.dtype())) : self;
  check_square(wide);
  if (self.size(-1) == 1) return self.exp();
  const Tensor result = wide.new_empty(self.sizes());
  // The transpose has the transposed exponential, and is in LAPACK's layout.
  launch(MatrixExponential{}, wide.mT(), result.mT());
  return result.to(self.dtype());
}

Tensor matrix_exp(const Tensor& self) { return linalg_matrix_exp(self); }

// The largest or smallest of the singular values (order 2), or of the sums of magnitudes in each
// column (1) or row (infinity).
Tensor linalg_matrix_norm(const Tensor& self, const Scalar& ord, IntArrayRef dim, bool keepdim,
                          OptionalDtype dtype) {
  const Dims dims = matrix_dims(self, dim);
  const double order = std::abs(ord.toDouble());
  TAPER_CHECK(order == 1 || order == 2 || std::isinf(order),
              "expected the order 1, 2 or inf, or its negative, got ", ord);
  const Tensor values = order == 2
                            ? singular_values_along(self, dims, dtype)
                            : linalg_vector_norm(self, 1, dims[order == 1 ? 0 : 1], true, dtype);
  if (ord.toDouble() < 0) return values.amin(dims, keepdim);
  // The largest of no values is 0, as their sum is.
  return values.numel() == 0 ? as_constant(values).sum(dims, keepdim) : values.amax(dims, keepdim);
}

Tensor linalg_matrix_norm(const Tensor& self, std::string_view ord, IntArrayRef dim, bool keepdim,
                          OptionalDtype dtype) {
  const Dims dims = matrix_dims(self, dim);
  if (ord == "nuc") return singular_values_along(self, dims, dtype).sum(dims, keepdim);
  TAPER_CHECK(ord == "fro", "expected the order 'fro' or 'nuc', got '", ord, "'");
  return linalg_vector_norm(self, 2, dims, keepdim, dtype);
}

Tensor linalg_norm(const Tensor& self, std::string_view ord, OptionalIntArrayRef dim, bool keepdim,
                   OptionalDtype dtype) {
  return linalg_matrix_norm(self, ord, dim.value_or(all_dims(self)), keepdim, dtype);
}

Tensor linalg_norm(const Tensor& self, const std::optional<Scalar>& ord, OptionalIntArrayRef dim,
                   bool keepdim, OptionalDtype dtype) {
  const Dims dims = dim ? Dims(*dim) : all_dims(self);
  TAPER_CHECK((!dim && !ord) || dims.size() == 1 || dims.size() == 2,
              "expected 1 or 2 dimensions to take the norm over, got ", dims);
  if (ord && dims.size() == 2) return linalg_matrix_norm(self, *ord, dims, keepdim, dtype);
  return linalg_vector_norm(self, ord.value_or(2), dim, keepdim, dtype);
}

Tensor frobenius_norm(const Tensor& self, IntArrayRef dim, bool keepdim) {
  TAPER_CHECK(dim.size() <= 2, "expected at most 2 dimensions, got ", dim);
  return linalg_vector_norm(self, 2, dim, keepdim);
}

Tensor nuclear_norm(const Tensor& self, IntArrayRef dim, bool keepdim) {
  return linalg_matrix_norm(self, "nuc", dim, keepdim);
}

Tensor nuclear_norm(const Tensor& self, bool keepdim) {
  return linalg_norm(self, "nuc", std::nullopt, keepdim);
}

namespace {

template <class Order, class Dim>
using Norm = Tensor(const Tensor&, Order, Dim, bool, OptionalDtype);

#define NORM_FLAGS ", keepdim=False, *, dtype=None"

constexpr std::array kRows{
    op<cross>("aten::cross", "self, other, dim=None"),
    op<linalg_cross>("aten::linalg_cross", "self, other, *, dim=-1"),
    op<tensordot>("aten::tensordot", "self, other, dims_self, dims_other"),
    op<bilinear>("aten::bilinear", "input1, input2, weight, bias=None"),
    op<addmv>("aten::addmv", "self, mat, vec, *, beta=1, alpha=1"),
    op<addr>("aten::addr", "self, vec1, vec2, *, beta=1, alpha=1"),
    op<linalg_vander>("aten::linalg_vander", "x, *, N=None"),
    op<linalg_matrix_power>("aten::linalg_matrix_power", "self, n"),
    op<matrix_power>("aten::matrix_power", "self, n"),
    op<linalg_matrix_exp>("aten::linalg_matrix_exp", "self"),
    op<matrix_exp>("aten::matrix_exp", "self"),
    op<Norm<const std::optional<Scalar>&, OptionalIntArrayRef>, linalg_norm>(
        "aten::linalg_norm", "self, ord=None, dim=None" NORM_FLAGS),
    op<Norm<std::string_view, OptionalIntArrayRef>, linalg_norm>("aten::linalg_norm.ord_str",
                                                                 "self, ord, dim=None" NORM_FLAGS),
    op<Norm<const Scalar&, IntArrayRef>, linalg_matrix_norm>("aten::linalg_matrix_norm",
                                                             "self, ord, dim=[-2, -1]" NORM_FLAGS),
    op<Norm<std::string_view, IntArrayRef>, linalg_matrix_norm>(
        "aten::linalg_matrix_norm.str_ord", "self, ord='fro', dim=[-2, -1]" NORM_FLAGS),
    op<Tensor(const Tensor&, bool), nuclear_norm>("aten::nuclear_norm", "self, keepdim=False"),
    op<Tensor(const Tensor&, IntArrayRef, bool), nuclear_norm>("aten::nuclear_norm.dim",
                                                               "self, dim, keepdim=False"),
    op<frobenius_norm>("aten::frobenius_norm.dim", "self, dim, keepdim=False"),
    op<norm_except_dim>("aten::norm_except_dim", "v, pow=2, dim=0"),
    op<weight_and_norm>("aten::_weight_norm_interface", "v, g, dim=0"),
    op<_weight_norm>("aten::_weight_norm", "v, g, dim=0"),
};

}  // namespace

Tensor linalg_cross(const Tensor& self, const Tensor& other, int64_t dim) {
  TAPER_CHECK(self.dim() == other.dim() && self.dtype() == other.dtype() && self.size(dim) == 3 &&
                  other.size(dim) == 3,
              "expected operands of one rank and dtype, with size 3 in dimension ", dim, ", got ",
              self, " and ", other);
  return (self * other.roll(-1, dim) - self.roll(-1, dim) * other).roll(-1, dim).contiguous();
}

// As in addmm, a beta of 0 keeps NaN in `self` out.
Tensor addr(const Tensor& self, const Tensor& vec1, const Tensor& vec2, const Scalar& beta,
            const Scalar& alpha) {
  TAPER_CHECK(vec1.dim() == 1 && vec2.dim() == 1, "expected two vectors, got ", vec1, " and ",
              vec2);
  const Tensor start = self.expand({vec1.size(0), vec2.size(0)});
  const Tensor zero = zeros_like(start);
  return add(beta.toDouble() == 0 ? zero : add(zero, start, beta), vec1.unsqueeze(1) * vec2, alpha);
}

// The powers 0, 1, ... of each element, along a new last dimension.
Tensor linalg_vander(const Tensor& x, std::optional<int64_t> columns) {
  TAPER_CHECK(x.dtype() != kBool, "expected numbers, got ", x);
  const Tensor bases = at_least_1d(x).unsqueeze(-1);
  Dims sizes = bases.sizes();
  sizes.back() = columns.value_or(bases.size(-2)) - 1;
  TAPER_CHECK(sizes.back() > 0, "expected at least 2 columns, got ", sizes.back() + 1);
  const Tensor powers = bases.expand(sizes).cumprod(-1);
  return cat({powers.new_ones(bases.sizes()), powers}, -1);
}

// Over all dimensions but `dim`, where -1 stands for none.
Tensor norm_except_dim(const Tensor& v, int64_t pow, int64_t dim) {
  if (dim == -1) return linalg_vector_norm(v, pow);
  Dims others = all_dims(v.unsqueeze(-1));
  others.erase_at(wrap_dim(dim, v.dim()));
  // The added dimension keeps the list from being empty, which would mean all.
  return linalg_vector_norm(v.unsqueeze(-1), pow, others, true).squeeze(-1);
}

Tensor _weight_norm(const Tensor& v, const Tensor& g, int64_t dim) {
  return std::get<0>(weight_and_norm(v, g, dim));
}

OpList linear_algebra_ops() { return selected<kRows>(); }

}  // namespace taper
