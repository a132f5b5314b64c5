// Sorting and selection. Every dtype becomes an integer key, so one sort serves them all.
#include <algorithm>
#include <bit>
#include <span>
#include <utility>

#include "backends/cpu/reduce.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrain = 256;

// A key and a position. The position breaks ties, which makes any sort stable.
using Entry = std::pair<int64_t, int64_t>;

template <class T>
int64_t key_of(T value) {
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
  if constexpr (std::is_integral_v<T>) {
    return value;
  } else {
    if (std::isnan(value)) return kLargest;
    // The bits of a magnitude order as the magnitude does. Both zeros get one key.
    const auto magnitude = std::bit_cast<int64_t>(std::abs(double{value}));
    return value < 0 ? -magnitude : magnitude;
  }
}

void sort_first(std::span<Entry> entries, int64_t count) {
  const auto middle = entries.begin() + count;
  // A small heap turns most entries away with one comparison.
  if (count <= std::ssize(entries) / 64) {
    return std::partial_sort(entries.begin(), middle, entries.end());
  }
  std::nth_element(entries.begin(), middle, entries.end());
  std::sort(entries.begin(), middle);
}

// The results have `count` rows and the panel's stride.
template <class T>
void sort_panel(const Panel<T>& panel, bool descending, int64_t count, T* values,
                int64_t* indices) {
  const Scratch space(panel.rows * sizeof(Entry));
  const std::span entries(space.as<Entry>(), panel.rows);
  for (int64_t column = 0; column < panel.columns; ++column) {
    for (int64_t row = 0; row < panel.rows; ++row) {
      const int64_t key = key_of(panel.at(row, column));
      entries[row] = {descending ? ~key : key, row};
    }
    sort_first(entries, count);
    for (int64_t row = 0; row < count; ++row) {
      values[row * panel.stride + column] = panel.at(entries[row].second, column);
      indices[row * panel.stride + column] = entries[row].second;
    }
  }
}

}  // namespace

void sort(int64_t dim, bool descending, const Operand& input, const Operand& values,
          const Operand& indices) {
  const SlabLayout layout(input, dim);
  const Slabs& slabs = layout.slabs();
  const Slabs kept{slabs.outer, values.dim() == 0 ? 1 : values.size(dim), slabs.inner};
  const ScalarType type = compute_type(input.dtype);
  const Staged from = layout.stage(input, Staged::kRead, type);
  const Staged to = layout.stage(values, Staged::kWrite, type);
  const Staged positions = layout.stage(indices, Staged::kWrite, kLong);
  with_compute_type(type, [&]<class T>() {
    for_each_panel(slabs, kGrain, [&](const PanelPlace& place) {
      const int64_t first = place.offset_in(kept);
      sort_panel(place.of(from->as<T>(), slabs), descending, kept.length, to->as<T>() + first,
                 positions->as<int64_t>() + first);
    });
  });
  to.commit();
  positions.commit();
}

}  // namespace taper::cpu
