// Views of parts of a tensor.
#include <algorithm>

#include "core/check.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "ops/row.h"
#include "ops/values.h"

namespace taper {
namespace {

// An empty or broadcast tensor can be cut into any number of pieces, and each costs memory.
constexpr int64_t kMostPieces = int64_t{1} << 22;

// `piece(i)` for each i below `count`.
template <class Piece>
std::vector<Tensor> pieces(int64_t count, const Piece& piece) {
  TAPER_CHECK(count <= kMostPieces, "expected at most ", kMostPieces, " pieces, got ", count);
  std::vector<Tensor> result(count);
  for (int64_t i = 0; i < count; ++i) result[i] = piece(i);
  return result;
}

// A longer step than this also stops after one element, but could overflow a stride.
int64_t bounded_step(int64_t step, int64_t size) {
  TAPER_CHECK(step > 0, "expected a positive step, got ", step);
  return std::min(step, std::max<int64_t>(size, 1));
}

}  // namespace

Tensor select(const Tensor& self, int64_t dim, int64_t index) {
  const int64_t size = self.size(dim);
  dim = wrap_dim(dim, self.dim());
  TAPER_CHECK(index >= -size && index < size, "index ", index, " is out of range for dimension ",
              dim, " of size ", size);
  return view_of(self, [&](Geometry& geometry) {
    geometry.offset += (index < 0 ? index + size : index) * geometry.strides[dim];
    geometry.sizes.erase_at(dim);
    geometry.strides.erase_at(dim);
  });
}

Tensor slice(const Tensor& self, int64_t dim, std::optional<int64_t> start,
             std::optional<int64_t> end, int64_t step) {
  const int64_t size = self.size(dim);
  dim = wrap_dim(dim, self.dim());
  step = bounded_step(step, size);
  const auto wrap = [&](int64_t bound) { return bound < 0 ? bound + size : bound; };
  const int64_t first = std::clamp<int64_t>(wrap(start.value_or(0)), 0, size);
  const int64_t last = std::clamp(wrap(end.value_or(size)), first, size);
  return view_of(self, [&](Geometry& geometry) {
    geometry.offset += first * geometry.strides[dim];
    geometry.sizes[dim] = ceil_div(last - first, step);
    geometry.strides[dim] *= step;
  });
}

Tensor narrow(const Tensor& self, int64_t dim, int64_t start, int64_t length) {
  const int64_t size = self.size(dim);
  const int64_t first = start < 0 ? start + size : start;
  TAPER_CHECK(first >= 0 && length >= 0 && first <= size - length,
              "expected a range within dimension ", dim, " of size ", size, ", got start ", start,
              " and length ", length);
  return self.slice(dim, first, first + length);
}

Tensor diagonal(const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2) {
  dim1 = wrap_dim(dim1, self.dim());
  dim2 = wrap_dim(dim2, self.dim());
  TAPER_CHECK(dim1 != dim2, "expected two distinct dimensions, got ", dim1, " twice");
  offset = std::clamp(offset, -self.size(dim1), self.size(dim2));
  const int64_t row = std::max<int64_t>(-offset, 0);
  const int64_t column = std::max<int64_t>(offset, 0);
  const int64_t length = std::min(self.size(dim1) - row, self.size(dim2) - column);
  return view_of(self, [&](Geometry& geometry) {
    const int64_t down = geometry.strides[dim1];
    const int64_t across = geometry.strides[dim2];
    if (length > 0) geometry.offset += row * down + column * across;
    for (const int64_t dim : {std::max(dim1, dim2), std::min(dim1, dim2)}) {
      geometry.sizes.erase_at(dim);
      geometry.strides.erase_at(dim);
    }
    geometry.sizes.push_back(length);
    geometry.strides.push_back(down + across);
  });
}

Tensor unfold(const Tensor& self, int64_t dimension, int64_t size, int64_t step) {
  const int64_t dim = wrap_dim(dimension, self.dim());
  if (self.dim() == 0) return self.unsqueeze(0).unfold(0, size, step).select(0, 0);
  const int64_t length = self.size(dim);
  TAPER_CHECK(size >= 0 && size <= length, "expected a window of 0 to ", length, " elements, got ",
              size);
  step = bounded_step(step, length + 1);
  return view_of(self, [&](Geometry& geometry) {
    geometry.sizes.push_back(size);
    geometry.strides.push_back(geometry.strides[dim]);
    geometry.sizes[dim] = (length - size) / step + 1;
    geometry.strides[dim] *= step;
  });
}

std::vector<Tensor> split(const Tensor& self, int64_t split_size, int64_t dim) {
  const int64_t size = self.size(dim);
  TAPER_CHECK(split_size > 0 || (split_size == 0 && size == 0),
              "expected a positive split size, got ", split_size);
  return pieces(size <= split_size ? 1 : ceil_div(size, split_size),
                [&](int64_t i) { return self.slice(dim, i * split_size, (i + 1) * split_size); });
}

std::vector<Tensor> split(const Tensor& self, IntArrayRef split_size, int64_t dim) {
  return self.split_with_sizes(split_size, dim);
}

std::vector<Tensor> split_with_sizes(const Tensor& self, IntArrayRef split_sizes, int64_t dim) {
  int64_t rest = self.size(dim);
  for (const int64_t size : split_sizes) rest = size >= 0 && size <= rest ? rest - size : -1;
  TAPER_CHECK(rest == 0, "expected sizes that add up to ", self.size(dim), ", got ", split_sizes);
  int64_t end = 0;
  return pieces(std::ssize(split_sizes), [&](int64_t i) {
    end += split_sizes[i];
    return self.slice(dim, end - split_sizes[i], end);
  });
}

std::vector<Tensor> chunk(const Tensor& self, int64_t chunks, int64_t dim) {
  TAPER_CHECK(chunks > 0, "expected a positive number of chunks, got ", chunks);
  const int64_t size = self.size(dim);
  return size == 0 ? self.tensor_split(chunks, dim) : self.split((size - 1) / chunks + 1, dim);
}

std::vector<Tensor> tensor_split(const Tensor& self, int64_t sections, int64_t dim) {
  TAPER_CHECK(sections > 0, "expected a positive number of sections, got ", sections);
  const int64_t size = self.size(dim);
  const auto start = [&](int64_t i) { return size / sections * i + std::min(i, size % sections); };
  return pieces(sections, [&](int64_t i) { return self.slice(dim, start(i), start(i + 1)); });
}

std::vector<Tensor> tensor_split(const Tensor& self, IntArrayRef indices, int64_t dim) {
  const int64_t cuts = std::ssize(indices);
  return pieces(cuts + 1, [&](int64_t i) {
    return self.slice(dim, i == 0 ? 0 : indices[i - 1], i == cuts ? self.size(dim) : indices[i]);
  });
}

std::vector<Tensor> unbind(const Tensor& self, int64_t dim) {
  return pieces(self.size(dim), [&](int64_t i) { return self.select(dim, i); });
}

namespace {

Tensor narrow_from(const Tensor& self, int64_t dim, const Tensor& start, int64_t length) {
  TAPER_CHECK(start.dim() == 0 && isIntegralType(start.dtype(), /*include_bool=*/false),
              "expected a 0-d tensor of integers as the start, got ", start);
  return self.narrow(dim, start.item<int64_t>(), length);
}

std::vector<Tensor> split_by_tensor(const Tensor& self, const Tensor& cuts, int64_t dim) {
  TAPER_CHECK(cuts.dim() <= 1 && cuts.dtype() == kLong,
              "expected a number of sections or a vector of indices, in int64, got ", cuts);
  const std::vector<int64_t> values = read_integers(cuts);
  return cuts.dim() == 0 ? self.tensor_split(values[0], dim) : self.tensor_split(values, dim);
}

// vsplit, hsplit and dsplit. The second cuts a vector along its only dimension.
template <int64_t Dim, class Cuts>
std::vector<Tensor> split_along(const Tensor& self, Cuts cuts) {
  constexpr std::array kLeastRanks{2, 1, 3};
  TAPER_CHECK(self.dim() >= kLeastRanks[Dim], "expected at least ", kLeastRanks[Dim],
              " dimensions, got ", self);
  const int64_t dim = std::min(Dim, self.dim() - 1);
  if constexpr (std::is_integral_v<Cuts>) {
    TAPER_CHECK(cuts > 0 && self.size(dim) % cuts == 0, "expected sections that divide ",
                self.size(dim), ", got ", cuts);
  }
  return self.tensor_split(cuts, dim);
}

using SplitByNumber = std::vector<Tensor>(const Tensor&, int64_t, int64_t);
using SplitByList = std::vector<Tensor>(const Tensor&, IntArrayRef, int64_t);

constexpr std::array kRows{
    op<Tensor(const Tensor&, int64_t, int64_t), select>("aten::select.int", "self, dim, index"),
    op<slice>("aten::slice.Tensor", "self, dim=0, start=None, end=None, step=1"),
    op<Tensor(const Tensor&, int64_t, int64_t, int64_t), narrow>("aten::narrow",
                                                                 "self, dim, start, length"),
    op<diagonal>("aten::diagonal", "self, offset=0, dim1=0, dim2=1"),
    op<unfold>("aten::unfold", "self, dimension, size, step"),
    op<SplitByNumber, split>("aten::split.Tensor", "self, split_size, dim=0"),
    op<SplitByList, split>("aten::split.sizes", "self, split_size, dim=0"),
    op<split_with_sizes>("aten::split_with_sizes", "self, split_sizes, dim=0"),
    op<chunk>("aten::chunk", "self, chunks, dim=0"),
    op<chunk>("aten::unsafe_chunk", "self, chunks, dim=0"),
    op<SplitByNumber, split>("aten::unsafe_split.Tensor", "self, split_size, dim=0"),
    op<split_with_sizes>("aten::unsafe_split_with_sizes", "self, split_sizes, dim=0"),
    op<SplitByNumber, tensor_split>("aten::tensor_split.sections", "self, sections, dim=0"),
    op<SplitByList, tensor_split>("aten::tensor_split.indices", "self, indices, dim=0"),
    op<unbind>("aten::unbind.int", "self, dim=0"),
    op<narrow_from>("aten::narrow.Tensor", "self, dim, start, length"),
    op<diagonal>("aten::linalg_diagonal", "A, *, offset=0, dim1=-2, dim2=-1"),
    op<split_by_tensor>("aten::tensor_split.tensor_indices_or_sections",
                        "self, tensor_indices_or_sections, dim=0"),
    op<split_along<0, int64_t>>("aten::vsplit.int", "self, sections"),
    op<split_along<0, IntArrayRef>>("aten::vsplit.array", "self, indices"),
    op<split_along<1, int64_t>>("aten::hsplit.int", "self, sections"),
    op<split_along<1, IntArrayRef>>("aten::hsplit.array", "self, indices"),
    op<split_along<2, int64_t>>("aten::dsplit.int", "self, sections"),
    op<split_along<2, IntArrayRef>>("aten::dsplit.array", "self, indices"),
};

}  // namespace

Tensor narrow(const Tensor& self, int64_t dim, const Tensor& start, int64_t length) {
  return narrow_from(self, dim, start, length);
}

std::vector<Tensor> tensor_split(const Tensor& self, const Tensor& tensor_indices_or_sections,
                                 int64_t dim) {
  return split_by_tensor(self, tensor_indices_or_sections, dim);
}

std::vector<Tensor> vsplit(const Tensor& self, int64_t sections) {
  return split_along<0>(self, sections);
}

std::vector<Tensor> vsplit(const Tensor& self, IntArrayRef indices) {
  return split_along<0>(self, indices);
}

std::vector<Tensor> hsplit(const Tensor& self, int64_t sections) {
  return split_along<1>(self, sections);
}

std::vector<Tensor> hsplit(const Tensor& self, IntArrayRef indices) {
  return split_along<1>(self, indices);
}

std::vector<Tensor> dsplit(const Tensor& self, int64_t sections) {
  return split_along<2>(self, sections);
}

std::vector<Tensor> dsplit(const Tensor& self, IntArrayRef indices) {
  return split_along<2>(self, indices);
}

OpList slices_ops() { return selected<kRows>(); }

}  // namespace taper
