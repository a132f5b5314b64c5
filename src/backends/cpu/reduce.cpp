#include "backends/cpu/reduce.h"

#include <array>
#include <type_traits>

namespace taper::cpu {
namespace {

constexpr int64_t kVectorGrain = 16384;
constexpr int64_t kScalarGrain = 2048;

// The most elements that one block folds into a result. Contiguous ones spread over many lanes.
constexpr int64_t kContiguousBlock = 4096;
constexpr int64_t kStridedBlock = 64;

template <class T>
T combine(Fold fold, T total, T value) {
  // Integers wrap around, which is defined only without a sign.
  using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  switch (fold) {
    case Fold::kSum: return T(Wrapping(total) + Wrapping(value));
    case Fold::kSquares: return T(Wrapping(total) + Wrapping(value) * Wrapping(value));
    case Fold::kProduct: return T(Wrapping(total) * Wrapping(value));
    case Fold::kMax: return value > total || std::isnan(value) ? value : total;
    default: return value < total || std::isnan(value) ? value : total;
  }
}

template <class T>
void reduce_panel(const Reduction& reduction, const Panel<T>& panel, const T* centers, T* results) {
  for (int64_t column = 0; column < panel.columns; ++column) {
    const T center = centers != nullptr ? centers[column] : 0;
    T total = identity_of<T>(reduction.fold);
    for (int64_t row = 0; row < panel.rows; ++row) {
      total = combine<T>(reduction.fold, total, panel.at(row, column) - center);
    }
    if constexpr (std::is_floating_point_v<T>) total /= reduction.divisor;
    results[column] = total;
  }
}

void reduce_panel(const Reduction& reduction, const Panel<float>& panel, const float* centers,
                  float* results) {
  TAPER_SIMD(reduce_panel)(reduction, panel, centers, results);
}

// A long reduction is cut into blocks, whose results are reduced in turn. That keeps sums accurate
// and gives every core work, and since the cuts depend only on the shape, so does the rounding.
template <class T>
void reduce_slabs(const Reduction& reduction, const Slabs& slabs, const T* input, const T* centers,
                  T* output) {
  const int64_t longest = slabs.inner == 1 ? kContiguousBlock : kStridedBlock;
  const int64_t blocks = std::max<int64_t>(ceil_div(slabs.length, longest), 1);
  const int64_t block_rows = ceil_div(slabs.length, blocks);
  const bool is_last = blocks == 1;
  const Scratch partials(is_last ? 0 : slabs.outer * blocks * slabs.inner * sizeof(T));
  T* results = is_last ? output : partials.as<T>();
  const Reduction step = is_last ? reduction : Reduction{reduction.fold};

  const Slabs cut{slabs.outer * blocks, block_rows, slabs.inner};
  for_each_panel(cut, kVectorGrain, [&](const PanelPlace& place) {
    const int64_t slab = is_last ? place.slab : place.slab / blocks;
    const int64_t row = (place.slab - slab * blocks) * block_rows;
    const Panel<T> panel{input + (slab * slabs.length + row) * slabs.inner + place.column,
                         std::min(block_rows, slabs.length - row), place.columns, slabs.inner};
    reduce_panel(step, panel, centers ? centers + slab * slabs.inner + place.column : nullptr,
                 results + place.slab * slabs.inner + place.column);
  });
  if (is_last) return;

  const Fold merge = reduction.fold == Fold::kSquares ? Fold::kSum : reduction.fold;
  reduce_slabs<T>({merge, reduction.divisor}, {slabs.outer, blocks, slabs.inner}, results, nullptr,
                  output);
}

template <class T>
void locate_in_panel(const Panel<T>& panel, const T* targets, int64_t* positions) {
  if constexpr (std::is_same_v<T, float>) {
    if (panel.rows <= kLongestVectorSearch) {
      return TAPER_SIMD(locate_in_panel)(panel, targets, positions);
    }
  }
  for (int64_t column = 0; column < panel.columns; ++column) {
    const T target = targets[column];
    const auto matches = [&](T value) {
      return value == target || (std::isnan(value) && std::isnan(target));
    };
    int64_t row = 0;
    while (row < panel.rows - 1 && !matches(panel.at(row, column))) ++row;
    positions[column] = row;
  }
}

template <Fold How, class T>
void scan_panel(Panel<T> panel, T* output) {
  using Total = std::conditional_t<std::is_integral_v<T>, T, double>;
  if (panel.columns == 1) {
    // A total in memory would add a store and a load to each step's latency.
    Total total = identity_of<Total>(How);
    for (int64_t row = 0; row < panel.rows; ++row) {
      total = combine<Total>(How, total, panel.at(row, 0));
      output[row * panel.stride] = static_cast<T>(total);
    }
    return;
  }
  std::array<Total, kPanelColumns> totals;
  std::fill_n(totals.begin(), panel.columns, identity_of<Total>(How));
  for (int64_t row = 0; row < panel.rows; ++row) {
    for (int64_t column = 0; column < panel.columns; ++column) {
      totals[column] = combine<Total>(How, totals[column], panel.at(row, column));
      output[row * panel.stride + column] = static_cast<T>(totals[column]);
    }
  }
}

}  // namespace

void reduce(const Reduction& reduction, IntArrayRef dims, const Operand& input,
            const Operand& center, const Operand& output) {
  const SlabLayout layout(input, dims);
  const ScalarType type = compute_type(output.dtype);
  const Staged from = layout.stage(input, Staged::kRead, type);
  const Staged centers = layout.stage(center, Staged::kRead, type);
  const Staged to = layout.stage(output, Staged::kWrite, type);
  // With nothing to fold, one long row vectorizes better than many slabs.
  const Slabs slabs = layout.slabs().length == 1 ? Slabs{1, 1, input.numel()} : layout.slabs();
  with_compute_type(type, [&]<class T>() {
    reduce_slabs<T>(reduction, slabs, from->as<T>(), centers->as<T>(), to->as<T>());
  });
  to.commit();
}

void locate(int64_t dim, const Operand& input, const Operand& target, const Operand& indices) {
  const SlabLayout layout(input, dim);
  const Slabs& slabs = layout.slabs();
  const ScalarType type = compute_type(input.dtype);
  const Staged from = layout.stage(input, Staged::kRead, type);
  const Staged targets = layout.stage(target, Staged::kRead, type);
  const Staged to = layout.stage(indices, Staged::kWrite, kLong);
  with_compute_type(type, [&]<class T>() {
    for_each_panel(slabs, kVectorGrain, [&](const PanelPlace& place) {
      const int64_t result = place.slab * slabs.inner + place.column;
      locate_in_panel(place.of(from->as<T>(), slabs), targets->as<T>() + result,
                      to->as<int64_t>() + result);
    });
  });
  to.commit();
}

void scan(Fold fold, int64_t dim, const Operand& input, const Operand& output) {
  const SlabLayout layout(output, dim);
  const Slabs& slabs = layout.slabs();
  const ScalarType type = compute_type(output.dtype);
  const Staged from = layout.stage(input, Staged::kRead, type);
  const Staged to = layout.stage(output, Staged::kWrite, type);
  with_compute_type(type, [&]<class T>() {
    for_each_panel(slabs, kScalarGrain, [&](const PanelPlace& place) {
      const auto run =
          fold == Fold::kSum ? scan_panel<Fold::kSum, T> : scan_panel<Fold::kProduct, T>;
      run(place.of(from->as<T>(), slabs), to->as<T>() + place.offset_in(slabs));
    });
  });
  to.commit();
}

}  // namespace taper::cpu
