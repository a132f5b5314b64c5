// Short-time Fourier transforms, and their windows.
#include <algorithm>
#include <numbers>

#include "core/check.h"
#include "core/primitive.h"
#include "ops/factories.h"
#include "ops/row.h"
#include "taper/ops/complex.h"
#include "taper/ops/fourier.h"
#include "taper/ops/padding.h"
#include "taper/ops/special.h"

namespace taper {
namespace {

using OptionalInt = std::optional<int64_t>;
using OptionalBool = std::optional<bool>;
using OptionalTensor = const std::optional<Tensor>&;

// How a signal is cut into frames.
struct Framing {
  int64_t size;
  int64_t hop;
  int64_t window_size;

  Framing(int64_t n_fft, OptionalInt hop_length, OptionalInt win_length)
      : size(n_fft), hop(hop_length.value_or(n_fft / 4)), window_size(win_length.value_or(n_fft)) {
    TAPER_CHECK(size > 0 && size <= INT32_MAX, "expected an n_fft from 1 to ", INT32_MAX, ", got ",
                size);
    TAPER_CHECK(hop > 0, "expected a positive hop_length, got ", hop);
    TAPER_CHECK(window_size > 0 && window_size <= size, "expected a win_length from 1 to ", size,
                ", got ", window_size);
  }

  // The zeros that put a window in the middle of a frame.
  Dims margins() const { return {(size - window_size) / 2, (size - window_size + 1) / 2}; }

  // As long as a frame. The default is rectangular.
  Tensor full_window(OptionalTensor window, const Tensor& signal) const {
    const Tensor given =
        window ? *window : signal.new_ones({window_size}, toRealValueType(signal.dtype()));
    TAPER_CHECK(given.dim() == 1 && given.size(0) == window_size, "expected a window of shape [",
                window_size, "], got ", given);
    return window_size == size ? given : constant_pad_nd(given, margins());
  }
};

// From [..., frames, size] to [..., time]. Pieces of frames that are one hop long never overlap.
Tensor overlap_and_add(const Tensor& frames, const Framing& framing) {
  const int64_t count = frames.size(-2);
  Dims sizes = frames.sizes().slice(0, frames.dim() - 1);
  sizes.back() = framing.size + framing.hop * (count - 1);
  Tensor signal = frames.new_zeros(sizes);
  const Tensor places = signal.unfold(-1, framing.size, framing.hop);
  for (int64_t start = 0; start < framing.size; start += framing.hop) {
    const int64_t end = start + framing.hop;
    places.slice(-1, start, end).add_(frames.slice(-1, start, end));
  }
  return signal;
}

// Its input is the least sum of squared windows at any time. The output only keeps it in a plan.
struct CheckCoverage {
  static constexpr PrimitiveTraits kTraits{.name = "check windows", .has_effects = true};

  static void run(Operands inputs, Operands /*outputs*/) {
    TAPER_CHECK(!(*inputs[0].as<double>() < 1e-11), "expected windows that cover the whole signal",
                "; use a shorter hop_length, or center=True");
  }
};

// `shape` takes float64 positions, which run from 0 to 1 over the whole window.
template <class Shape>
Tensor make_window(int64_t length, bool periodic, TensorOptions options, const Shape& shape) {
  TAPER_CHECK(length >= 0, "expected a length that is not negative, got ", length);
  TAPER_CHECK(isFloatingType(options.dtype()), "expected a floating-point dtype, got ",
              options.dtype());
  if (length <= 1) return ones({length}, options);
  const Tensor positions = arange(length, kDouble) / (periodic ? length : length - 1);
  return finished(shape(positions).to(plain(options).dtype(options.dtype())), options);
}

// a0 - a1 cos(x) + a2 cos(2x) - ..., over one period.
Tensor cosine_window(int64_t length, bool periodic, ArrayRef<double> weights,
                     TensorOptions options) {
  return make_window(length, periodic, options, [&](const Tensor& positions) {
    const Tensor phase = positions * (2 * std::numbers::pi);
    Tensor window = full_like(positions, weights[0]);
    for (int64_t k = 1; k < std::ssize(weights); ++k) {
      window = window + cos(phase * k) * (k % 2 == 0 ? weights[k] : -weights[k]);
    }
    return window;
  });
}

constexpr double kDefaultKaiserBeta = 12;

}  // namespace

Tensor stft(const Tensor& self, int64_t n_fft, OptionalInt hop_length, OptionalInt win_length,
            OptionalTensor window, bool center, std::string_view pad_mode, bool normalized,
            OptionalBool onesided, OptionalBool return_complex, OptionalBool align_to_window) {
  TAPER_CHECK((self.dim() == 1 || self.dim() == 2) && !isIntegralType(self.dtype(), true),
              "expected a floating-point signal or a batch of them, got ", self);
  const bool is_complex = self.is_complex() || (window && window->is_complex());
  TAPER_CHECK(is_complex || return_complex, "expected return_complex for a real signal, got None");
  TAPER_CHECK(!is_complex || !onesided.value_or(false),
              "expected onesided=False for a complex signal or window");
  TAPER_CHECK(!center || !align_to_window, "expected no align_to_window with center=True");
  const Framing framing(n_fft, hop_length, win_length);
  const auto padded = [&](IntArrayRef amounts) {
    return pad(self.unsqueeze(0), amounts, pad_mode).squeeze(0);
  };
  Tensor signal = center ? padded({n_fft / 2, n_fft / 2}) : self;
  TAPER_CHECK(signal.size(-1) >= n_fft, "expected a signal of at least n_fft = ", n_fft,
              " points, got ", signal);
  if (align_to_window.value_or(false)) signal = padded(framing.margins());

  const Tensor frames = signal.unfold(-1, n_fft, framing.hop) * framing.full_window(window, self);
  const auto transform = onesided.value_or(!is_complex) ? fft_rfft : fft_fft;
  const Tensor spectra = transform(frames, n_fft, -1, normalized ? "ortho" : "backward").mT();
  return return_complex.value_or(true) ? spectra : view_as_real(spectra);
}

Tensor stft(const Tensor& self, int64_t n_fft, OptionalInt hop_length, OptionalInt win_length,
            OptionalTensor window, bool normalized, OptionalBool onesided,
            OptionalBool return_complex, OptionalBool align_to_window) {
  return stft(self, n_fft, hop_length, win_length, window, /*center=*/false, "constant", normalized,
              onesided, return_complex, align_to_window);
}

Tensor istft(const Tensor& self, int64_t n_fft, OptionalInt hop_length, OptionalInt win_length,
             OptionalTensor window, bool center, bool normalized, OptionalBool onesided,
             OptionalInt length, bool return_complex) {
  TAPER_CHECK(self.is_complex() && (self.dim() == 2 || self.dim() == 3) && self.numel() > 0,
              "expected a complex spectrogram or a batch of them, got ", self);
  const Framing framing(n_fft, hop_length, win_length);
  TAPER_CHECK(framing.hop <= framing.window_size, "expected a hop_length of at most ",
              framing.window_size, ", got ", framing.hop);
  const bool is_half = onesided.value_or(self.size(-2) != n_fft);
  const int64_t bins = is_half ? n_fft / 2 + 1 : n_fft;
  TAPER_CHECK(self.size(-2) == bins, "expected ", bins, " frequencies, got ", self);
  TAPER_CHECK(!return_complex || !is_half, "expected onesided=False with return_complex=True");
  TAPER_CHECK(return_complex || !window || !window->is_complex(),
              "expected return_complex=True with a complex window");

  const Tensor weights = framing.full_window(window, self);
  const auto transform = return_complex ? fft_ifft : fft_irfft;
  const Tensor frames = transform(self.mT(), n_fft, -1, normalized ? "ortho" : "backward");
  const Tensor signal = overlap_and_add(frames * weights, framing);
  const Tensor coverage = overlap_and_add(square(weights).expand({self.size(-1), n_fft}), framing);

  const int64_t start = center ? n_fft / 2 : 0;
  const int64_t wanted = length.value_or(signal.size(-1) - 2 * start);
  TAPER_CHECK(wanted > 0, "expected a positive length for the signal, got ", wanted);
  const int64_t present = std::min(wanted, signal.size(-1) - start);
  const Tensor divisor = coverage.narrow(-1, start, present);
  launch(CheckCoverage{}, abs(divisor).min().to(kDouble), self.new_empty({}, kBool));
  const Tensor result = signal.narrow(-1, start, present) / divisor;
  return present == wanted ? result : constant_pad_nd(result, {0, wanted - present});
}

Tensor hann_window(int64_t window_length, TensorOptions options) {
  return hann_window(window_length, /*periodic=*/true, options);
}

Tensor hann_window(int64_t window_length, bool periodic, TensorOptions options) {
  return cosine_window(window_length, periodic, {0.5, 0.5}, options);
}

Tensor blackman_window(int64_t window_length, TensorOptions options) {
  return blackman_window(window_length, /*periodic=*/true, options);
}

Tensor blackman_window(int64_t window_length, bool periodic, TensorOptions options) {
  return cosine_window(window_length, periodic, {0.42, 0.5, 0.08}, options);
}

Tensor hamming_window(int64_t window_length, TensorOptions options) {
  return hamming_window(window_length, /*periodic=*/true, options);
}

Tensor hamming_window(int64_t window_length, bool periodic, TensorOptions options) {
  return hamming_window(window_length, periodic, 0.54, options);
}

Tensor hamming_window(int64_t window_length, bool periodic, double alpha, TensorOptions options) {
  return hamming_window(window_length, periodic, alpha, 0.46, options);
}

Tensor hamming_window(int64_t window_length, bool periodic, double alpha, double beta,
                      TensorOptions options) {
  return cosine_window(window_length, periodic, {alpha, beta}, options);
}

namespace {

template <class... Shape>
using Window = Tensor(int64_t, Shape..., TensorOptions);
template <class... Centering>
using Stft = Tensor(const Tensor&, int64_t, OptionalInt, OptionalInt, OptionalTensor, Centering...,
                    bool, OptionalBool, OptionalBool, OptionalBool);

constexpr std::array kRows{
    op<Stft<>, stft>("aten::stft",
                     "self, n_fft, hop_length=None, win_length=None, window=None, "
                     "normalized=False, onesided=None, return_complex=None, align_to_window=None"),
    op<Stft<bool, std::string_view>, stft>(
        "aten::stft.center",
        "self, n_fft, hop_length=None, win_length=None, window=None, center=True, "
        "pad_mode='reflect', normalized=False, onesided=None, return_complex=None, "
        "align_to_window=None"),
    op<istft>("aten::istft",
              "self, n_fft, hop_length=None, win_length=None, window=None, center=True, "
              "normalized=False, onesided=None, length=None, return_complex=False"),
    op<Window<>, hann_window>("aten::hann_window", "window_length, *, options"),
    op<Window<bool>, hann_window>("aten::hann_window.periodic",
                                  "window_length, periodic, *, options"),
    op<Tensor(int64_t, TensorOptions), bartlett_window>("aten::bartlett_window",
                                                        "window_length, *, options"),
    op<Tensor(int64_t, bool, TensorOptions), bartlett_window>(
        "aten::bartlett_window.periodic", "window_length, periodic, *, options"),
    op<Tensor(int64_t, TensorOptions), kaiser_window>("aten::kaiser_window",
                                                      "window_length, *, options"),
    op<Tensor(int64_t, bool, TensorOptions), kaiser_window>("aten::kaiser_window.periodic",
                                                            "window_length, periodic, *, options"),
    op<Tensor(int64_t, bool, double, TensorOptions), kaiser_window>(
        "aten::kaiser_window.beta", "window_length, periodic, beta, *, options"),
    op<Window<>, blackman_window>("aten::blackman_window", "window_length, *, options"),
    op<Window<bool>, blackman_window>("aten::blackman_window.periodic",
                                      "window_length, periodic, *, options"),
    op<Window<>, hamming_window>("aten::hamming_window", "window_length, *, options"),
    op<Window<bool>, hamming_window>("aten::hamming_window.periodic",
                                     "window_length, periodic, *, options"),
    op<Window<bool, double>, hamming_window>("aten::hamming_window.periodic_alpha",
                                             "window_length, periodic, alpha, *, options"),
    op<Window<bool, double, double>, hamming_window>(
        "aten::hamming_window.periodic_alpha_beta",
        "window_length, periodic, alpha, beta, *, options"),
};

}  // namespace

Tensor bartlett_window(int64_t length, bool periodic, TensorOptions options) {
  return make_window(length, periodic, options,
                     [](const Tensor& positions) { return 1 - abs(positions * 2 - 1); });
}

Tensor bartlett_window(int64_t length, TensorOptions options) {
  return bartlett_window(length, true, options);
}

Tensor kaiser_window(int64_t length, bool periodic, double beta, TensorOptions options) {
  return make_window(length, periodic, options, [&](const Tensor& positions) {
    const Tensor heights = sqrt(1 - square(positions * 2 - 1));
    return i0(heights * beta) / i0(positions.new_full({}, beta));
  });
}

Tensor kaiser_window(int64_t length, TensorOptions options) {
  return kaiser_window(length, true, kDefaultKaiserBeta, options);
}

Tensor kaiser_window(int64_t length, bool periodic, TensorOptions options) {
  return kaiser_window(length, periodic, kDefaultKaiserBeta, options);
}

OpList spectrograms_ops() { return selected<kRows>(); }

}  // namespace taper
