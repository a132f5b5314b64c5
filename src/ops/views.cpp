// Views of all of a tensor's elements, in another shape or order. slices.cpp has the views of
// parts.
#include <algorithm>
#include <utility>

#include "core/check.h"
#include "core/primitive.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "ops/row.h"
#include "ops/values.h"

namespace taper {
namespace {

// Replaces a size of -1 by what makes the shape hold `count` elements.
Dims resolve_sizes(IntArrayRef shape, int64_t count) {
  Dims sizes = shape;
  int64_t* unknown = std::ranges::find(sizes, -1);
  const bool has_unknown = unknown != sizes.end();
  if (has_unknown) *unknown = 1;
  TAPER_CHECK(std::ranges::all_of(sizes, [](int64_t size) { return size >= 0; }),
              "expected a shape with no negative size but one -1, got ", shape);
  const int64_t known = element_count(sizes);
  TAPER_CHECK(has_unknown ? known > 0 && count % known == 0 : known == count,
              "expected a shape that holds ", count, " elements, got ", shape);
  if (has_unknown) *unknown = count / known;
  return sizes;
}

// A run of dimensions that lie one after the other in memory can be divided anew, but no new
// dimension can span two runs.
std::optional<Dims> view_strides(const Geometry& old, IntArrayRef sizes) {
  if (element_count(old.sizes) == 0)
    return sizes.equals(old.sizes) ? old.strides : contiguous_strides(sizes);
  Dims strides(sizes.size(), 1);
  size_t unplaced = sizes.size();
  for (size_t unread = old.sizes.size(); unread > 0;) {
    const int64_t step = old.strides[unread - 1];
    int64_t run = old.sizes[--unread];
    while (unread > 0 && (old.sizes[unread - 1] == 1 || old.strides[unread - 1] == run * step)) {
      run *= old.sizes[--unread];
    }
    int64_t placed = 1;
    while (unplaced > 0 && (placed < run || sizes[unplaced - 1] == 1)) {
      strides[--unplaced] = placed * step;
      placed *= sizes[unplaced];
    }
    if (placed != run) return std::nullopt;
  }
  return strides;
}

// Undefined if no view has these sizes.
Tensor try_view(const Tensor& self, const Dims& sizes) {
  const Geometry& old = self.impl().geometry;
  std::optional<Dims> strides = view_strides(old, sizes);
  if (!strides) return {};
  Tensor view =
      detail::untracked_view(self, {sizes, *std::move(strides), old.offset}, self.scalar_type());
  if (Tracker* tracker = Tracker::of(self)) {
    tracker->track_view(self, view, {old.sizes, contiguous_strides(old.sizes)},
                        {sizes, contiguous_strides(sizes)});
  }
  return view;
}

// The sizes of `self`, with `middle` in place of dimensions `first` to `last`.
Dims replace_sizes(const Tensor& self, int64_t first, int64_t last, IntArrayRef middle) {
  Dims sizes = self.sizes().slice(0, first);
  for (const int64_t size : middle) sizes.push_back(size);
  for (const int64_t size : self.sizes().slice(last + 1)) sizes.push_back(size);
  return sizes;
}

}  // namespace

Tensor view(const Tensor& self, IntArrayRef size) {
  const Dims sizes = resolve_sizes(size, self.numel());
  Tensor result = try_view(self, sizes);
  TAPER_CHECK(result.defined(), "no view of ", self, " with strides ", self.strides(),
              " has the shape ", sizes, "; use reshape, which copies");
  return result;
}

Tensor view(const Tensor& self, ScalarType dtype) {
  TAPER_CHECK(dtype != kBool || self.scalar_type() == kBool, "not every ", self.scalar_type(),
              " is a valid bool; use `to`, which converts");
  const auto width = static_cast<int64_t>(elementSize(dtype));
  Geometry geometry = self.impl().geometry;
  if (width != self.element_size()) {
    // A plan keeps no layout, and so could not keep which bytes make up each element.
    if (is_recording()) throw ValueNeeded();
    TAPER_CHECK(self.dim() > 0 && self.stride(-1) == 1, "expected a last stride of 1 to view ",
                self, " as ", dtype, ", got the strides ", self.strides());
    const auto rescale = [&](int64_t& count) {
      TAPER_CHECK(count * self.element_size() % width == 0, "expected rows of ", self,
                  " that start and end at whole elements of ", dtype);
      count = count * self.element_size() / width;
    };
    rescale(geometry.offset);
    rescale(geometry.sizes.back());
    for (int64_t dim = 0; dim + 1 < self.dim(); ++dim) rescale(geometry.strides[dim]);
  }
  return tensor_on(self.impl().storage, dtype, geometry);
}

Tensor reshape(const Tensor& self, IntArrayRef shape) {
  const Dims sizes = resolve_sizes(shape, self.numel());
  Tensor result = try_view(self, sizes);
  return result.defined() ? result : self.contiguous().view(sizes);
}

Tensor view_as(const Tensor& self, const Tensor& other) { return self.view(other.sizes()); }
Tensor reshape_as(const Tensor& self, const Tensor& other) { return self.reshape(other.sizes()); }

Tensor flatten(const Tensor& self, int64_t start_dim, int64_t end_dim) {
  const int64_t first = wrap_dim(start_dim, self.dim());
  const int64_t last = wrap_dim(end_dim, self.dim());
  TAPER_CHECK(first <= last, "expected start_dim not after end_dim, got ", first, " and ", last);
  if (self.dim() == 0) return self.view({1});
  if (first == last) return self;
  const int64_t merged = element_count(self.sizes().slice(first, last - first + 1));
  return self.reshape(replace_sizes(self, first, last, merged));
}

Tensor unflatten(const Tensor& self, int64_t dim, IntArrayRef sizes) {
  TAPER_CHECK(!sizes.empty(), "expected at least one size to unflatten into, got none");
  const int64_t size = self.size(dim);
  dim = wrap_dim(dim, self.dim());
  return self.view(replace_sizes(self, dim, dim, resolve_sizes(sizes, size)));
}

Tensor squeeze(const Tensor& self) { return squeeze(self, all_dims(self)); }
Tensor squeeze(const Tensor& self, int64_t dim) { return squeeze(self, IntArrayRef(dim)); }

Tensor squeeze(const Tensor& self, IntArrayRef dims) {
  const Dims chosen = distinct_dims(dims, self.dim());
  return view_of(self, [&](Geometry& geometry) {
    for (int64_t dim = self.dim(); dim-- > 0;) {
      if (geometry.sizes[dim] != 1 || std::ranges::count(chosen, dim) == 0) continue;
      geometry.sizes.erase_at(dim);
      geometry.strides.erase_at(dim);
    }
  });
}

Tensor unsqueeze(const Tensor& self, int64_t dim) {
  dim = wrap_dim(dim, self.dim() + 1);
  return view_of(self, [&](Geometry& geometry) {
    auto& [sizes, strides, offset] = geometry;
    strides.insert_at(dim, dim == self.dim() ? 1 : sizes[dim] * strides[dim]);
    sizes.insert_at(dim, 1);
  });
}

Tensor permute(const Tensor& self, IntArrayRef dims) {
  TAPER_CHECK(std::ssize(dims) == self.dim(), "expected an order for all dimensions of ", self,
              ", got ", dims);
  const Dims order = distinct_dims(dims, self.dim());
  return view_of(self, [&](Geometry& geometry) {
    const Geometry old = geometry;
    for (size_t i = 0; i < order.size(); ++i) {
      geometry.sizes[i] = old.sizes[order[i]];
      geometry.strides[i] = old.strides[order[i]];
    }
  });
}

Tensor transpose(const Tensor& self, int64_t dim0, int64_t dim1) {
  dim0 = wrap_dim(dim0, self.dim());
  dim1 = wrap_dim(dim1, self.dim());
  return view_of(self, [&](Geometry& geometry) {
    if (dim0 == dim1) return;
    std::swap(geometry.sizes[dim0], geometry.sizes[dim1]);
    std::swap(geometry.strides[dim0], geometry.strides[dim1]);
  });
}

Tensor swapaxes(const Tensor& self, int64_t axis0, int64_t axis1) {
  return self.transpose(axis0, axis1);
}

Tensor t(const Tensor& self) {
  TAPER_CHECK(self.dim() <= 2, "expected at most 2 dimensions, got ", self);
  return self.transpose(0, -1);
}

Tensor numpy_T(const Tensor& self) {
  Dims order = all_dims(self);
  std::ranges::reverse(order);
  return self.permute(order);
}

Tensor mT(const Tensor& self) {
  TAPER_CHECK(self.dim() != 1, "expected a matrix or a batch of matrices, got ", self);
  return self.dim() == 0 ? self.alias() : self.transpose(-2, -1);
}

Tensor movedim(const Tensor& self, IntArrayRef source, IntArrayRef destination) {
  TAPER_CHECK(source.size() == destination.size(), "expected one destination for each of ", source,
              ", got ", destination);
  const Dims from = distinct_dims(source, self.dim());
  const Dims to = distinct_dims(destination, self.dim());
  if (self.dim() == 0) return self.alias();
  constexpr int64_t kFree = -1;
  Dims order(self.dim(), kFree);
  for (size_t i = 0; i < from.size(); ++i) order[to[i]] = from[i];
  for (int64_t dim = 0; dim < self.dim(); ++dim) {
    if (std::ranges::count(from, dim) == 0) *std::ranges::find(order, kFree) = dim;
  }
  return self.permute(order);
}

Tensor moveaxis(const Tensor& self, IntArrayRef source, IntArrayRef destination) {
  return self.movedim(source, destination);
}

Tensor expand(const Tensor& self, IntArrayRef size, bool /*implicit*/) {
  const int64_t added = std::ssize(size) - self.dim();
  TAPER_CHECK(added >= 0, "expected a shape that ", self, " broadcasts to, got ", size);
  return view_of(self, [&](Geometry& geometry) {
    const Geometry old = std::exchange(geometry, {size, Dims(size.size()), geometry.offset});
    // A new dimension of size 1 gets the stride that unsqueeze would give it.
    int64_t outer_stride = 0;
    for (int64_t dim = std::ssize(size); dim-- > 0;) {
      const bool is_new = dim < added;
      const int64_t old_size = is_new ? 1 : old.sizes[dim - added];
      if (size[dim] == old_size || (size[dim] == -1 && !is_new)) {
        geometry.sizes[dim] = old_size;
        geometry.strides[dim] = is_new ? outer_stride : old.strides[dim - added];
      } else {
        TAPER_CHECK(old_size == 1 && size[dim] >= 0, "expected a shape that ", self,
                    " broadcasts to, got ", size);
      }
      outer_stride = geometry.sizes[dim] * geometry.strides[dim];
    }
  });
}

Tensor expand_as(const Tensor& self, const Tensor& other) { return self.expand(other.sizes()); }
Tensor broadcast_to(const Tensor& self, IntArrayRef size) { return self.expand(size); }

std::vector<Tensor> broadcast_tensors(TensorList tensors) {
  Dims sizes;
  for (const Tensor& tensor : tensors) sizes = broadcast_sizes(sizes, tensor.sizes());
  std::vector<Tensor> expanded = tensors.vec();
  for (Tensor& tensor : expanded) {
    if (!tensor.sizes().equals(sizes)) tensor = tensor.expand(sizes);
  }
  return expanded;
}

std::vector<Tensor> meshgrid(TensorList tensors, std::string_view indexing) {
  TAPER_CHECK(!tensors.empty(), "expected at least one tensor, got none");
  TAPER_CHECK(indexing == "ij" || indexing == "xy", R"(expected indexing "ij" or "xy", got ")",
              indexing, "\"");
  const bool swaps_first_two = indexing == "xy" && tensors.size() > 1;
  std::vector<Tensor> grids = tensors.vec();
  for (size_t i = 0; i < grids.size(); ++i) {
    TAPER_CHECK(grids[i].dim() <= 1 && grids[i].scalar_type() == tensors[0].scalar_type(),
                "expected 1-d tensors of ", tensors[0].scalar_type(), ", got ", grids[i]);
    Dims sizes(grids.size(), 1);
    sizes[swaps_first_two && i < 2 ? 1 - i : i] = grids[i].numel();
    grids[i] = grids[i].view(sizes);
  }
  return broadcast_tensors(grids);
}

Tensor as_strided(const Tensor& self, IntArrayRef size, IntArrayRef stride,
                  std::optional<int64_t> storage_offset) {
  return make_view(self, {size, stride, storage_offset.value_or(self.storage_offset())});
}

Tensor alias(const Tensor& self) {
  return view_of(self, [](Geometry& /*same*/) {});
}
Tensor detach(const Tensor& self) { return untracked_alias(self); }

namespace {

Tensor itself(const Tensor& self) { return self; }

Tensor move_one_dim(const Tensor& self, int64_t source, int64_t destination) {
  return self.movedim(source, destination);
}

using WithList = Tensor(const Tensor&, IntArrayRef);

// As in NumPy, a vector gains a dimension in front, and a matrix one behind.
template <int64_t Rank>
Tensor at_least(const Tensor& self) {
  return self.dim() >= Rank ? self : at_least<Rank>(self.unsqueeze(self.dim() == 2 ? 2 : 0));
}

template <int64_t Rank>
std::vector<Tensor> each_at_least(TensorList tensors) {
  std::vector<Tensor> results = tensors.vec();
  for (Tensor& result : results) result = at_least<Rank>(result);
  return results;
}

constexpr std::array kRows{
    op<at_least<1>>("aten::atleast_1d", "self"),
    op<each_at_least<1>>("aten::atleast_1d.Sequence", "tensors"),
    op<at_least<2>>("aten::atleast_2d", "self"),
    op<each_at_least<2>>("aten::atleast_2d.Sequence", "tensors"),
    op<at_least<3>>("aten::atleast_3d", "self"),
    op<each_at_least<3>>("aten::atleast_3d.Sequence", "tensors"),
    op<ravel>("aten::ravel", "self"),
    op<WithList, view>("aten::view", "self, size"),
    op<Tensor(const Tensor&, ScalarType), view>("aten::view.dtype", "self, dtype"),
    op<WithList, view>("aten::_unsafe_view", "self, size"),
    op<view_as>("aten::view_as", "self, other"),
    op<reshape>("aten::reshape", "self, shape"),
    op<reshape_as>("aten::reshape_as", "self, other"),
    op<flatten>("aten::flatten.using_ints", "self, start_dim=0, end_dim=-1"),
    op<unflatten>("aten::unflatten.int", "self, dim, sizes"),
    op<Tensor(const Tensor&), squeeze>("aten::squeeze", "self"),
    op<Tensor(const Tensor&, int64_t), squeeze>("aten::squeeze.dim", "self, dim"),
    op<WithList, squeeze>("aten::squeeze.dims", "self, dim"),
    op<unsqueeze>("aten::unsqueeze", "self, dim"),
    op<permute>("aten::permute", "self, dims"),
    op<transpose>("aten::transpose.int", "self, dim0, dim1"),
    op<transpose>("aten::swapdims", "self, dim0, dim1"),
    op<swapaxes>("aten::swapaxes", "self, axis0, axis1"),
    op<t>("aten::t", "self"),
    op<numpy_T>("aten::numpy_T", "self"),
    op<mT>("aten::mT", "self"),
    op<move_one_dim>("aten::movedim.int", "self, source, destination"),
    op<movedim>("aten::movedim.intlist", "self, source, destination"),
    op<move_one_dim>("aten::moveaxis.int", "self, source, destination"),
    op<moveaxis>("aten::moveaxis.intlist", "self, source, destination"),
    op<expand>("aten::expand", "self, size, *, implicit=False"),
    op<expand_as>("aten::expand_as", "self, other"),
    op<broadcast_to>("aten::broadcast_to", "self, size"),
    op<broadcast_tensors>("aten::broadcast_tensors", "tensors"),
    op("aten::meshgrid", "tensors", [](TensorList tensors) { return meshgrid(tensors); }),
    op<meshgrid>("aten::meshgrid.indexing", "tensors, *, indexing"),
    op<as_strided>("aten::as_strided", "self, size, stride, storage_offset=None"),
    op<alias>("aten::alias", "self"),
    op<detach>("aten::detach", "self"),
    op("aten::detach_", "self!", [](const Tensor& self) -> Tensor { return self.detach_(); }),
    op<itself>("aten::lift_fresh", "self"),
    op("aten::sym_size.int", "self, dim",
       [](const Tensor& self, int64_t dim) { return self.size(dim); }),
    op("aten::sym_numel", "self", [](const Tensor& self) { return self.numel(); }),
    op<positive>("aten::positive", "self"),
    op("aten::_reshape_from_tensor", "self, shape",
       [](const Tensor& self, const Tensor& shape) { return self.reshape(read_integers(shape)); }),
};

}  // namespace

Tensor atleast_1d(const Tensor& self) { return at_least<1>(self); }

Tensor atleast_2d(const Tensor& self) { return at_least<2>(self); }

Tensor atleast_3d(const Tensor& self) { return at_least<3>(self); }

std::vector<Tensor> atleast_1d(TensorList tensors) { return each_at_least<1>(tensors); }

std::vector<Tensor> atleast_2d(TensorList tensors) { return each_at_least<2>(tensors); }

std::vector<Tensor> atleast_3d(TensorList tensors) { return each_at_least<3>(tensors); }

Tensor ravel(const Tensor& self) { return self.contiguous().flatten(); }

Tensor positive(const Tensor& self) {
  TAPER_CHECK(self.dtype() != kBool, "expected numbers, got ", self);
  return self;
}

OpList views_ops() { return selected<kRows>(); }

}  // namespace taper
