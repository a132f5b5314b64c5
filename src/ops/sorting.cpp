// Sorting, and picking the largest or smallest elements.
#include "backends/cpu/sort.h"
#include "core/check.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "ops/row.h"
#include "taper/ops/order_statistics.h"

namespace taper {
namespace {

using Pair = std::tuple<Tensor, Tensor>;

// Its outputs, values and indices, may be shorter than its input along the dimension.
struct Sort {
  static constexpr PrimitiveTraits kTraits{.name = "sort"};
  cpu::Ordering ordering;

  void run(Operands inputs, Operands outputs) const {
    cpu::sort(ordering, inputs[0], outputs[0], outputs[1]);
  }

  static Kept kept(Places /*wanted*/) { return {.outputs = {1}}; }

  void derive(Backward& pass) const {
    pass.total(0).scatter_add_(ordering.dim, pass.output(1), pass.gradient());
  }
};

Pair sort_into(const cpu::Ordering& ordering, const Tensor& self, IntArrayRef sizes,
               IntArrayRef strides) {
  const Tensor values = new_tensor(sizes, strides, self.options());
  const Tensor indices = new_tensor(sizes, strides, self.options().dtype(kLong));
  launch(Sort{ordering}, self, {values, indices});
  return {values, indices};
}

}  // namespace

Pair sort(const Tensor& self, int64_t dim, bool descending) {
  return sort_into({wrap_dim(dim, self.dim()), descending}, self, self.sizes(),
                   dense_strides_like(self.sizes(), self.strides()));
}

Pair sort(const Tensor& self, std::optional<bool> /*stable*/, int64_t dim, bool descending) {
  return sort(self, dim, descending);
}

Tensor argsort(const Tensor& self, int64_t dim, bool descending) {
  return std::get<1>(sort(self, dim, descending));
}

Tensor argsort(const Tensor& self, bool /*stable*/, int64_t dim, bool descending) {
  return argsort(self, dim, descending);
}

Pair topk(const Tensor& self, int64_t k, int64_t dim, bool largest, bool sorted) {
  dim = wrap_dim(dim, self.dim());
  Dims sizes = self.sizes();
  const int64_t length = sizes.empty() ? 1 : std::exchange(sizes[dim], k);
  TAPER_CHECK(k >= 0 && k <= length, "expected k from 0 to ", length, ", got ", k);
  return sort_into({dim, largest, sorted ? cpu::Ordering::kTop : cpu::Ordering::kTopUnsorted}, self,
                   sizes, contiguous_strides(sizes));
}

Pair kthvalue(const Tensor& self, int64_t k, int64_t dim, bool keepdim) {
  const Tensor input = at_least_1d(self);
  dim = wrap_dim(dim, input.dim());
  TAPER_CHECK(k >= 1 && k <= input.size(dim), "expected k from 1 to ", input.size(dim), ", got ",
              k);
  Dims sizes = input.sizes();
  sizes[dim] = 1;
  const auto [values, indices] = sort_into({dim, false, cpu::Ordering::kOneRank, k - 1}, input,
                                           sizes, contiguous_strides(sizes));
  if (keepdim && self.dim() > 0) return {values, indices};
  return {values.squeeze(dim), indices.squeeze(dim)};
}

namespace {

constexpr std::array kRows{
    op<Pair(const Tensor&, int64_t, bool), sort>("aten::sort", "self, dim=-1, descending=False"),
    op<Pair(const Tensor&, std::optional<bool>, int64_t, bool), sort>(
        "aten::sort.stable", "self, *, stable, dim=-1, descending=False"),
    op<Tensor(const Tensor&, int64_t, bool), argsort>("aten::argsort",
                                                      "self, dim=-1, descending=False"),
    op<Tensor(const Tensor&, bool, int64_t, bool), argsort>(
        "aten::argsort.stable", "self, *, stable, dim=-1, descending=False"),
    op<topk>("aten::topk", "self, k, dim=-1, largest=True, sorted=True"),
    op<kthvalue>("aten::kthvalue", "self, k, dim=-1, keepdim=False"),
};

}  // namespace

OpList sorting_ops() { return selected<kRows>(); }

}  // namespace taper
