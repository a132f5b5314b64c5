// Compiles the kernel TAPER_KERNEL for the host, by giving entry.cu what CUDA has built in. The
// sanitizers refuse an access that is out of bounds, or a vector that is not aligned.
#include <math.h>
#include <string.h>

#include "fibers.h"
#include "vendor.h"

#define __device__
#define __host__
#define __global__
#define __shared__ static
#define __forceinline__ inline
#define __launch_bounds__(...)

// A thread's slots are null until it takes its turn, so that an access before then fails.
#undef TAPER_TAKE_TURN
#define TAPER_TAKE_TURN() shim::reveal_slots(slots)

namespace taper::compute {
namespace {

struct Coordinates {
  unsigned x;
};

#define threadIdx (Coordinates{shim::position.thread})
#define blockIdx (Coordinates{shim::position.group})
#define blockDim (Coordinates{shim::position.grid.threads})
#define gridDim (Coordinates{shim::position.grid.groups})
#define warpSize (shim::position.grid.warp_size)

void __syncthreads() { shim::wait_for_group(); }
unsigned __shfl_xor_sync(unsigned /*mask*/, unsigned value, int bit) {
  return shim::exchange_in_warp(value, bit);
}

unsigned __umulhi(unsigned a, unsigned b) { return unsigned(uint64_t{a} * b >> 32); }
unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
float rsqrtf(float x) { return 1 / sqrtf(x); }

// Its constraint makes this win over the one in entry.cu. Each group finds it full of NaN.
template <class T, int Count, int Line>
  requires(Count > 0)
T* shared_array() {
  static T array[Count];
  static uint64_t owner = 0;
  if (owner != shim::position.groups_started) memset(array, 0xff, sizeof(array));
  owner = shim::position.groups_started;
  return array;
}

}  // namespace
}  // namespace taper::compute

#include "entry.cu"

namespace taper::compute {
namespace {

using Arguments = KernelArguments<PARAMETERS>;

void run_thread(const void* arguments) { TAPER_KERNEL(*static_cast<const Arguments*>(arguments)); }

const bool is_added = shim::add_kernel(TAPER_QUOTED(TAPER_KERNEL), {run_thread, sizeof(Arguments)});

}  // namespace
}  // namespace taper::compute
