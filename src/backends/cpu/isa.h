// Run-time choice of instruction set. Each file in simd/ is compiled once for each set, into a
// namespace named after it.
#pragma once

#include <array>
#include <cstddef>

namespace taper::cpu {

#if defined(__x86_64__)

inline constexpr std::array kIsaNames{"avx512", "avx2", "sse4"};

#define TAPER_SIMD_DECLARE(...) \
  namespace avx512 {            \
  __VA_ARGS__                   \
  }                             \
  namespace avx2 {              \
  __VA_ARGS__                   \
  }                             \
  namespace sse4 {              \
  __VA_ARGS__                   \
  }
#define TAPER_SIMD_VERSIONS(name) \
  std::array { &::taper::cpu::avx512::name, &::taper::cpu::avx2::name, &::taper::cpu::sse4::name }

#elif defined(__aarch64__)

inline constexpr std::array kIsaNames{"neon"};

#define TAPER_SIMD_DECLARE(...) \
  namespace neon {              \
  __VA_ARGS__                   \
  }
#define TAPER_SIMD_VERSIONS(name) \
  std::array { &::taper::cpu::neon::name }

#else
#error "taper runs on x86-64 and arm64"
#endif

// An index into kIsaNames. It never changes, because packed weights depend on it.
size_t active_isa();

// The function or constant `name`, from TAPER_SIMD_DECLARE, for the active instruction set.
#define TAPER_SIMD(name) (*TAPER_SIMD_VERSIONS(name)[::taper::cpu::active_isa()])

}  // namespace taper::cpu
