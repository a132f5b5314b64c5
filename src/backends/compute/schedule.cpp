#include "backends/compute/schedule.h"

#include <algorithm>
#include <limits>

#include "core/shape.h"

namespace taper::compute {
namespace {

constexpr int64_t kMostThinRows = 8;
constexpr int64_t kMostPartials = int64_t{4} << 20;

// bench/gpu_schedules.py fits these costs to the times of seeded layers, here on an H100.
constexpr double kSplitCost = 1.062;
constexpr Tiling kTilings[]{
    {&kernels::kPlain128x128x16, Tiling::kPlain, 128, 128, 16, {1.305, 0.387, 3.267, -0.406}},
    {&kernels::kPlain64x64x32, Tiling::kPlain, 64, 64, 32, {0.764, 0.29, 1.35, -0.361}},
    {&kernels::kPlain32x128x32, Tiling::kPlain, 32, 128, 32, {0.791, 0.326, 1.344, -0.263}},
    {&kernels::kPlain32x64x32, Tiling::kPlain, 32, 64, 32, {0.454, 0.189, 0.784, -0.299}},
    {&kernels::kPlain128x32x32, Tiling::kPlain, 128, 32, 32, {1.022, 0.177, 0.838, -0.288}},
    {&kernels::kPlain64x64x16, Tiling::kPlain, 64, 64, 16, {0.521, 0.129, 0.68, -0.223}},
    {&kernels::kPlain32x32x64, Tiling::kPlain, 32, 32, 64, {0.595, 0.152, 0.449, -0.422}},
    {&kernels::kPlain32x32x32, Tiling::kPlain, 32, 32, 32, {0.297, 0.049, 0.372, -0.174}},
    {&kernels::kPlain16x64x64, Tiling::kPlain, 16, 64, 64, {0.642, 0.192, 0.605, -0.411}},
    {&kernels::kWindow128x128x16, Tiling::kWindow, 128, 128, 16, {1.447, 0.133, 2.39, 1.701}},
    {&kernels::kWindow64x64x32, Tiling::kWindow, 64, 64, 32, {0.894, 0.195, 0.868, -0.259}},
    {&kernels::kWindow32x64x32, Tiling::kWindow, 32, 64, 32, {0.505, 0.186, 0.733, -0.44}},
    {&kernels::kWindow32x32x64, Tiling::kWindow, 32, 32, 64, {0.645, 0.182, 0.395, -0.412}},
    {&kernels::kStrided128x64x16, Tiling::kStrided, 128, 64, 16, {1.079, 0.235, 1.651, 1.446}},
    {&kernels::kStrided64x64x16, Tiling::kStrided, 64, 64, 16, {0.663, 0.149, 0.998, 0.745}},
    {&kernels::kStrided32x32x32, Tiling::kStrided, 32, 32, 32, {0.48, 0.308, 0.75, -0.038}},
};

double multiplications(const ProductShape& shape) {
  return double(shape.products) * double(shape.rows) * double(shape.columns) * double(shape.depth);
}

// Of the busiest processor, less what every launch takes. A processor runs groups in pairs.
double microseconds(const ProductShape& shape, const Schedule& schedule, const Limits& limits) {
  constexpr double kNever = std::numeric_limits<double>::infinity();
  if (schedule.way == Schedule::kThin)
    return shape.rows <= 2 || multiplications(shape) < 4e6 ? 0 : kNever;
  const Tiling& tiling = *schedule.tiling;
  if (tiling.shared_bytes() > limits.shared_bytes) return kNever;
  const int64_t tiles =
      shape.products * ceil_div(shape.rows, tiling.rows) * ceil_div(shape.columns, tiling.columns);
  const int64_t groups = ceil_div(tiles * schedule.splits, limits.processors);
  const auto steps = double(ceil_div(ceil_div(shape.depth, tiling.depth), schedule.splits));
  const Tiling::Costs& costs = tiling.costs;
  return double(groups) * (steps * costs.step + costs.group) +
         double(groups % 2) * (steps * costs.lone_step + costs.lone_group) +
         (schedule.splits > 1 ? kSplitCost : 0);
}

}  // namespace

std::vector<Schedule> own_schedules(const ProductShape& shape) {
  std::vector<Schedule> schedules;
  if (!shape.has_window && shape.rows <= kMostThinRows) schedules.push_back({Schedule::kThin});
  const int64_t results = shape.products * shape.rows * round_up(shape.columns, 4);
  Tiling::Operands operands = shape.has_window ? Tiling::kWindow : Tiling::kPlain;
  if (!shape.has_vectors) operands = Tiling::kStrided;
  for (const Tiling& tiling : kTilings) {
    if (tiling.operands != operands) continue;
    const int64_t steps = ceil_div(shape.depth, tiling.depth);
    for (const int splits : {1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32}) {
      const bool has_empty_split = ceil_div(steps, ceil_div(steps, splits)) < splits;
      if (splits == 1 || (!has_empty_split && results * splits <= kMostPartials)) {
        schedules.push_back({Schedule::kTiles, &tiling, splits});
      }
    }
  }
  return schedules;
}

Schedule best_own_schedule(ProductShape shape, const Limits& limits) {
  const Schedule best = std::ranges::min(own_schedules(shape), {}, [&](const Schedule& schedule) {
    return microseconds(shape, schedule, limits);
  });
  if (best.tiling == nullptr || best.tiling->shared_bytes() <= limits.shared_bytes) return best;
  // The strided tilings fit on every device.
  shape.has_vectors = false;
  return best_own_schedule(shape, limits);
}

// In float32, cuBLAS draws level with the vector kernels only on the largest products, and cuDNN
// nowhere.
bool library_is_faster(const ProductShape& shape, bool allows_tf32) {
  if (allows_tf32) return multiplications(shape) >= 8e7;
  return !shape.has_window && multiplications(shape) >= (shape.has_vectors ? 1e10 : 2e8);
}

}  // namespace taper::compute
