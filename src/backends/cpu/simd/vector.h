// The float vector of the instruction set that TAPER_ISA names. A file in this folder includes all
// its other headers first, and wraps its code as this one does. The instruction set comes from
// Highway's pragma and not from a compiler flag, so inline functions of other headers, of which the
// linker keeps one copy, stay safe on every processor. A lambda that uses vectors needs HWY_ATTR.
#pragma once

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr int64_t kLanes = hn::MaxLanes(Floats());
inline constexpr int kRegisters = HWY_ARCH_X86 && kLanes < 16 ? 16 : 32;

HWY_INLINE Vector zero() { return hn::Zero(Floats()); }
HWY_INLINE Vector splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, Floats(), to); }

// Reads `count` floats, at most kLanes, and no memory beyond them. The other lanes are zero.
HWY_INLINE Vector load_first(const float* from, int64_t count) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  return hn::MaskedLoad(hn::FirstN(Floats(), count), Floats(), from);
#else
  if (count == kLanes) return load(from);
  HWY_ALIGN float lanes[kLanes] = {};
  for (int64_t i = 0; i < kLanes - 1; ++i) lanes[i] = i < count ? from[i] : 0;
  return load(lanes);
#endif
}

// Writes `count` floats, at most kLanes, and no memory beyond them.
HWY_INLINE void store_first(Vector value, float* to, int64_t count) {
#if HWY_TARGET != HWY_AVX3
  // AVX2's masked store is very slow on AMD processors.
  if (count == kLanes) return store(value, to);
#endif
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  hn::BlendedStore(value, hn::FirstN(Floats(), count), Floats(), to);
#else
  HWY_ALIGN float lanes[kLanes];
  store(value, lanes);
  for (int64_t i = 0; i < kLanes - 1; ++i) {
    if (i < count) to[i] = lanes[i];
  }
#endif
}

// Passes NaN through, as PyTorch does: on x86, Min and Max give their second operand for a NaN.
HWY_INLINE Vector clamp(Vector value, Vector low, Vector high) {
  return hn::Min(high, hn::Max(low, value));
}

HWY_INLINE float sum_of_lanes(Vector value) { return hn::GetLane(hn::SumOfLanes(Floats(), value)); }
HWY_INLINE float max_of_lanes(Vector value) { return hn::GetLane(hn::MaxOfLanes(Floats(), value)); }

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
