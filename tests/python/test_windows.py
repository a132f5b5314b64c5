"""Pooling, interpolation and padding, against PyTorch."""

from math import inf, nan

import pytest
import torch
from harness import assert_matches
from torch.nn import functional

aten = torch.ops.aten
CASES = pytest.mark.parametrize(
    ("dtype", "layout"),
    [
        (torch.float32, torch.contiguous_format),
        (torch.float32, torch.channels_last),
        (torch.float64, torch.contiguous_format),
    ],
    ids=str,
)
# Kernel size, stride and padding.
WINDOWS = [(3, 2, 1), (2, None, 0), ((4, 2), (3, 5), (2, 1)), (5, 1, 2)]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@CASES
def test_pooling(dtype, layout):
    def function(x):
        x = x.contiguous(memory_format=layout)
        line = x[:, :, 0]
        windows = {
            f"{window}, {ceil}": [
                functional.max_pool2d(x, *window, ceil_mode=ceil),
                functional.max_pool2d(x, *window, 2, ceil, return_indices=True),
                functional.avg_pool2d(x, *window, ceil),
                functional.avg_pool2d(x, *window, ceil, count_include_pad=False),
            ]
            for window in WINDOWS
            for ceil in (False, True)
        }
        return windows | {
            "divisor": functional.avg_pool2d(x, 3, divisor_override=-2),
            "unbatched": [functional.max_pool2d(x[0], 2), functional.avg_pool1d(line[0], 3)],
            "lines": [
                functional.max_pool1d(line, 3, 2, 1, 2, True),
                functional.max_pool1d(line, 2, return_indices=True),
                functional.avg_pool1d(line, 4, 3, 2, True, False),
                [functional.adaptive_avg_pool1d(line, size) for size in (1, 5)],
                functional.adaptive_max_pool1d(line, 4, return_indices=True),
            ],
            "adaptive": [
                [functional.adaptive_avg_pool2d(x, size) for size in (1, (3, 5), (20, 1))],
                aten._adaptive_avg_pool2d(x[0], [1, 1]),
                functional.adaptive_max_pool2d(x, (4, 17), return_indices=True),
            ],
        }

    assert_matches(function, torch.randn(2, 19, 11, 14, dtype=dtype))


@CASES
def test_interpolation(dtype, layout):
    def function(x):
        x = x.contiguous(memory_format=layout)
        smooth = [
            {"mode": mode, "align_corners": align, "antialias": antialias}
            for mode in ("bilinear", "bicubic")
            for align in (False, True)
            for antialias in (False, True)
        ]
        targets = [{"size": (23, 5)}, {"size": (1, 14)}]
        targets += [{"scale_factor": factors} for factors in ((0.37, 1.7), (1.05, 2.03))]
        pictures = {
            f"{method}, {target}": functional.interpolate(x, **method, **target)
            for method in [{"mode": "nearest"}, {"mode": "nearest-exact"}, *smooth]
            for target in targets
        }
        return pictures | {
            f"{mode} line, {factor}": functional.interpolate(x[:, :, 0], None, factor, mode)
            for mode in ("nearest", "nearest-exact", "linear")
            for factor in (0.6, 1.05, 2.05)
        }

    assert_matches(function, torch.randn(2, 5, 11, 14, dtype=dtype))


def test_interpolation_with_explicit_scales():
    def function(x):
        line = x[:, :, 0]
        smooth = ["upsample_bilinear2d", "upsample_bicubic2d"]
        smooth += [f"_{name}_aa" for name in smooth]
        return [
            aten.upsample_nearest1d.default(line, [20], 1.5),
            aten._upsample_nearest_exact1d.default(line, [20]),
            aten.upsample_linear1d.default(line, [20], True),
            aten.upsample_nearest2d.default(x, [7, 30], 0.7, 2.2),
            aten._upsample_nearest_exact2d.default(x, [7, 30], None, 2.2),
            [getattr(aten, name).default(x, [7, 30], False, 0.7, 2.2) for name in smooth],
        ]

    assert_matches(function, torch.randn(1, 2, 11, 14))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_the_nearest_of_two_equally_near_elements(dtype):
    def function(x):
        return [
            functional.interpolate(image[..., :width], (*height, size), mode=mode)
            for width, size in [(2, 41), (4, 82), (30, 11), (45, 39)]
            for image, height in [(x, ()), (x[None], (1,)), (x[None], (130,))]
            for mode in ("nearest", "nearest-exact")
        ]

    assert_matches(function, torch.arange(45, dtype=dtype).view(1, 1, -1))


def test_resizing_a_photograph():
    def function(x):
        methods = [{"mode": "nearest"}, {"mode": "nearest-exact"}] + [
            {"mode": mode, "antialias": antialias}
            for mode in ("bilinear", "bicubic")
            for antialias in (False, True)
        ]
        return {str(method): functional.interpolate(x, (224, 224), **method) for method in methods}

    assert_matches(function, torch.rand(1, 3, 375, 500))


def test_other_dtypes_and_special_values():
    def function(x, special):
        integers = (x * 100).long()
        return [
            functional.max_pool2d(integers.int(), 2),
            functional.avg_pool2d(integers - 50, 3),
            functional.interpolate(integers.to(torch.uint8), scale_factor=2),
            functional.avg_pool2d(x.half(), 3),
            functional.max_pool2d(x.bfloat16(), 3, return_indices=True),
            functional.interpolate(x.half(), scale_factor=2, mode="bilinear"),
            functional.max_pool2d(x[:0], 2),
            functional.max_pool2d(special, 2),
            functional.max_pool2d(special, 2, return_indices=True),
            functional.interpolate(special, scale_factor=2),
        ]

    special = torch.tensor([[[[nan, 1, -inf, -inf, 2, 2], [nan, 5, -inf, -inf, inf, inf]]]])
    assert_matches(function, torch.rand(1, 3, 6, 7), special)


@CASES
def test_pooling_volumes(dtype, layout):
    def function(x):
        if layout == torch.channels_last:
            x = x.contiguous(memory_format=torch.channels_last_3d)
        single = x[0].contiguous()
        windows = {
            f"{window}, {ceil}": [
                functional.max_pool3d(x, *window, ceil_mode=ceil),
                functional.max_pool3d(x, *window, (2, 1, 2), ceil, return_indices=True),
                functional.avg_pool3d(x, *window, ceil),
                functional.avg_pool3d(x, *window, ceil, count_include_pad=False),
            ]
            for window in [(3, 2, 1), (2, None, 0), ((4, 1, 3), (3, 2, 1), (2, 0, 1))]
            for ceil in (False, True)
        }
        return windows | {
            "divisor": functional.avg_pool3d(x, 3, divisor_override=5),
            "integers": functional.avg_pool3d((x * 100).long(), 3, 2, 1, count_include_pad=False),
            "ties": functional.max_pool3d(x.round(), 3, return_indices=True),
            "unbatched": functional.max_pool3d(single, 2, return_indices=True),
            "adaptive": [
                [functional.adaptive_avg_pool3d(x, size) for size in (1, (3, 5, 2), (9, 1, 1))],
                aten._adaptive_avg_pool3d(single, [1, 1, 1]),
                functional.adaptive_max_pool3d(x, (4, 2, 11), return_indices=True),
            ],
        }

    assert_matches(function, torch.randn(2, 19, 7, 8, 9, dtype=dtype))


@CASES
def test_pooling_gradients(dtype, layout):
    def gradients(x, size, stride, padding, ceil):
        window = ([*size], [*stride], [*padding])
        values, indices = aten.max_pool2d_with_indices(x, *window, [2, 1], ceil)
        means = aten.avg_pool2d(x, *window, ceil)
        return [
            aten.max_pool2d_with_indices_backward(values, x, *window, [2, 1], ceil, indices),
            aten.avg_pool2d_backward(means, x, *window, ceil, True, None),
            aten.avg_pool2d_backward(means, x, *window, ceil, False, None),
            aten.avg_pool2d_backward(means, x, *window, ceil, False, 7),
            aten._adaptive_avg_pool2d_backward(means, x),
        ]

    def function(x):
        x = x.contiguous(memory_format=layout)
        return [
            gradients(x, (3, 3), (2, 2), (1, 1), True),
            gradients(x, (4, 2), (1, 5), (2, 0), False),
            gradients(x[0], (2, 2), (2, 2), (0, 0), False),
        ]

    assert_matches(function, torch.randn(2, 37, 8, 11, dtype=dtype))


@CASES
def test_interpolating_volumes(dtype, layout):
    def function(x):
        if layout == torch.channels_last:
            x = x.contiguous(memory_format=torch.channels_last_3d)
        methods = [{"mode": "nearest"}, {"mode": "nearest-exact"}]
        methods += [{"mode": "trilinear", "align_corners": align} for align in (False, True)]
        targets = [{"size": (9, 3, 7)}, {"size": (1, 13, 2)}]
        targets += [{"scale_factor": factors} for factors in ((0.6, 1.7, 2), (1.15, 2.1, 1.1))]
        volumes = {
            f"{method}, {target}": functional.interpolate(x, **method, **target)
            for method in methods
            for target in targets
        }
        return volumes, [
            aten.upsample_nearest3d.default(x, [7, 3, 9], 1.5, None, 1.3),
            aten._upsample_nearest_exact3d.default(x, [7, 3, 9], 1.5, 0.6),
            aten.upsample_trilinear3d.default(x, [7, 3, 9], False, 1.5, 0.6, 1.3),
        ]

    assert_matches(function, torch.randn(2, 5, 5, 6, 7, dtype=dtype))


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32, torch.float64], ids=str)
def test_lanczos_and_bytes(dtype):
    methods = [{"mode": "lanczos", "antialias": True}]
    if dtype == torch.uint8:
        methods += [
            {"mode": mode, "align_corners": align, "antialias": antialias}
            for mode in ("bilinear", "bicubic")
            for align in (False, True)
            for antialias in (False, True)
        ]
    targets = [{"size": (50, 7)}, {"size": (9, 300)}, {"scale_factor": (1.02, 0.37)}]

    def function(x):
        return {
            f"{method}, {target}": functional.interpolate(x, **method, **target)
            for method in methods
            for target in targets
        }

    x = torch.rand(2, 3, 23, 31)
    assert_matches(function, (x * 256 if dtype == torch.uint8 else x).to(dtype))


def test_unpooling():
    def function(x):
        image = x[:, :, 0].contiguous(memory_format=torch.channels_last)
        return [
            unpool(*pool(source, 3, 2, return_indices=True), 3, 2)
            for pool, unpool, source in [
                (functional.max_pool3d, functional.max_unpool3d, x),
                (functional.max_pool2d, functional.max_unpool2d, image),
                (functional.max_pool1d, functional.max_unpool1d, x[1, 0, 0]),
            ]
        ]

    assert_matches(function, torch.randn(2, 3, 5, 7, 9))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_fractional_pooling(dtype):
    def function(x, samples):
        return [
            aten.fractional_max_pool3d(x, [2, 3, 2], [3, 5, 1], samples),
            aten.fractional_max_pool2d(x[:, :, 0], [3, 2], [9, 7], samples[..., :2]),
            aten.fractional_max_pool2d(x[0, :, 0], [1, 4], [4, 6], samples[..., 1:]),
        ]

    x = torch.randn(2, 5, 7, 11, 16, dtype=dtype)
    assert_matches(function, x, torch.rand(2, 5, 3, dtype=dtype))


def test_padding_ops():
    def function(x):
        amounts = [2, 1, 0, 3, -1, 2]
        return [
            [
                getattr(aten, f"{mode}_pad{axes}d")(source, amounts[: 2 * axes])
                for source in (x.flatten(2, 5 - axes), x.flatten(2, 5 - axes)[0])
                for mode in ("reflection", "replication")
            ]
            for axes in (1, 2, 3)
        ], aten._pad_circular(x, amounts)

    assert_matches(function, torch.randn(2, 3, 4, 5, 6))


def test_folding_columns():
    def function(x):
        # Kernel size, dilation, padding and stride.
        windows = [(3, 1, 1, 1), ((2, 3), (3, 1), (0, 2), (2, 3)), (6, 1, 0, 2)]
        return [
            functional.fold(functional.unfold(source, *window), x.shape[2:], *window)
            for window in windows
            for source in (x, x[0], x[:0])
        ]

    assert_matches(function, torch.randn(2, 3, 8, 9))
