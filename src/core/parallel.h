// Running loops on all cores.
#pragma once

#include <algorithm>
#include <cstdint>

#include "taper/runtime.h"

namespace taper {

namespace detail {
void run_tasks(int64_t count, void (*call)(const void*, int64_t), const void* function);
void run_ranges(int64_t count, int64_t grain, void (*call)(const void*, int64_t, int64_t),
                const void* function);
}  // namespace detail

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
  const auto call = [](const void* erased, int64_t begin, int64_t end) {
    (*static_cast<const Function*>(erased))(begin, end);
  };
  detail::run_ranges(count, grain, call, &function);
}

}  // namespace taper
