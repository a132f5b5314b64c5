// Grid sampling. Taps are found for a vector of points, and blended across each point's channels
// or, where those are few, across the points.
#include "backends/cpu/grid_sample.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>

#include "backends/cpu/simd/blend.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {

// The taps of a point in each lane. A position outside the input is negative.
template <class T>
struct LaneTaps {
  static constexpr int64_t kPoints = hn::MaxLanes(hn::ScalableTag<T>());
  static constexpr int kMost = 16;

  int count = 0;
  HWY_ALIGN int32_t positions[kMost][kPoints];
  HWY_ALIGN T weights[kMost][kPoints];
};

// One axis of the input. PyTorch has one kernel for images and one for volumes, which round
// differently and send a NaN to different ends.
template <class T>
class Axis {
 public:
  using Tag = hn::ScalableTag<T>;
  using Values = hn::Vec<Tag>;

  Axis(const GridSampling& sampling, int64_t size, bool of_image)
      : sampling_(sampling), size_(T(size)), count_(int32_t(size)), of_image_(of_image) {}

  // From [-1, 1] to pixels.
  HWY_INLINE Values locate(Values coordinate) const {
    const Values shifted = coordinate + all(1);
    Values place = shifted * all((size_ - 1) / 2);
    if (!sampling_.align_corners) {
      place = of_image_ ? hn::MulAdd(shifted, all(size_ / 2), all(-0.5))
                        : hn::MulAdd(shifted * all(size_), all(0.5), all(-0.5));
    }
    // The cubic filter brings each tap inside on its own.
    return sampling_.filter == GridSampling::kCubic ? place : bring_inside(place);
  }

  // Crosses the taps of the axes before this one with its own.
  HWY_INLINE void extend(const LaneTaps<T>& before, Values place, LaneTaps<T>& after) const {
    const Values left = hn::Floor(place);
    const Values fraction = place - left;
    after.count = 0;
    if (sampling_.filter == GridSampling::kLinear) {
      cross(before, left, all(1) - fraction, after);
      cross(before, left + all(1), fraction, after);
    } else if (sampling_.filter == GridSampling::kNearest) {
      cross(before, hn::Round(place), all(1), after);
    } else {
      cross(before, bring_inside(left - all(1)), cubic(kCubic.outer, fraction + all(1)), after);
      cross(before, bring_inside(left), cubic(kCubic.inner, fraction), after);
      cross(before, bring_inside(left + all(1)), cubic(kCubic.inner, all(1) - fraction), after);
      cross(before, bring_inside(left + all(2)), cubic(kCubic.outer, all(2) - fraction), after);
    }
  }

 private:
  static constexpr CubicPieces<T> kCubic{-0.75};

  static HWY_INLINE Values all(T value) { return hn::Set(Tag(), value); }

  static HWY_INLINE Values cubic(const std::array<T, 4>& piece, Values x) {
    return ((all(piece[0]) * x + all(piece[1])) * x + all(piece[2])) * x + all(piece[3]);
  }

  HWY_INLINE void cross(const LaneTaps<T>& before, Values at, Values weight,
                        LaneTaps<T>& after) const {
    const hn::Rebind<int32_t, Tag> integers;
    at = hn::IfThenElse(hn::And(at >= all(0), at < all(size_)), at, all(-1));
    auto own = hn::Set(integers, count_ - 1);
    if constexpr (std::is_same_v<T, float>) {
      own = hn::Min(own, hn::ConvertTo(integers, at));
    } else {
      own = hn::DemoteTo(integers, at);
    }
    for (int i = 0; i < before.count; ++i, ++after.count) {
      const auto outer = hn::LoadU(integers, before.positions[i]);
      const auto outside = hn::ShiftRight<31>(outer | own);
      hn::StoreU((outer * hn::Set(integers, count_) + own) | outside, integers,
                 after.positions[after.count]);
      hn::StoreU(hn::LoadU(Tag(), before.weights[i]) * weight, Tag(), after.weights[after.count]);
    }
  }

  HWY_INLINE Values bring_inside(Values place) const {
    if (sampling_.outside == GridSampling::kZeros) return place;
    if (sampling_.outside == GridSampling::kReflection) place = reflect(place);
    return hn::IfThenElse(hn::IsNaN(place), all(of_image_ ? 0 : size_ - 1),
                          min_or_second(all(size_ - 1), max_or_second(all(0), place)));
  }

  HWY_INLINE Values reflect(Values place) const {
    const Values mirror = all(sampling_.align_corners ? 0 : -0.5);
    const T period = 2 * (sampling_.align_corners ? size_ - 1 : size_);
    if (period == 0) return all(0);
    const Values distance = hn::Abs(place - mirror);
    const Values phase = hn::NegMulAdd(hn::Floor(distance / all(period)), all(period), distance);
    return min_or_second(phase, all(period) - phase) + mirror;
  }

  GridSampling sampling_;
  T size_;
  int32_t count_;
  bool of_image_;
};

template <class T>
class Sampler {
 public:
  static constexpr int64_t kPoints = LaneTaps<T>::kPoints;

  Sampler(const GridSampling& sampling, const Operand& input)
      : sampling_(sampling), input_(input), rank_(input.dim() - 2) {
    origin_.count = 1;
    std::fill_n(origin_.positions[0], kPoints, 0);
    std::fill_n(origin_.weights[0], kPoints, 1);
  }

  // At most kPoints.
  HWY_INLINE void sample(const T* coordinates, int64_t count, T* output) {
    const LaneTaps<T>& found = find_taps(coordinates, count);
    const int64_t channels = input_.size(1);
    if constexpr (std::is_same_v<T, float>) {
      if (channels <= kFewChannels && element_count(input_.sizes.slice(1)) <= INT32_MAX)
        return blend_across_points(found, count, output);
    }
    for (int64_t point = 0; point < count; ++point, output += channels) {
      if (is_lost_[point] != 0) {
        std::fill_n(output, channels, NAN);
        continue;
      }
      size_t inside = 0;
      for (int i = 0; i < found.count; ++i) {
        taps_[inside] = {found.positions[i][point], found.weights[i][point]};
        inside += found.positions[i][point] >= 0 ? 1 : 0;
      }
      if constexpr (std::is_same_v<T, float>) {
        blend({taps_.data(), inside}, input_.as<T>(), channels, output);
      } else {
        cpu::blend_rows<T>({taps_.data(), inside}, input_.as<T>(), channels, output);
      }
    }
  }

 private:
  static constexpr int64_t kFewChannels = 4;

  HWY_INLINE void blend_across_points(const LaneTaps<T>& found, int64_t count, T* output) const {
    const hn::RebindToSigned<Floats> integers;
    const int64_t channels = input_.size(1);
    for (int64_t channel = 0; channel < channels; ++channel) {
      Vector total = hn::IfThenElseZero(load(is_lost_) > zero(), splat(NAN));
      for (int i = 0; i < found.count; ++i) {
        const auto position = hn::LoadU(integers, found.positions[i]);
        const auto is_outside = position < hn::Zero(integers);
        const auto offset =
            hn::IfThenZeroElse(is_outside, position * hn::Set(integers, int32_t(channels)));
        const Vector value = hn::GatherIndex(Floats(), input_.as<T>() + channel, offset);
        total = hn::IfThenElse(hn::RebindMask(Floats(), is_outside), total,
                               hn::MulAdd(value, load(found.weights[i]), total));
      }
      HWY_ALIGN T lanes[kPoints];
      store(total, lanes);
      for (int64_t point = 0; point < count; ++point)
        output[point * channels + channel] = lanes[point];
    }
  }

  HWY_INLINE const LaneTaps<T>& find_taps(const T* coordinates, int64_t count) {
    const hn::ScalableTag<T> tag;
    const LaneTaps<T>* found = &origin_;
    auto is_finite = hn::FirstN(tag, kPoints);
    for (int64_t i = 0; i < rank_; ++i) {
      HWY_ALIGN T lanes[kPoints] = {};
      for (int64_t point = 0; point < count; ++point) {
        lanes[point] = coordinates[point * rank_ + rank_ - 1 - i];
      }
      const Axis<T> axis(sampling_, input_.size(2 + i), rank_ == 2);
      const auto place = axis.locate(hn::Load(tag, lanes));
      is_finite = hn::And(is_finite, hn::IsFinite(place));
      axis.extend(*found, place, crossed_[i % 2]);
      found = &crossed_[i % 2];
    }
    const bool spreads_nan = rank_ == 2 && sampling_.filter != GridSampling::kNearest;
    hn::StoreU(hn::IfThenZeroElse(is_finite, hn::Set(tag, spreads_nan ? 1 : 0)), tag, is_lost_);
    return *found;
  }

  const GridSampling& sampling_;
  const Operand& input_;
  int64_t rank_;
  LaneTaps<T> origin_;
  LaneTaps<T> crossed_[2];
  T is_lost_[kPoints];  // whether the point's result is NaN
  std::array<Tap<T>, LaneTaps<T>::kMost> taps_;
};

template <class T>
void sample_as(const GridSampling& sampling, const GridPoints& points) {
  Sampler<T> sampler(sampling, points.input);
  for (int64_t first = 0; first < points.count; first += Sampler<T>::kPoints) {
    sampler.sample(static_cast<const T*>(points.coordinates) + first * (points.input.dim() - 2),
                   std::min(Sampler<T>::kPoints, points.count - first),
                   static_cast<T*>(points.output) + first * points.input.size(1));
  }
}

}  // namespace

void sample_points(const GridSampling& sampling, const GridPoints& points) {
  if (points.input.dtype == kDouble) return sample_as<double>(sampling, points);
  sample_as<float>(sampling, points);
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
