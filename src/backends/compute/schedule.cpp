#include "backends/compute/schedule.h"

#include <algorithm>

#include "core/shape.h"

namespace taper::compute {
namespace {

constexpr int64_t kMostThinRows = 8;
constexpr int64_t kMostPartials = int64_t{4} << 20;

constexpr Tiling kTilings[]{
    {&kernels::kProduct128x128, 128, 128, 16, true},
    {&kernels::kProduct128x64, 128, 64, 16, true},
    {&kernels::kProduct64x64, 64, 64, 32, true},
    {&kernels::kProduct32x128, 32, 128, 32, true},
    {&kernels::kProduct64x64Shallow, 64, 64, 16, true},
    {&kernels::kProduct32x64, 32, 64, 32, true},
    {&kernels::kProduct32x32, 32, 32, 64, true},
    {&kernels::kProduct32x32Shallow, 32, 32, 32, true},
    {&kernels::kProduct16x64, 16, 64, 64, true},
    {&kernels::kProduct128x32, 128, 32, 32, true},
    {&kernels::kProductStrided128x64, 128, 64, 16, false},
    {&kernels::kProductStrided64x64, 64, 64, 16, false},
    {&kernels::kProductStrided32x32, 32, 32, 32, false},
};

double microseconds(const ProductShape& shape, const Schedule& schedule, const Limits& limits) {
  if (schedule.way == Schedule::kThin) return 0;
  const Tiling& tiling = *schedule.tiling;
  const int64_t groups = shape.products * ceil_div(shape.rows, tiling.rows) *
                         ceil_div(shape.columns, tiling.columns) * schedule.splits;
  const int64_t steps = ceil_div(ceil_div(shape.depth, tiling.depth), schedule.splits);
  const double step = tiling.rows * tiling.columns * tiling.depth / 200e3 + 0.15;
  return double(ceil_div(groups, limits.processors)) * (double(steps) * step + 1) +
         (schedule.splits > 1 ? 2.5 : 0);
}

}  // namespace

std::vector<Schedule> own_schedules(const ProductShape& shape) {
  std::vector<Schedule> schedules;
  if (!shape.has_window && shape.rows <= kMostThinRows) schedules.push_back({Schedule::kThin});
  const int64_t results = shape.products * shape.rows * round_up(shape.columns, 4);
  for (const Tiling& tiling : kTilings) {
    if (tiling.needs_vectors != shape.has_vectors) continue;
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

Schedule best_own_schedule(const ProductShape& shape, const Limits& limits) {
  return std::ranges::min(own_schedules(shape), {}, [&](const Schedule& schedule) {
    return microseconds(shape, schedule, limits);
  });
}

bool library_is_faster(const ProductShape& shape, bool allows_tf32) {
  const double work =
      double(shape.products) * double(shape.rows) * double(shape.columns) * double(shape.depth);
  if (allows_tf32) return work >= 5e7;
  return !shape.has_window && work >= 1e9;
}

}  // namespace taper::compute
