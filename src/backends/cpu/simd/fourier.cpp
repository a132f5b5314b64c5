// Runs kissfft on a line in each lane. Its template takes any type of number for which std::complex
// has the few operations below.
#include "backends/cpu/fourier.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

#include "backends/cpu/simd/vector.h"

HWY_BEFORE_NAMESPACE();
namespace taper::cpu::TAPER_ISA {

// kissfft negates parts, for which Highway 1.0 has no operator.
using Lanes = float __attribute__((vector_size(kLanes * sizeof(float))));

// kissfft's real numbers are constants and angles, which all lanes share.
struct Shared {
  double value;

  Shared(double number) : value(number) {}
  operator double() const { return value; }
};

HWY_INLINE Lanes operator*(Lanes lanes, Shared factor) { return lanes * float(factor.value); }

using Numbers = std::complex<Shared>;

}  // namespace taper::cpu::TAPER_ISA

template <>
class alignas(sizeof(taper::cpu::TAPER_ISA::Lanes)) std::complex<taper::cpu::TAPER_ISA::Shared> {
  using Lanes = taper::cpu::TAPER_ISA::Lanes;
  using Shared = taper::cpu::TAPER_ISA::Shared;

 public:
  complex() = default;
  HWY_INLINE complex(Lanes real, Lanes imag) : real_(real), imag_(imag) {}
  // The argument of `exp`. The real part holds what float32 rounds off the angle.
  HWY_INLINE complex(int /*zero*/, double angle)
      : real_(Lanes{} + float(angle - float(angle))), imag_(Lanes{} + float(angle)) {}

  HWY_INLINE Lanes real() const { return real_; }
  HWY_INLINE Lanes imag() const { return imag_; }

  HWY_INLINE complex operator+(const complex& z) const {
    return {real_ + z.real_, imag_ + z.imag_};
  }
  HWY_INLINE complex operator-(const complex& z) const {
    return {real_ - z.real_, imag_ - z.imag_};
  }
  HWY_INLINE complex operator*(const complex& z) const {
    return {real_ * z.real_ - imag_ * z.imag_, real_ * z.imag_ + imag_ * z.real_};
  }
  HWY_INLINE complex operator*(Shared factor) const { return {real_ * factor, imag_ * factor}; }
  HWY_INLINE void operator+=(const complex& z) { *this = *this + z; }
  HWY_INLINE void operator*=(Lanes factor) { *this = {real_ * factor, imag_ * factor}; }

 private:
  Lanes real_;
  Lanes imag_;
};

template <>
inline taper::cpu::TAPER_ISA::Numbers std::exp(const taper::cpu::TAPER_ISA::Numbers& z) {
  const double angle = double(z.real()[0]) + double(z.imag()[0]);
  const taper::cpu::TAPER_ISA::Lanes zeros{};
  return {zeros + float(std::cos(angle)), zeros + float(std::sin(angle))};
}

#include "backends/cpu/fourier_lines.h"

namespace taper::cpu::TAPER_ISA {

FourierTables* new_fourier_lanes(FourierKind kind, int64_t length) {
  return new FourierLines<Shared, kFloat>(kind, length);
}

}  // namespace taper::cpu::TAPER_ISA
HWY_AFTER_NAMESPACE();
