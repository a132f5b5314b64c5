// Picks a kernel for a plain product, and cuts the work to fit threads and caches.
#include "backends/cpu/plain_product.h"

#include <algorithm>

#include "backends/cpu/copy.h"
#include "core/parallel.h"
#include "core/platform.h"

namespace taper::cpu {
namespace {

// About four microseconds of multiply-adds, and how many of them reading one element is worth.
constexpr int64_t kWorkPerThread = 400'000;
constexpr int64_t kWorkPerRead = 8;
// With no more rows than this, gathering the right operand does not pay.
constexpr int64_t kFewRows = 16;
// With fewer columns than this, most lanes of a row would be idle.
constexpr int64_t kFewColumns = 8;
// A shorter dot product spends its time in summing lanes.
constexpr int64_t kShortestDot = 48;
constexpr int64_t kFirstLevelBytes = 32768;
constexpr int64_t kCacheWayBytes = 4096;
// The rows of a large operand that the hardware can fetch side by side.
constexpr int64_t kStreams = 16;
// The tallest tile of sum_rows, and how much of each of its rows stays in the first-level cache.
constexpr int64_t kTileRows = 6;
constexpr int64_t kStageBytes = 4096;
// A block of the left operand of this many rows stays in the second-level cache.
constexpr int64_t kBlockRows = 240;

// The widest strip of sum_rows, which is a whole number of them on every instruction set.
template <class T>
constexpr int64_t kStrip = 256 / sizeof(T);

// The rows of `to` are contiguous.
template <class T>
void gather(Strided<const T> from, int64_t rows, int64_t columns, Strided<T> to) {
  if constexpr (std::is_same_v<T, float>) {
    load_floats({from.data, kFloat, rows, columns, from.row_stride, from.column_stride}, to.data,
                to.row_stride);
  } else if (from.column_stride == 1) {
    for (int64_t row = 0; row < rows; ++row) std::copy_n(&from.at(row, 0), columns, &to.at(row, 0));
  } else {
    // A few columns at a time, so that both sides use whole cache lines.
    for (int64_t first = 0; first < columns; first += kFewColumns) {
      const int64_t end = std::min(first + kFewColumns, columns);
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t column = first; column < end; ++column)
          to.at(row, column) = from.at(row, column);
      }
    }
  }
}

// Where the strip that starts at column `first` lies. Its rows are whole cache lines.
template <class T>
Strided<T> strip_at(const PlainProduct<T>& block, int64_t first, T* room) {
  return {room + first * block.depth,
          round_up(std::min(kStrip<T>, block.columns - first), kAlignment / sizeof(T)), 1};
}

template <class T>
void gather_strips(const PlainProduct<T>& block, T* to) {
  // Contiguous rows are read a few at a time from end to end, which the hardware foresees.
  const int64_t step = block.right.column_stride == 1 ? kStreams : block.depth;
  for (int64_t k = 0; k < block.depth; k += step) {
    for (int64_t first = 0; first < block.columns; first += kStrip<T>) {
      gather<T>(block.right.from(k, first), std::min(step, block.depth - k),
                std::min(kStrip<T>, block.columns - first), strip_at(block, first, to).from(k, 0));
    }
  }
}

// A block of the right operand is gathered once, into strips that stay in the second-level cache.
// Each tile of the left one then crosses all the strips from the first-level cache.
template <class T>
void sum_gathered(const PlainProduct<T>& product) {
  const int64_t stages = ceil_div(product.depth * int64_t(sizeof(T)), kStageBytes);
  const int64_t depth = ceil_div(product.depth, stages);
  const int64_t strip_bytes = depth * kStrip<T> * sizeof(T);
  const int64_t strips = ceil_div(product.columns, kStrip<T>);
  const int64_t blocks =
      ceil_div(strips, std::max<int64_t>(platform::l2_cache_bytes() / 4 / strip_bytes, 1));
  const Scratch room(ceil_div(strips, blocks) * strip_bytes);
  for (int64_t index = 0; index < blocks * stages; ++index) {
    const int64_t column = strips * (index / stages) / blocks * kStrip<T>;
    const int64_t end = strips * (index / stages + 1) / blocks * kStrip<T>;
    const int64_t k = product.depth * (index % stages) / stages;
    const PlainProduct<T> block =
        product.part(0, product.rows, column, std::min(end, product.columns) - column)
            .stage(k, product.depth * (index % stages + 1) / stages - k);
    gather_strips(block, room.as<T>());
    for (int64_t row = 0, rows = 0; row < block.rows; row += rows) {
      // The kernel knows best how to cut the last rows, and those of a single strip.
      const bool takes_all = block.rows - row < 2 * kTileRows || block.columns <= kStrip<T>;
      rows = takes_all ? block.rows - row : kTileRows;
      for (int64_t first = 0; first < block.columns; first += kStrip<T>) {
        PlainProduct<T> tile =
            block.part(row, rows, first, std::min(kStrip<T>, block.columns - first));
        tile.right = strip_at(block, first, room.as<T>());
        tile.rows_ahead = kTileRows + first / kStrip<T> * 2 % kTileRows;
        TAPER_SIMD(sum_rows<T>)(tile);
      }
    }
  }
}

// Narrow or small, the right operand is as good as gathered.
template <class T>
bool is_compact(const PlainProduct<T>& product) {
  return product.right.row_stride <= 2 * kStrip<T> ||
         product.depth * product.right.row_stride * int64_t(sizeof(T)) <= kFirstLevelBytes;
}

template <class T>
void sum_in_place(const PlainProduct<T>& product) {
  const int64_t step = is_compact(product) ? kStageBytes / sizeof(T) / 4 : kStreams;
  if (product.rows <= kBlockRows && product.depth <= step) return TAPER_SIMD(sum_rows<T>)(product);
  for (int64_t row = 0; row < product.rows; row += kBlockRows) {
    PlainProduct<T> block =
        product.part(row, std::min(kBlockRows, product.rows - row), 0, product.columns);
    for (int64_t k = 0; k < product.depth; k += step) {
      TAPER_SIMD(sum_rows<T>)(block.stage(k, std::min(step, product.depth - k)));
    }
  }
}

template <class T>
void dot(const PlainProduct<T>& given) {
  PlainProduct<T> product = given;
  const bool is_scattered = product.left.column_stride != 1;
  const Scratch room(is_scattered ? product.rows * product.depth * sizeof(T) : 0);
  if (is_scattered) {
    const Strided<T> dense{room.as<T>(), product.depth, 1};
    gather(product.left, product.rows, product.depth, dense);
    product.left = dense;
  }
  TAPER_SIMD(dot_columns<T>)(product);
}

// Gives each thread a part, cut along the longer side. No sum is cut, so the result is the same.
template <class T>
void spread(const PlainProduct<T>& whole, int64_t threads, void (*run)(const PlainProduct<T>&)) {
  const int64_t work =
      whole.depth * (whole.rows * whole.columns + (whole.rows + whole.columns) * kWorkPerRead);
  threads = std::min(threads, work / kWorkPerThread);
  if (threads <= 1) return run(whole);
  const bool cuts_rows = whole.rows > whole.columns || whole.columns < threads * kStrip<T>;
  const bool is_tall = cuts_rows && whole.rows >= threads * 4;
  const int64_t length = is_tall ? whole.rows : whole.columns;
  const int64_t share = round_up(ceil_div(length, threads), is_tall ? 2 : kStrip<T> / 4);
  parallel_tasks(ceil_div(length, share), [&](int64_t task) {
    const int64_t first = task * share;
    const int64_t count = std::min(share, length - first);
    run(is_tall ? whole.part(first, count, 0, whole.columns)
                : whole.part(0, whole.rows, first, count));
  });
}

template <class T>
void multiply(PlainProduct<T> product, int64_t threads) {
  if (product.depth >= kShortestDot) {
    if (product.columns < kFewColumns && product.left.column_stride == 1) {
      return spread(product.transposed(), threads, dot<T>);
    }
    if (product.rows <= kFewRows && product.right.row_stride == 1) {
      return spread(product, threads, dot<T>);
    }
  }
  // A bias would become one number for all the columns, which sum_rows cannot repeat.
  if (product.columns == 1 && product.left.row_stride == 1 && product.addend.data == nullptr) {
    product = product.transposed();
  }
  const bool has_rows = product.right.column_stride == 1 || product.columns == 1;
  const bool stays = has_rows && (product.rows <= kFewRows || is_compact(product));
  spread(product, threads, stays ? sum_in_place<T> : sum_gathered<T>);
}

template <class T>
void multiply_as(const Operand& given, const Operand& weight, const Operand& bias,
                 const Operand& output, int64_t threads) {
  // Columns that lie whole pages apart compete for the same few lines of the cache. That is the
  // left operand of a weight's gradient, which every strip would then fetch anew.
  const bool thrashes = given.stride(1) > 0 && given.stride(1) * sizeof(T) % kCacheWayBytes == 0 &&
                        weight.size(0) > 2 * kStrip<T>;
  const Staged rows(thrashes ? given : Operand{}, Staged::kRead, output.dtype);
  const Operand& left = thrashes ? *rows : given;
  const Staged addend(bias, Staged::kRead, output.dtype);
  const Staged result(output, Staged::kWrite, output.dtype);
  multiply<T>({.rows = left.size(0),
               .columns = weight.size(0),
               .depth = left.size(1),
               .left = {left.as<T>(), left.stride(0), left.stride(1)},
               .right = {weight.as<T>(), weight.stride(1), weight.stride(0)},
               .addend = {addend->as<T>(), 0, 1},
               .output = {result->as<T>(), weight.size(0), 1}},
              threads);
  result.commit();
}

}  // namespace

void multiply_plain(const Operand& left, const Operand& weight, const Operand& bias,
                    const Operand& output, int64_t threads) {
  (output.dtype == kFloat ? multiply_as<float> : multiply_as<double>)(left, weight, bias, output,
                                                                      threads);
}

}  // namespace taper::cpu
