"""Runs the taper command on exported models, and compares its results with PyTorch's."""

import copy
import functools
import json
import os
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

ROOT = Path(__file__).resolve().parents[2]
TAPER = Path(os.environ.get("TAPER_BIN", ROOT / "build/cli/taper"))
MODEL_TOLERANCE = 2e-4


class Function(torch.nn.Module):
    """Lets a plain function be exported."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *args: Any) -> Any:
        return self.function(*args)


def export(model: Callable[..., Any], path: Path, *inputs: Any, decompose: bool = False) -> Path:
    """Saves a function or module as a .pt2 file. `decompose` gives the core ATen ops."""
    module = model if isinstance(model, torch.nn.Module) else Function(model)
    program = torch.export.export(module, inputs)
    torch.export.save(program.run_decompositions() if decompose else program, path)
    return path


def taper(*arguments: object, timeout: float = 300) -> subprocess.CompletedProcess[str]:
    """Runs the command, which must not end by a signal."""
    command = [str(TAPER), *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=timeout, check=False)
    assert process.returncode in (0, 1, 2), f"{command}: {process.returncode}\n{process.stderr}"
    return process


def use_files(*arguments: object) -> None:
    """Runs the program of tests/tools/use_files.cpp."""
    subprocess.run([TAPER.parents[1] / "tests/use_files", *map(str, arguments)], check=True)


def expect_success(*arguments: object) -> str:
    """Gives the command's standard output."""
    process = taper(*arguments)
    assert process.returncode == 0, process.stderr
    return process.stdout


def expect_error(*arguments: object) -> str:
    """Gives the one line with which the command refuses a model or an input."""
    process = taper(*arguments)
    assert process.returncode == 1, f"exit status {process.returncode}: {process.stderr}"
    message = process.stderr.removesuffix("\n")
    assert message and message.isprintable(), f"not one printable line: {message!r}"
    return message


@functools.cache
def backends() -> dict[str, Any]:
    """What `taper config` says of vulkan, cuda and hip."""
    return json.loads(expect_success("config", "--json"))["backends"]


def input_flags(folder: Path, *inputs: Any) -> list[str]:
    """Saves the tensors among `inputs`, and gives the --input flags for them."""
    flags = []
    tensors = [leaf for leaf in pytree.tree_leaves(inputs) if isinstance(leaf, torch.Tensor)]
    for index, tensor in enumerate(tensors):
        path = folder / f"in{index}.npy"
        np.save(
            path, (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)
        )
        flags += ["--input", str(path)]
    return flags


def run(path: Path, *inputs: Any, flags: Sequence[str] = ()) -> dict[int, torch.Tensor]:
    """Gives taper's results by their flat index. One that is None or a string is absent."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        expect_success("run", path, *input_flags(folder, *inputs), "--output", folder, *flags)
        files = folder.glob("out*.npy")
        return {int(file.stem[3:]): torch.from_numpy(np.load(file)) for file in files}


def run_error(model: Callable[..., Any], examples: Sequence[Any], inputs: Sequence[Any]) -> str:
    """Exports `model` with `examples`, and gives the error with which taper refuses `inputs`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = export(model, folder / "model.pt2", *examples)
        return expect_error("run", path, *input_flags(folder, *inputs))


def compare(
    actual: torch.Tensor, expected: Any, *, whole_model: bool = False, **tolerances: float
) -> None:
    """Checks one result from a .npy file against PyTorch's tensor or number."""
    if not isinstance(expected, torch.Tensor):
        expected = torch.from_numpy(np.array(expected))
    if expected.dtype == torch.bfloat16 and actual.dtype == torch.float32:
        narrowed = actual.bfloat16()
        assert ((narrowed == actual) | actual.isnan()).all(), "the values are not bfloat16"
        actual = narrowed
    if whole_model and expected.is_floating_point():
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        error, size = (actual.double() - expected.double()).norm(), expected.double().norm()
        assert error <= MODEL_TOLERANCE * size, f"the relative L2 error is {error / size:.3g}"
    else:
        rtol, atol = tolerances.get("rtol"), tolerances.get("atol")
        torch.testing.assert_close(actual, expected, equal_nan=True, rtol=rtol, atol=atol)


def assert_results(
    path: Path,
    inputs: Sequence[Any],
    expected: Any,
    *,
    device: str = "cpu",
    flags: Sequence[str] = (),
    **criterion: Any,
) -> None:
    """Runs a saved model, interpreted and planned, and reports every result that differs."""
    leaves = pytree.tree_flatten_with_path(expected)[0]
    wanted = {
        index: (pytree.keystr(keys), value)
        for index, (keys, value) in enumerate(leaves)
        if value is not None and not isinstance(value, str)
    }
    for mode, how in (("interpreted", ["--interpret"]), ("planned", [])):
        results = run(path, *inputs, flags=[*flags, *how, "--device", device])
        assert sorted(results) == sorted(wanted), f"{mode}: the number of results differs"
        failures = []
        for index, (name, value) in wanted.items():
            try:
                compare(results[index], value, **criterion)
            except AssertionError as error:
                failures.append(f"result{name}, {mode}: {error}")
        if failures:
            raise AssertionError("\n\n".join(failures))


def assert_matches(
    model: Callable[..., Any], *inputs: Any, decompose: bool = False, **criterion: Any
) -> None:
    """Exports a function or module, and checks that taper gives what PyTorch does.

    Results must agree within PyTorch's own tolerances for their dtype, or `rtol` and `atol`. With
    `whole_model=True`, each must have a relative L2 error of at most MODEL_TOLERANCE instead.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = export(model, Path(folder) / "model.pt2", *inputs, decompose=decompose)
        with torch.no_grad():
            # The model may write to its inputs.
            expected = model(*copy.deepcopy(inputs))
        assert_results(path, inputs, expected, **criterion)
