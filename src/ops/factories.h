// The two ends of a factory: it makes its tensor from `plain` options, and then has it `finished`.
#pragma once

#include "core/check.h"
#include "taper/tensor.h"

namespace taper {

// Only the dtype and the device.
inline TensorOptions plain(TensorOptions options) {
  TAPER_CHECK(options.layout() == kStrided, "expected the strided layout, got a sparse one");
  return TensorOptions().dtype(options.dtype_opt()).device(options.device_opt());
}

// A leaf may not be written once it requires a gradient, so this comes last.
inline Tensor finished(Tensor result, TensorOptions options) {
  if (options.requires_grad()) result.set_requires_grad(true);
  return result;
}

}  // namespace taper
