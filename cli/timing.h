// Measuring time, and summarizing repeated measurements.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include "taper/backends.h"
#include "taper/module.h"

namespace taper::cli {

class Stopwatch {
 public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start_).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// The milliseconds of the call that users make, from ordinary inputs to ordinary results.
inline double time_call(const jit::Method& method, const std::vector<IValue>& inputs,
                        Device device) {
  const Stopwatch watch;
  method.call_flat(inputs);
  synchronize(device);
  return watch.milliseconds();
}

// The least of `values` that `fraction` of them do not exceed. There must be at least one.
inline double quantile(std::vector<double> values, double fraction) {
  const double rank = std::ceil(fraction * static_cast<double>(values.size()));
  const auto found = values.begin() + static_cast<ptrdiff_t>(std::max(rank, 1.0)) - 1;
  std::nth_element(values.begin(), found, values.end());
  return *found;
}

}  // namespace taper::cli
