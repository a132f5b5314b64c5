// The one argument of every CUDA and HIP kernel.
#pragma once

#include "backends/compute/kernels/parameters.h"

namespace taper::compute {

template <class Parameters>
struct KernelArguments {
  void* slots[kSlots];
  Header header;
  Parameters parameters;
};

}  // namespace taper::compute
