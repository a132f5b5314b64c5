"""Files that older releases of PyTorch wrote, with the results that those releases gave."""

from pathlib import Path

import numpy as np
import pytest
import torch
from comparing import assert_same

import taper

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.mark.parametrize("name", ["pytorch-2.8.pt2", "pytorch-2.10.pt2", "pytorch-1.13.ptl"])
@pytest.mark.parametrize("how", ["interpret", "call_flat"])
def test_results(name, how):
    arrays = np.load(FIXTURES / f"{name}.npz")
    results = getattr(taper.load(FIXTURES / name).forward, how)(arrays["in0"])
    assert_same(results, [torch.from_numpy(arrays[key]) for key in ("out0", "out1")])


@pytest.mark.parametrize("name", ["pytorch-2.8.pt2", "pytorch-2.10.pt2"])
def test_bounds(name):
    with pytest.raises(taper.Error, match=r"8.*9"):
        taper.load(FIXTURES / name)(torch.zeros(9, 4))


def test_the_lite_file_holds_packed_layers():
    ops = taper.inspect(FIXTURES / "pytorch-1.13.ptl").op_counts
    assert {f"prepacked::{op}_clamp_run" for op in ("conv2d", "conv2d_transpose", "linear")} <= set(
        ops
    )
