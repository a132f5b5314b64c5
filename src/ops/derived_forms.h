// The in-place form of an op that has no kernel for one.
#pragma once

#include "taper/tensor.h"

namespace taper {

// Throws unless `self` has the result's shape, and a dtype that can take it.
Tensor& assign(const Tensor& self, const Tensor& result);

}  // namespace taper
