// Elementwise kernels on complex numbers, as real ops on their parts.
#pragma once

#include "backends/cpu/elementwise.h"
#include "taper/tensor.h"

namespace taper {

// Runs the chain in the complex `dtype`, and gives a new tensor with these sizes and strides. It is
// bool after a comparison, and real after `abs`. Throws for a kernel that has no complex form.
Tensor run_complex_chain(const cpu::Chain& chain, TensorList inputs, ScalarType dtype,
                         IntArrayRef sizes, IntArrayRef strides);

}  // namespace taper
