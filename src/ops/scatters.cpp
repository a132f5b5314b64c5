// Writing elements by index.
#include <algorithm>

#include <limits>

#include "core/check.h"
#include "core/primitive.h"
#include "ops/geometry.h"
#include "ops/row.h"
#include "ops/selection.h"

namespace taper {
namespace {

// The inputs are the values, then the indices.
struct Scatter {
  static constexpr PrimitiveTraits kTraits{.name = "scatter", .updates_outputs = true};
  cpu::IndexMap map;
  bool accumulate;

  void run(Operands inputs, Operands outputs) const {
    cpu::scatter(map, inputs.slice(1), outputs[0], inputs[0], accumulate);
  }
};

void check_values(const Tensor& table, const Tensor& values) {
  TAPER_CHECK(values.dtype() == table.dtype(), "expected values of ", table.dtype(), ", got ",
              values);
}

// The values broadcast to the selection.
void write(const Tensor& table, Selection selection, const Tensor& values, bool accumulate) {
  check_values(table, values);
  check_writable(table);
  const Tensor source = may_overlap(table, values) ? values.clone() : values;
  selection.indices.insert(selection.indices.begin(), source.expand(selection.sizes));
  launch(Scatter{selection.map, accumulate}, selection.indices, table);
}

void write_slices(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                  bool accumulate) {
  const Tensor table = at_least_1d(self);
  Selection selection = select_slices(table, dim, index);
  TAPER_CHECK(at_least_1d(source).sizes().equals(selection.sizes), "expected a source of shape ",
              selection.sizes, ", got ", source);
  write(table, std::move(selection), source, accumulate);
}

void write_elements(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src,
                    bool accumulate) {
  const Tensor table = at_least_1d(self);
  Selection selection = select_elements(table, dim, at_least_1d(index));
  if (index.numel() == 0) return;
  const Tensor values = at_least_1d(src);
  TAPER_CHECK(std::ranges::equal(selection.sizes, values.sizes(), std::less_equal()),
              "expected a source at least as large as the index ", index.sizes(), ", got ", src);
  const Tensor used = values.as_strided(selection.sizes, values.strides());
  write(table, std::move(selection), used, accumulate);
}

// If the only index is a mask, gives it in a shape that broadcasts to `self`.
std::optional<Tensor> lone_mask(const Tensor& self, OptionalTensorList indices) {
  std::optional<Tensor> mask;
  int64_t dim = 0;
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    const Tensor index = indices[i].value_or(Tensor());
    if (!index.defined()) continue;
    if (mask || index.dtype() != kBool) return std::nullopt;
    mask = index;
    dim = i;
  }
  if (!mask) return std::nullopt;
  check_mask(self, dim, *mask);
  Dims sizes = mask->sizes();
  sizes.resize(self.dim() - dim, 1);
  return mask->view(sizes);
}

Tensor contiguous_copy(const Tensor& self) { return self.clone(MemoryFormat::Contiguous); }

int64_t count_classes(const Tensor& labels) {
  TAPER_CHECK(labels.numel() > 0, "cannot count the classes of ", labels, "; pass num_classes");
  const Tensor dense = labels.contiguous();
  const int64_t most = std::ranges::max(std::span(dense.const_data_ptr<int64_t>(), dense.numel()));
  TAPER_CHECK(most >= 0 && most < std::numeric_limits<int64_t>::max(), "the class ", most,
              " is out of range");
  return most + 1;
}

}  // namespace

Tensor& index_put_(Tensor& self, OptionalTensorList indices, const Tensor& values,
                   bool accumulate) {
  // This needs no count of the mask's elements, so it can be planned.
  const std::optional<Tensor> mask = lone_mask(self, indices);
  if (mask && values.numel() == 1 && !accumulate) {
    const Tensor value = values.view(IntArrayRef());
    return self.masked_fill_(*mask, may_overlap(self, value) ? value.clone() : value);
  }
  write(self, select_advanced(self, indices), values, accumulate);
  return self;
}

Tensor& index_copy_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  write_slices(self, dim, index, source, /*accumulate=*/false);
  return self;
}

Tensor& index_add_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                   const Scalar& alpha) {
  check_values(self, source);
  const Tensor scaled =
      alpha.toDouble() == 1 ? source : source.mul(source.new_full(IntArrayRef(), alpha));
  write_slices(self, dim, index, scaled, /*accumulate=*/true);
  return self;
}

Tensor& scatter_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  write_elements(self, dim, index, src, /*accumulate=*/false);
  return self;
}

Tensor& scatter_(Tensor& self, int64_t dim, const Tensor& index, const Scalar& value) {
  return self.scatter_(dim, index, self.new_full(IntArrayRef(), value).expand_as(index));
}

Tensor& scatter_add_(Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  write_elements(self, dim, index, src, /*accumulate=*/true);
  return self;
}

Tensor index_put(const Tensor& self, OptionalTensorList indices, const Tensor& values,
                 bool accumulate) {
  return self.clone().index_put_(indices, values, accumulate);
}

Tensor index_copy(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source) {
  return contiguous_copy(self).index_copy_(dim, index, source);
}

Tensor index_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                 const Scalar& alpha) {
  return contiguous_copy(self).index_add_(dim, index, source, alpha);
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  return contiguous_copy(self).scatter_(dim, index, src);
}

Tensor scatter(const Tensor& self, int64_t dim, const Tensor& index, const Scalar& value) {
  return contiguous_copy(self).scatter_(dim, index, value);
}

Tensor scatter_add(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& src) {
  return contiguous_copy(self).scatter_add_(dim, index, src);
}

Tensor one_hot(const Tensor& self, int64_t num_classes) {
  TAPER_CHECK(self.dtype() == kLong, "expected int64 classes, got ", self);
  Dims sizes = self.sizes();
  sizes.push_back(num_classes == -1 ? count_classes(self) : num_classes);
  return self.new_zeros(sizes).scatter_(-1, self.unsqueeze(-1), 1);
}

namespace {

template <class Values>
using Scattered = Tensor(const Tensor&, int64_t, const Tensor&, const Values&);
template <class Values>
using ScatterInPlace = Tensor&(Tensor&, int64_t, const Tensor&, const Values&);

constexpr std::array kRows{
    op<index_put>("aten::index_put", "self, indices, values, accumulate=False"),
    op<index_put_>("aten::index_put_", "self!, indices, values, accumulate=False"),
    op<index_copy>("aten::index_copy", "self, dim, index, source"),
    op<index_copy_>("aten::index_copy_", "self!, dim, index, source"),
    op<index_add>("aten::index_add", "self, dim, index, source, *, alpha=1"),
    op<index_add_>("aten::index_add_", "self!, dim, index, source, *, alpha=1"),
    op<Scattered<Tensor>, scatter>("aten::scatter.src", "self, dim, index, src"),
    op<Scattered<Scalar>, scatter>("aten::scatter.value", "self, dim, index, value"),
    op<ScatterInPlace<Tensor>, scatter_>("aten::scatter_.src", "self!, dim, index, src"),
    op<ScatterInPlace<Scalar>, scatter_>("aten::scatter_.value", "self!, dim, index, value"),
    op<scatter_add>("aten::scatter_add", "self, dim, index, src"),
    op<scatter_add_>("aten::scatter_add_", "self!, dim, index, src"),
    op<one_hot>("aten::one_hot", "self, num_classes=-1"),
};

}  // namespace

OpList scatters_ops() { return kRows; }

}  // namespace taper
