#include "backends/cpu/search.h"

#include <array>
#include <bit>
#include <span>

#include "backends/cpu/slabs.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrain = 256;

// Each step of a search waits for the one before, so this many searches advance together.
constexpr int64_t kTogether = 8;

// A NaN comes after every bound. The standard algorithms would require that the bounds be sorted.
// There is no branch on the values, since it could not be predicted.
template <class T>
void find_places(std::span<const T> values, std::span<const T> bounds, bool right,
                 int64_t* places) {
  const int64_t length = std::ssize(bounds);
  std::array<int64_t, kTogether> low{};
  std::array<int64_t, kTogether> high;
  high.fill(length);
  for (auto steps = std::bit_width(bounds.size()); steps > 0; --steps) {
    for (size_t i = 0; i < values.size(); ++i) {
      const int64_t middle = (low[i] + high[i]) >> 1;
      const T bound = bounds[std::min(middle, length - 1)];
      const bool is_above = right ? bound > values[i] : bound >= values[i];
      const int64_t goes_up = -(int64_t(low[i] < high[i]) & int64_t(!is_above));
      low[i] += (middle + 1 - low[i]) & goes_up;
      high[i] += (middle - high[i]) & ~goes_up;
    }
  }
  std::copy_n(low.begin(), values.size(), places);
}

}  // namespace

void search_sorted(const Operand& bounds, const Operand& values, bool right,
                   const Operand& output) {
  const ScalarType type = compute_type(values.dtype);
  const Staged rows(bounds, Staged::kRead, type);
  const Staged from(values, Staged::kRead, type);
  const Staged to(output, Staged::kWrite, kLong);
  const int64_t length = bounds.size(1);
  const int64_t count = values.size(1);
  with_compute_type(type, [&]<class T>() {
    parallel_ranges(values.numel(), kGrain, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end;) {
        const int64_t some = std::min({kTogether, end - i, count - i % count});
        find_places<T>({from->as<T>() + i, size_t(some)},
                       {rows->as<T>() + i / count * length, size_t(length)}, right,
                       to->as<int64_t>() + i);
        i += some;
      }
    });
  });
  to.commit();
}

}  // namespace taper::cpu
