"""The taper command on TorchScript, lite files and dynamic shapes."""

import json

import pytest
import torch
from harness import ROOT, assert_results, expect_error, expect_success, input_flags, run, taper
from torch import Tensor, nn

PICTURE = ["--image", ROOT / "examples/demo/picture.png"]

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


class Methods(nn.Module):
    def forward(self, x: Tensor, count: int = 2):
        return x * count, {"size": x.numel()}

    @torch.jit.export
    def join(self, gain: float, parts: list[Tensor]):
        return torch.cat(parts) * gain


@pytest.fixture(scope="module", params=["save", "_save_for_lite_interpreter"])
def script(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("script") / "model"
    getattr(torch.jit.script(Methods()), request.param)(str(path))
    return path


@pytest.fixture(scope="module")
def dynamic(tmp_path_factory):
    path = tmp_path_factory.mktemp("dynamic") / "model.pt2"
    sizes = [dict.fromkeys((0, 2, 3), torch.export.Dim.DYNAMIC)]
    program = torch.export.export(nn.ReLU(), (torch.zeros(2, 3, 8, 6),), dynamic_shapes=sizes)
    torch.export.save(program, path)
    return path


def test_methods(script, tmp_path):
    x = torch.randn(3)
    assert_results(script, [x], Methods()(x))
    assert_results(script, [x, torch.tensor(5)], Methods()(x, 5))
    joined = run(script, torch.tensor(0.5), x, x, x, flags=["--method", "join"])
    torch.testing.assert_close(joined, {0: x.repeat(3) / 2})
    assert '"split"' in expect_error("run", script, "--method", "split")
    assert '"x"' in expect_error("run", script)
    assert "count" in expect_error("run", script, *input_flags(tmp_path, x, x))


def test_bench(script, dynamic, tmp_path):
    assert "--input" in expect_error("bench", script)
    flags = input_flags(tmp_path, torch.tensor(0.5), torch.ones(3))
    assert "median" in expect_success("bench", script, "--method=join", "--seconds=0.01", *flags)
    assert "median" in expect_success("bench", dynamic, "--seconds=0.01")


def test_picture_sizes(script, dynamic):
    assert run(script, flags=PICTURE)[0].shape == (1, 3, 224, 224)
    assert run(script, flags=[*PICTURE, "--size", "32"])[0].shape == (1, 3, 32, 32)
    assert run(dynamic, flags=PICTURE)[0].shape == (1, 3, 8, 6)
    assert run(dynamic, flags=[*PICTURE, "--size", "5,9"])[0].shape == (1, 3, 5, 9)
    for size in ("0", "1.5", "1,2,3", "99999"):
        assert taper("run", script, *PICTURE, "--size", size).returncode == 2


def test_inspect_shows_types_and_methods(script):
    info = json.loads(expect_success("inspect", script, "--json"))
    assert sorted(info["methods"]) == ["forward", "join"]
    assert info["inputs"] == [
        {"name": "x", "type": "Tensor"},
        {"name": "count", "type": "int", "default": "2"},
    ]
    text = expect_success("inspect", script)
    for part in ("join", "x: Tensor\n", "count: int = 2\n", "Tuple[Tensor, Dict[str, int]]"):
        assert part in text


def test_inspect_shows_dynamic_sizes(dynamic):
    assert "float32 [?, 3, ?, ?]" in expect_success("inspect", dynamic)
    info = json.loads(expect_success("inspect", dynamic, "--json"))
    assert info["inputs"][0]["shape"] == [None, 3, None, None]


def test_summary_of_complex_values(script, tmp_path):
    flags = input_flags(tmp_path, torch.tensor([1 - 2j]))
    assert "complex64 [1] = 2-4j" in expect_success("run", script, *flags)
