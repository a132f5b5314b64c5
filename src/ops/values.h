// Reading values that decide a shape. An op that does so cannot be planned.
#pragma once

#include <cstdint>
#include <vector>

#include "taper/tensor.h"

namespace taper {

// In row-major order.
std::vector<int64_t> read_integers(const Tensor& tensor);

}  // namespace taper
