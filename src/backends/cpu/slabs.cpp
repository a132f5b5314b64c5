#include "backends/cpu/slabs.h"

namespace taper::cpu {

SlabLayout::SlabLayout(const Operand& operand, IntArrayRef dims) {
  const auto skips = [](int64_t a, int64_t b) { return b != a + 1; };
  if (!dims.empty() && operand.dim() > 0 && operand.is_contiguous() &&
      std::ranges::adjacent_find(dims, skips) == dims.end()) {
    const IntArrayRef sizes = operand.sizes;
    slabs_ = {product_of(sizes.slice(0, dims[0])), product_of(sizes.slice(dims[0], dims.size())),
              product_of(sizes.slice(dims.back() + 1))};
    return;
  }
  const auto is_chosen = [&](int64_t dim) { return std::ranges::find(dims, dim) != dims.end(); };
  const Dims own_order = dimension_order(operand.sizes, operand.strides);

  // The chosen dimensions gather at the innermost of them. One of size 1 has no say, unless all
  // are: then it still matters, as another operand may be longer there.
  const bool all_single = std::ranges::all_of(
      own_order, [&](int64_t dim) { return !is_chosen(dim) || operand.sizes[dim] == 1; });
  size_t split = own_order.size();
  for (size_t i = 0; i < own_order.size(); ++i) {
    if (is_chosen(own_order[i]) && (all_single || operand.sizes[own_order[i]] != 1)) split = i;
  }

  const auto append = [&](size_t begin, size_t end, bool chosen) {
    int64_t count = 1;
    for (size_t i = begin; i < end; ++i) {
      if (is_chosen(own_order[i]) != chosen) continue;
      order_.push_back(own_order[i]);
      count *= operand.sizes[own_order[i]];
    }
    return count;
  };
  slabs_.outer = append(0, split, false);
  slabs_.length = append(0, own_order.size(), true);
  slabs_.inner = append(split, own_order.size(), false);
}

}  // namespace taper::cpu
