#include "core/shape.h"

#include <algorithm>
#include <numeric>

#include "core/check.h"

namespace taper {
namespace {

// Leaves room to multiply by an element size and to add offsets without overflow.
constexpr int64_t kMostElements = int64_t{1} << 56;

Dims ascending(size_t count) {
  Dims order(count);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

}  // namespace

bool has_no_elements(IntArrayRef sizes) { return std::ranges::find(sizes, 0) != sizes.end(); }

int64_t wrap_dim(int64_t dim, int64_t rank) {
  const int64_t limit = std::max<int64_t>(rank, 1);
  TAPER_CHECK(dim >= -limit && dim < limit, "dimension out of range: expected ", -limit, " to ",
              limit - 1, ", got ", dim);
  return dim < 0 ? dim + limit : dim;
}

int64_t element_count(IntArrayRef sizes) {
  int64_t count = 1;
  bool is_empty = false;
  for (const int64_t size : sizes) {
    is_empty = is_empty || size == 0;
    TAPER_CHECK(size >= 0, "the shape ", sizes, " has a negative size");
    // An empty dimension counts as 1 here, since the strides of an empty tensor must fit too.
    const bool overflows = __builtin_mul_overflow(count, std::max<int64_t>(size, 1), &count);
    TAPER_CHECK(!overflows && count <= kMostElements, "the shape ", sizes, " is too large");
  }
  return is_empty ? 0 : count;
}

int64_t extent(IntArrayRef sizes, IntArrayRef strides) {
  TAPER_CHECK(sizes.size() == strides.size(), "the shape ", sizes, " and the strides ", strides,
              " differ in length");
  const bool empty = element_count(sizes) == 0;
  int64_t total = 1;
  for (size_t i = 0; i < sizes.size(); ++i) {
    int64_t reach = 0;
    const bool overflows = __builtin_mul_overflow(sizes[i], strides[i], &reach);
    TAPER_CHECK(!overflows && strides[i] >= 0 && strides[i] <= kMostElements &&
                    reach <= kMostElements - total,
                "the strides ", strides, " are negative or too large for the shape ", sizes);
    total += std::max<int64_t>(reach - strides[i], 0);
  }
  return empty ? 0 : total;
}

Dims ordered_strides(IntArrayRef sizes, IntArrayRef order) {
  element_count(sizes);
  Dims strides(sizes.size());
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0;) {
    strides[order[i]] = stride;
    stride *= std::max<int64_t>(sizes[order[i]], 1);
  }
  return strides;
}

int64_t lay_out(IntArrayRef sizes, Dims& strides) {
  strides.resize_for_overwrite(sizes.size());
  int64_t* const places = strides.data();
  int64_t stride = 1;
  bool is_usual = true;
  for (size_t i = sizes.size(); i-- > 0;) {
    places[i] = stride;
    const bool overflows = __builtin_mul_overflow(stride, std::max<int64_t>(sizes[i], 1), &stride);
    is_usual = is_usual && !overflows && sizes[i] > 0;
  }
  return is_usual && stride <= kMostElements ? stride : element_count(sizes);
}

Dims contiguous_strides(IntArrayRef sizes) {
  Dims strides;
  lay_out(sizes, strides);
  return strides;
}

Dims channels_last_strides(IntArrayRef sizes) {
  Dims order = ascending(sizes.size());
  std::rotate(order.begin() + 1, order.begin() + 2, order.end());
  return ordered_strides(sizes, order);
}

Dims format_strides(IntArrayRef sizes, MemoryFormat format) {
  if (format == MemoryFormat::Contiguous) return contiguous_strides(sizes);
  TAPER_CHECK(format != MemoryFormat::Preserve, "preserve_format needs a tensor to take after");
  const size_t rank = format == MemoryFormat::ChannelsLast ? 4 : 5;
  TAPER_CHECK(sizes.size() == rank, "this channels-last format needs ", rank, " dimensions, got ",
              sizes);
  return channels_last_strides(sizes);
}

Dims dimension_order(IntArrayRef sizes, IntArrayRef strides) {
  Dims order = ascending(sizes.size());
  const auto belongs_outside = [&](int64_t a, int64_t b) {
    return strides[a] != strides[b] ? strides[a] > strides[b] : sizes[a] > sizes[b];
  };
  // An insertion sort that steps over broadcast dimensions.
  for (size_t next = 1; next < order.size(); ++next) {
    if (strides[order[next]] == 0) continue;
    size_t moving = next;
    for (size_t other = next; other-- > 0;) {
      if (strides[order[other]] == 0) continue;
      if (!belongs_outside(order[moving], order[other])) break;
      std::swap(order[moving], order[other]);
      moving = other;
    }
  }
  return order;
}

Dims dense_strides_like(IntArrayRef sizes, IntArrayRef like) {
  return ordered_strides(sizes, dimension_order(sizes, like));
}

bool same_layout(IntArrayRef sizes, IntArrayRef a, IntArrayRef b) {
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] != 1 && a[i] != b[i]) return has_no_elements(sizes);
  }
  return true;
}

bool is_dense(IntArrayRef sizes, IntArrayRef strides) {
  return is_contiguous(sizes, strides) ||
         same_layout(sizes, strides, dense_strides_like(sizes, strides));
}

Dims broadcast_sizes(IntArrayRef a, IntArrayRef b) {
  Dims result = a.size() >= b.size() ? a : b;
  const IntArrayRef shorter = a.size() >= b.size() ? b : a;
  int64_t* aligned = result.end() - shorter.size();
  for (size_t i = 0; i < shorter.size(); ++i) {
    if (aligned[i] == 1) aligned[i] = shorter[i];
    TAPER_CHECK(shorter[i] == aligned[i] || shorter[i] == 1, "the shapes ", a, " and ", b,
                " do not broadcast");
  }
  return result;
}

int64_t offset_at(IntArrayRef sizes, IntArrayRef strides, int64_t index) {
  int64_t offset = 0;
  for (size_t i = sizes.size(); i-- > 0 && index != 0;) {
    offset += index % sizes[i] * strides[i];
    index /= sizes[i];
  }
  return offset;
}

}  // namespace taper
