// Checks on the values of tensors, which a plan can make too.
#pragma once

#include <string_view>

#include "taper/tensor.h"

namespace taper {

// Throws `message` unless every element is true.
void assert_all(const Tensor& condition, std::string_view message);

}  // namespace taper
