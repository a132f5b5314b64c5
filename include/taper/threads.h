// Running a program's own loops on taper's threads.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "taper/runtime.h"

namespace taper {

// Calls `function(first, last)` on at most `get_num_threads()` ranges that cover [begin, end), and
// rethrows the first exception. `grain` is the least number of items that is worth a thread. A
// nested loop runs on its caller.
TAPER_API void parallel_for(int64_t begin, int64_t end, int64_t grain,
                            const std::function<void(int64_t, int64_t)>& function);

// Inside such a loop, a number below `get_num_threads()` that no other range has. Elsewhere, 0.
TAPER_API int get_thread_num();
TAPER_API bool in_parallel_region();

// `reduce(first, last, identity)` gives each range's result, and `combine` joins them in order.
template <class T, class Reduce, class Combine>
T parallel_reduce(int64_t begin, int64_t end, int64_t grain, const T identity, const Reduce& reduce,
                  const Combine& combine) {
  if (in_parallel_region()) return begin < end ? reduce(begin, end, identity) : identity;
  // Threads could not write the elements of a std::vector<bool> at once.
  struct Part {
    T value;
  };
  std::vector<Part> parts(static_cast<size_t>(get_num_threads()), Part{identity});
  parallel_for(begin, end, grain, [&](int64_t first, int64_t last) {
    parts.at(static_cast<size_t>(get_thread_num())).value = reduce(first, last, identity);
  });
  T result = identity;
  for (const Part& part : parts) result = combine(result, part.value);
  return result;
}

namespace internal {
inline constexpr int64_t GRAIN_SIZE = 32768;
}

// taper runs one op at a time, and starts its threads when it needs them.
inline int get_num_interop_threads() { return 1; }
inline void init_num_threads() {}
inline std::string get_parallel_info() {
  return "taper's own thread pool\nthreads: " + std::to_string(get_num_threads()) + "\n";
}

}  // namespace taper
