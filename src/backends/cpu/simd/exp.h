// The exponential that softmax, attention and the activations share.
#pragma once

#include "backends/cpu/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {

// e^x for x <= 0, with a relative error under 3e-7. It gives 0 below -87, and NaN for NaN. Having
// no overflow or subnormals to handle, it is shorter than a general exponential.
HWY_INLINE Vector exp_nonpositive(Vector x) {
  const hn::RebindToSigned<Floats> integers;
  // Adding 1.5 * 2^23 rounds to a whole number n, and leaves the exponent of 2^n in the low bits.
  const Vector magic = splat(0x1.8p23F + 127);
  const Vector shifted = hn::MulAdd(x, splat(1.44269504F), magic);
  const Vector n = shifted - magic;
  const Vector r = hn::MulAdd(n, splat(2.12194440e-4F), hn::MulAdd(n, splat(-0.693359375F), x));
  // A minimax fit of e^r on [-ln 2 / 2, ln 2 / 2].
  Vector p = hn::MulAdd(splat(0.00829031505F), r, splat(0.0418979302F));
  p = hn::MulAdd(p, r, splat(0.166676357F));
  p = hn::MulAdd(p, r, splat(0.499991506F));
  p = hn::MulAdd(p, r, splat(0.999999702F));
  p = hn::MulAdd(p, r, splat(1));
  const Vector power = hn::BitCast(Floats(), hn::ShiftLeft<23>(hn::BitCast(integers, shifted)));
  return hn::IfThenZeroElse(x < splat(-87), p * power);
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
