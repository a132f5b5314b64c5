// Copies with the elements repeated, moved or partly replaced. All are composites.
#include <algorithm>

#include "core/check.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "ops/row.h"
#include "taper/ops/joins.h"

namespace taper {
namespace {

void check_repeats(int64_t repeats) {
  TAPER_CHECK(repeats >= 0, "expected repeats that are not negative, got ", repeats);
}

Tensor roll_along(const Tensor& self, int64_t shift, int64_t dim) {
  const int64_t size = self.size(dim);
  const int64_t start = (size - shift % size) % size;
  return cat({self.slice(dim, start), self.slice(dim, 0, start)}, dim);
}

// A copy of `parts` with neighbouring dimensions merged into `sizes`, in the format of `like`.
Tensor merged_copy(const Tensor& parts, IntArrayRef sizes, const Tensor& like) {
  Tensor result = empty(sizes, like.options(), suggested_format(like));
  result.view_as(parts).copy_(parts);
  return result;
}

void check_pixel_factor(const Tensor& self, int64_t factor) {
  TAPER_CHECK(self.dim() >= 3, "expected channels, height and width, got ", self);
  TAPER_CHECK(factor > 0 && factor <= INT32_MAX, "expected a factor from 1 to ", INT32_MAX,
              ", got ", factor);
}

Dims with_image_sizes(const Tensor& self, IntArrayRef image) {
  Dims sizes = self.sizes();
  std::ranges::copy(image, sizes.end() - image.size());
  return sizes;
}

enum class Triangle : uint8_t { kLower, kUpper };

Tensor keep_triangle(const Tensor& self, int64_t diagonal, Triangle kept) {
  TAPER_CHECK(self.dim() >= 2, "expected a matrix or a batch of matrices, got ", self);
  Tensor result = self.clone(MemoryFormat::Contiguous);
  if (self.numel() == 0) return result;
  const TensorOptions options = self.options().dtype(kLong);
  const int64_t offset = std::clamp(diagonal, -self.size(-2), self.size(-1));
  const Tensor column = arange(self.size(-1), options);
  const Tensor edge = arange(offset, offset + self.size(-2), options).unsqueeze(1);
  return result.masked_fill_(kept == Triangle::kLower ? column.gt(edge) : column.lt(edge), 0);
}

void replace(const Tensor& part, const Tensor& src) {
  TAPER_CHECK(src.sizes() == part.sizes(), "expected a source of shape ", part.sizes(), ", got ",
              src);
  part.copy_(src);
}

}  // namespace

Tensor repeat(const Tensor& self, IntArrayRef repeats) {
  const int64_t added = std::ssize(repeats) - self.dim();
  TAPER_CHECK(added >= 0, "expected a count for each dimension of ", self, ", got ", repeats);
  // Each dimension gets a broadcast one before it, and merges with that after the copy.
  Dims sizes;
  Dims strides;
  for (int64_t dim = -added; dim < self.dim(); ++dim) {
    check_repeats(repeats[dim + added]);
    sizes.push_back(repeats[dim + added]);
    strides.push_back(0);
    sizes.push_back(dim < 0 ? 1 : self.size(dim));
    strides.push_back(dim < 0 ? 0 : self.stride(dim));
  }
  const Tensor copies = self.as_strided(sizes, strides).clone(MemoryFormat::Contiguous);
  Dims merged = repeats;
  for (int64_t dim = 0; dim < self.dim(); ++dim) merged[dim + added] *= self.size(dim);
  return copies.view(merged);
}

Tensor tile(const Tensor& self, IntArrayRef dims) {
  Dims repeats = dims;
  while (std::ssize(repeats) < self.dim()) repeats.insert_at(0, 1);
  return self.repeat(repeats);
}

Tensor repeat_interleave(const Tensor& self, int64_t repeats, std::optional<int64_t> dim,
                         std::optional<int64_t> output_size) {
  if (!dim) return self.flatten().repeat_interleave(repeats, 0, output_size);
  check_repeats(repeats);
  const int64_t along = wrap_dim(*dim, self.dim());
  Dims sizes(self.dim() + 1, -1);
  const Tensor single = self.unsqueeze(along + 1);
  sizes[along + 1] = repeats;
  Tensor result = single.expand(sizes).clone(MemoryFormat::Contiguous).flatten(along, along + 1);
  const int64_t length = result.size(along);
  TAPER_CHECK(output_size.value_or(length) == length, "expected an output_size of ", length,
              ", got ", output_size.value_or(length));
  return result;
}

Tensor roll(const Tensor& self, IntArrayRef shifts, IntArrayRef dims) {
  if (dims.empty() && shifts.size() == 1) return self.flatten().roll(shifts, {0}).view_as(self);
  TAPER_CHECK(!shifts.empty() && shifts.size() == dims.size(),
              "expected one shift for each of the dimensions ", dims, ", got ", shifts);
  if (self.numel() == 0) return self.clone();
  Tensor result = self;
  for (size_t i = 0; i < dims.size(); ++i) result = roll_along(result, shifts[i], dims[i]);
  return result;
}

Tensor pixel_shuffle(const Tensor& self, int64_t upscale_factor) {
  const int64_t factor = upscale_factor;
  check_pixel_factor(self, factor);
  TAPER_CHECK(self.size(-3) % (factor * factor) == 0, "expected channels divisible by ",
              factor * factor, ", got ", self);
  const int64_t channels = self.size(-3) / (factor * factor);
  const Tensor parts = self.unflatten(-3, {channels, factor, factor}).movedim({-4, -3}, {-3, -1});
  const Dims image{channels, self.size(-2) * factor, self.size(-1) * factor};
  return merged_copy(parts, with_image_sizes(self, image), self);
}

Tensor pixel_unshuffle(const Tensor& self, int64_t downscale_factor) {
  const int64_t factor = downscale_factor;
  check_pixel_factor(self, factor);
  TAPER_CHECK(self.size(-2) % factor == 0 && self.size(-1) % factor == 0,
              "expected a height and a width divisible by ", factor, ", got ", self);
  const int64_t height = self.size(-2) / factor;
  const int64_t width = self.size(-1) / factor;
  const Tensor parts = self.unflatten(-2, {height, factor})
                           .unflatten(-1, {width, factor})
                           .movedim({-3, -1}, {-4, -3});
  const Dims image{self.size(-3) * factor * factor, height, width};
  return merged_copy(parts, with_image_sizes(self, image), self);
}

Tensor channel_shuffle(const Tensor& self, int64_t groups) {
  TAPER_CHECK(self.dim() >= 3, "expected at least 3 dimensions, got ", self);
  TAPER_CHECK(groups > 0 && self.size(1) % groups == 0, "expected groups that divide the ",
              self.size(1), " channels, got ", groups);
  const Tensor parts = self.unflatten(1, {groups, self.size(1) / groups}).transpose(1, 2);
  return merged_copy(parts, self.sizes(), self);
}

Tensor tril(const Tensor& self, int64_t diagonal) {
  return keep_triangle(self, diagonal, Triangle::kLower);
}

Tensor triu(const Tensor& self, int64_t diagonal) {
  return keep_triangle(self, diagonal, Triangle::kUpper);
}

Tensor slice_scatter(const Tensor& self, const Tensor& src, int64_t dim,
                     std::optional<int64_t> start, std::optional<int64_t> end, int64_t step) {
  Tensor result = self.clone();
  replace(result.slice(dim, start, end, step), src);
  return result;
}

Tensor select_scatter(const Tensor& self, const Tensor& src, int64_t dim, int64_t index) {
  Tensor result = self.clone();
  replace(result.select(dim, index), src);
  return result;
}

namespace {

template <int64_t Dim>
Tensor flip_along(const Tensor& self) {
  TAPER_CHECK(self.dim() > Dim, "expected at least ", Dim + 1, " dimensions, got ", self);
  return self.flip(Dim);
}

constexpr std::array kRows{
    op<as_strided_scatter>("aten::as_strided_scatter",
                           "self, src, size, stride, storage_offset=None"),
    op<repeat>("aten::repeat", "self, repeats"),
    op<tile>("aten::tile", "self, dims"),
    op<Tensor(const Tensor&, int64_t, std::optional<int64_t>, std::optional<int64_t>),
       repeat_interleave>("aten::repeat_interleave.self_int",
                          "self, repeats, dim=None, *, output_size=None"),
    op<roll>("aten::roll", "self, shifts, dims=[]"),
    op<pixel_shuffle>("aten::pixel_shuffle", "self, upscale_factor"),
    op<pixel_unshuffle>("aten::pixel_unshuffle", "self, downscale_factor"),
    op<channel_shuffle>("aten::channel_shuffle", "self, groups"),
    op<tril>("aten::tril", "self, diagonal=0"),
    op<triu>("aten::triu", "self, diagonal=0"),
    op<slice_scatter>("aten::slice_scatter", "self, src, dim=0, start=None, end=None, step=1"),
    op<select_scatter>("aten::select_scatter", "self, src, dim, index"),
    op<channel_shuffle>("aten::native_channel_shuffle", "self, groups"),
    op<rot90>("aten::rot90", "self, k=1, dims=[0, 1]"),
    op<flip_along<0>>("aten::flipud", "self"),
    op<flip_along<1>>("aten::fliplr", "self"),
};

}  // namespace

Tensor as_strided_scatter(const Tensor& self, const Tensor& src, IntArrayRef size,
                          IntArrayRef stride, std::optional<int64_t> storage_offset) {
  // The strides and the offset count within the storage, so the copy keeps every element's place.
  const int64_t offset = self.storage_offset();
  if (offset != 0 && self.impl().storage->is_shape_only()) throw ValueNeeded();
  const auto capacity = static_cast<int64_t>(self.impl().storage->bytes()) / self.element_size();
  Tensor result = overlaps_itself(self) ? self.clone()
                                        : self.as_strided(capacity, 1, 0)
                                              .clone()
                                              .as_strided(self.sizes(), self.strides(), offset);
  replace(result.as_strided(size, stride, storage_offset), src);
  return result;
}

Tensor rot90(const Tensor& self, int64_t k, IntArrayRef dims) {
  TAPER_CHECK(self.dim() >= 2 && distinct_dims(dims, self.dim()).size() == 2,
              "expected two dimensions of ", self, ", got ", dims);
  const int64_t turns = (k % 4 + 4) % 4;
  if (turns == 0) return self.clone(MemoryFormat::Contiguous);
  if (turns == 2) return self.flip(dims);
  return self.flip(dims[turns == 1 ? 1 : 0]).transpose(dims[0], dims[1]);
}

Tensor flipud(const Tensor& self) { return flip_along<0>(self); }

Tensor fliplr(const Tensor& self) { return flip_along<1>(self); }

OpList rearrangements_ops() { return selected<kRows>(); }

}  // namespace taper
