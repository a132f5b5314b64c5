#include "backends/cpu/resample.h"

#include <algorithm>
#include <cmath>
#include <type_traits>
#include <vector>

#include "backends/cpu/slabs.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrain = 4096;

// Keys' cubic convolution kernel, whose slope at distance 1 is `slope`.
template <class T>
T cubic_weight(T distance, T slope) {
  if (distance < 1) return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1;
  if (distance >= 2) return 0;
  return ((slope * distance - 5 * slope) * distance + 8 * slope) * distance - 4 * slope;
}

// The taps of every output. Positions are computed in T, as PyTorch does: its rounding decides
// which element is nearest, and shows in the weights of a large picture.
template <class T>
class TapTable {
 public:
  TapTable(const Resampling& resampling, int64_t input_size, int64_t output_size)
      : resampling_(resampling), step_(static_cast<T>(resampling.step)), input_size_(input_size) {
    starts_.reserve(output_size + 1);
    for (int64_t index = 0; index < output_size; ++index) {
      starts_.push_back(taps_.size());
      add_taps(static_cast<T>(index));
    }
    starts_.push_back(taps_.size());
  }

  std::span<const Tap<T>> operator[](int64_t index) const {
    return {taps_.data() + starts_[index], taps_.data() + starts_[index + 1]};
  }

 private:
  void add_taps(T index) {
    const T middle = index + T(0.5);
    const T source = resampling_.align_corners ? step_ * index : std::fma(step_, middle, T(-0.5));
    switch (resampling_.filter) {
      case Filter::kNearest: return add(floor_inside(step_ * index), 1);
      case Filter::kNearestExact: return add(floor_inside(step_ * middle), 1);
      case Filter::kLinear: return add_linear(std::max<T>(source, 0));
      case Filter::kCubic: return add_cubic(source);
      default: return add_antialiased(step_ * middle);
    }
  }

  void add_linear(T source) {
    const int64_t left = floor_inside(source);
    const T fraction = std::min<T>(source - T(left), 1);
    add(left, 1 - fraction);
    add(left + 1, fraction);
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
    const bool is_cubic = resampling_.filter == Filter::kCubicAntialiased;
    const T stretch = std::max<T>(step_, 1);
    const T reach = is_cubic ? 2 * stretch : stretch;
    const int64_t last = floor_inside(center + reach - T(0.5));
    T total = 0;
    for (int64_t at = floor_inside(center - reach + T(0.5)); at <= last; ++at) {
      const T distance = std::abs((T(at) - center + T(0.5)) / stretch);
      add(at, is_cubic ? cubic_weight<T>(distance, -0.5) : std::max<T>(1 - distance, 0));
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
  std::vector<Tap<T>> taps_;
  std::vector<size_t> starts_;
};

template <class T>
void blend_rows(std::span<const Tap<T>> taps, const T* slab, int64_t width, T* output) {
  if constexpr (std::is_same_v<T, float>) {
    if (width > 1) return TAPER_SIMD(blend_rows)(taps, slab, width, output);
  }
  for (int64_t column = 0; column < width; ++column) {
    T total = taps[0].weight * slab[taps[0].position * width + column];
    for (const Tap<T>& tap : taps.subspan(1)) {
      total += tap.weight * slab[tap.position * width + column];
    }
    output[column] = total;
  }
}

template <class T>
void resample_as(const Resampling& resampling, const Operand& input, const Operand& output) {
  const SlabLayout layout(output, resampling.dim);
  const Slabs& slabs = layout.slabs();
  const Staged from = layout.stage(input, Staged::kRead, dtype_of<T>());
  const Staged to = layout.stage(output, Staged::kWrite, dtype_of<T>());
  const int64_t input_size = input.size(resampling.dim);
  const TapTable<T> table(resampling, input_size, slabs.length);

  const auto run_rows = [&](int64_t begin, int64_t end) {
    const T* slab = from->as<T>() + begin / slabs.length * input_size * slabs.inner;
    int64_t index = begin % slabs.length;
    for (int64_t row = begin; row < end; ++row) {
      blend_rows(table[index], slab, slabs.inner, to->as<T>() + row * slabs.inner);
      if (++index == slabs.length) {
        index = 0;
        slab += input_size * slabs.inner;
      }
    }
  };
  parallel_ranges(slabs.outer * slabs.length, ceil_div(kGrain, slabs.inner), run_rows);
  to.commit();
}

}  // namespace

void resample(const Resampling& resampling, const Operand& input, const Operand& output) {
  if (input.dtype == kDouble) return resample_as<double>(resampling, input, output);
  resample_as<float>(resampling, input, output);
}

}  // namespace taper::cpu
