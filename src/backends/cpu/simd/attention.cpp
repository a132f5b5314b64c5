// The softmax between attention's two products, and those products for a single query.
#include "backends/cpu/attention.h"

#include <algorithm>
#include <limits>

#include "backends/cpu/simd/blend.h"
#include "backends/cpu/simd/exp.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {

constexpr float kHidden = -std::numeric_limits<float>::infinity();

HWY_INLINE hn::Mask<Floats> load_seen(const bool* seen, int64_t count) {
  const hn::Rebind<uint8_t, Floats> bytes;
  const hn::RebindToSigned<Floats> integers;
  uint8_t tail[kLanes] = {};
  const auto* from = reinterpret_cast<const uint8_t*>(seen);
  if (count < kLanes) from = static_cast<const uint8_t*>(std::memcpy(tail, seen, count));
  return hn::RebindMask(Floats(),
                        hn::PromoteTo(integers, hn::LoadU(bytes, from)) > hn::Zero(integers));
}

struct Row {
  float* scores;
  const bool* seen;
  const float* added;
};

// Scales and masks the `count` scores from `key` on, and hides the rest of their vector.
HWY_INLINE Vector mask_scores(const Row& row, Vector scale, int64_t key, int64_t count) {
  Vector score = load(row.scores + key) * scale;
  if (row.added != nullptr) score += load_first(row.added + key, count);
  if (row.seen != nullptr) {
    // PyTorch adds its masks, so a NaN shows through them.
    score = hn::IfThenElse(load_seen(row.seen + key, count), score, score + splat(kHidden));
  }
  if (count < kLanes) score = hn::IfThenElse(hn::FirstN(Floats(), count), score, splat(kHidden));
  store(score, row.scores + key);
  return score;
}

HWY_INLINE float mask_row(const Row& row, Vector scale, int64_t keys) {
  // Starting from a finite value gives a row that is all hidden zeros, and not inf - inf.
  Vector largest = splat(std::numeric_limits<float>::lowest());
  int64_t key = 0;
  for (; key + kLanes <= keys; key += kLanes) {
    largest = max_or_second(largest, mask_scores(row, scale, key, kLanes));
  }
  if (key < keys) largest = max_or_second(largest, mask_scores(row, scale, key, keys - key));
  return max_of_lanes(largest);
}

HWY_INLINE float exponentiate_row(float* scores, int64_t keys, float largest) {
  Vector sum = zero();
  for (int64_t key = 0; key < keys; key += kLanes) {
    const Vector weight = exp_nonpositive(load(scores + key) - splat(largest));
    store(weight, scores + key);
    sum += weight;
  }
  return sum_of_lanes(sum);
}

}  // namespace

void normalize_scores(const ScoreRows& given) {
  const ScoreRows rows = given;
  // Each pass covers several rows, so that one row's sum over lanes overlaps the next row's work.
  constexpr int64_t kGroup = 4;
  const auto keys_of = [&](int64_t row) { return std::min(rows.keys, rows.visible + row); };
  for (int64_t first = 0; first < rows.rows; first += kGroup) {
    const int64_t end = std::min(first + kGroup, rows.rows);
    float totals[kGroup];
    for (int64_t r = first; r < end; ++r) {
      const int64_t mask_offset = r * rows.mask_row_stride;
      const Row row{rows.scores + r * rows.row_stride,
                    rows.seen != nullptr ? rows.seen + mask_offset : nullptr,
                    rows.added != nullptr ? rows.added + mask_offset : nullptr};
      totals[r - first] = mask_row(row, splat(rows.scale), keys_of(r));
    }
    for (int64_t r = first; r < end; ++r) {
      totals[r - first] =
          exponentiate_row(rows.scores + r * rows.row_stride, keys_of(r), totals[r - first]);
    }
    for (int64_t r = first; r < end; ++r) {
      float* scores = rows.scores + r * rows.row_stride;
      const Vector factor = splat(totals[r - first] == 0 ? 0 : 1 / totals[r - first]);
      int64_t key = 0;
      for (; key < keys_of(r); key += kLanes) store(load(scores + key) * factor, scores + key);
      for (; key < rows.keys; key += kLanes) store(zero(), scores + key);
    }
  }
}

void score_keys(const float* query, const FloatRows& keys, float* scores) {
  const auto [data, rows, columns, stride] = keys;
  for (int64_t row = 0; row < rows; ++row) {
    const float* key = data + row * stride;
    Vector sum = zero();
    for_each_strip(columns, [&](auto strip) HWY_ATTR {
      sum = hn::MulAdd(strip.read(query), strip.read(key), sum);
    });
    scores[row] = sum_of_lanes(sum);
  }
}

void weigh_values(const float* weights, const FloatRows& values, float* output) {
  const auto tap_at = [=](int64_t row) { return Tap<float>{row, weights[row]}; };
  blend(values.rows, tap_at, values.data, values.stride, values.columns, output);
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
