"""Compares the speed of taper and its peers on the reference models, and prints Markdown.

Each measurement has a process of its own, and the runtimes take turns within each round, so that a
drifting machine slows all alike. A result that differs from PyTorch's makes the run fail.
"""

import argparse
import importlib.metadata
import itertools
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from exported import ONNX, PT2, TOLERANCE, TORCHSCRIPT, Exported, default_cache
from models import MODELS
from report import Runtime, Sample, memory_table, speed_table

HERE = Path(__file__).resolve().parent
RUNTIMES = {
    "taper": Runtime("taper", "taper", ("taper",)),
    "pytorch": Runtime("PyTorch", "torch", ("eager", "torchscript")),
    "onnxruntime": Runtime("ONNX Runtime", "onnxruntime", ("onnxruntime",)),
    "openvino": Runtime("OpenVINO", "openvino", ("openvino",)),
}
# Eager PyTorch reads no model file, but needs the inputs that come with any of them.
FILE_FOR = {
    "taper": PT2,
    "eager": PT2,
    "torchscript": TORCHSCRIPT,
    "onnxruntime": ONNX,
    "openvino": ONNX,
}


class MeasurementError(Exception):
    pass


def output_of(*command: object) -> str:
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if process.returncode != 0:
        last_lines = " ".join(process.stderr.strip().splitlines()[-3:])
        raise MeasurementError(f"exit status {process.returncode}: {last_lines}")
    return process.stdout


def time_taper(model: Exported, threads: int, options: argparse.Namespace) -> dict[str, Any]:
    call = [model.folder / PT2, *model.input_flags, "--threads", threads]
    with tempfile.TemporaryDirectory() as folder:
        output_of(options.taper, "run", *call, "--output", folder)
        error = model.error_of(np.load(Path(folder, "out0.npy")))
    line = output_of(options.taper, "bench", *call, "--seconds", options.seconds, "--json")
    return {**json.loads(line), "error": error}


def measure(model: Exported, variant: str, threads: int, options: argparse.Namespace) -> Sample:
    if variant == "taper":
        figures = time_taper(model, threads, options)
    else:
        flags = ["--threads", threads, "--seconds", options.seconds]
        output = output_of(sys.executable, HERE / "peers.py", variant, model.folder, *flags)
        figures = json.loads(output.splitlines()[-1])
    if not figures["error"] <= TOLERANCE:
        raise MeasurementError(f"the relative L2 error against PyTorch is {figures['error']:.3g}")
    peak = figures.get("peak_rss_mb", np.nan)
    return Sample(model.name, variant, threads, figures["median_ms"], peak)


def run_rounds(options: argparse.Namespace) -> tuple[list[Sample], list[str]]:
    """Gives the measurements, and a line for each that failed."""
    variants = [variant for name in options.runtimes for variant in RUNTIMES[name].variants]
    models = [Exported(options.cache / name) for name in options.models]
    for model in models:
        print(f"preparing {model.name}", file=sys.stderr)
        model.create({FILE_FOR[variant] for variant in variants})
    samples, failures = [], []
    turns = itertools.product(range(options.rounds), models, options.threads, variants)
    for number, model, threads, variant in turns:
        label = f"{model.name}, {variant}, threads={threads}"
        try:
            samples.append(measure(model, variant, threads, options))
            outcome = f"{samples[-1].median_ms:.2f} ms"
        except MeasurementError as error:
            outcome = str(error)
            failures.append(f"{label}: {error}")
        print(f"round {number + 1}: {label}: {outcome}", file=sys.stderr)
    return samples, sorted(set(failures))


def processor() -> str:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return f"{found[1] if found else platform.machine()}, {len(os.sched_getaffinity(0))} cores"


def version_of(runtime: Runtime, taper: Path) -> str:
    if runtime.package == "taper":
        return output_of(taper, "--version").strip()
    return f"{runtime.title} {importlib.metadata.version(runtime.package)}"


def print_report(samples: list[Sample], options: argparse.Namespace) -> None:
    runtimes = [runtime for name, runtime in RUNTIMES.items() if name in options.runtimes]
    print(f"{processor()}. {', '.join(version_of(r, options.taper) for r in runtimes)}.")
    print(f"float32, batch 1, the median of {options.rounds} rounds of {options.seconds:g} s.")
    for threads in options.threads:
        chosen = [sample for sample in samples if sample.threads == threads]
        print(f"\n### {threads} thread{'s' if threads > 1 else ''}\n")
        print(speed_table(chosen, options.models, runtimes))

    def weight_bytes(model: str) -> int:
        line = output_of(options.taper, "inspect", options.cache / model / PT2, "--json")
        return json.loads(line)["weight_bytes"]

    if ran := dict.fromkeys(sample.model for sample in samples if sample.variant == "taper"):
        print("\n### Memory\n")
        print(memory_table(samples, {model: weight_bytes(model) for model in ran}))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--runtimes", nargs="+", choices=RUNTIMES, default=list(RUNTIMES))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=2, help="the length of one measurement")
    parser.add_argument("--taper", type=Path, default=HERE.parent / "build/cli/taper")
    parser.add_argument("--cache", type=Path, default=default_cache(), help="for exported models")
    options = parser.parse_args()
    if "taper" in options.runtimes and not options.taper.is_file():
        parser.error(f"{options.taper} does not exist; scripts/bench builds it")
    return options


def main() -> None:
    options = parse_options()
    samples, failures = run_rounds(options)
    print_report(samples, options)
    if failures:
        sys.exit("\n".join(["Failed:", *failures]))


if __name__ == "__main__":
    main()
