// Process-wide settings, and facts about the processor.
#pragma once

#include <cstdint>

#include "taper/api.h"

namespace taper {

// The most threads that one op uses, counting the caller. The default is TAPER_NUM_THREADS, else
// the cores that affinity and cgroup limits allow.
TAPER_API int get_num_threads();
TAPER_API void set_num_threads(int threads);

// The instruction set of the CPU kernels: "avx512", "avx2", "sse4" or "neon". It is the best that
// the processor has, unless TAPER_ISA names another.
TAPER_API const char* cpu_isa();

TAPER_API const char* version();

}  // namespace taper
