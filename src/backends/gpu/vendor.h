// All that differs between CUDA and HIP in a kernel.
#pragma once

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#define TAPER_SHUFFLE(value, bit) __shfl_xor(value, bit)
#else
#define TAPER_SHUFFLE(value, bit) __shfl_xor_sync(~0U, value, bit)
#endif

// Lets a kernel index its arguments where they lie, with no copy for each thread.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
#define TAPER_IN_PLACE __grid_constant__
#else
#define TAPER_IN_PLACE
#endif

// From Hopper on, a kernel may start while the one before it runs. This waits until that one is
// done, and lets the next one start.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define TAPER_TAKE_TURN() \
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory")
#else
#define TAPER_TAKE_TURN()
#endif
