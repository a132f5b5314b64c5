// Discrete Fourier transforms, short-time ones, and their windows.
#pragma once

#include <optional>
#include <string_view>

#include "taper/optional_array_ref.h"
#include "taper/tensor.h"

namespace taper {

// `n` and `s` are the signal's sizes, to which the input is cut or padded with zeros. `norm` says
// which direction divides by the size: "backward" (the default), "forward", or "ortho" for both.
#define TAPER_FOURIER_FORMS(name)                                                               \
  TAPER_API Tensor name(const Tensor& self, std::optional<int64_t> n = std::nullopt,            \
                        int64_t dim = -1, std::optional<std::string_view> norm = std::nullopt); \
  TAPER_API Tensor name##2(const Tensor& self, OptionalIntArrayRef s = std::nullopt,            \
                           IntArrayRef dim = {-2, -1},                                          \
                           std::optional<std::string_view> norm = std::nullopt);                \
  TAPER_API Tensor name##n(const Tensor& self, OptionalIntArrayRef s = std::nullopt,            \
                           OptionalIntArrayRef dim = std::nullopt,                              \
                           std::optional<std::string_view> norm = std::nullopt);

TAPER_FOURIER_FORMS(fft_fft)
TAPER_FOURIER_FORMS(fft_ifft)
TAPER_FOURIER_FORMS(fft_rfft)
TAPER_FOURIER_FORMS(fft_irfft)
TAPER_FOURIER_FORMS(fft_hfft)
TAPER_FOURIER_FORMS(fft_ihfft)

#undef TAPER_FOURIER_FORMS

TAPER_API Tensor fft_fftshift(const Tensor& self, OptionalIntArrayRef dim = std::nullopt);
TAPER_API Tensor fft_ifftshift(const Tensor& self, OptionalIntArrayRef dim = std::nullopt);
TAPER_API Tensor fft_fftfreq(int64_t n, double d = 1, TensorOptions options = {});
TAPER_API Tensor fft_rfftfreq(int64_t n, double d = 1, TensorOptions options = {});

// From [batch, time] to [batch, frequencies, frames]. The batch is optional.
TAPER_API Tensor stft(const Tensor& self, int64_t n_fft, std::optional<int64_t> hop_length,
                      std::optional<int64_t> win_length, const std::optional<Tensor>& window,
                      bool center, std::string_view pad_mode, bool normalized,
                      std::optional<bool> onesided = std::nullopt,
                      std::optional<bool> return_complex = std::nullopt,
                      std::optional<bool> align_to_window = std::nullopt);
// Without centering.
TAPER_API Tensor stft(const Tensor& self, int64_t n_fft, std::optional<int64_t> hop_length,
                      std::optional<int64_t> win_length, const std::optional<Tensor>& window,
                      bool normalized, std::optional<bool> onesided = std::nullopt,
                      std::optional<bool> return_complex = std::nullopt,
                      std::optional<bool> align_to_window = std::nullopt);
TAPER_API Tensor istft(const Tensor& self, int64_t n_fft,
                       std::optional<int64_t> hop_length = std::nullopt,
                       std::optional<int64_t> win_length = std::nullopt,
                       const std::optional<Tensor>& window = std::nullopt, bool center = true,
                       bool normalized = false, std::optional<bool> onesided = std::nullopt,
                       std::optional<int64_t> length = std::nullopt, bool return_complex = false);

// Windows are periodic unless told otherwise.
TAPER_API Tensor hann_window(int64_t window_length, TensorOptions options = {});
TAPER_API Tensor hann_window(int64_t window_length, bool periodic, TensorOptions options = {});
TAPER_API Tensor blackman_window(int64_t window_length, TensorOptions options = {});
TAPER_API Tensor blackman_window(int64_t window_length, bool periodic, TensorOptions options = {});
TAPER_API Tensor hamming_window(int64_t window_length, TensorOptions options = {});
TAPER_API Tensor hamming_window(int64_t window_length, bool periodic, TensorOptions options = {});
TAPER_API Tensor hamming_window(int64_t window_length, bool periodic, double alpha,
                                TensorOptions options = {});
TAPER_API Tensor hamming_window(int64_t window_length, bool periodic, double alpha, double beta,
                                TensorOptions options = {});

TAPER_API Tensor bartlett_window(int64_t length, bool periodic, TensorOptions options = {});
TAPER_API Tensor bartlett_window(int64_t length, TensorOptions options = {});
TAPER_API Tensor kaiser_window(int64_t length, bool periodic, double beta,
                               TensorOptions options = {});
TAPER_API Tensor kaiser_window(int64_t length, TensorOptions options = {});
TAPER_API Tensor kaiser_window(int64_t length, bool periodic, TensorOptions options = {});

}  // namespace taper
