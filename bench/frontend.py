"""Builds the programs of bench/libtorch against taper and against libtorch, and prints Markdown.

The libraries take turns within each round, so that a drifting machine slows both alike.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from exported import TORCHSCRIPT, Exported, default_cache
from report import table

HERE = Path(__file__).resolve().parent
PROGRAMS = ["answer_once", "tiny_ops", "training"]

Figures = dict[str, float]


@dataclass(frozen=True)
class Library:
    """A library, and the folder for the programs that are built against it."""

    headers: list[Path]
    libraries: Path
    names: list[str]
    folder: Path

    def build(self, program: str) -> Figures:
        self.folder.mkdir(exist_ok=True)
        command = ["c++", "-std=c++20", "-O2", HERE / "libtorch" / f"{program}.cpp"]
        command += [f"-isystem{folder}" for folder in self.headers]
        command += [f"-L{self.libraries}", f"-Wl,-rpath,{self.libraries},--allow-shlib-undefined"]
        command += [*(f"-l{name}" for name in self.names), "-o", self.folder / program]
        return {f"{program}.cpp": timed_output(*command)[0]}

    def start(self, model: Path) -> Figures:
        seconds, output = timed_output(self.folder / "answer_once", model)
        return {
            "Whole process, ms": 1e3 * seconds,
            "Peak memory, MiB": int(output.split()[-2]) / 1024,
        }

    def time(self, program: str, threads: int, scale: float) -> Figures:
        lines = timed_output(self.folder / program, threads)[1].splitlines()
        return {name: float(seconds) * scale for name, seconds in (x.split("\t") for x in lines)}


def timed_output(*command: object) -> tuple[float, str]:
    start = time.perf_counter()
    run = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True)
    return time.perf_counter() - start, run.stdout


def compare(
    title: str, both: list[Library], rounds: int, measure: Callable[[Library], Figures]
) -> None:
    turns = [[measure(library) for library in both] for _ in range(rounds)]
    rows, ratios = [], []
    for name in turns[0][0]:
        ours, theirs = (statistics.median(turn[side][name] for turn in turns) for side in (0, 1))
        ratios.append(theirs / ours)
        rows.append([name, f"{ours:.4g}", f"{theirs:.4g}", f"{ratios[-1]:.2f}x"])
    rows.append(["Geometric mean", "", "", f"{statistics.geometric_mean(ratios):.2f}x"])
    print(table([title, "taper", "libtorch", "Ratio"], rows), end="\n\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libtorch", type=Path, help="its prefix, with include and lib")
    parser.add_argument("--build", type=Path, default=HERE.parent / "build", help="taper's")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    model = Exported(default_cache() / "mobilenet_v3_small")
    model.create({TORCHSCRIPT})
    theirs = options.libtorch.resolve()
    with tempfile.TemporaryDirectory() as folder:
        both = [
            Library(
                [HERE.parent / "include"],
                options.build.resolve() / "src",
                ["taper"],
                Path(folder, "taper"),
            ),
            Library(
                [theirs / "include", theirs / "include/torch/csrc/api/include"],
                theirs / "lib",
                ["torch_cpu", "c10"],
                Path(folder, "libtorch"),
            ),
        ]
        compare(
            "Compiling at -O2, s",
            both,
            1,
            lambda library: {k: v for name in PROGRAMS for k, v in library.build(name).items()},
        )
        compare(
            "One answer",
            both,
            5 * options.rounds,
            lambda library: library.start(model.folder / TORCHSCRIPT),
        )
        compare(
            "Tiny ops, ns", both, options.rounds, lambda library: library.time("tiny_ops", 1, 1e9)
        )
        for threads in (1, 2):
            compare(
                f"A training step on {threads} of the cores, ms",
                both,
                options.rounds,
                partial(Library.time, program="training", threads=threads, scale=1e3),
            )


if __name__ == "__main__":
    main()
