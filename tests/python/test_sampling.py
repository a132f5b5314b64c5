"""Grid sampling and torchvision's ops, against PyTorch."""

from math import inf, nan

import pytest
import torch
import torchvision
from harness import Function, assert_matches, assert_results, run_error
from torch.nn import functional

DTYPES = pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
PADDINGS = ("zeros", "border", "reflection")


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def in_every_mode(x, grid):
    return {
        f"{mode}, {padding}, {align}": functional.grid_sample(x, grid, mode, padding, align)
        for mode in ("bilinear", "nearest", "bicubic")[: 7 - x.dim()]
        for padding in PADDINGS
        for align in (False, True)
    }


def random_boxes(count, dtype):
    corners = torch.rand(count, 2, dtype=dtype) * 50 - 10
    return torch.cat([corners, corners + torch.rand(count, 2, dtype=dtype) ** 2 * 40], 1)


@DTYPES
@pytest.mark.parametrize("shape", [(2, 19, 5, 7), (1, 1, 1, 4), (2, 3, 4, 5, 6)], ids=str)
def test_grid_sampling(dtype, shape):
    axes = len(shape) - 2
    grid = torch.randn(shape[0], *(6, 9, 3)[:axes], axes, dtype=dtype) * 1.5
    assert_matches(in_every_mode, torch.randn(shape, dtype=dtype), grid)


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("channels", [2, 5])
def test_grids_with_ties_and_special_values(axes, channels):
    places = torch.tensor([-1, -0.5, 0, 0.5, 1, nan, inf, -inf, 64])
    grid = torch.cartesian_prod(*[places] * axes).view(1, *[len(places)] * axes, axes)
    assert_matches(in_every_mode, torch.randn(1, channels, *[4] * axes), grid)


@DTYPES
def test_affine_grids(dtype):
    def function(theta, x):
        flat = theta[:, :2, :3]
        grids = [
            functional.affine_grid(maps, size, align)
            for maps, size in [(flat, (2, 3, 4, 5)), (flat, (2, 1, 1, 3)), (theta, (2, 1, 3, 4, 2))]
            for align in (False, True)
        ]
        return grids, [
            torch.grid_sampler_2d(x[:, :, 0], grids[0], 0, 1, False),
            torch.grid_sampler_3d(x, grids[-1], 0, 0, True),
            torch.grid_sampler_3d(x[:0], grids[-1][:0], 0, 0, True),
        ]

    assert_matches(
        function, torch.randn(2, 3, 4, dtype=dtype), torch.randn(2, 3, 4, 5, 6).to(dtype)
    )


@DTYPES
def test_regions(dtype):
    def function(x, regions):
        aligned = [
            torchvision.ops.roi_align(x, regions, (3, 4), scale, samples, align)
            for scale in (0.25, 1.0)
            for samples in (-1, 2)
            for align in (False, True)
        ]
        pooled = [torch.ops.torchvision.roi_pool(x, regions, scale, 3, 2) for scale in (0.25, 1.0)]
        return aligned, pooled, torchvision.ops.roi_align(x, regions[:0], 2)

    boxes = random_boxes(30, dtype)
    boxes[0] = boxes[0].flip(0)
    regions = torch.cat([torch.randint(2, (30, 1)), boxes], 1)
    assert_matches(function, torch.randn(2, 21, 9, 12, dtype=dtype), regions)


@pytest.mark.parametrize(
    ("region", "message"),
    [([1, 0, 0, 1, 1], "one of 1 images"), ([0, 0, nan, 1, 1], "within 2^24 pixels")],
)
def test_a_bad_region_is_refused(region, message):
    def function(x, regions):
        return torchvision.ops.roi_align(x, regions, 2)

    x = torch.randn(1, 2, 4, 4)
    assert message in run_error(
        function, (x, torch.zeros(1, 5)), (x, torch.tensor([region]).float())
    )


@DTYPES
def test_non_maximum_suppression(dtype):
    def function(boxes, scores):
        return [torchvision.ops.nms(boxes, scores, limit) for limit in (0.0, 0.1, 0.5)]

    boxes = random_boxes(200, dtype)
    # These two overlap by a tenth, which float32 rounds up.
    boxes[:2] = torch.tensor([[100, 0, 110, 1], [100, 0, 101, 1]])
    assert_matches(function, boxes, torch.randint(20, (200,)).to(dtype))


def test_overlap_of_rotated_boxes(tmp_path):
    def function(x):
        return torch.ops.torchvision.box_iou_rotated(x, x[:25])

    boxes = torch.rand(40, 5, dtype=torch.float64) * torch.tensor([9, 9, 8, 8, 360])
    boxes[0, 2] = 0
    # PyTorch cannot export this op.
    torch.jit.trace(Function(function), boxes).save(tmp_path / "model.pt")
    assert_results(tmp_path / "model.pt", [boxes], function(boxes))
