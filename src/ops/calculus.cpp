// Integrals and derivatives of a function, from its samples.
#include <vector>

#include "core/check.h"
#include "core/shape.h"
#include "ops/geometry.h"
#include "ops/row.h"
#include "taper/ops/calculus.h"
#include "taper/ops/joins.h"

namespace taper {
namespace {

// The distances between neighbouring places `x`, in a shape that broadcasts with `y`.
Tensor steps_along(const Tensor& y, const Tensor& x, int64_t dim) {
  TAPER_CHECK(x.dtype() != kBool && (x.dim() != 1 || x.size(0) == y.size(dim)),
              "expected a place for each of ", y.size(dim), " samples, got ", x);
  Dims sizes = x.sizes();
  while (std::ssize(sizes) < y.dim())
    sizes.insert_at(x.dim() == 1 && std::ssize(sizes) > dim ? sizes.size() : 0, 1);
  return diff(x.view(sizes), 1, dim);
}

// Twice the mean height of each trapezoid.
Tensor neighbour_sums(const Tensor& y, int64_t dim) {
  TAPER_CHECK(y.dtype() != kBool, "expected numbers, got ", y);
  return y.slice(dim, 0, -1) + y.slice(dim, 1);
}

Tensor trapezoid_by_step(const Tensor& y, const Scalar& dx, int64_t dim) {
  if (y.size(dim) == 0) return neighbour_sums(y, dim).sum(dim) * dx.toDouble();
  TAPER_CHECK(y.dtype() != kBool, "expected numbers, got ", y);
  // As in PyTorch, the ends are taken off again, which makes NaN of an infinite one.
  return (y.sum(dim) - (y.select(dim, 0) + y.select(dim, -1)) * 0.5) * dx.toDouble();
}

Tensor cumulative_trapezoid_by_step(const Tensor& y, const Scalar& dx, int64_t dim) {
  return (neighbour_sums(y, dim) * (dx.toDouble() / 2)).cumsum(dim);
}

// The slopes inside, and of the lines or parabolas through the samples at each end.
Tensor slopes_by_step(const Tensor& y, const Scalar& step, int64_t dim, int64_t edge_order) {
  const auto at = [&](int64_t index) { return y.narrow(dim, index, 1); };
  const Tensor first = edge_order == 1 ? at(1) - at(0) : at(0) * -1.5 + at(1) * 2 - at(2) * 0.5;
  const Tensor last = edge_order == 1 ? at(-1) - at(-2) : at(-3) * 0.5 - at(-2) * 2 + at(-1) * 1.5;
  return cat({first / step, (y.slice(dim, 2) - y.slice(dim, 0, -2)) / step / 2, last / step}, dim);
}

// The same for samples at the places `x`.
Tensor slopes_at(const Tensor& y, const Tensor& x, int64_t dim, int64_t edge_order) {
  TAPER_CHECK(x.dim() == 1, "expected a vector of places, got ", x);
  const Tensor steps = steps_along(y, x, dim);
  // Of the parabolas through `count` triples from `start` on, at the triples' element `place`.
  const auto of_parabolas = [&](int64_t start, int64_t count, int place) {
    const Tensor early = steps.narrow(dim, start, count);
    const Tensor late = steps.narrow(dim, start + 1, count);
    const Tensor both = early + late;
    // Twice the distance from the first sample.
    const Tensor reach = (place == 0 ? zeros_like(early) : place == 1 ? early : both) * 2;
    return (reach - early - both) / (early * both) * y.narrow(dim, start, count) +
           (both - reach) / (early * late) * y.narrow(dim, start + 1, count) +
           (reach - early) / (both * late) * y.narrow(dim, start + 2, count);
  };
  const auto of_line = [&](int64_t start) {
    return diff(y.narrow(dim, start, 2), 1, dim) / steps.narrow(dim, start, 1);
  };
  const int64_t inner = y.size(dim) - 2;
  return cat({edge_order == 1 ? of_line(0) : of_parabolas(0, 1, 0), of_parabolas(0, inner, 1),
              edge_order == 1 ? of_line(inner) : of_parabolas(inner - 1, 1, 2)},
             dim);
}

// `spacing` is a step for all dimensions, or a list with a step or a vector of places for each.
std::vector<Tensor> gradients(const Tensor& self, const IValue& spacing, IntArrayRef dims,
                              int64_t edge_order) {
  TAPER_CHECK(self.dtype() != kByte, "expected a dtype with a sign, got ", self);
  TAPER_CHECK(edge_order == 1 || edge_order == 2, "expected an edge_order of 1 or 2, got ",
              edge_order);
  const size_t count = distinct_dims(dims, self.dim()).size();
  TAPER_CHECK(!spacing.isList() || spacing.toListRef().size() == count, "expected ", count,
              " spacings, got ", spacing.toListRef().size());
  std::vector<Tensor> slopes;
  for (size_t i = 0; i < count; ++i) {
    const int64_t dim = wrap_dim(dims[i], self.dim());
    TAPER_CHECK(self.size(dim) > edge_order, "expected more than ", edge_order,
                " samples along dimension ", dim, ", got ", self);
    const IValue& own = spacing.isList() ? spacing.toListRef()[i] : spacing;
    slopes.push_back(own.isTensor() ? slopes_at(self, own.toTensor(), dim, edge_order)
                                    : slopes_by_step(self, own.toScalar(), dim, edge_order));
  }
  return slopes;
}

std::vector<Tensor> gradient_along(const Tensor& self, const IValue& spacing,
                                   std::optional<int64_t> dim, int64_t edge_order) {
  return gradients(self, spacing, dim ? Dims{*dim} : all_dims(self), edge_order);
}

using AtPlaces = Tensor(const Tensor&, const Tensor&, int64_t);

#define ALONG_ONE "self, *, spacing, dim=None, edge_order=1"
#define ALONG_SEVERAL "self, *, spacing, dim, edge_order=1"

constexpr std::array kRows{
    op<AtPlaces, trapezoid>("aten::trapezoid.x", "y, x, *, dim=-1"),
    op<AtPlaces, trapezoid>("aten::trapz.x", "y, x, *, dim=-1"),
    op<trapezoid_by_step>("aten::trapezoid.dx", "y, *, dx=1, dim=-1"),
    op<trapezoid_by_step>("aten::trapz.dx", "y, *, dx=1., dim=-1"),
    op<AtPlaces, cumulative_trapezoid>("aten::cumulative_trapezoid.x", "y, x, *, dim=-1"),
    op<cumulative_trapezoid_by_step>("aten::cumulative_trapezoid.dx", "y, *, dx=1, dim=-1"),
    op("aten::gradient.scalarint", "self, *, spacing=None, dim=None, edge_order=1",
       [](const Tensor& self, const std::optional<Scalar>& step, std::optional<int64_t> dim,
          int64_t edge_order) { return gradient_along(self, step.value_or(1), dim, edge_order); }),
    op("aten::gradient.array", "self, *, dim, edge_order=1",
       [](const Tensor& self, IntArrayRef dims, int64_t edge_order) {
         return gradients(self, 1.0, dims, edge_order);
       }),
    op<gradients>("aten::gradient.scalararray", ALONG_SEVERAL),
    op<gradients>("aten::gradient.scalarrayarray", ALONG_SEVERAL),
    op<gradients>("aten::gradient.tensorarray", ALONG_SEVERAL),
    op<gradient_along>("aten::gradient.scalarrayint", ALONG_ONE),
    op<gradient_along>("aten::gradient.tensorarrayint", ALONG_ONE),
};

}  // namespace

Tensor trapezoid(const Tensor& y, const Tensor& x, int64_t dim) {
  dim = wrap_dim(dim, y.dim());
  return (neighbour_sums(y, dim) * steps_along(y, x, dim)).sum(dim) / 2;
}

Tensor trapezoid(const Tensor& y, const Scalar& dx, int64_t dim) {
  return trapezoid_by_step(y, dx, dim);
}

Tensor cumulative_trapezoid(const Tensor& y, const Tensor& x, int64_t dim) {
  dim = wrap_dim(dim, y.dim());
  return (neighbour_sums(y, dim) * steps_along(y, x, dim)).cumsum(dim) / 2;
}

Tensor cumulative_trapezoid(const Tensor& y, const Scalar& dx, int64_t dim) {
  return cumulative_trapezoid_by_step(y, dx, dim);
}

std::vector<Tensor> gradient(const Tensor& self, const std::optional<Scalar>& spacing,
                             std::optional<int64_t> dim, int64_t edge_order) {
  return gradient_along(self, spacing.value_or(1), dim, edge_order);
}

std::vector<Tensor> gradient(const Tensor& self, const Scalar& spacing, IntArrayRef dim,
                             int64_t edge_order) {
  return gradients(self, spacing, dim, edge_order);
}

std::vector<Tensor> gradient(const Tensor& self, TensorList spacing, std::optional<int64_t> dim,
                             int64_t edge_order) {
  return gradient_along(self, spacing, dim, edge_order);
}

OpList calculus_ops() { return selected<kRows>(); }

}  // namespace taper
