#include "backends/cpu/pool.h"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "backends/cpu/reduce.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrain = 4096;

Window window_at(const PoolAxis& axis, bool counts_padding, int64_t index, int64_t input_size) {
  const int64_t start = index * axis.stride - axis.padding;
  const auto taps_before = [&](int64_t position) {
    return std::clamp<int64_t>(ceil_div(position - start, axis.dilation), 0, axis.size);
  };
  const int64_t skipped = taps_before(0);
  const int64_t count = taps_before(input_size) - skipped;
  return {start + skipped * axis.dilation, count,
          counts_padding ? taps_before(input_size + axis.padding) : count};
}

std::vector<Window> windows_along(const Pooling& pooling, size_t axis, int64_t input_size,
                                  int64_t output_size) {
  std::vector<Window> windows(output_size);
  for (int64_t i = 0; i < output_size; ++i) {
    if (pooling.axes[axis].adaptive) {
      const int64_t first = i * input_size / output_size;
      const int64_t count = ceil_div((i + 1) * input_size, output_size) - first;
      windows[i] = {first, count, count};
    } else {
      windows[i] = window_at(pooling.axes[axis], pooling.counts_padding, i, input_size);
    }
    // A given divisor is all the first axis's share.
    if (pooling.divisor != 0) windows[i].share = axis == 0 ? pooling.divisor : 1;
  }
  return windows;
}

// Calls `function(position)` for each position of a window in its plane.
template <class T, class Function>
void for_each_position(const Pooling& pooling, const PoolRow<T>& row, const Window& columns,
                       const Function& function) {
  for (int64_t i = 0; i < row.rows.count; ++i) {
    const int64_t first = (row.rows.first + i * pooling.axes[0].dilation) * row.width;
    for (int64_t j = 0; j < columns.count; ++j) {
      function(first + columns.first + j * pooling.axes[1].dilation);
    }
  }
}

template <class T>
void max_of_window(const Pooling& pooling, const PoolRow<T>& row, const Window& columns, T* best,
                   int64_t* indices) {
  std::fill_n(best, row.channels, identity_of<T>(Fold::kMax));
  if (indices) std::fill_n(indices, row.channels, row.rows.first * row.width + columns.first);
  for_each_position(pooling, row, columns, [&](int64_t position) {
    const T* values = row.image + position * row.channels;
    for (int64_t channel = 0; channel < row.channels; ++channel) {
      if (values[channel] > best[channel] || std::isnan(values[channel])) {
        best[channel] = values[channel];
        if (indices) indices[channel] = position;
      }
    }
  });
}

template <class T>
void average_of_window(const Pooling& pooling, const PoolRow<T>& row, const Window& columns,
                       T* averages) {
  // Integers wrap around, which is defined only without a sign.
  using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  const int64_t divisor = row.rows.share * columns.share;
  for (int64_t channel = 0; channel < row.channels; ++channel) {
    Total total = 0;
    for_each_position(pooling, row, columns, [&](int64_t position) {
      total += Total(row.image[position * row.channels + channel]);
    });
    // Dividing the lowest integer by -1 would trap.
    averages[channel] = divisor == -1 ? T(-total) : T(total) / T(divisor);
  }
}

template <class T>
void pool_row(const Pooling& pooling, const PoolRow<T>& row, int64_t* indices) {
  if constexpr (std::is_same_v<T, float>) {
    if (indices == nullptr) return TAPER_SIMD(pool_row)(pooling, row);
  }
  int64_t first = 0;
  for (const Window& columns : row.columns) {
    if (pooling.kind == Pooling::kMax) {
      max_of_window(pooling, row, columns, row.output + first, indices ? indices + first : nullptr);
    } else {
      average_of_window(pooling, row, columns, row.output + first);
    }
    first += row.channels;
  }
}

}  // namespace

void pool(const Pooling& pooling, const Operand& input, const Operand& output,
          const Operand& indices) {
  const ScalarType type = compute_type(input.dtype);
  const Dims strides = channels_last_strides(output.sizes);
  const Staged from(input, Staged::kRead, type, channels_last_strides(input.sizes));
  const Staged to(output, Staged::kWrite, type, strides);
  const Staged positions(indices, Staged::kWrite, kLong, strides);
  const std::vector<Window> rows = windows_along(pooling, 0, input.size(2), output.size(2));
  const std::vector<Window> columns = windows_along(pooling, 1, input.size(3), output.size(3));

  const int64_t height = output.size(2);
  const int64_t row_count = output.size(0) * height;
  const int64_t row_cost = std::max(input.numel(), output.numel()) / row_count;
  with_compute_type(type, [&]<class T>() {
    parallel_ranges(row_count, ceil_div(kGrain, row_cost), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const PoolRow<T> row{.image = from->as<T>() + i / height * from->stride(0),
                             .width = input.size(3),
                             .channels = input.size(1),
                             .rows = rows[i % height],
                             .columns = columns,
                             .output = to->as<T>() + i * strides[2]};
        pool_row(pooling, row,
                 indices.present() ? positions->as<int64_t>() + i * strides[2] : nullptr);
      }
    });
  });
  to.commit();
  positions.commit();
}

}  // namespace taper::cpu
