#include "backends/cpu/pool.h"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "backends/cpu/reduce.h"
#include "backends/cpu/winners.h"
#include "core/check.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrain = 4096;
// The channels of one task of a gradient: whole cache lines.
constexpr int64_t kChannelBlock = 32;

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

// The windows of a whole batch, one row of outputs at a time.
class RowTable {
 public:
  RowTable(const Pooling& pooling, IntArrayRef whole, IntArrayRef pooled) : whole_(whole) {
    for (size_t axis = 0; axis < windows_.size(); ++axis) {
      windows_[axis] = windows_along(pooling, axis, whole[axis + 2], pooled[axis + 2]);
    }
  }

  int64_t rows_per_volume() const { return std::ssize(windows_[0]) * std::ssize(windows_[1]); }

  template <class T>
  PoolRow<T> row(int64_t index, const T* volume = nullptr, T* output = nullptr) const {
    const int64_t height = std::ssize(windows_[1]);
    return {.volume = volume,
            .height = whole_[3],
            .width = whole_[4],
            .channels = whole_[1],
            .planes = windows_[0][index / height],
            .rows = windows_[1][index % height],
            .columns = windows_[2],
            .output = output};
  }

 private:
  IntArrayRef whole_;
  std::array<std::vector<Window>, 3> windows_;
};

// Calls `function(position)` for each position of a window in its volume.
template <class T, class Function>
void for_each_position(const Pooling& pooling, const PoolRow<T>& row, const Window& columns,
                       const Function& function) {
  const auto& [depth, vertical, horizontal] = pooling.axes;
  for (int64_t z = 0; z < row.planes.count; ++z) {
    for (int64_t y = 0; y < row.rows.count; ++y) {
      const int64_t first = row.corner(columns) +
                            (z * depth.dilation * row.height + y * vertical.dilation) * row.width;
      for (int64_t x = 0; x < columns.count; ++x) function(first + x * horizontal.dilation);
    }
  }
}

template <class T>
void maxima_of_row(const Pooling& pooling, const PoolRow<T>& row, int32_t* indices) {
  const Scratch unwanted(row.channels * sizeof(int32_t));
  std::vector<int32_t> pixels;
  int64_t first = 0;
  for (const Window& columns : row.columns) {
    pixels.clear();
    for_each_position(pooling, row, columns,
                      [&](int64_t position) { pixels.push_back(static_cast<int32_t>(position)); });
    pick_winners<T>({pixels, row.volume, row.channels, identity_of<T>(Fold::kMax),
                     static_cast<int32_t>(row.corner(columns)), true},
                    row.output + first, indices ? indices + first : unwanted.as<int32_t>());
    first += row.channels;
  }
}

template <class T>
void average_of_window(const Pooling& pooling, const PoolRow<T>& row, const Window& columns,
                       T* averages) {
  // Integers wrap around, which is defined only without a sign.
  using Total = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
  const int64_t divisor = row.divisor(columns);
  for (int64_t channel = 0; channel < row.channels; ++channel) {
    Total total = 0;
    for_each_position(pooling, row, columns, [&](int64_t position) {
      total += Total(row.volume[position * row.channels + channel]);
    });
    // Dividing the lowest integer by -1 would trap.
    averages[channel] = divisor == -1 ? T(-total) : T(total) / T(divisor);
  }
}

template <class T>
void pool_row(const Pooling& pooling, const PoolRow<T>& row, int32_t* indices) {
  if constexpr (std::is_same_v<T, float>) {
    if (indices == nullptr) return TAPER_SIMD(pool_row)(pooling, row);
  }
  if (pooling.kind == Pooling::kMax) return maxima_of_row(pooling, row, indices);
  for (size_t i = 0; i < row.columns.size(); ++i) {
    average_of_window(pooling, row, row.columns[i], row.output + i * row.channels);
  }
}

// Spreads `channels` channels of one row of `pooled`.
template <class T>
void spread_row(const Pooling& pooling, const PoolRow<T>& row, int64_t channels, const T* pooled,
                T* volume) {
  for (const Window& columns : row.columns) {
    const auto divisor = static_cast<T>(row.divisor(columns));
    for_each_position(pooling, row, columns, [&](int64_t position) {
      T* pixel = volume + position * row.channels;
      for (int64_t i = 0; i < channels; ++i) pixel[i] += pooled[i] / divisor;
    });
    pooled += row.channels;
  }
}

template <class T>
void spread_as(const Pooling& pooling, const Operand& pooled, const Operand& output) {
  const Staged from(pooled, Staged::kRead, dtype_of<T>(), channels_last_strides(pooled.sizes));
  const Staged to(output, Staged::kWrite, dtype_of<T>(), channels_last_strides(output.sizes));
  const RowTable table(pooling, output.sizes, pooled.sizes);
  std::fill_n(to->as<T>(), output.numel(), T(0));
  // Windows overlap, so threads divide the channels and not the pixels.
  const int64_t blocks = ceil_div(output.size(1), kChannelBlock);
  parallel_tasks(output.size(0) * blocks, [&](int64_t task) {
    const int64_t first = task % blocks * kChannelBlock;
    const T* source = from->as<T>() + task / blocks * from->stride(0) + first;
    T* volume = to->as<T>() + task / blocks * to->stride(0) + first;
    for (int64_t i = 0; i < table.rows_per_volume(); ++i) {
      spread_row(pooling, table.row<T>(i), std::min(kChannelBlock, output.size(1) - first),
                 source + i * from->stride(3), volume);
    }
  });
  to.commit();
}

}  // namespace

void spread_averages(const Pooling& pooling, const Operand& pooled, const Operand& output) {
  if (output.dtype == kDouble) return spread_as<double>(pooling, pooled, output);
  spread_as<float>(pooling, pooled, output);
}

void pool(const Pooling& pooling, const Operand& input, const Operand& output,
          const Operand& indices) {
  TAPER_CHECK(pooling.kind != Pooling::kMax || element_count(input.sizes.slice(2)) <= INT32_MAX,
              "expected at most ", INT32_MAX, " pixels in a channel, got the shape ", input.sizes);
  const ScalarType type = compute_type(input.dtype);
  const Dims strides = channels_last_strides(output.sizes);
  const Staged from(input, Staged::kRead, type, channels_last_strides(input.sizes));
  const Staged to(output, Staged::kWrite, type, strides);
  const Staged positions(indices, Staged::kWrite, kInt, strides);
  const RowTable table(pooling, input.sizes, output.sizes);

  const int64_t per_volume = table.rows_per_volume();
  const int64_t row_count = output.size(0) * per_volume;
  const int64_t row_cost = std::max(input.numel(), output.numel()) / row_count;
  with_compute_type(type, [&]<class T>() {
    parallel_ranges(row_count, ceil_div(kGrain, row_cost), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const T* volume = from->as<T>() + i / per_volume * from->stride(0);
        pool_row(pooling, table.row(i % per_volume, volume, to->as<T>() + i * strides[3]),
                 indices.present() ? positions->as<int32_t>() + i * strides[3] : nullptr);
      }
    });
  });
  to.commit();
  positions.commit();
}

}  // namespace taper::cpu
