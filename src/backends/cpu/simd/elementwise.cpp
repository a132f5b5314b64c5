// The float32 elementwise functions that take a few instructions, and stores to narrower dtypes.
#include "backends/cpu/simd/elementwise.h"

#include <cmath>

#include "backends/cpu/simd/tile_loop.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {
namespace {
namespace lanes {

HWY_INLINE Vector add(Vector a, Vector b) { return a + b; }
HWY_INLINE Vector subtract(Vector a, Vector b) { return a - b; }
HWY_INLINE Vector multiply(Vector a, Vector b) { return a * b; }
HWY_INLINE Vector divide(Vector a, Vector b) { return a / b; }

// A NaN in `b` passes through by itself.
HWY_INLINE Vector maximum(Vector a, Vector b) {
  return hn::IfThenElse(a == a, max_or_second(a, b), a);
}
HWY_INLINE Vector minimum(Vector a, Vector b) {
  return hn::IfThenElse(a == a, min_or_second(a, b), a);
}

// Starting from the nearer end makes both ends exact.
HWY_INLINE Vector lerp(Vector start, Vector end, Vector weight) {
  const auto near_start = hn::Abs(weight) < splat(0.5F);
  return hn::MulAdd(hn::IfThenElse(near_start, weight, weight - splat(1)), end - start,
                    hn::IfThenElse(near_start, start, end));
}

HWY_INLINE Vector equal(Vector a, Vector b) { return hn::IfThenElseZero(a == b, splat(1)); }
// Highway's own `!=` is false for NaN on some targets.
HWY_INLINE Vector not_equal(Vector a, Vector b) { return hn::IfThenZeroElse(a == b, splat(1)); }
HWY_INLINE Vector less(Vector a, Vector b) { return hn::IfThenElseZero(a < b, splat(1)); }
HWY_INLINE Vector less_equal(Vector a, Vector b) { return hn::IfThenElseZero(a <= b, splat(1)); }

HWY_INLINE Vector logical_and(Vector a, Vector b) {
  return not_equal(a, zero()) * not_equal(b, zero());
}
HWY_INLINE Vector logical_or(Vector a, Vector b) {
  return max_or_second(not_equal(a, zero()), not_equal(b, zero()));
}
HWY_INLINE Vector logical_xor(Vector a, Vector b) {
  return not_equal(equal(a, zero()), equal(b, zero()));
}

HWY_INLINE Vector where(Vector condition, Vector if_true, Vector if_false) {
  return hn::IfThenElse(condition == zero(), if_false, if_true);
}

HWY_INLINE Vector negate(Vector x) { return hn::Neg(x); }
HWY_INLINE Vector abs(Vector x) { return hn::Abs(x); }
HWY_INLINE Vector sign(Vector x) { return less(zero(), x) - less(x, zero()); }
HWY_INLINE Vector reciprocal(Vector x) { return splat(1) / x; }
HWY_INLINE Vector sqrt(Vector x) { return hn::Sqrt(x); }
HWY_INLINE Vector rsqrt(Vector x) { return splat(1) / hn::Sqrt(x); }
HWY_INLINE Vector floor(Vector x) { return hn::Floor(x); }
HWY_INLINE Vector ceil(Vector x) { return hn::Ceil(x); }
HWY_INLINE Vector round(Vector x) { return hn::Round(x); }
HWY_INLINE Vector trunc(Vector x) { return hn::Trunc(x); }

HWY_INLINE Vector copysign(Vector a, Vector b) { return hn::CopySign(a, b); }

// Dividing by the larger avoids squares that overflow. An infinity wins even over NaN.
HWY_INLINE Vector hypot(Vector a, Vector b) {
  const Vector larger = maximum(abs(a), abs(b));
  const Vector ratio = hn::IfThenZeroElse(larger == zero(), minimum(abs(a), abs(b)) / larger);
  return hn::IfThenElse(hn::Or(hn::IsInf(a), hn::IsInf(b)), splat(INFINITY),
                        larger * sqrt(hn::MulAdd(ratio, ratio, splat(1))));
}

HWY_INLINE Vector clamp(Vector x, const TileParameters& bounds) {
  return TAPER_ISA::clamp(x, bounds.first, bounds.second);
}

HWY_INLINE Vector prelu(Vector x, Vector slope) { return hn::IfThenElse(x > zero(), x, x * slope); }
HWY_INLINE Vector leaky_relu(Vector x, const TileParameters& slope) {
  return prelu(x, slope.first);
}

HWY_INLINE Vector hardsigmoid(Vector x) {
  return TAPER_ISA::clamp(hn::MulAdd(x, splat(1.0F / 6), splat(0.5F)), zero(), splat(1));
}

HWY_INLINE Vector hardswish(Vector x) { return x * hardsigmoid(x); }

}  // namespace lanes

using Integers = hn::RebindToSigned<Floats>;

HWY_INLINE void store_narrow(Vector value, bool* to) {
  const hn::Rebind<uint8_t, Floats> bytes;
  const auto truth = hn::ConvertTo(Integers(), lanes::not_equal(value, zero()));
  hn::StoreU(hn::DemoteTo(bytes, truth), bytes, reinterpret_cast<uint8_t*>(to));
}

// Highway's own conversion truncates, where PyTorch rounds to even.
HWY_INLINE void store_narrow(Vector value, BFloat16* to) {
  const hn::RebindToUnsigned<Floats> words;
  const hn::Rebind<uint16_t, Floats> shorts;
  const Vector quiet_nan = hn::BitCast(Floats(), hn::Set(words, 0x7fc00000));
  const auto bits = hn::BitCast(words, hn::IfThenElse(value == value, value, quiet_nan));
  const auto odd = hn::ShiftRight<16>(bits) & hn::Set(words, 1);
  const auto rounded = hn::ShiftRight<16>(bits + odd + hn::Set(words, 0x7fff));
  hn::StoreU(hn::DemoteTo(shorts, hn::BitCast(Integers(), rounded)), shorts, &to->x);
}

// Without F16C, Highway neither rounds to nearest nor keeps infinity and NaN.
#if HWY_TARGET != HWY_SSE4
HWY_INLINE void store_narrow(Vector value, Half* to) {
  const hn::Rebind<hwy::float16_t, Floats> halves;
  hn::StoreU(hn::DemoteTo(halves, value), halves, reinterpret_cast<hwy::float16_t*>(to));
}
#endif

template <class T>
bool store_rows(Block from, BlockTarget to) {
  for (int64_t row = 0; row < from.rows; ++row) {
    const float* source = static_cast<const float*>(from.data) + row * from.row_stride;
    T* target = static_cast<T*>(to.data) + row * to.row_stride;
    int64_t i = 0;
    for (; i + kLanes <= from.columns; i += kLanes) store_narrow(load(source + i), target + i);
    for (; i < from.columns; ++i) target[i] = convert<T>(source[i]);
  }
  return true;
}

}  // namespace

TAPER_LANES_OF_ELEMENTWISE_CPP(TAPER_DEFINE_TILE_FUNCTION)

bool try_store_floats(const Block& from, const BlockTarget& to) {
  if (to.column_stride != 1) return false;
  switch (to.dtype) {
    case kBool: return store_rows<bool>(from, to);
    case kBFloat16: return store_rows<BFloat16>(from, to);
#if HWY_TARGET != HWY_SSE4
    case kHalf: return store_rows<Half>(from, to);
#endif
    default: return false;
  }
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
