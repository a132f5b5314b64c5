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

inline constexpr bool kHasMasks = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2;

HWY_INLINE Vector zero() { return hn::Zero(Floats()); }
HWY_INLINE Vector splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(Floats(), from); }
HWY_INLINE void store(Vector value, float* to) { hn::StoreU(value, Floats(), to); }

template <class T>
using VectorOf = hn::Vec<hn::ScalableTag<T>>;
template <class T>
inline constexpr int64_t kLanesOf = hn::MaxLanes(hn::ScalableTag<T>());

// Reads `count` elements, at most a vector, and no memory beyond them. The other lanes are zero.
template <class T>
HWY_INLINE VectorOf<T> load_first(const T* from, int64_t count) {
  const hn::ScalableTag<T> tag;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  return hn::MaskedLoad(hn::FirstN(tag, count), tag, from);
#else
  if (count == kLanesOf<T>) return hn::LoadU(tag, from);
  // Only a half and a lane can be there.
  static_assert(kLanesOf<T> <= 4);
  const hn::Half<decltype(tag)> half;
  const auto lane = [&](int64_t i) HWY_ATTR {
    return hn::IfThenElseZero(hn::FirstN(half, 1), hn::Set(half, from[i]));
  };
  if (count <= 0) return hn::Zero(tag);
  if (kLanesOf<T> == 2 || count == 1) return hn::ZeroExtendVector(tag, lane(0));
  return hn::Combine(tag, count == 3 ? lane(2) : hn::Zero(half), hn::LoadU(half, from));
#endif
}

// Writes `count` elements, at most a vector, and no memory beyond them.
template <class T>
HWY_INLINE void store_first(VectorOf<T> value, T* to, int64_t count) {
  const hn::ScalableTag<T> tag;
#if HWY_TARGET != HWY_AVX3
  // AVX2's masked store is very slow on AMD processors.
  if (count == kLanesOf<T>) return hn::StoreU(value, tag, to);
#endif
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  hn::BlendedStore(value, hn::FirstN(tag, count), tag, to);
#else
  const hn::Half<decltype(tag)> half;
  if (kLanesOf<T> == 4 && count >= 2) {
    hn::StoreU(hn::LowerHalf(half, value), half, to);
    if (count == 3) to[2] = hn::GetLane(hn::UpperHalf(half, value));
  } else if (count == 1) {
    *to = hn::GetLane(value);
  }
#endif
}

// If either is NaN, these give `b`, as x86's instructions do. On arm64, Highway's give the number.
#if HWY_ARCH_X86
template <class V>
HWY_INLINE V min_or_second(V a, V b) {
  return hn::Min(a, b);
}
template <class V>
HWY_INLINE V max_or_second(V a, V b) {
  return hn::Max(a, b);
}
#else
template <class V>
HWY_INLINE V min_or_second(V a, V b) {
  return hn::IfThenElse(a < b, a, b);
}
template <class V>
HWY_INLINE V max_or_second(V a, V b) {
  return hn::IfThenElse(a > b, a, b);
}
#endif

// Passes NaN through, as PyTorch does.
HWY_INLINE Vector clamp(Vector value, Vector low, Vector high) {
  return min_or_second(high, max_or_second(low, value));
}

HWY_INLINE float sum_of_lanes(Vector value) { return hn::GetLane(hn::SumOfLanes(Floats(), value)); }
HWY_INLINE float max_of_lanes(Vector value) { return hn::GetLane(hn::MaxOfLanes(Floats(), value)); }

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
