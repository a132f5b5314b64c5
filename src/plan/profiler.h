// Profiler: times the steps of one call.
#pragma once

#include <chrono>

#include "taper/profile.h"

namespace taper::plan {

class Profiler {
 public:
  explicit Profiler(Profile& profile) : profile_(profile) { profile_.clear(); }

  // Gives the new step, to be named.
  template <class Work>
  StepTiming& time(const Work& work) {
    const double start = now();
    work();
    const double end = now();
    return profile_.emplace_back(StepTiming{.start_us = start, .duration_us = end - start});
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
