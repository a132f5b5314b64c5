// A copy is cut into matrices, and those into tiles, which the threads share.
#include "backends/cpu/copy.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "backends/cpu/elementwise.h"
#include "backends/cpu/loop_nest.h"
#include "backends/cpu/simd/copy.h"
#include "core/dispatch.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

using Nest = LoopNest<2>;
constexpr size_t kTo = 0;
constexpr size_t kFrom = 1;

constexpr int64_t kTileElements = 4096;
constexpr int64_t kTransposedSide = 64;
constexpr int64_t kGrainElements = 16384;

struct Destination {
  void* data;
  int64_t row_stride;
  int64_t column_stride;
};

template <class T>
void move_elements(Block from, Destination to) {
  for (int64_t row = 0; row < from.rows; ++row) {
    const T* source = static_cast<const T*>(from.data) + row * from.row_stride;
    T* target = static_cast<T*>(to.data) + row * to.row_stride;
    if (from.column_stride == 1 && to.column_stride == 1) {
      std::memcpy(target, source, from.columns * sizeof(T));
    } else if (from.column_stride == 0 && to.column_stride == 1) {
      std::fill_n(target, from.columns, *source);
    } else {
      for (int64_t column = 0; column < from.columns; ++column) {
        target[column * to.column_stride] = source[column * from.column_stride];
      }
    }
  }
}

void copy_tile(Block from, const Destination& to) {
  if (elementSize(from.dtype) == sizeof(float) && to.column_stride == 1) {
    // The float32 loops only move bits, so they serve int32 too.
    from.dtype = kFloat;
    if (TAPER_SIMD(try_load_floats)(from, static_cast<float*>(to.data), to.row_stride)) return;
  }
  if (elementSize(from.dtype) == 1 && to.column_stride == 1 &&
      TAPER_SIMD(try_transpose_bytes)(from, static_cast<uint8_t*>(to.data), to.row_stride)) {
    return;
  }
  with_element_size(from.dtype, [&]<class T>() { move_elements<T>(from, to); });
}

// The two loops that run inside a tile. Columns are closest together in the destination.
struct Matrix {
  Nest::Loop rows;
  Nest::Loop columns;
  int64_t tile_rows;
  int64_t tile_columns;
};

// If the source is closest together along another loop, that one gives the rows, and tiles are
// square: each cache line on either side is then used whole.
Matrix take_matrix(Nest& nest) {
  const Nest::Loop columns = nest.take_innermost();
  const size_t depth = nest.loops().size();
  size_t closest = depth;
  int64_t least_stride = std::abs(columns.strides[kFrom]);
  for (size_t level = 0; level < depth; ++level) {
    const int64_t stride = std::abs(nest.loops()[level].strides[kFrom]);
    if (stride == 0 || stride >= least_stride) continue;
    closest = level;
    least_stride = stride;
  }
  const bool transposed = closest < depth;
  const Nest::Loop rows = transposed ? nest.take(closest) : nest.take_innermost();
  if (rows.size * columns.size <= kTileElements) return {rows, columns, rows.size, columns.size};
  const int64_t least_rows = transposed ? std::min(rows.size, kTransposedSide) : 1;
  const int64_t tile_columns = std::min(columns.size, kTileElements / least_rows);
  return {rows, columns, std::min(rows.size, kTileElements / tile_columns), tile_columns};
}

void copy_same_dtype(const Operand& from, const Operand& to) {
  Nest nest(to.sizes, {to.strides, from.strides}, Nest::kByFirstStrides);
  const Matrix matrix = take_matrix(nest);
  const Nest::Offsets& down = matrix.rows.strides;
  const Nest::Offsets& across = matrix.columns.strides;
  const int64_t tiles_across = ceil_div(matrix.columns.size, matrix.tile_columns);
  const int64_t tiles = ceil_div(matrix.rows.size, matrix.tile_rows) * tiles_across;

  const auto copy_numbered_tile = [&](const Nest::Offsets& origin, int64_t tile) {
    const int64_t row = tile == 0 ? 0 : tile / tiles_across * matrix.tile_rows;
    const int64_t column = tile == 0 ? 0 : tile % tiles_across * matrix.tile_columns;
    const auto offset = [&](size_t side) {
      return origin[side] + row * down[side] + column * across[side];
    };
    copy_tile(
        {from.at(offset(kFrom)), from.dtype, std::min(matrix.tile_rows, matrix.rows.size - row),
         std::min(matrix.tile_columns, matrix.columns.size - column), down[kFrom], across[kFrom]},
        {to.at(offset(kTo)), down[kTo], across[kTo]});
  };
  const int64_t count = nest.count() * tiles;
  if (count == 1) return copy_numbered_tile({}, 0);
  const int64_t grain = kGrainElements / (matrix.tile_rows * matrix.tile_columns);
  parallel_ranges(count, grain, [&](int64_t begin, int64_t end) {
    nest.for_each_part(tiles, begin, end, [&](const auto& origin, int64_t first, int64_t last) {
      for (int64_t tile = first; tile < last; ++tile) copy_numbered_tile(origin, tile);
    });
  });
}

}  // namespace

void copy(const Operand& from, const Operand& to) {
  const int64_t count = to.numel();
  if (count == 0) return;
  if (from.dtype == to.dtype && count < kGrainElements && to.is_contiguous() &&
      from.is_contiguous()) {
    std::memmove(to.data, from.data, count * elementSize(to.dtype));
    return;
  }
  if (from.dtype == to.dtype) return copy_same_dtype(from, to);
  // This choice rounds no more often than PyTorch does, and keeps every int64 whole.
  run_chain({.compute = compute_type(isFloatingType(to.dtype) ? to.dtype : from.dtype)}, from, to);
}

void load_floats(const Block& from, float* to, int64_t to_row_stride) {
  if (from.rows == 0 || from.columns == 0) return;
  if (TAPER_SIMD(try_load_floats)(from, to, to_row_stride)) return;
  with_dtype(from.dtype, [&]<class T>() {
    for (int64_t row = 0; row < from.rows; ++row) {
      const T* source = static_cast<const T*>(from.data) + row * from.row_stride;
      for (int64_t column = 0; column < from.columns; ++column) {
        to[row * to_row_stride + column] = static_cast<float>(source[column * from.column_stride]);
      }
    }
  });
}

}  // namespace taper::cpu
