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

// What joins partial results.
Fold merging(Fold fold) { return fold == Fold::kSquares ? Fold::kSum : fold; }

// A long reduction is cut into blocks, whose results are reduced in turn. That keeps sums accurate
// and gives every core work, and since the cuts depend only on the shape, so does the rounding.
template <class T>
void reduce_slabs(const Reduction& reduction, const Slabs& slabs, const T* input, const T* centers,
                  T* output) {
  const int64_t longest = slabs.inner == 1 ? kContiguousBlock : kStridedBlock;
  const bool is_last = slabs.length <= longest;
  const int64_t blocks = is_last ? 1 : ceil_div(slabs.length, longest);
  const int64_t block_rows = is_last ? slabs.length : ceil_div(slabs.length, blocks);
  std::optional<Scratch> partials;
  T* results =
      is_last ? output
              : partials.emplace(slabs.outer * blocks * slabs.inner * sizeof(T)).template as<T>();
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

  reduce_slabs<T>({merging(reduction.fold), reduction.divisor}, {slabs.outer, blocks, slabs.inner},
                  results, nullptr, output);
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

// Those of `dims` that lie innermost and next to each other in memory, if there are others too.
Dims inner_run_of(IntArrayRef dims, const Operand& input) {
  if (dims.size() < 2 || input.numel() < kContiguousBlock) return {};
  const Dims order = dimension_order(input.sizes, input.strides);
  Dims run;
  bool has_ended = false;
  for (size_t i = order.size(); i-- > 0;) {
    if (input.sizes[order[i]] == 1) continue;
    if (std::ranges::find(dims, order[i]) == dims.end()) {
      has_ended = !run.empty();
    } else if (has_ended) {
      return run;
    } else {
      run.insert_at(0, order[i]);
    }
  }
  return {};
}

// Dimensions that lie apart, as those of batch norm do, would otherwise need a transposed copy.
void reduce_in_two_steps(const Reduction& reduction, IntArrayRef dims, IntArrayRef first_dims,
                         const Operand& input, Operand center, const Operand& output) {
  Dims sizes = input.sizes;
  for (const int64_t dim : first_dims) sizes[dim] = 1;
  const Dims strides = dense_strides_like(sizes, input.strides);
  const ScalarType type = compute_type(output.dtype);
  const Memory memory = allocate(element_count(sizes) * elementSize(type));
  const Operand partial{memory.get(), type, sizes, strides};
  Dims center_strides = center.strides;
  if (center.present()) {
    for (const int64_t dim : dims) center_strides[dim] = 0;
    center = {center.data, center.dtype, sizes, center_strides};
  }
  reduce({reduction.fold}, first_dims, input, center, partial);
  reduce({merging(reduction.fold), reduction.divisor}, dims, partial, {}, output);
}

}  // namespace

void reduce(const Reduction& reduction, IntArrayRef dims, const Operand& input,
            const Operand& center, const Operand& output) {
  if (const Dims run = inner_run_of(dims, input); !run.empty()) {
    return reduce_in_two_steps(reduction, dims, run, input, center, output);
  }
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
