// The two kernels of plain_product.h.
#include "backends/cpu/plain_product.h"

#include <algorithm>

#include "backends/cpu/simd/epilogue.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {

constexpr int kDotColumns = 4;

template <class T>
HWY_INLINE void prefetch(const T* from, int64_t ahead) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not step past its array
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(from) + ahead * sizeof(T)),
                     0, 2);
}

// Without masks, a part of a vector would cost a wide tile a branch in each step.
constexpr bool takes_parts(int vectors) { return kHasMasks || vectors == 1; }

// Of the last vector of each row, only `last_lanes` lanes are real. With a wider type, GCC
// would make the mask anew in each step.
template <class T, int Rows, int Vectors>
HWY_NOINLINE void sum_tile(const PlainProduct<T>& product, int64_t row, int64_t column,
                           uint8_t last_lanes) {
  const hn::ScalableTag<T> tag;
  constexpr int64_t kStep = kLanesOf<T>;
  if constexpr (!takes_parts(Vectors)) last_lanes = kStep;
  const auto read = [&](const T* from, int v) HWY_ATTR {
    return v + 1 < Vectors ? hn::LoadU(tag, from + v * kStep)
                           : load_first(from + v * kStep, last_lanes);
  };
  const Strided<const T> addend = product.addend.from(row, column);
  VectorOf<T> sums[Rows][Vectors];
  TAPER_UNROLLED
  for (int r = 0; r < Rows; ++r) {
    TAPER_UNROLLED
    for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::Zero(tag);
  }
  const Strided<T> output = product.output.from(row, column);
  prefetch_tile<Rows, Vectors>(output.data, output.row_stride);
  const T* left = &product.left.at(row, 0);
  const T* right = product.right.data + column;
  const auto [unused, left_row_stride, left_step] = product.left;
  const int64_t right_step = product.right.row_stride;
  const int64_t ahead = product.rows_ahead * left_row_stride;
  int64_t remaining = product.depth;
  for (;; left += left_step, right += right_step) {
    if constexpr (Rows == 6 && Vectors == kMostVectors) {
      prefetch(left, ahead);
      prefetch(left + left_row_stride, ahead);
    }
    VectorOf<T> factors[Vectors];
    TAPER_UNROLLED
    for (int v = 0; v < Vectors; ++v) factors[v] = read(right, v);
    TAPER_UNROLLED
    for (int r = 0; r < Rows; ++r) {
      const VectorOf<T> weight = hn::Set(tag, left[r * left_row_stride]);
      TAPER_UNROLLED
      for (int v = 0; v < Vectors; ++v) sums[r][v] = hn::MulAdd(weight, factors[v], sums[r][v]);
    }
    if (--remaining == 0) break;
  }
  TAPER_UNROLLED
  for (int r = 0; r < Rows; ++r) {
    T* to = &output.at(r, 0);
    TAPER_UNROLLED
    for (int v = 0; v < Vectors; ++v) {
      if (addend.data != nullptr) sums[r][v] += read(&addend.at(r, 0), v);
      if (v + 1 < Vectors) hn::StoreU(sums[r][v], tag, to + v * kStep);
    }
    store_first(sums[r][Vectors - 1], to + (Vectors - 1) * kStep, last_lanes);
  }
}

template <class T, int Vectors = kMostVectors>
HWY_INLINE void sum_strip(const PlainProduct<T>& product, int64_t column, int64_t columns) {
  const int64_t lanes = columns - (Vectors - 1) * kLanesOf<T>;
  if constexpr (Vectors > 1) {
    if (!takes_parts(Vectors) && lanes < kLanesOf<T>) {
      constexpr int64_t kHalf = Vectors / 2 * kLanesOf<T>;
      for (int64_t first = 0; first < columns; first += kHalf) {
        sum_strip<T, Vectors / 2>(product, column + first, std::min(kHalf, columns - first));
      }
      return;
    }
    if constexpr (takes_parts(Vectors)) {
      if (lanes <= 0) return sum_strip<T, Vectors - 1>(product, column, columns);
    }
  }
  constexpr int kRows = Vectors == 1 ? 8 : 6;
  int64_t row = 0;
  // Eight rows go as two fours, since a tile of two has too few sums to hide latency.
  for (; product.rows - row >= kRows && product.rows - row != kRows + 2; row += kRows) {
    sum_tile<T, kRows, Vectors>(product, row, column, lanes);
  }
  for (; product.rows - row >= 4; row += 4) sum_tile<T, 4, Vectors>(product, row, column, lanes);
  for (; product.rows - row >= 2; row += 2) sum_tile<T, 2, Vectors>(product, row, column, lanes);
  if (row < product.rows) sum_tile<T, 1, Vectors>(product, row, column, lanes);
}

// Past the last column it repeats that one, and drops the result.
template <class T, int Rows>
HWY_NOINLINE void dot_tile(const PlainProduct<T>& product, int64_t row, int64_t column) {
  const hn::ScalableTag<T> tag;
  const int64_t columns = std::min<int64_t>(kDotColumns, product.columns - column);
  const T* left = &product.left.at(row, 0);
  const int64_t left_stride = product.left.row_stride;
  const T* right[kDotColumns];
  VectorOf<T> sums[Rows][kDotColumns];
  TAPER_UNROLLED
  for (int c = 0; c < kDotColumns; ++c) {
    right[c] = &product.right.at(0, column + std::min<int64_t>(c, columns - 1));
    TAPER_UNROLLED
    for (int r = 0; r < Rows; ++r) sums[r][c] = hn::Zero(tag);
  }
  // The next tile's columns arrive meanwhile. The hardware would start on each too late.
  const int64_t ahead = kDotColumns * product.right.column_stride;
  const auto add = [&](int64_t k, const auto& read) HWY_ATTR {
    VectorOf<T> weights[Rows];
    TAPER_UNROLLED
    for (int r = 0; r < Rows; ++r) weights[r] = read(left + r * left_stride + k);
    TAPER_UNROLLED
    for (int c = 0; c < kDotColumns; ++c) {
      prefetch(right[c] + k, ahead);
      const VectorOf<T> factor = read(right[c] + k);
      TAPER_UNROLLED
      for (int r = 0; r < Rows; ++r) sums[r][c] = hn::MulAdd(weights[r], factor, sums[r][c]);
    }
  };
  const int64_t depth = product.depth;
  int64_t k = 0;
  for (; k + kLanesOf<T> <= depth; k += kLanesOf<T>) {
    add(k, [&](const T* from) HWY_ATTR { return hn::LoadU(tag, from); });
  }
  if (k < depth) add(k, [&](const T* from) HWY_ATTR { return load_first(from, depth - k); });
  T totals[Rows][kDotColumns];
  TAPER_UNROLLED
  for (int r = 0; r < Rows; ++r) {
    TAPER_UNROLLED
    for (int c = 0; c < kDotColumns; ++c) {
      totals[r][c] = hn::GetLane(hn::SumOfLanes(tag, sums[r][c]));
    }
  }
  const Strided<const T> addend = product.addend.from(row, column);
  const Strided<T> output = product.output.from(row, column);
  for (int r = 0; r < Rows; ++r) {
    for (int c = 0; c < columns; ++c) {
      output.at(r, c) = totals[r][c] + (addend.data != nullptr ? addend.at(r, c) : 0);
    }
  }
}

}  // namespace

template <class T>
void sum_rows(const PlainProduct<T>& product) {
  constexpr int64_t kWidest = kMostVectors * kLanesOf<T>;
  for (int64_t column = 0; column < product.columns; column += kWidest) {
    sum_strip(product, column, std::min(kWidest, product.columns - column));
  }
}

template <class T>
void dot_columns(const PlainProduct<T>& product) {
  for (int64_t column = 0; column < product.columns; column += kDotColumns) {
    int64_t row = 0;
    if constexpr (kRegisters == 32) {
      for (; product.rows - row >= 4; row += 4) dot_tile<T, 4>(product, row, column);
    }
    for (; product.rows - row >= 2; row += 2) dot_tile<T, 2>(product, row, column);
    if (row < product.rows) dot_tile<T, 1>(product, row, column);
  }
}

template void sum_rows(const PlainProduct<float>&);
template void sum_rows(const PlainProduct<double>&);
template void dot_columns(const PlainProduct<float>&);
template void dot_columns(const PlainProduct<double>&);

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
