#include "backends/cpu/resample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "backends/cpu/slabs.h"
#include "backends/cpu/taps.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrain = 4096;
constexpr int64_t kSlabsInGroup = 32;

template <class T>
void transpose(const T* from, int64_t rows, int64_t columns, T* to) {
  const std::array sizes{rows, columns};
  copy({const_cast<T*>(from), dtype_of<T>(), sizes, std::array{columns, int64_t{1}}},
       {to, dtype_of<T>(), sizes, std::array{int64_t{1}, rows}});
}

template <class T>
T sinc(T x) {
  const T angle = x * std::numbers::pi_v<T>;
  return x == 0 ? 1 : std::sin(angle) / angle;
}

template <class T>
T antialiased_weight(Filter filter, T distance) {
  if (filter == Filter::kLanczos) return distance < 3 ? sinc(distance) * sinc(distance / 3) : 0;
  if (filter == Filter::kCubicAntialiased) return cubic_weight<T>(distance, -0.5);
  return std::max<T>(1 - distance, 0);
}

int radius_of(Filter filter) {
  if (filter == Filter::kLanczos) return 3;
  return filter == Filter::kCubicAntialiased ? 2 : 1;
}

// The taps of every output. Positions are computed in T, as PyTorch does: its rounding decides
// which element is nearest, and shows in the weights of a large picture.
template <class T>
class TapTable {
 public:
  TapTable(const Resampling& resampling, int64_t input_size, int64_t output_size)
      : resampling_(resampling),
        step_(static_cast<T>(resampling.step)),
        input_size_(resampling.is_transposed ? output_size : input_size),
        keeps_size_(input_size == output_size) {
    if (resampling.is_transposed) output_size = input_size;
    starts_.reserve(output_size + 1);
    taps_.reserve(2 * output_size);
    for (int64_t index = 0; index < output_size; ++index) {
      starts_.push_back(taps_.size());
      add_taps(static_cast<T>(index));
    }
    starts_.push_back(taps_.size());
    if (resampling.is_transposed) transpose_taps();
  }

  TapLists<T> lists() const { return {taps_.data(), starts_}; }

  // Writes `count` rows of a slab's result, from row `first` on.
  void blend(int64_t first, int64_t count, const T* slab, int64_t width, T* output) const {
    const TapLists<T> wanted = lists().slice(first, count);
    if constexpr (std::is_same_v<T, float>) {
      if (width > 1) return TAPER_SIMD(blend_slab)(wanted, slab, width, output);
    }
    for (int64_t i = 0; i < count; ++i) blend_rows(wanted[i], slab, width, output + i * width);
  }

 private:
  // Gives each input a list of the outputs that read it.
  void transpose_taps() {
    std::vector<size_t> starts(input_size_ + 1);
    for (const Tap<T>& tap : taps_) ++starts[tap.position];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<Tap<T>> taps(taps_.size());
    for (auto index = int64_t(lists().size()); index-- > 0;) {
      for (const Tap<T>& tap : lists()[index]) taps[--starts[tap.position]] = {index, tap.weight};
    }
    taps_ = std::move(taps);
    starts_ = std::move(starts);
  }

  void add_taps(T index) {
    const T middle = index + T(0.5);
    const T source = resampling_.align_corners ? step_ * index : std::fma(step_, middle, T(-0.5));
    switch (resampling_.filter) {
      case Filter::kNearest:
      case Filter::kNearestExact: return add(floor_inside(nearest_place(index, source)), 1);
      case Filter::kLinear: return add_linear(std::max<T>(source, 0));
      case Filter::kCubic: return add_cubic(source);
      default: return add_antialiased(step_ * middle);
    }
  }

  float nearest_place(T index, T source) const {
    const bool is_exact = resampling_.filter == Filter::kNearestExact;
    if (!resampling_.rounds_as_planar) return float(step_) * float(is_exact ? index + 0.5 : index);
    return float(is_exact ? double(std::max<T>(source, 0)) + 0.5 : step_ * index);
  }

  void add_linear(T source) {
    const int64_t left = floor_inside(source);
    const T fraction = std::min<T>(source - T(left), 1);
    add(left, 1 - fraction);
    // As in PyTorch, a NaN does not reach its neighbour where the size stays.
    add(keeps_size_ ? left : left + 1, fraction);
  }

  void add_cubic(T source) {
    const int64_t left = source < 0 ? -1 : floor_inside(source);
    const T fraction = std::min<T>(source - T(left), 1);
    for (int64_t offset = -1; offset <= 2; ++offset) {
      add(left + offset, cubic_weight<T>(std::abs(T(offset) - fraction), -0.75));
    }
  }

  // When shrinking, the filter widens by the step, so that every input counts.
  void add_antialiased(T center) {
    const T stretch = std::max<T>(step_, 1);
    const T reach = T(radius_of(resampling_.filter)) * stretch;
    const int64_t last = floor_inside(center + reach - T(0.5));
    T total = 0;
    for (int64_t at = floor_inside(center - reach + T(0.5)); at <= last; ++at) {
      const T distance = std::abs((T(at) - center + T(0.5)) / stretch);
      add(at, antialiased_weight(resampling_.filter, distance));
      total += taps_.back().weight;
    }
    if (taps_.size() == starts_.back()) add(last, 0);
    if (total == 0) return;
    for (size_t i = starts_.back(); i < taps_.size(); ++i) taps_[i].weight /= total;
  }

  int64_t floor_inside(T position) const {
    return std::min(static_cast<int64_t>(std::clamp<T>(position, 0, T(input_size_))),
                    input_size_ - 1);
  }

  // Beyond an edge, the edge repeats.
  void add(int64_t position, T weight) {
    taps_.push_back({std::clamp<int64_t>(position, 0, input_size_ - 1), weight});
  }

  Resampling resampling_;
  T step_;
  int64_t input_size_;
  bool keeps_size_;
  std::vector<Tap<T>> taps_;
  std::vector<size_t> starts_;
};

// The taps as 16-bit fixed-point numbers. PyTorch and Pillow resize bytes so, and the rounding
// shows in the result.
class FixedTapTable {
 public:
  FixedTapTable(const Resampling& resampling, int64_t input_size, int64_t output_size) {
    const TapTable<double> table(resampling, input_size, output_size);
    std::vector<Tap<double>> merged;
    starts_.reserve(output_size + 1);
    for (int64_t index = 0; index < output_size; ++index) {
      starts_.push_back(merged.size());
      for (const Tap<double>& tap : table.lists()[index]) {
        const bool repeats =
            merged.size() > starts_.back() && merged.back().position == tap.position;
        if (!repeats) merged.push_back({tap.position});
        merged.back().weight += tap.weight;
      }
    }
    starts_.push_back(merged.size());
    const double largest = std::ranges::max(merged, {}, &Tap<double>::weight).weight;
    while (bits_ < kMostBits && std::round(std::ldexp(largest, bits_ + 1)) <= INT16_MAX) ++bits_;
    taps_.reserve(merged.size());
    for (const Tap<double>& tap : merged) {
      taps_.push_back(
          {tap.position, static_cast<int16_t>(std::lround(std::ldexp(tap.weight, bits_)))});
    }
  }

  void blend(int64_t first, int64_t count, const uint8_t* slab, int64_t width,
             uint8_t* output) const {
    const auto wanted = TapLists<int16_t>{taps_.data(), starts_}.slice(first, count);
    if (width >= kLeastByteColumns) {
      return TAPER_SIMD(blend_slab_of_bytes)(wanted, bits_, slab, width, output);
    }
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t x = 0; x < width; ++x) {
        int32_t total = (1 << bits_) / 2;
        for (const Tap<int16_t>& tap : wanted[i])
          total += tap.weight * slab[tap.position * width + x];
        output[i * width + x] = static_cast<uint8_t>(std::clamp(total >> bits_, 0, UINT8_MAX));
      }
    }
  }

 private:
  // More would overflow a 32-bit sum.
  static constexpr int kMostBits = 22;

  int bits_ = 0;
  std::vector<Tap<int16_t>> taps_;
  std::vector<size_t> starts_;
};

// `slabs` describes the output.
template <class T, class Table>
void blend_wide_slabs(const Table& table, const Slabs& slabs, int64_t input_size, const T* input,
                      T* output) {
  const auto run_rows = [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end;) {
      const int64_t index = row % slabs.length;
      const int64_t count = std::min(slabs.length - index, end - row);
      table.blend(index, count, input + row / slabs.length * input_size * slabs.inner, slabs.inner,
                  output + row * slabs.inner);
      row += count;
    }
  };
  parallel_ranges(slabs.outer * slabs.length, ceil_div(kGrain, slabs.inner), run_rows);
}

// Slabs with too few columns for a vector are laid side by side, a group at a time.
template <class T, class Table>
void blend_narrow_slabs(const Table& table, const Slabs& slabs, int64_t input_size, const T* input,
                        T* output) {
  const int64_t input_count = input_size * slabs.inner;
  const int64_t output_count = slabs.length * slabs.inner;
  const auto run_groups = [&](int64_t begin, int64_t end) {
    const Scratch from(kSlabsInGroup * input_count * sizeof(T));
    const Scratch to(kSlabsInGroup * output_count * sizeof(T));
    for (int64_t group = begin; group < end; ++group) {
      const int64_t first = group * kSlabsInGroup;
      const int64_t count = std::min(kSlabsInGroup, slabs.outer - first);
      transpose(input + first * input_count, count, input_count, from.as<T>());
      table.blend(0, slabs.length, from.as<T>(), slabs.inner * count, to.as<T>());
      transpose(to.as<T>(), output_count, count, output + first * output_count);
    }
  };
  parallel_ranges(ceil_div(slabs.outer, kSlabsInGroup), kGrain / kSlabsInGroup / output_count,
                  run_groups);
}

template <class T, class Table = TapTable<T>>
void resample_as(const Resampling& resampling, const Operand& input, const Operand& output) {
  const SlabLayout layout(output, resampling.dim);
  const Slabs& slabs = layout.slabs();
  const Staged from = layout.stage(input, Staged::kRead, dtype_of<T>());
  const Staged to = layout.stage(output, Staged::kWrite, dtype_of<T>());
  const int64_t input_size = input.size(resampling.dim);
  const Table table(resampling, input_size, slabs.length);
  const bool is_narrow = slabs.inner * int64_t(sizeof(T)) < kLeastByteColumns;
  if (is_narrow && slabs.outer >= kSlabsInGroup / 4) {
    blend_narrow_slabs(table, slabs, input_size, from->as<T>(), to->as<T>());
  } else {
    blend_wide_slabs(table, slabs, input_size, from->as<T>(), to->as<T>());
  }
  to.commit();
}

}  // namespace

void resample(const Resampling& resampling, const Operand& input, const Operand& output) {
  if (input.dtype == kDouble) return resample_as<double>(resampling, input, output);
  if (input.dtype == kByte && !is_nearest(resampling.filter)) {
    return resample_as<uint8_t, FixedTapTable>(resampling, input, output);
  }
  resample_as<float>(resampling, input, output);
}

}  // namespace taper::cpu
