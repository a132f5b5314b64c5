// What the ops on packed sequences share.
#pragma once

#include <cstdint>
#include <vector>

#include "taper/tensor.h"

namespace taper {

// How many rows of `data` each step has, checked. The counts are positive and never increase.
std::vector<int64_t> read_batch_sizes(const Tensor& data, const Tensor& batch_sizes);

}  // namespace taper
