// Lists of pairs and tuples: of elements, and of the places in a matrix.
#include <algorithm>

#include "core/check.h"
#include "core/shape.h"
#include "ops/row.h"
#include "taper/ops/combinations.h"
#include "taper/ops/joins.h"
#include "taper/ops/searching.h"

namespace taper {
namespace {

// The places of the first `count` set elements of a vector, or its length where there are no more.
// Unlike nonzero, this can be planned.
Tensor first_set(const Tensor& mask, int64_t count) {
  return searchsorted(mask.cumsum(0), arange(1, count + 1, mask.options().dtype(kLong)));
}

// One vector for each dimension.
std::vector<Tensor> coordinates_of(Tensor places, IntArrayRef sizes) {
  std::vector<Tensor> coordinates(sizes.size());
  for (size_t dim = sizes.size(); dim-- > 0;) {
    const int64_t size = std::max<int64_t>(sizes[dim], 1);
    coordinates[dim] = places % size;
    places = places.floor_divide(size);
  }
  return coordinates;
}

template <bool Lower>
Tensor triangle_indices(int64_t row, int64_t col, int64_t offset, std::optional<ScalarType> dtype,
                        std::optional<Layout> /*layout*/, std::optional<Device> device,
                        std::optional<bool> /*pin_memory*/) {
  const Tensor all = ones({row, col}, TensorOptions(kBool).device(device));
  offset = std::clamp(offset, -row, col);
  int64_t count = 0;
  for (int64_t i = 0; i < row && col > 0; ++i)
    count += std::clamp<int64_t>(Lower ? i + offset + 1 : col - i - offset, 0, col);
  const Tensor places = first_set((Lower ? all.tril(offset) : all.triu(offset)).flatten(), count);
  return stack(coordinates_of(places, all.sizes())).to(dtype.value_or(kLong));
}

#define TRIANGLE_NAMES \
  "row, col, offset=0, *, dtype=long, layout=None, device=None, pin_memory=None"

constexpr std::array kRows{
    op<cartesian_prod>("aten::cartesian_prod", "tensors"),
    op<combinations>("aten::combinations", "self, r=2, with_replacement=False"),
    op<nonzero_static>("aten::nonzero_static", "self, *, size, fill_value=-1"),
    op<triangle_indices<true>>("aten::tril_indices", TRIANGLE_NAMES),
    op<triangle_indices<false>>("aten::triu_indices", TRIANGLE_NAMES),
};

}  // namespace

Tensor cartesian_prod(TensorList tensors) {
  for (const Tensor& tensor : tensors)
    TAPER_CHECK(tensor.dim() == 1, "expected vectors, got ", tensor);
  return tensors.size() == 1 ? tensors[0] : stack(meshgrid(tensors), -1).flatten(0, -2);
}

Tensor combinations(const Tensor& self, int64_t r, bool with_replacement) {
  constexpr int kLongest = 64;
  TAPER_CHECK(self.dim() == 1 && r >= 0 && r <= kLongest, "expected a vector and an r from 0 to ",
              kLongest, ", got ", self, " and ", r);
  if (r == 0) return self.new_empty({0});
  const Tensor places = arange(self.size(0), self.options().dtype(kLong));
  Tensor chosen = places.unsqueeze(1);
  while (chosen.size(1) < r) {
    const Tensor last = chosen.slice(1, -1);
    const Tensor pairs = (with_replacement ? places >= last : places > last).nonzero();
    chosen = cat({chosen.index_select(0, pairs.select(1, 0)), pairs.slice(1, 1)}, 1);
  }
  return index(self, {chosen});
}

Tensor nonzero_static(const Tensor& self, int64_t size, int64_t fill_value) {
  element_count({size, self.dim()});
  if (self.dim() == 0) return self.new_empty({size, 0}, kLong);
  const Tensor places = first_set(self.flatten() != 0, size);
  return stack(coordinates_of(places, self.sizes()), 1)
      .masked_fill_(places.unsqueeze(1) == self.numel(), fill_value);
}

Tensor tril_indices(int64_t row, int64_t col, int64_t offset, TensorOptions options) {
  return triangle_indices<true>(row, col, offset, options.dtype_opt(), {}, options.device_opt(),
                                {});
}

Tensor triu_indices(int64_t row, int64_t col, int64_t offset, TensorOptions options) {
  return triangle_indices<false>(row, col, offset, options.dtype_opt(), {}, options.device_opt(),
                                 {});
}

OpList combinations_ops() { return selected<kRows>(); }

}  // namespace taper
