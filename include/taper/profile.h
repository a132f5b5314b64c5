// The timings of one call of a model.
#pragma once

#include <string>
#include <vector>

namespace taper {

struct StepTiming {
  std::string name;     // what was fused, such as "conv 3x3 + scale + bias + relu"
  std::string shapes;   // such as "[1, 64, 56, 56] -> [1, 64, 56, 56]"
  double start_us = 0;  // from the start of the call
  double duration_us = 0;
  double flops = 0;        // 0 for a step that only moves data
  bool fell_back = false;  // its GPU has no kernel for it, so it ran on the CPU
};

using Profile = std::vector<StepTiming>;

}  // namespace taper
