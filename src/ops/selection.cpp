#include "ops/selection.h"

#include <algorithm>

#include "core/check.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "ops/promotion.h"

namespace taper {
namespace {

constexpr int64_t kNone = cpu::IndexMap::kNone;

void check_index(const Tensor& table, int64_t dim, const Tensor& index) {
  TAPER_CHECK(index.dtype() == kLong || index.dtype() == kInt,
              "expected an index of int64 or int32, got ", index);
  // No kernel runs for an empty tensor, so none would notice.
  TAPER_CHECK(table.size(dim) > 0 || index.numel() == 0,
              "every index is out of range for dimension ", dim, " of size 0");
}

// Broadcasts an index along the dimensions before it and the `inner` dimensions after it.
Tensor spread(const Tensor& index, int64_t inner, IntArrayRef sizes) {
  Geometry geometry{sizes, broadcast_strides(index, sizes.slice(0, sizes.size() - inner)),
                    index.storage_offset()};
  geometry.strides.resize(sizes.size(), 0);
  return make_view(index, geometry);
}

Dims all_dims_but(const Tensor& table, int64_t dim) {
  Dims dims = all_dims(table);
  dims[dim] = kNone;
  return dims;
}

// One tensor of integers for each dimension that is indexed. The rest is left to the caller.
Selection resolve_masks(const Tensor& table, OptionalTensorList indices) {
  Selection selection;
  int64_t dim = 0;
  for (const std::optional<Tensor>& index : indices) {
    TAPER_CHECK(dim < table.dim(), "expected indices for at most ", table.dim(),
                " dimensions, got more for ", table);
    if (!index || !index->defined()) {
      ++dim;
      continue;
    }
    if (is_mask(*index)) check_mask(table, dim, *index);
    for (const Tensor& part : is_mask(*index) ? index->nonzero().unbind(1) : std::vector{*index}) {
      check_index(table, dim, part);
      selection.indices.push_back(index_for(table, part));
      selection.map.indexed_dims.push_back(dim++);
    }
  }
  TAPER_CHECK(!selection.indices.empty(), "expected at least one index tensor, got none");
  return selection;
}

}  // namespace

Tensor index_for(const Tensor& table, const Tensor& index) {
  return index.is_cpu() && !table.is_cpu() ? index.to(table.device()) : index;
}

Selection kept_selection(const Backward& pass, const cpu::IndexMap& map, IntArrayRef sizes) {
  Selection selection{sizes, map, {}};
  for (size_t i = 0; i < map.indexed_dims.size(); ++i)
    selection.indices.push_back(pass.input(1 + i));
  return selection;
}

bool is_mask(const Tensor& index) { return index.dtype() == kBool || index.dtype() == kByte; }

void check_mask(const Tensor& table, int64_t dim, const Tensor& mask) {
  TAPER_CHECK(mask.dim() > 0 && dim + mask.dim() <= table.dim() &&
                  mask.sizes() == table.sizes().slice(dim, mask.dim()),
              "expected a mask that fits ", table, " from dimension ", dim, ", got ", mask);
}

Selection select_advanced(const Tensor& table, OptionalTensorList indices) {
  Selection selection = resolve_masks(table, indices);
  selection.map.wraps = true;
  const Dims& indexed = selection.map.indexed_dims;
  for (int64_t dim = 0; dim < table.dim(); ++dim) {
    if (std::ranges::count(indexed, dim) > 0) continue;
    selection.sizes.push_back(table.size(dim));
    selection.map.shared_dims.push_back(dim);
  }
  // The indices' dimensions stand in for those they index, or come first if these lie apart.
  const bool adjacent = indexed.back() - indexed[0] + 1 == std::ssize(indexed);
  const int64_t place = adjacent ? indexed[0] : 0;
  const int64_t inner = std::ssize(selection.sizes) - place;
  Dims common;
  for (const Tensor& index : selection.indices) common = broadcast_sizes(common, index.sizes());
  for (size_t i = 0; i < common.size(); ++i) {
    selection.sizes.insert_at(place + i, common[i]);
    selection.map.shared_dims.insert_at(place + i, kNone);
  }
  for (Tensor& index : selection.indices) index = spread(index, inner, selection.sizes);
  return selection;
}

Selection select_slices(const Tensor& table, int64_t dim, const Tensor& index) {
  dim = wrap_dim(dim, table.dim());
  check_index(table, dim, index);
  TAPER_CHECK(index.dim() <= 1, "expected a 1-d index, got ", index);
  Dims sizes = table.sizes();
  sizes[dim] = index.numel();
  return {sizes, {{dim}, all_dims_but(table, dim)}, {spread(index, table.dim() - dim - 1, sizes)}};
}

Selection select_elements(const Tensor& table, int64_t dim, const Tensor& index) {
  // As in PyTorch, an empty index may have any dtype.
  if (index.numel() == 0 && index.dtype() != kLong) {
    return select_elements(table, dim, index.to(kLong));
  }
  dim = wrap_dim(dim, table.dim());
  check_index(table, dim, index);
  bool fits = index.dim() == table.dim();
  for (int64_t other = 0; fits && other < table.dim(); ++other) {
    fits = other == dim || index.size(other) <= table.size(other);
  }
  TAPER_CHECK(fits || index.numel() == 0, "expected an index that fits within ", table,
              " apart from dimension ", dim, ", got ", index);
  return {index.sizes(), {{dim}, all_dims_but(table, dim)}, {index}};
}

}  // namespace taper
