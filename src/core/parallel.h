// Running loops on all cores.
#pragma once

#include <algorithm>
#include <cstdint>

#include "taper/runtime.h"

namespace taper {

namespace detail {
void run_tasks(int64_t count, void (*call)(const void*, int64_t), const void* function);
}

// How many threads the caller's work may use: one if it is a task of a loop that has several.
int available_threads();

// Calls `function(task)` for each task in [0, count), and rethrows the first exception. Thread t
// starts on the t-th share of the tasks, so consecutive loops find their data in the same core's
// cache; a thread that finishes early helps the others. A nested loop runs on its caller.
template <class Function>
void parallel_tasks(int64_t count, const Function& function) {
  detail::run_tasks(
      count,
      [](const void* erased, int64_t task) { (*static_cast<const Function*>(erased))(task); },
      &function);
}

// Calls `function(begin, end)` on ranges that cover [0, count). `grain` is the least number of
// items that is worth a thread: about two microseconds of work. The ranges depend on the thread
// count, so a result must not depend on them.
template <class Function>
void parallel_ranges(int64_t count, int64_t grain, const Function& function) {
  if (count <= 0) return;
  const int64_t threads = count / 2 < grain ? 1 : get_num_threads();
  const int64_t worthwhile = count / std::max<int64_t>(grain, 1);
  const int64_t per_thread = std::clamp<int64_t>(worthwhile / threads / 4, 1, 4);
  const int64_t tasks = threads == 1 ? 1 : std::clamp<int64_t>(worthwhile, 1, threads * per_thread);
  parallel_tasks(tasks,
                 [&](int64_t task) { function(count * task / tasks, count * (task + 1) / tasks); });
}

}  // namespace taper
