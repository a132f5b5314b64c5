"""Runs each model of zoo.py in every format that PyTorch can write for it.

It prints a Markdown table of the errors against PyTorch's results, and fails if any is too large.
"""

import argparse
import re
import sys
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import torch
import zoo
from exported import TOLERANCE, default_cache
from models import Case
from torch.utils import _pytree as pytree
from torch.utils.dlpack import from_dlpack

REFERENCE = "reference.pt"


def save_exported(case: Case, path: Path) -> None:
    torch.export.save(torch.export.export(case.module, case.inputs), path)


def save_traced(case: Case, path: Path) -> None:
    torch.jit.trace(case.module, case.inputs, check_trace=False, strict=False).save(path)


def save_scripted(case: Case, path: Path) -> None:
    torch.jit.script(case.module).save(path)


def save_lite(_: Case, path: Path) -> None:
    source = next(
        file for name in ("traced", "scripted") for file in path.parent.glob(f"{name}.pt")
    )
    torch.jit.freeze(torch.jit.load(source))._save_for_lite_interpreter(str(path))


WRITERS: dict[str, Callable[[Case, Path], None]] = {
    "exported.pt2": save_exported,
    "traced.pt": save_traced,
    "scripted.pt": save_scripted,
    "frozen.ptl": save_lite,
}


def tensors_of(results: Any) -> list[torch.Tensor]:
    leaves = pytree.tree_leaves(results)
    return [from_dlpack(leaf) for leaf in leaves if hasattr(leaf, "__dlpack__")]


def create(build: Callable[[], Case], folder: Path) -> None:
    if (folder / REFERENCE).exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    case = build()
    case.module.requires_grad_(False)
    expected = tensors_of(case.module(*case.inputs))
    for name, write in WRITERS.items():
        try:
            # An export that fails prints its whole graph.
            with redirect_stdout(None), redirect_stderr(None):
                write(case, folder / name)
        except Exception as error:  # PyTorch cannot write every model in every format.
            (folder / name).unlink(missing_ok=True)
            print(f"{folder.name}: no {name}: {type(error).__name__}", file=sys.stderr)
    torch.save((case.inputs, expected), folder / REFERENCE)


def relative_error(actual: torch.Tensor, expected: torch.Tensor) -> float:
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return float("inf")
    difference = (actual.double() - expected.double()).norm()
    return float(difference / expected.double().norm()) if difference != 0 else 0


def check(path: Path, device: str) -> tuple[str, bool]:
    """Gives a cell of the table, and whether it is good."""
    import taper

    if not path.exists():
        return "-", True
    inputs, expected = torch.load(path.parent / REFERENCE)
    try:
        model = taper.load(path, device=device)
        inputs = pytree.tree_map_only(
            torch.Tensor, lambda x: taper.from_dlpack(x).to(device), inputs
        )
        # The first call also computes what depends on the weights alone.
        for _ in range(1 if device == "cpu" else 2):
            fallbacks = -taper.device_statistics(device).cpu_fallbacks
            results = model(*inputs)
        fallbacks += taper.device_statistics(device).cpu_fallbacks
        actual = tensors_of(pytree.tree_map_only(taper.Tensor, taper.Tensor.cpu, results))
        errors = [relative_error(*pair) for pair in zip(actual, expected, strict=True)]
    except (taper.Error, ValueError) as error:
        print(f"{path.parent.name}, {path.name}: {error}", file=sys.stderr)
        return "fails", False
    note = f" ({fallbacks} on the CPU)" if fallbacks else ""
    return f"{max(errors):.0e}{note}", all(error <= TOLERANCE for error in errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="take the models that match this")
    parser.add_argument("--cache", type=Path, default=default_cache().parent / "sweep")
    parser.add_argument("--save-only", action="store_true", help="write the files, and stop")
    parser.add_argument("--device", default="cpu")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    print("| Model | Exported | Traced | Scripted | Frozen, lite |\n| --- |" + " ---: |" * 4)
    failed = []
    for name, build in zoo.families().items():
        if not re.search(options.pattern, name):
            continue
        create(build, options.cache / name)
        if options.save_only:
            continue
        cells, good = zip(
            *(check(options.cache / name / file, options.device) for file in WRITERS), strict=True
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        failed += [] if all(good) else [name]
    if failed:
        sys.exit(f"These differ from PyTorch: {', '.join(failed)}")


if __name__ == "__main__":
    main()
