// The arithmetic of a transform, on kissfft, for one line in float64 or for a line in each lane.
//
// simd/fourier.cpp compiles this file for one instruction set. So it holds only templates, and that
// file first includes each header below but kissfft's.
#pragma once

#include <algorithm>
#include <complex>
#include <kissfft/kissfft.hh>
#include <numbers>
#include <vector>

#include "backends/cpu/fourier.h"

namespace taper::cpu {

// exp(-2 pi i * part / whole)
template <class Real>
std::complex<Real> turn(int64_t part, int64_t whole) {
  return std::exp(std::complex<Real>(0, -2 * std::numbers::pi * double(part) / double(whole)));
}

template <class Real>
std::complex<Real> conjugate(const std::complex<Real>& number) {
  return {number.real(), -number.imag()};
}

// The forward transform of complex numbers. Bluestein's method writes one of an awkward length as a
// convolution with a chirp, which may be padded to any longer length.
template <class Real>
class ComplexTransform {
 public:
  using Number = std::complex<Real>;

  explicit ComplexTransform(int64_t length)
      : length_(length),
        room_(fourier_engine_length(length)),
        is_shareable_(has_fast_factors(room_)),
        engine_(room_, /*inverse=*/false) {
    if (room_ == length_) return;
    chirp_.resize(length_);
    std::vector<Number> filter(room_);
    for (int64_t k = 0; k < length_; ++k) {
      chirp_[k] = turn<Real>(k * k % (2 * length_), 2 * length_);
      filter[k] = filter[(room_ - k) % room_] = conjugate(chirp_[k]) * Real(1 / double(room_));
    }
    filter_spectrum_.resize(room_);
    engine_.transform(filter.data(), filter_spectrum_.data());
  }

  // The size of both arrays that `run` takes.
  int64_t room() const { return room_; }

  // It may overwrite `signal`.
  void run(Number* signal, Number* spectrum) const {
    // For a factor above 5, the engine's const `transform` writes to a member.
    if (!is_shareable_) return kissfft<Real>(engine_).transform(signal, spectrum);
    if (chirp_.empty()) return engine_.transform(signal, spectrum);
    for (int64_t k = 0; k < length_; ++k) signal[k] = signal[k] * chirp_[k];
    std::fill(signal + length_, signal + room_, Number());
    engine_.transform(signal, spectrum);
    // A forward transform between two conjugations is an inverse one.
    for (int64_t k = 0; k < room_; ++k) signal[k] = conjugate(spectrum[k] * filter_spectrum_[k]);
    engine_.transform(signal, spectrum);
    for (int64_t k = 0; k < length_; ++k) spectrum[k] = conjugate(spectrum[k]) * chirp_[k];
  }

 private:
  int64_t length_;
  int64_t room_;
  bool is_shareable_;
  kissfft<Real> engine_;
  std::vector<Number> chirp_;
  std::vector<Number> filter_spectrum_;
};

template <class Real, ScalarType Dtype>
class FourierLines final : public FourierTables {
 public:
  FourierLines(FourierKind transform_kind, int64_t signal_length)
      : FourierTables(transform_kind, signal_length),
        count_(is_packed() ? length / 2 : length),
        transform_(count_),
        twists_(is_packed() ? count_ : 0) {
    for (int64_t k = 0; k < std::ssize(twists_); ++k) {
      const Number angle = turn<Real>(k, length);
      twists_[k] = {angle.imag(), -angle.real()};
    }
  }

  Buffer buffer() const override {
    const auto lanes = static_cast<int64_t>(sizeof(Part) / elementSize(Dtype));
    return {Dtype, lanes, std::max(transform_.room(), length)};
  }

  void run(void* lines, void* spare, double scale, bool mirrors) const override {
    auto* line = static_cast<Number*>(lines);
    auto* other = static_cast<Number*>(spare);
    if (kind == FourierKind::kToReal) is_packed() ? pack_spectrum(line) : complete(line);
    if (kind == FourierKind::kFromReal && !is_packed()) {
      for (int64_t k = 0; k < count_; ++k) line[k] = real_part(line[k]);
    }
    transform_.run(line, other);
    const Real factor = scale;
    if (kind == FourierKind::kFromReal && is_packed()) {
      unpack_spectrum(other, factor, line);
    } else {
      // The inverse transform is the forward one, read backwards.
      const bool backwards = is_inverse();
      for (int64_t k = 0; k < count_; ++k) {
        line[k] = other[backwards && k > 0 ? count_ - k : k] * factor;
      }
    }
    if (kind != FourierKind::kFromReal) return;
    line[0] = real_part(line[0]);
    if (mirrors) complete(line);
  }

 private:
  using Number = std::complex<Real>;
  using Part = decltype(Number().real());

  static Number real_part(const Number& number) { return {number.real(), Part{}}; }

  // Adds the second half of a real signal's spectrum.
  void complete(Number* spectrum) const {
    spectrum[0] = real_part(spectrum[0]);
    for (int64_t k = length / 2 + 1; k < length; ++k) spectrum[k] = conjugate(spectrum[length - k]);
  }

  void unpack_spectrum(const Number* packed, Real factor, Number* spectrum) const {
    spectrum[0] = Number(packed[0].real() + packed[0].imag(), Part{}) * factor;
    spectrum[count_] = Number(packed[0].real() - packed[0].imag(), Part{}) * factor;
    const Real half = factor / 2;
    for (int64_t k = 1; k < count_; ++k) {
      const Number opposite = conjugate(packed[count_ - k]);
      spectrum[k] = (packed[k] + opposite + twists_[k] * (packed[k] - opposite)) * half;
    }
  }

  void pack_spectrum(Number* spectrum) const {
    const Part last = spectrum[count_].real();
    spectrum[0] = {spectrum[0].real() + last, spectrum[0].real() - last};
    for (int64_t k = 1; k <= count_ / 2; ++k) {
      const Number opposite = conjugate(spectrum[count_ - k]);
      const Number even = spectrum[k] + opposite;
      const Number odd = conjugate(twists_[k]) * (spectrum[k] - opposite);
      spectrum[count_ - k] = conjugate(even - odd);
      spectrum[k] = even + odd;
    }
  }

  int64_t count_;  // of the complex numbers that are transformed
  ComplexTransform<Real> transform_;
  // For a packed signal: what joins the spectra of its even and its odd elements.
  std::vector<Number> twists_;
};

}  // namespace taper::cpu
