// Profiler: times the steps of one call.
#pragma once

#include <chrono>

#include "taper/backends.h"
#include "taper/profile.h"

namespace taper::plan {

class Profiler {
 public:
  explicit Profiler(Profile& profile) : profile_(profile) { profile_.clear(); }

  // Gives the new step, to be named. On a GPU, its time includes a launch and a wait.
  template <class Work>
  StepTiming& time(Device device, const Work& work) {
    const int64_t fallbacks = device_statistics(device).cpu_fallbacks;
    const double start = now();
    work();
    synchronize(device);
    const double end = now();
    return profile_.emplace_back(
        StepTiming{.start_us = start,
                   .duration_us = end - start,
                   .fell_back = device_statistics(device).cpu_fallbacks != fallbacks});
  }

 private:
  using Clock = std::chrono::steady_clock;

  double now() const {
    return std::chrono::duration<double, std::micro>(Clock::now() - began_).count();
  }

  Profile& profile_;
  Clock::time_point began_ = Clock::now();
};

}  // namespace taper::plan
