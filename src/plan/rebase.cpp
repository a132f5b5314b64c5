#include "plan/rebase.h"

namespace taper::plan {
namespace {

// An offset in `from` is a number whose digits are the indices along these axes.
struct Axes {
  Dims sizes;
  Dims from_strides;
  Dims to_strides;
};

// Joins neighbours that stay contiguous in `to`, so that a view may run across them.
Axes joined_axes(const Geometry& from, const Geometry& to) {
  Axes axes;
  for (const int64_t dim : dimension_order(from.sizes, from.strides)) {
    const int64_t size = from.sizes[dim];
    if (size == 1) continue;
    if (axes.sizes.empty() || axes.to_strides.back() != size * to.strides[dim]) {
      axes.sizes.push_back(1);
      axes.from_strides.push_back(0);
      axes.to_strides.push_back(0);
    }
    axes.sizes.back() *= size;
    axes.from_strides.back() = from.strides[dim];
    axes.to_strides.back() = to.strides[dim];
  }
  return axes;
}

}  // namespace

std::optional<View> rebase(const View& view, const View& from, const View& to) {
  if (view.dtype != from.dtype) return std::nullopt;
  View moved{to.buffer, to.dtype, {view.geometry.sizes, Dims(view.geometry.sizes.size())}};
  if (view.numel() == 0) return moved;

  const Axes axes = joined_axes(from.geometry, to.geometry);
  Dims highest(axes.sizes.size());
  const auto translate = [&](int64_t distance, int64_t times) {
    int64_t translated = 0;
    for (size_t axis = 0; axis < axes.sizes.size(); ++axis) {
      const int64_t digit = distance / axes.from_strides[axis] % axes.sizes[axis];
      highest[axis] += digit * times;
      translated += digit * axes.to_strides[axis];
    }
    return translated;
  };
  moved.geometry.offset = to.geometry.offset + translate(view.geometry.offset, 1);
  for (size_t dim = 0; dim < view.geometry.sizes.size(); ++dim) {
    moved.geometry.strides[dim] =
        translate(view.geometry.strides[dim], view.geometry.sizes[dim] - 1);
  }
  // The translation is linear only as long as no digit carries into the next.
  for (size_t axis = 0; axis < axes.sizes.size(); ++axis) {
    if (highest[axis] >= axes.sizes[axis]) return std::nullopt;
  }
  return moved;
}

}  // namespace taper::plan
