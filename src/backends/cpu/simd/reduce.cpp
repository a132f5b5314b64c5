// Vectorized folds over panels, and the softmax and layer norm that are built from them.
#include "backends/cpu/reduce.h"

#include <array>
#include <cmath>

#include "backends/cpu/normalize.h"
#include "backends/cpu/simd/exp.h"
#include "backends/cpu/simd/strips.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {

// Enough independent totals to hide the latency of an addition.
constexpr int kTotals = 4;
// A longer run is halved, so that rounding errors grow with the logarithm of its length.
constexpr int64_t kLongestRun = 1024;

using PerColumn = std::array<float, kPanelColumns>;

template <Fold Kind>
HWY_INLINE Vector merge(Vector a, Vector b) {
  if constexpr (Kind == Fold::kMax) return larger(a, b);
  if constexpr (Kind == Fold::kMin) return smaller(a, b);
  return Kind == Fold::kProduct ? a * b : a + b;
}

template <Fold Kind>
HWY_INLINE Vector absorb(Vector total, Vector value, Vector center) {
  if constexpr (Kind == Fold::kSquares) return hn::MulAdd(value - center, value - center, total);
  return merge<Kind>(total, value);
}

template <Fold Kind>
HWY_INLINE float merge_lanes(Vector totals) {
  if constexpr (Kind == Fold::kSum || Kind == Fold::kSquares) {
    return sum_of_lanes(totals);
  } else if constexpr (Kind == Fold::kProduct) {
    HWY_ALIGN float lanes[kLanes];
    store(totals, lanes);
    // In float, small lanes could underflow to 0, and make NaN of an infinite one.
    double product = 1;
    for (const float lane : lanes) product *= lane;
    return static_cast<float>(product);
  } else {
    if (!hn::AllFalse(Floats(), hn::IsNaN(totals))) return NAN;
    return Kind == Fold::kMax ? max_of_lanes(totals) : -max_of_lanes(hn::Neg(totals));
  }
}

// Lane i of the result folds the elements i, i + kLanes, and so on.
template <Fold Kind>
Vector fold_into_lanes(const float* data, int64_t count, float center_value) {
  if (count > kLongestRun) {
    const int64_t half = round_up(count / 2, kTotals * kLanes);
    return merge<Kind>(fold_into_lanes<Kind>(data, half, center_value),
                       fold_into_lanes<Kind>(data + half, count - half, center_value));
  }
  const Vector center = splat(center_value);
  const Vector start = splat(identity_of<float>(Kind));
  Vector totals[kTotals] = {start, start, start, start};
  const int64_t whole = count - count % kLanes;
  Strip<kTotals> strip{0};
  for (; strip.first + kTotals * kLanes <= whole; strip.first += kTotals * kLanes) {
    TAPER_EACH_VECTOR(i, strip) totals[i] = absorb<Kind>(totals[i], strip.read(data, i), center);
  }
  for (int64_t first = strip.first; first < whole; first += kLanes) {
    totals[0] = absorb<Kind>(totals[0], load(data + first), center);
  }
  if (whole < count) {
    const Vector with_tail =
        absorb<Kind>(totals[1], load_first(data + whole, count - whole), center);
    totals[1] = hn::IfThenElse(hn::FirstN(Floats(), count - whole), with_tail, totals[1]);
  }
  return merge<Kind>(merge<Kind>(totals[0], totals[1]), merge<Kind>(totals[2], totals[3]));
}

template <Fold Kind>
HWY_INLINE float fold_run(const float* data, int64_t count, float center = 0) {
  return merge_lanes<Kind>(fold_into_lanes<Kind>(data, count, center));
}

template <Fold Kind>
HWY_NOINLINE void fold_panel(const Panel<float>& panel, float* results,
                             const float* centers = nullptr, float divisor = 1) {
  if (panel.stride == 1) {
    *results = fold_run<Kind>(panel.data, panel.rows, centers ? *centers : 0) / divisor;
    return;
  }
  for_each_strip<kTotals>(panel.columns, [&](auto strip) HWY_ATTR {
    Vector totals[kTotals];
    Vector center[kTotals];
    TAPER_EACH_VECTOR(i, strip) {
      totals[i] = splat(identity_of<float>(Kind));
      center[i] = centers ? strip.read(centers, i) : zero();
    }
    for (int64_t row = 0; row < panel.rows; ++row) {
      const float* values = panel.data + row * panel.stride;
      TAPER_EACH_VECTOR(i, strip) {
        totals[i] = absorb<Kind>(totals[i], strip.read(values, i), center[i]);
      }
    }
    TAPER_EACH_VECTOR(i, strip) strip.write(totals[i] / splat(divisor), results, i);
  });
}

// Writes `function(element, a, b)`, where a and b belong to the element's column. The output has
// the panel's stride.
template <class Function>
HWY_INLINE void map_panel(const Panel<float>& panel, const PerColumn& a, const PerColumn& b,
                          float* output, const Function& function) {
  if (panel.stride == 1) {
    const float* input = panel.data;
    const Vector only_a = splat(a[0]);
    const Vector only_b = splat(b[0]);
    for_each_strip(panel.rows, [&](auto strip) HWY_ATTR {
      strip.write(function(strip.read(input), only_a, only_b), output);
    });
    return;
  }
  for (int64_t row = 0; row < panel.rows; ++row) {
    const float* from = panel.data + row * panel.stride;
    float* to = output + row * panel.stride;
    for_each_strip(panel.columns, [&](auto strip) HWY_ATTR {
      strip.write(function(strip.read(from), strip.read(a.data()), strip.read(b.data())), to);
    });
  }
}

HWY_INLINE hn::Mask<Floats> matches(Vector value, Vector target) {
  return hn::Or(value == target, hn::And(hn::IsNaN(value), hn::IsNaN(target)));
}

// A softmax's peak adds 1 to its total, so that is 0 only where kSafe replaced the peak.
HWY_INLINE Vector reciprocal_or_zero(Vector total) {
  return hn::IfThenZeroElse(total == zero(), splat(1) / total);
}

int64_t locate_in_run(const float* data, int64_t count, float target) {
  for (int64_t first = 0; first < count; first += kLanes) {
    const Vector values = load_first(data + first, std::min(kLanes, count - first));
    const int64_t lane = hn::FindFirstTrue(Floats(), matches(values, splat(target)));
    if (lane >= 0) return first + lane;
  }
  return 0;
}

// A run that fits in the vectors, and needs the last. In memory, each pass would wait for the last.
template <int Vectors>
HWY_INLINE void softmax_in_registers(SoftmaxKind kind, const float* input, int64_t count,
                                     float* output) {
  const Strip<Vectors> strip{0};
  const Tail tail{(Vectors - 1) * kLanes, count - (Vectors - 1) * kLanes};
  const Vector last =
      hn::IfThenElse(hn::FirstN(Floats(), tail.count), tail.read(input), splat(-INFINITY));
  Vector values[Vectors];
  Vector peaks = last;
  TAPER_EACH_VECTOR(i, strip) {
    values[i] = i + 1 < Vectors ? strip.read(input, i) : last;
    peaks = hn::Max(peaks, values[i]);
  }
  // A NaN reaches every result through the total, whatever Max makes of it.
  Vector peak = hn::MaxOfLanes(Floats(), peaks);
  if (kind == SoftmaxKind::kSafe) peak = hn::IfThenZeroElse(peak == splat(-INFINITY), peak);
  Vector powers[Vectors];
  Vector total = zero();
  TAPER_EACH_VECTOR(i, strip) {
    powers[i] = exp_nonpositive(values[i] - peak);
    total = total + powers[i];
  }
  total = hn::SumOfLanes(Floats(), total);
  const bool is_log = kind == SoftmaxKind::kLog;
  const Vector factor = is_log ? splat(std::log(hn::GetLane(total))) : reciprocal_or_zero(total);
  TAPER_EACH_VECTOR(i, strip) {
    const Vector result = is_log ? values[i] - peak - factor : powers[i] * factor;
    i + 1 < Vectors ? strip.write(result, output, i) : tail.write(result, output);
  }
}

}  // namespace

void reduce_panel(const Reduction& reduction, const Panel<float>& panel, const float* centers,
                  float* results) {
  const auto divisor = static_cast<float>(reduction.divisor);
  switch (reduction.fold) {
    case Fold::kSum: return fold_panel<Fold::kSum>(panel, results, centers, divisor);
    case Fold::kSquares: return fold_panel<Fold::kSquares>(panel, results, centers, divisor);
    case Fold::kProduct: return fold_panel<Fold::kProduct>(panel, results, centers, divisor);
    case Fold::kMax: return fold_panel<Fold::kMax>(panel, results, centers, divisor);
    case Fold::kMin: return fold_panel<Fold::kMin>(panel, results, centers, divisor);
  }
}

void locate_in_panel(const Panel<float>& panel, const float* targets, int64_t* positions) {
  if (panel.stride == 1) {
    *positions = locate_in_run(panel.data, panel.rows, *targets);
    return;
  }
  PerColumn found;
  for_each_strip(panel.columns, [&](auto strip) HWY_ATTR {
    const Vector target = strip.read(targets);
    Vector position = zero();
    // Backwards, so that the first match is the one that stays.
    for (int64_t row = panel.rows; row-- > 0;) {
      const Vector values = strip.read(panel.data + row * panel.stride);
      position = hn::IfThenElse(matches(values, target), splat(float(row)), position);
    }
    strip.write(position, found.data());
  });
  for (int64_t i = 0; i < panel.columns; ++i) positions[i] = static_cast<int64_t>(found[i]);
}

void softmax_panel(SoftmaxKind kind, const Panel<float>& panel, float* output) {
  if (panel.stride == 1 && panel.rows <= 2 * kLanes) {
    return panel.rows <= kLanes ? softmax_in_registers<1>(kind, panel.data, panel.rows, output)
                                : softmax_in_registers<2>(kind, panel.data, panel.rows, output);
  }
  const Panel<float> powers{output, panel.rows, panel.columns, panel.stride};
  PerColumn peaks;
  PerColumn totals;
  fold_panel<Fold::kMax>(panel, peaks.data());
  if (kind == SoftmaxKind::kSafe) {
    std::replace(peaks.begin(), peaks.begin() + panel.columns, -INFINITY, 0.0F);
  }
  map_panel(panel, peaks, peaks, output,
            [](Vector x, Vector peak, Vector) HWY_ATTR { return exp_nonpositive(x - peak); });
  fold_panel<Fold::kSum>(powers, totals.data());

  if (kind == SoftmaxKind::kLog) {
    for (int64_t i = 0; i < panel.columns; ++i) totals[i] = std::log(totals[i]);
    map_panel(panel, peaks, totals, output, [](Vector x, Vector peak, Vector log_total) HWY_ATTR {
      return x - peak - log_total;
    });
    return;
  }
  for_each_strip(panel.columns, [&](auto strip) HWY_ATTR {
    strip.write(reciprocal_or_zero(strip.read(totals.data())), totals.data());
  });
  map_panel(powers, totals, totals, output,
            [](Vector power, Vector scale, Vector) HWY_ATTR { return power * scale; });
}

// The variance is taken about the mean, in a second pass over a row that is then in L1. Taking it
// from the mean of the squares would cancel badly when the mean is far from 0.
namespace {

struct RowStatistics {
  Vector center;
  Vector scale;
};

HWY_INLINE RowStatistics statistics_of(const RowNorm& norm, const NormRow& row) {
  const auto count = static_cast<float>(row.length);
  const float mean = norm.centered ? fold_run<Fold::kSum>(row.input, row.length) / count : 0;
  const float variance = fold_run<Fold::kSquares>(row.input, row.length, mean) / count;
  return {splat(mean), splat(1 / std::sqrt(variance + norm.epsilon))};
}

}  // namespace

void normalize_row(const RowNorm& norm, const NormRow& row) {
  const RowStatistics statistics = statistics_of(norm, row);
  // The row is captured by value, or each store would force its pointers to be read again.
  for_each_strip(row.length, [&, row](auto strip) HWY_ATTR {
    const Vector normal = (strip.read(row.input) - statistics.center) * statistics.scale;
    strip.write(hn::MulAdd(normal, row.weight ? strip.read(row.weight) : splat(1),
                           row.bias ? strip.read(row.bias) : zero()),
                row.output);
  });
}

void softmax_row_gradient(SoftmaxKind kind, const NormRow& row, const float* gradient) {
  const bool is_log = kind == SoftmaxKind::kLog;
  if (!is_log) {
    for_each_strip(row.length, [row, gradient](auto strip) HWY_ATTR {
      strip.write(strip.read(gradient) * strip.read(row.input), row.output);
    });
  }
  const Vector sum = splat(fold_run<Fold::kSum>(is_log ? gradient : row.output, row.length));
  for_each_strip(row.length, [&, row, gradient](auto strip) HWY_ATTR {
    const Vector result = strip.read(row.input);
    strip.write(is_log ? hn::NegMulAdd(exp_nonpositive(result), sum, strip.read(gradient))
                       : result * (strip.read(gradient) - sum),
                row.output);
  });
}

void norm_row_gradients(const RowNorm& norm, const NormRow& row, const float* gradient,
                        float* sums) {
  const RowStatistics statistics = statistics_of(norm, row);
  Vector total = zero();
  Vector along = zero();
  for_each_strip(row.length, [&, row, gradient, sums](auto strip) HWY_ATTR {
    const Vector normal = (strip.read(row.input) - statistics.center) * statistics.scale;
    const Vector given = strip.read(gradient);
    const Vector weighted = row.weight ? given * strip.read(row.weight) : given;
    total = total + weighted;
    along = hn::MulAdd(weighted, normal, along);
    strip.write(weighted, row.output);
    strip.write(hn::MulAdd(given, normal, strip.read(sums)), sums);
    strip.write(given + strip.read(sums + row.length), sums + row.length);
  });
  const auto count = static_cast<float>(row.length);
  const Vector mean = splat(norm.centered ? sum_of_lanes(total) / count : 0);
  const Vector slope = splat(sum_of_lanes(along) / count) * statistics.scale;
  for_each_strip(row.length, [&, row](auto strip) HWY_ATTR {
    const Vector offset = strip.read(row.input) - statistics.center;
    strip.write(hn::NegMulAdd(offset, slope, strip.read(row.output) - mean) * statistics.scale,
                row.output);
  });
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
