#include "backends/cpu/grid_sample.h"

#include <algorithm>

#include "backends/cpu/copy.h"
#include "core/check.h"
#include "core/dispatch.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrain = 4096;
// Finding a point's taps takes about as long as blending this many channels.
constexpr int64_t kChannelsPerPoint = 16;

}  // namespace

void sample_grid(const GridSampling& sampling, const Operand& input, const Operand& grid,
                 const Operand& output) {
  TAPER_CHECK(element_count(input.sizes.slice(2)) <= INT32_MAX, "expected at most ", INT32_MAX,
              " pixels in a channel, got the shape ", input.sizes);
  const ScalarType type = compute_type(input.dtype);
  const Staged from(input, Staged::kRead, type, channels_last_strides(input.sizes));
  const Staged points(grid, Staged::kRead, type);
  const Staged to(output, Staged::kWrite, type, channels_last_strides(output.sizes));
  const int64_t channels = input.size(1);
  const int64_t per_batch = element_count(output.sizes.slice(2));
  const int64_t grain = ceil_div(kGrain, channels + kChannelsPerPoint);
  parallel_ranges(output.size(0) * per_batch, grain, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end;) {
      const int64_t count = std::min(per_batch - first % per_batch, end - first);
      Operand image = *from;
      image.data = from->at(first / per_batch * from->stride(0));
      const GridPoints some{image, points->at(first * grid.size(-1)), count,
                            to->at(first * channels)};
      TAPER_SIMD(sample_points)(sampling, some);
      first += count;
    }
  });
  to.commit();
}

}  // namespace taper::cpu
