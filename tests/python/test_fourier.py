"""Fourier transforms, spectrograms and windows, in exported programs."""

import pytest
import torch
from harness import assert_matches, run_error
from torch import fft

# Each radix, kissfft's slow factors, and Bluestein's method on odd and on packed lengths.
LENGTHS = [1, 2, 3, 8, 14, 15, 49, 97, 194, 400, 4099]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_every_kind_of_length(dtype):
    def model(x, z):
        return [
            function(signal, n, norm="ortho")
            for n in LENGTHS
            for function, signal in [(fft.rfft, x), (fft.fft, x), (fft.irfft, z), (fft.ifft, z)]
        ]

    # Enough lines for every thread to have some.
    x = torch.randn(40, 500, dtype=dtype)
    assert_matches(model, x, torch.complex(x.flip(0), x))


@pytest.mark.parametrize("decompose", [False, True])
@pytest.mark.parametrize("norm", [None, "forward", "ortho"])
def test_several_dimensions(norm, decompose):
    def model(x, z):
        return (
            [f(x, norm=norm) for f in (fft.fft2, fft.ifftn, fft.rfft2, fft.ihfft, fft.ihfft2)],
            [f(z, norm=norm) for f in (fft.fftn, fft.ifft2, fft.irfft2, fft.hfft, fft.hfftn)],
            fft.rfftn(x, (4, 7), (2, 0), norm).transpose(0, 1).flatten(1),
            fft.irfftn(z, (-1, 5), (0, 1), norm).transpose(1, 2).flatten(1),
            fft.fft(z, dim=0, norm=norm).permute(1, 2, 0).flatten(),
        )

    inputs = torch.randn(3, 6, 5), torch.randn(3, 4, 5, dtype=torch.complex64)
    assert_matches(model, *inputs, decompose=decompose)


def test_transforms_follow_a_convolution():
    convolution = torch.nn.Conv2d(3, 16, 3).requires_grad_(False)

    def model(x):
        return fft.irfft2(fft.rfft2(convolution(x), norm="ortho") * 2, norm="ortho")

    assert_matches(model, torch.randn(2, 3, 16, 16))


def test_shifts_frequencies_and_windows():
    def model(x):
        windows = [
            window(length, periodic)
            for window in (torch.hann_window, torch.hamming_window, torch.blackman_window)
            for length in (0, 1, 2, 9)
            for periodic in (True, False)
        ]
        frequencies = [f(n, 0.1) for f in (fft.fftfreq, fft.rfftfreq) for n in (1, 6, 7)]
        shifted = fft.fftshift(x), fft.ifftshift(x), fft.ifftshift(x, 0)
        return windows, frequencies, shifted, torch.hamming_window(7, True, 0.6, 0.3)

    assert_matches(model, torch.randn(5, 4))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"hop_length": 7, "win_length": 21, "normalized": True},
        {"center": False, "onesided": False},
        {"center": False, "win_length": 20, "align_to_window": True},
        {"pad_mode": "constant"},
    ],
)
def test_stft(options):
    def model(x):
        window = torch.hann_window(options.get("win_length", 32))
        return [torch.stft(y, 32, window=window, return_complex=True, **options) for y in (x, x[0])]

    assert_matches(model, torch.randn(2, 200))


@pytest.mark.parametrize(
    "options", [{}, {"hop_length": 7, "normalized": True}, {"center": False}, {"length": 50}]
)
def test_istft(options):
    def model(z, window):
        return torch.istft(z, 32, window=window, **options)

    assert_matches(model, torch.randn(2, 17, 9, dtype=torch.complex64), torch.hamming_window(32))


def test_istft_refuses_windows_that_leave_gaps():
    z = torch.randn(17, 9, dtype=torch.complex64)
    message = run_error(
        lambda z, window: torch.istft(z, 32, 32, window=window),
        [z, torch.ones(32)],
        [z, torch.hann_window(32)],
    )
    assert "cover the whole signal" in message
