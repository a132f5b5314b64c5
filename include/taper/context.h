// libtorch's questions about the build and its switches, with taper's answers.
#pragma once

#include <string>

#include "taper/backends.h"
#include "taper/generator.h"
#include "taper/grad_mode.h"
#include "taper/runtime.h"

namespace taper {

// What `taper config` prints.
TAPER_API std::string show_config();
inline std::string get_cpu_capability() { return cpu_isa(); }

inline bool hasCUDA() { return cuda::is_available(); }
inline size_t getNumGPUs() { return static_cast<size_t>(cuda::device_count()); }
constexpr bool hasMPS() { return false; }
constexpr bool hasXPU() { return false; }
constexpr bool hasMKLDNN() { return false; }
constexpr bool hasOpenMP() { return false; }
// Whether the BLAS that is loaded is MKL.
TAPER_API bool hasMKL();
TAPER_API bool hasLAPACK();

namespace cuda {

TAPER_API bool cudnn_is_available();

namespace CUDACachingAllocator {
TAPER_API void emptyCache();
}

}  // namespace cuda

namespace mps {
constexpr bool is_available() { return false; }
}  // namespace mps

namespace xpu {
constexpr bool is_available() { return false; }
constexpr size_t device_count() { return 0; }
}  // namespace xpu

class Context {
 public:
  static bool hasCUDA() { return taper::hasCUDA(); }
  static bool hasCuDNN() { return cuda::cudnn_is_available(); }
  static bool hasMKL() { return taper::hasMKL(); }
  // Only the CPU has generators.
  TAPER_API static const Generator& defaultGenerator(Device device);

  // These are one setting.
  static void setAllowTF32CuBLAS(bool allow) { set_allow_tf32(allow); }
  static void setAllowTF32CuDNN(bool allow) { set_allow_tf32(allow); }
  static void setFloat32MatmulPrecision(const std::string& name) {
    set_allow_tf32(name != "highest");
  }
  static bool allowTF32CuBLAS() { return allow_tf32(); }
  static bool allowTF32CuDNN() { return allow_tf32(); }

  // Kernels are always deterministic, and are never chosen by timing, so these change nothing.
  static void setDeterministicAlgorithms(bool /*on*/, bool /*warn_only*/) {}
  static void setDeterministicCuDNN(bool /*on*/) {}
  static void setBenchmarkCuDNN(bool /*on*/) {}
  static void setUserEnabledCuDNN(bool /*on*/) {}
  static void setUserEnabledMkldnn(bool /*on*/) {}
  static bool deterministicAlgorithms() { return true; }
  static bool deterministicCuDNN() { return true; }
  static bool benchmarkCuDNN() { return false; }
  // Gives whether the setting took effect.
  static bool setFlushDenormal(bool /*on*/) { return false; }
};

inline Context& globalContext() {
  static Context context;
  return context;
}

// Ops record nothing for backward while one of these lasts.
struct AutoDispatchBelowAutograd : NoGradGuard {
  explicit AutoDispatchBelowAutograd(bool /*on*/ = true) {}
};
using AutoDispatchBelowADInplaceOrView = AutoDispatchBelowAutograd;
using AutoNonVariableTypeMode = AutoDispatchBelowAutograd;

}  // namespace taper
