#include "backends/cpu/isa.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include "core/check.h"
#include "taper/runtime.h"

namespace taper {
namespace cpu {
namespace {

// Each set includes those that follow it in kIsaNames.
size_t best_isa() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  TAPER_CHECK(__builtin_cpu_supports("sse4.2"),
              "this processor lacks SSE4.2, which taper needs; in a virtual machine, choose the "
              "host's CPU type");
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2")) {
    return 2;
  }
  if (!__builtin_cpu_supports("avx512vl") || !__builtin_cpu_supports("avx512dq") ||
      !__builtin_cpu_supports("avx512bw")) {
    return 1;
  }
#endif
  return 0;
}

size_t choose_isa() {
  const size_t best = best_isa();
  const char* setting = std::getenv("TAPER_ISA");
  if (setting == nullptr || *setting == '\0') return best;
  std::string usable;
  for (size_t isa = best; isa < kIsaNames.size(); ++isa) {
    if (std::string_view(setting) == kIsaNames[isa]) return isa;
    usable += str(isa == best ? "" : ", ", kIsaNames[isa]);
  }
  fail("TAPER_ISA: this processor runs ", usable, "; got \"", setting, "\"");
}

}  // namespace

size_t active_isa() {
  static const size_t isa = choose_isa();
  return isa;
}

}  // namespace cpu

const char* cpu_isa() { return cpu::kIsaNames[cpu::active_isa()]; }

}  // namespace taper
