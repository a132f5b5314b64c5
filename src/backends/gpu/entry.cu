// Makes the kernel TAPER_KERNEL from the source TAPER_SOURCE. The source becomes the body of a
// struct, so that its globals belong to one thread, as they do in GLSL.
#include "arguments.h"
#include "vectors.h"
#include "vendor.h"

#if !defined(RESIDENT_GROUPS)
#define RESIDENT_GROUPS 2
#endif

#define TAPER_TEXT(words) #words
#define TAPER_QUOTED(macro) TAPER_TEXT(macro)

namespace taper::compute {
namespace {

template <class T, int Count, int Line>
__device__ T* shared_array() {
  __shared__ T array[Count];
  return array;
}

struct Thread {
#include TAPER_QUOTED(TAPER_SOURCE)
};

}  // namespace

extern "C" __global__ void __launch_bounds__(kThreads, RESIDENT_GROUPS)
    TAPER_KERNEL(const TAPER_IN_PLACE KernelArguments<PARAMETERS> arguments) {
  Thread thread(arguments);
#if !defined(TAKES_TURN_ITSELF)
  thread.take_turn();
#endif
  thread.run();
}

}  // namespace taper::compute
