// A program's own parallel loops.
#include "taper/threads.h"

#include <utility>

#include "core/check.h"
#include "core/parallel.h"

namespace taper {
namespace {

constexpr int kNoRange = -1;
constinit thread_local int current_range = kNoRange;

class RangeScope {
 public:
  explicit RangeScope(int range) : previous_(std::exchange(current_range, range)) {}
  ~RangeScope() { current_range = previous_; }

 private:
  int previous_;
};

}  // namespace

void parallel_for(int64_t begin, int64_t end, int64_t grain,
                  const std::function<void(int64_t, int64_t)>& function) {
  TAPER_CHECK(grain >= 0, "parallel_for: expected a grain size of at least 0, got ", grain);
  if (begin >= end) return;
  if (in_parallel_region()) return function(begin, end);
  const int64_t count = end - begin;
  const int64_t each = std::max(grain, (count - 1) / get_num_threads() + 1);
  parallel_tasks((count - 1) / each + 1, [&](int64_t range) {
    const RangeScope scope(static_cast<int>(range));
    const int64_t first = begin + range * each;
    function(first, first + std::min(each, end - first));
  });
}

int get_thread_num() { return std::max(current_range, 0); }
bool in_parallel_region() { return current_range != kNoRange; }

}  // namespace taper
