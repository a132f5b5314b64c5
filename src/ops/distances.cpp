// Distances and similarities between vectors.
#include "taper/ops/distances.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"
#include "core/shape.h"
#include "ops/own_derivative.h"
#include "ops/promotion.h"
#include "ops/row.h"
#include "taper/ops/joins.h"
#include "taper/ops/literals.h"

namespace taper {
namespace {

constexpr int64_t kAlwaysByProduct = 1;
constexpr int64_t kNeverByProduct = 2;

void check_rows(const Tensor& x1, const Tensor& x2, double p) {
  TAPER_CHECK(x1.dim() >= 2 && x2.dim() >= 2 && x1.size(-1) == x2.size(-1) &&
                  x1.is_floating_point() && x1.dtype() == x2.dtype(),
              "expected floating-point rows of one length and dtype, got ", x1, " and ", x2);
  TAPER_CHECK(p >= 0, "expected a p of at least 0, got ", p);
}

// The norm of order `p` along the last dimension.
Tensor length_of(const Tensor& differences, double p) {
  // With no features every distance is 0, though an infinite norm would refuse. The count of
  // differences keeps a NaN, which a norm of order 0 would count as 1.
  if (p == 0 || differences.size(-1) == 0) return differences.abs().ceil().clamp_max(1).sum(-1);
  return linalg_vector_norm(differences, p, -1);
}

// As `length_of`, except that the largest difference passes over NaN. So does PyTorch's `cdist`,
// but not its `pdist`.
Tensor length_without_nan(const Tensor& differences, double p) {
  return length_of(std::isinf(p) ? differences.nan_to_num(0, p, p) : differences, p);
}

// It takes a few rows of `x1` at a time, so that the differences stay in cache.
Tensor distances_by_differences(const Tensor& x1, const Tensor& x2, double p,
                                Tensor (*length)(const Tensor&, double)) {
  constexpr int64_t kMostDifferences = 1 << 18;
  constexpr int64_t kMostParts = 256;
  const int64_t rows = std::max(
      {kMostDifferences / std::max<int64_t>(x2.numel(), 1), x1.size(-2) / kMostParts, int64_t{1}});
  std::vector<Tensor> parts = x1.split(rows, -2);
  for (Tensor& part : parts) part = length(part.unsqueeze(-2) - x2.unsqueeze(-3), p);
  return parts.size() == 1 ? parts[0] : cat(parts, -2);
}

// The squared lengths join the product as two more features. Near points cancel badly, so summing
// in PyTorch's order matters.
Tensor distances_by_product(const Tensor& x1, const Tensor& x2) {
  const Tensor first = x1.square().sum(-1, true);
  const Tensor second = x2.square().sum(-1, true);
  const Tensor left = cat({x1 * -2, first, ones_like(first)}, -1);
  const Tensor right = cat({x2, ones_like(second), second}, -1);
  return root_of_squares(matmul(left, right.mT()).clamp_min(0));
}

}  // namespace

Tensor cdist(const Tensor& x1, const Tensor& x2, double p, std::optional<int64_t> compute_mode) {
  check_rows(x1, x2, p);
  const int64_t mode = compute_mode.value_or(0);
  TAPER_CHECK(mode >= 0 && mode <= kNeverByProduct, "expected the compute_mode 0, 1 or 2, got ",
              mode);
  const bool is_large = std::max(x1.size(-2), x2.size(-2)) > 25;
  const bool by_product = p == 2 && (mode == kAlwaysByProduct || (mode == 0 && is_large));
  return (by_product ? distances_by_product(x1, x2)
                     : distances_by_differences(x1, x2, p, length_without_nan))
      .contiguous();
}

Tensor pdist(const Tensor& self, double p) {
  TAPER_CHECK(self.dim() == 2, "expected a matrix, got ", self);
  check_rows(self, self, p);
  const Tensor all = distances_by_differences(self, self, p, length_of);
  const int64_t rows = self.size(0);
  std::vector<int64_t> above_diagonal;
  above_diagonal.reserve(rows * (rows - 1) / 2);
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = row + 1; column < rows; ++column)
      above_diagonal.push_back(row * rows + column);
  }
  return all.take(tensor(above_diagonal, self.options().dtype(kLong)));
}

Tensor pairwise_distance(const Tensor& x1, const Tensor& x2, double p, double eps, bool keepdim) {
  return linalg_vector_norm(x1 - x2 + eps, p, -1, keepdim);
}

Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, int64_t dim, double eps) {
  const ScalarType dtype = result_type({x1, x2});
  TAPER_CHECK(isFloatingType(dtype), "expected floating-point vectors, got ", x1, " and ", x2);
  TAPER_CHECK(eps >= 0, "expected an eps of at least 0, got ", eps);
  const Dims sizes = broadcast_sizes(x1.sizes(), x2.sizes());
  const auto direction = [&](const Tensor& x) {
    const Tensor vectors = x.to(dtype).expand(sizes);
    return vectors / linalg_vector_norm(vectors, 2, dim, true).clamp_min(eps);
  };
  return (direction(x1) * direction(x2)).sum(dim);
}

namespace {

constexpr std::array kRows{
    op<cdist>("aten::cdist", "x1, x2, p=2., compute_mode=None"),
    op<cdist>("aten::_cdist_forward", "x1, x2, p, compute_mode"),
    op("aten::_euclidean_dist", "x1, x2",
       [](const Tensor& x1, const Tensor& x2) { return cdist(x1, x2, 2, kAlwaysByProduct); }),
    op<dist>("aten::dist", "self, other, p=2"),
    op<pdist>("aten::pdist", "self, p=2."),
    op<pdist>("aten::_pdist_forward", "self, p=2."),
    op<pairwise_distance>("aten::pairwise_distance", "x1, x2, p=2., eps=1e-06, keepdim=False"),
    op<cosine_similarity>("aten::cosine_similarity", "x1, x2, dim=1, eps=1e-08"),
};

}  // namespace

Tensor dist(const Tensor& self, const Tensor& other, const Scalar& p) {
  return norm(self - other, p);
}

OpList distances_ops() { return selected<kRows>(); }

}  // namespace taper
