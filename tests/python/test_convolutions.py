"""Convolution in three dimensions, transposed convolution, and gradients, against PyTorch."""

import pytest
import torch
from harness import assert_matches
from torch import nn
from torch.nn import functional

import taper

aten = torch.ops.aten
FORMATS = {4: torch.channels_last, 5: torch.channels_last_3d}
CASES = pytest.mark.parametrize(
    ("dtype", "channels_last"),
    [(torch.float32, False), (torch.float32, True), (torch.float64, False)],
    ids=str,
)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def laid_out(x, channels_last):
    return x.contiguous(memory_format=FORMATS[x.dim()]) if channels_last else x


def whole_numbers(*shape, dtype=torch.float32):
    """Their sums are exact in any order."""
    return torch.randint(-4, 5, shape).to(dtype)


@CASES
@pytest.mark.parametrize("batch", [1, 2])
def test_volumes(dtype, channels_last, batch):
    def function(x, w):
        x = laid_out(x, channels_last)
        bias = w[:, 0, 0, 0, 0]
        return [
            functional.conv3d(x, w, bias),
            functional.conv3d(x, w, None, (2, 1, 3), (2, 1, 0), (2, 1, 2)),
            functional.conv3d(x, w[:, :, :1], bias, 2, 1),
            functional.conv3d(x, w[..., :1, :1], bias, (2, 1, 1), (1, 0, 0)),
            functional.conv3d(x, w[..., :1, :1], bias, 2),
            functional.conv3d(x[0], w[:, :, :2], padding="same", dilation=(3, 1, 1)),
            functional.conv3d(x[:0], w, padding="valid"),
            functional.conv3d(x, w[:, :2], bias, 1, 1, groups=3),
            functional.conv3d(x, w[:6, :1], bias[:6], (1, 2, 2), 1, groups=6),
            functional.conv3d(x, w[:6, :1, :, :1, :1], None, 1, (1, 0, 0), groups=6),
        ]

    x = whole_numbers(batch, 6, 7, 8, 9, dtype=dtype)
    assert_matches(function, x, whole_numbers(12, 6, 3, 3, 2, dtype=dtype))


@CASES
def test_transposed(dtype, channels_last):
    # Stride, padding, output padding and dilation.
    moves = [(1, 0, 0, 1), (1, 1, 1, 2), (2, 0, 0, 1), (2, 1, 1, 1), (3, 4, 2, 2), (2, 2, 2, 3)]

    def function(x, w):
        volume = laid_out(x, channels_last)
        image = laid_out(x[:, :, 0], channels_last)
        results = {
            f"{rank}-D, {move}, {groups} groups": convolve(
                source, weight, w.flatten()[: 2 * groups], *move[:3], groups, move[3]
            )
            for rank, convolve, source, weight in [
                (1, functional.conv_transpose1d, x[:, :, 0, 0], w[:, :, 0, 0]),
                (2, functional.conv_transpose2d, image, w[:, :, 0]),
                (3, functional.conv_transpose3d, volume, w),
            ]
            for move in moves
            for groups in (1, 3)
        }
        return results | {
            "depthwise": [
                functional.conv_transpose2d(image, w[:, :1, 0], None, stride, 1, groups=6)
                for stride in (1, 2)
            ],
            "uneven": functional.conv_transpose2d(image, w[:, :, 0], None, (1, 5), (3, 0), (0, 4)),
            "unbatched": functional.conv_transpose2d(image[0], w[:, :, 0], stride=2),
            "empty": functional.conv_transpose2d(image[:0], w[:, :, 0], stride=2),
        }

    x = whole_numbers(2, 6, 3, 5, 4, dtype=dtype)
    assert_matches(function, x, whole_numbers(6, 2, 2, 3, 4, dtype=dtype))


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize("decompose", [False, True])
def test_layers_with_constant_weights(batch, decompose):
    model = nn.Sequential(
        nn.Conv3d(3, 8, 3, (1, 2, 2), 1),
        nn.BatchNorm3d(8),
        nn.ReLU(),
        nn.Conv3d(8, 20, (1, 3, 3), padding=(0, 1, 1)),
        nn.BatchNorm3d(20),
        nn.ReLU(),
        nn.Conv3d(20, 8, (3, 1, 1), padding=(1, 0, 0)),
        nn.MaxPool3d(3, 1, 1),
        nn.ConvTranspose3d(8, 4, 2, 2),
        nn.Flatten(1, 2),
        nn.ConvTranspose2d(32, 17, 4, 2, 1),
        nn.ReLU(),
        nn.Conv2d(17, 5, 1),
    )
    x = torch.randn(batch, 3, 4, 10, 12)
    model(x)  # gives the batch norms statistics of their own
    assert_matches(model.eval(), x, decompose=decompose)


def test_sums_of_depth_taps_are_rounded_once():
    x = torch.tensor([2048.0, 1, 1]).half().view(1, 1, 3, 1, 1).repeat(1, 1, 1, 1, 2)
    weight = torch.tensor([1.0, 0]).half().repeat(1, 1, 3, 1, 1)
    assert_matches(functional.conv3d, x, weight, rtol=0, atol=0)


def test_the_ops_of_traces():
    def function(x, w):
        arguments = (x, w, None, [2, 1], [1, 0], [1, 2])
        return [
            aten._convolution.default(*arguments, True, [1, 0], 1, False, False, True, True),
            aten._convolution.deprecated(*arguments, False, [0, 0], 1, False, False, True),
            aten._convolution_mode(x, w, None, [1, 1], "same", [1, 2], 1),
        ]

    assert_matches(function, whole_numbers(2, 3, 6, 7), whole_numbers(3, 3, 3, 3))


def test_the_fused_sum_of_mobile_files():
    def function(x, y):
        written = [aten._add_relu_(x.clone(), y), aten._add_relu_.Scalar(x.clone(), 0.5, -1)]
        return aten._add_relu(x, y, alpha=2), aten._add_relu.Scalar(x, 0.5), written

    assert_matches(function, torch.randn(3, 5), torch.randn(3, 5))


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_gradients(rank):
    def gradients(x, w, moves, transposed, groups, mask=(True, True, True)):
        stride, padding, dilation, extra = ([number] * rank for number in moves)
        window = (
            stride,
            padding,
            dilation,
            transposed,
            extra if transposed else [0] * rank,
            groups,
        )
        gradient = aten.convolution(x, w, None, *window) % 3
        results = aten.convolution_backward(gradient, x, w, [gradient.size(1)], *window, mask)
        return [result for result, wanted in zip(results, mask, strict=True) if wanted]

    def function(x, w):
        results = [
            gradients(x, w[:, : 6 // groups], moves, transposed, groups)
            for moves in [(1, 0, 1, 0), (2, 1, 1, 1), (3, 2, 2, 0)]
            for transposed in (False, True)
            for groups in (1, 2, 6)
        ]
        only_weight = gradients(x, w, (2, 0, 1, 0), False, 1, (False, True, False))
        return results, only_weight, gradients(x[:0], w, (1, 0, 1, 0), False, 1)

    x = whole_numbers(2, 6, *(8, 7, 6)[:rank])
    assert_matches(function, x, whole_numbers(6, 6, *(3, 2, 3)[:rank]))


@pytest.mark.parametrize("batch", [1, 5])
@pytest.mark.parametrize(
    ("size", "kernel", "stride", "padding", "extra", "dilation"),
    [
        ([1, 1], [4, 4], [1, 1], [0, 0], [0, 0], [1, 1]),
        ([3, 5], [4, 3], [2, 1], [1, 2], [1, 0], [1, 2]),
        ([6], [5], [2], [3], [1], [3]),
        ([2, 1, 3], [2, 3, 2], [1, 1, 2], [0, 1, 0], [0, 0, 1], [1, 1, 1]),
    ],
)
def test_eager_transposed_convolution_to_few_channels(
    batch, size, kernel, stride, padding, extra, dilation
):
    tensors = whole_numbers(batch, 96, *size), whole_numbers(96, 2, *kernel), whole_numbers(2)
    arguments = (*tensors, stride, padding, dilation, True, extra, 1)
    result = torch.from_dlpack(taper.ops.call("aten::convolution", *arguments))
    torch.testing.assert_close(
        result, aten.convolution(*arguments), rtol=0, atol=0, check_stride=False
    )
