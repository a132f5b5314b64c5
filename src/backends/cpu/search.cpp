#include "backends/cpu/search.h"

#include "backends/cpu/slabs.h"

namespace taper::cpu {
namespace {

constexpr int64_t kGrain = 256;

// A NaN comes after every bound. The standard algorithms would require that the bounds be sorted.
template <class T>
int64_t place_of(T value, const T* bounds, int64_t length, bool right) {
  int64_t low = 0;
  for (int64_t high = length; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (right ? bounds[middle] > value : bounds[middle] >= value) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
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
      for (int64_t i = begin; i < end; ++i) {
        to->as<int64_t>()[i] =
            place_of(from->as<T>()[i], rows->as<T>() + i / count * length, length, right);
      }
    });
  });
  to.commit();
}

}  // namespace taper::cpu
