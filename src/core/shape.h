// Arithmetic on sizes and strides. Strides count elements and are never negative.
#pragma once

#include <cstdint>

#include "core/dims.h"
#include "taper/options.h"

namespace taper {

constexpr int64_t ceil_div(int64_t value, int64_t step) { return (value + step - 1) / step; }
constexpr int64_t round_up(int64_t value, int64_t step) { return ceil_div(value, step) * step; }

// Resolves a negative dimension, or throws. A 0-d tensor accepts 0 and -1, as in PyTorch.
int64_t wrap_dim(int64_t dim, int64_t rank);

// Throws for a negative size, and for a shape whose bytes could overflow.
int64_t element_count(IntArrayRef sizes);

// The same for sizes that are those of a tensor, and so need no check.
inline int64_t product_of(IntArrayRef sizes) {
  int64_t count = 1;
  for (const int64_t size : sizes) count *= size;
  return count;
}

// How many elements lie from a view's first to its last, inclusive. Throws on overflow.
int64_t extent(IntArrayRef sizes, IntArrayRef strides);

// Gives `strides` those of a contiguous tensor, and returns its `element_count`.
int64_t lay_out(IntArrayRef sizes, Dims& strides);
Dims contiguous_strides(IntArrayRef sizes);
// Dimension 1 innermost, and the others in order. Needs at least two dimensions.
Dims channels_last_strides(IntArrayRef sizes);
// For any format but Preserve. Throws when the rank does not suit the format.
Dims format_strides(IntArrayRef sizes, MemoryFormat format);

// The dimensions from outermost to innermost. A broadcast dimension (stride 0) keeps its place.
Dims dimension_order(IntArrayRef sizes, IntArrayRef strides);
// Strides without gaps, with the dimensions in the given order from outermost to innermost.
Dims ordered_strides(IntArrayRef sizes, IntArrayRef order);
// Strides without gaps that order the dimensions as `like` does.
Dims dense_strides_like(IntArrayRef sizes, IntArrayRef like);

// Whether both strides place every element alike; those of a dimension of size 1 do not matter.
bool same_layout(IntArrayRef sizes, IntArrayRef a, IntArrayRef b);

bool has_no_elements(IntArrayRef sizes);

inline bool is_contiguous(IntArrayRef sizes, IntArrayRef strides) {
  int64_t expected = 1;
  for (size_t i = sizes.size(); i-- > 0; expected *= sizes[i]) {
    if (strides[i] != expected && sizes[i] != 1) return has_no_elements(sizes);
  }
  return true;
}

// Contiguous after some permutation: no gaps and no overlap.
bool is_dense(IntArrayRef sizes, IntArrayRef strides);

// NumPy's broadcasting rule. Throws, naming both shapes.
Dims broadcast_sizes(IntArrayRef a, IntArrayRef b);

// The offset of the element that is number `index` in row-major order.
int64_t offset_at(IntArrayRef sizes, IntArrayRef strides, int64_t index);

}  // namespace taper
