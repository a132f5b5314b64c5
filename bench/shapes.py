"""Measures what new shapes cost MiniLM, and what TorchScript costs beside .pt2. Prints Markdown."""

import argparse
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import models
import torch

import taper

BUILD = Path(taper.__file__).parents[2]


def milliseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1e3 * (time.perf_counter() - start)


def resident_mebibytes() -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure_growth(path: Path) -> None:
    command = ["cmake", "--build", str(BUILD), "--target", "first_calls"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    subprocess.run([BUILD / "bench/first_calls", path], check=True)


def measure_shapes(folder: Path) -> None:
    case = models.minilm(batch=2, tokens=16)
    sizes = {0: torch.export.Dim("batch", max=64), 1: torch.export.Dim("tokens", max=512)}
    program = torch.export.export(case.module, case.inputs, dynamic_shapes=(sizes, sizes))
    torch.export.save(program, folder / "dynamic.pt2")
    measure_growth(folder / "dynamic.pt2")
    model = taper.load(folder / "dynamic.pt2")
    model(*case.inputs)

    shapes = [(batch, tokens) for batch in range(1, 11) for tokens in range(3, 103)]
    extra, memory = [], []
    for count, index in enumerate(torch.randperm(len(shapes)).tolist(), 1):
        ids = torch.ones(shapes[index], dtype=torch.int64)
        call = partial(model, ids, ids)
        first = milliseconds(call)
        if ids.numel() <= 128:
            extra.append(first - min(milliseconds(call) for _ in range(2)))
        if count in (100, 500, 1000):
            memory.append(f"{resident_mebibytes():.0f} MiB after {count}")
    print(f"Over {len(extra)} shapes, a first call costs {statistics.median(extra):.2f} ms more,")
    print(f"and {statistics.quantiles(extra, n=20)[-1]:.2f} ms at the 95th percentile.")
    print(f"The process holds {', '.join(memory)} shapes.")


def measure_formats(folder: Path) -> None:
    print("| Model | .pt2, ms | Traced .pt | .ptl |\n| --- | ---: | ---: | ---: |")
    paths = [folder / name for name in ("model.pt2", "model.pt", "model.ptl")]
    for name in models.MODELS:
        case = models.build(name)
        torch.export.save(torch.export.export(case.module, case.inputs), paths[0])
        traced = torch.jit.trace(case.module, case.inputs, check_trace=False)
        traced.save(paths[1])
        traced._save_for_lite_interpreter(str(paths[2]))
        calls = [partial(taper.load(path), *case.inputs) for path in paths]
        # The formats take turns, and the second of two calls finds its own weights in cache.
        rounds = [
            [min(milliseconds(call), milliseconds(call)) for call in calls] for _ in range(15)
        ]
        ratios = [statistics.median(times[i] / times[0] for times in rounds) for i in (1, 2)]
        exported = statistics.median(times[0] for times in rounds)
        print(f"| {name} | {exported:.2f} | {ratios[0]:.2f}x | {ratios[1]:.2f}x |", flush=True)


def main() -> None:
    measurements = {"shapes": measure_shapes, "formats": measure_formats}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=measurements)
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        measurements[parser.parse_args().what](Path(folder))


if __name__ == "__main__":
    main()
