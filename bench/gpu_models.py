"""Checks whole models on a GPU, and times them beside PyTorch on the same GPU."""

import argparse
import json
import math
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import models
import numpy as np
import torch
from exported import PT2, TOLERANCE, Exported, default_cache

EIGHT = list(models.MODELS)
# No kernel or schedule is tuned to these.
OTHERS: dict[str, Callable[[], models.Case]] = {
    "convnext_tiny": lambda: models.vision("convnext_tiny"),
    "densenet121": lambda: models.vision("densenet121"),
    "regnet_y_800mf": lambda: models.vision("regnet_y_800mf", (1, 3, 200, 264)),
    "swin_t": lambda: models.vision("swin_t"),
    "mobilenet_v2_batch32": lambda: models.vision("mobilenet_v2", (32, 3, 224, 224)),
    "resnet50_batch16": lambda: models.vision("resnet50", (16, 3, 224, 224)),
    "minilm_16x384": lambda: models.minilm(16, 384),
    "gpt2_1x7": lambda: models.gpt2(1, 7),
}
models.MODELS.update(OTHERS)


def export(name: str) -> None:
    torch.set_num_threads(2)
    Exported(default_cache() / name).create([PT2])


def median_ms(call: Callable[[], object], seconds: float) -> float:
    """Of a call and the wait for its result, as `taper bench` times it."""
    times: list[float] = []
    for share in (0.3, 1):
        times.clear()
        end = time.perf_counter() + share * seconds
        while len(times) < 5 or time.perf_counter() < end:
            start = time.perf_counter()
            call()
            torch.cuda.synchronize()
            times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def time_pytorch(name: str, seconds: float) -> dict[str, float]:
    """Eager in float32, eager with PyTorch's default of TF32 in convolutions, and as a graph."""
    with torch.device("cuda"):
        case = models.build(name)
    torch.backends.cudnn.benchmark = True
    times = {}
    with torch.inference_mode():
        for label, tf32 in (("default", True), ("eager", False)):
            torch.backends.cudnn.allow_tf32 = tf32
            times[label] = median_ms(lambda: case.module(*case.inputs), seconds)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            case.module(*case.inputs)
        times["graph"] = median_ms(graph.replay, seconds)
    return times


def run_taper(taper: str, verb: str, model: Exported, *options: str) -> str:
    command = [taper, verb, str(model.folder / PT2), *model.input_flags, *options]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def error_on(taper: str, model: Exported, device: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        run_taper(taper, "run", model, f"--device={device}", f"--output={folder}")
        return model.error_of(np.load(Path(folder, "out0.npy")))


def print_table(rows: dict[str, dict[str, Any]], device: str) -> None:
    print(f"\n| Model | taper on {device} | Eager | Ratio | Default | Graph | Error | On the CPU |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |")
    ratios = {}
    for name, row in rows.items():
        own = row[device]
        eager, default, graph = (row.get(key, math.nan) for key in ("eager", "default", "graph"))
        ratios[name] = eager / own["median_ms"]
        print(
            f"| {name} | {own['median_ms']:.3f} | {eager:.2f} | {ratios[name]:.2f} | {default:.2f} "
            f"| {graph:.2f} | {own['error']:.0e} | {own['cpu_fallbacks']:g} |"
        )
    if set(EIGHT) <= set(ratios):
        mean = statistics.geometric_mean(ratios[name] for name in EIGHT)
        print(f"\nThe eight models: {mean:.2f}x eager PyTorch (geometric mean)")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(models.MODELS), help="default: all")
    parser.add_argument("--taper", default="build/cli/taper")
    parser.add_argument("--device", action="append", required=True, help="may be repeated")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each timing")
    parser.add_argument("--without-pytorch", action="store_true", help="time taper alone")
    parser.add_argument("--json", type=Path, help="a file for all figures")
    options = parser.parse_args()

    workers = max(1, min(len(options.names), (os.cpu_count() or 1) // 2))
    rows: dict[str, dict[str, Any]] = {name: {} for name in options.names}
    exported = {name: Exported(default_cache() / name) for name in options.names}
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        list(pool.map(export, options.names))
        errors = {
            (name, device): pool.submit(error_on, options.taper, exported[name], device)
            for name in options.names
            for device in options.device
        }
    for (name, device), error in errors.items():
        flags = f"--device={device}", f"--seconds={options.seconds}", "--json"
        timings = json.loads(run_taper(options.taper, "bench", exported[name], *flags))
        rows[name][device] = timings | {"error": error.result()}
    if torch.cuda.is_available() and not options.without_pytorch:
        print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}; milliseconds")
        for name, row in rows.items():
            row |= time_pytorch(name, options.seconds)

    for device in options.device:
        print_table(rows, device)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))
    return int(
        any(
            not rows[name][device]["error"] <= TOLERANCE
            or (name in EIGHT and rows[name][device]["cpu_fallbacks"] > 0)
            for name, device in errors
        )
    )


if __name__ == "__main__":
    sys.exit(main())
