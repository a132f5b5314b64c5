#include "backends/cpu/grid_sample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "backends/cpu/copy.h"
#include "backends/cpu/taps.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrain = 2048;
// Finding a point's taps takes about as long as blending this many channels.
constexpr int64_t kChannelsPerPoint = 64;

template <class T, size_t Most>
struct FewTaps {
  std::array<Tap<T>, Most> taps;
  size_t count = 0;

  void add(int64_t position, T weight) { taps[count++] = {position, weight}; }
  std::span<const Tap<T>> all() const { return {taps.data(), count}; }
};

// One axis of the input. PyTorch has one kernel for images and one for volumes, which round
// differently and send a NaN to different ends.
template <class T>
class Axis {
 public:
  Axis() = default;
  Axis(const GridSampling& sampling, int64_t size, bool of_image)
      : sampling_(sampling), size_(T(size)), last_(size - 1), of_image_(of_image) {}

  // From [-1, 1] to pixels.
  T locate(T coordinate) const {
    T place = (coordinate + 1) * ((size_ - 1) / 2);
    if (!sampling_.align_corners) {
      place = of_image_ ? std::fma(coordinate + 1, size_ / 2, T(-0.5))
                        : ((coordinate + 1) * size_ - 1) / 2;
    }
    // The cubic filter brings each tap inside on its own.
    return sampling_.filter == GridSampling::kCubic ? place : bring_inside(place);
  }

  FewTaps<T, 4> taps_at(T place) const {
    FewTaps<T, 4> taps;
    const auto add = [&](T at, T weight) {
      if (at >= 0 && at < size_) taps.add(std::min(static_cast<int64_t>(at), last_), weight);
    };
    const T left = std::floor(place);
    const T fraction = place - left;
    if (sampling_.filter == GridSampling::kLinear) {
      add(left, 1 - fraction);
      add(left + 1, fraction);
    } else if (sampling_.filter == GridSampling::kNearest) {
      add(std::nearbyint(place), 1);
    } else {
      for (const T offset : {T(-1), T(0), T(1), T(2)}) {
        add(bring_inside(left + offset), cubic_weight<T>(std::abs(offset - fraction), -0.75));
      }
    }
    return taps;
  }

 private:
  T bring_inside(T place) const {
    if (sampling_.outside == GridSampling::kZeros) return place;
    if (sampling_.outside == GridSampling::kReflection) place = reflect(place);
    if (std::isnan(place)) return of_image_ ? 0 : size_ - 1;
    return std::clamp<T>(place, 0, size_ - 1);
  }

  T reflect(T place) const {
    const T mirror = sampling_.align_corners ? 0 : T(-0.5);
    const T period = 2 * (sampling_.align_corners ? size_ - 1 : size_);
    if (period == 0) return 0;
    const T distance = std::abs(place - mirror);
    const T phase = distance < period ? distance : std::fmod(distance, period);
    return std::min(phase, period - phase) + mirror;
  }

  GridSampling sampling_;
  T size_ = 1;
  int64_t last_ = 0;
  bool of_image_ = true;
};

template <class T>
class Sampler {
 public:
  // The input is dense and channels-last.
  Sampler(const GridSampling& sampling, const Operand& input)
      : rank_(input.dim() - 2),
        channels_(input.size(1)),
        spreads_nan_(rank_ == 2 && sampling.filter != GridSampling::kNearest) {
    for (int64_t i = 0; i < rank_; ++i) axes_[i] = {sampling, input.size(-1 - i), rank_ == 2};
    width_ = input.size(-1);
    height_ = input.size(-2);
  }

  void sample(const T* input, const T* point, T* output) {
    const T x = axes_[0].locate(point[0]);
    const T y = axes_[1].locate(point[1]);
    if (spreads_nan_ && !(std::isfinite(x) && std::isfinite(y))) {
      std::fill_n(output, channels_, std::numeric_limits<T>::quiet_NaN());
      return;
    }
    const FewTaps<T, 4> columns = axes_[0].taps_at(x);
    const FewTaps<T, 4> rows = axes_[1].taps_at(y);
    const auto add_plane = [&](const Tap<T>& plane) {
      for (const Tap<T>& row : rows.all()) {
        const int64_t first = (plane.position * height_ + row.position) * width_;
        for (const Tap<T>& column : columns.all()) {
          taps_.add(first + column.position, column.weight * row.weight * plane.weight);
        }
      }
    };
    taps_.count = 0;
    if (rank_ == 2) {
      add_plane({0, 1});
    } else {
      const FewTaps<T, 4> planes = axes_[2].taps_at(axes_[2].locate(point[2]));
      std::ranges::for_each(planes.all(), add_plane);
    }
    blend_rows(taps_.all(), input, channels_, output);
  }

 private:
  int64_t rank_;
  int64_t channels_;
  bool spreads_nan_;
  int64_t width_ = 0;
  int64_t height_ = 0;
  std::array<Axis<T>, 3> axes_;  // the width comes first
  FewTaps<T, 16> taps_;
};

template <class T>
void sample_as(const GridSampling& sampling, const Operand& input, const Operand& grid,
               const Operand& output) {
  const Staged from(input, Staged::kRead, dtype_of<T>(), channels_last_strides(input.sizes));
  const Staged points(grid, Staged::kRead, dtype_of<T>());
  const Staged to(output, Staged::kWrite, dtype_of<T>(), channels_last_strides(output.sizes));
  const int64_t channels = input.size(1);
  const int64_t per_batch = element_count(output.sizes.slice(2));
  const int64_t grain = ceil_div(kGrain, channels + kChannelsPerPoint);
  parallel_ranges(output.size(0) * per_batch, grain, [&](int64_t begin, int64_t end) {
    Sampler<T> sampler(sampling, *from);
    for (int64_t i = begin; i < end; ++i) {
      sampler.sample(from->as<T>() + i / per_batch * from->stride(0),
                     points->as<T>() + i * grid.size(-1), to->as<T>() + i * channels);
    }
  });
  to.commit();
}

}  // namespace

void sample_grid(const GridSampling& sampling, const Operand& input, const Operand& grid,
                 const Operand& output) {
  if (input.dtype == kDouble) return sample_as<double>(sampling, input, grid, output);
  sample_as<float>(sampling, input, grid, output);
}

}  // namespace taper::cpu
