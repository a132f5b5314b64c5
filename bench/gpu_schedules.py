"""Gives shapes to time_schedules, and judges the choices of schedule.cpp by its times."""

import argparse
import csv
import itertools
import math
import random
import statistics
from collections.abc import Iterator
from pathlib import Path

Timing = dict[str, str]


def shapes(count: int, seed: int) -> Iterator[tuple[int, ...]]:
    """Seeded layers of the kinds and sizes that vision and language models have."""
    generator = random.Random(seed)

    def size(least: int, most: int, step: int = 1) -> int:
        return step * round(math.exp(generator.uniform(math.log(least), math.log(most))) / step)

    while count > 0:
        batch = generator.choice([1, 1, 1, 1, 4, 16])
        layer = generator.choice(
            [
                (size(1, 4096), size(256, 4096, 64), 1, size(256, 8192, 64), 1, 1),
                (size(32, 256), size(384, 3072, 384), 1, size(384, 3072, 384), 1, 1),
                (batch, size(16, 1280, 8), size(7, 112), size(16, 1280, 8), 1, 1),
                (batch, size(16, 512, 8), size(7, 112), size(16, 512, 8), 1, 1),
                (batch, size(32, 512, 32), size(7, 56), size(32, 512, 32), 3, 1),
                (batch, generator.choice([3, 30]), size(56, 256), size(16, 128, 8), 3, 2),
            ]
        )
        rows, channels, side, outputs, window, _ = layer
        if rows * channels * outputs * (side * window) ** 2 < 2e10:
            count -= 1
            yield layer


def microseconds(timing: Timing) -> float:
    return float(timing["microseconds"])


def report(path: Path) -> None:
    """For each kind of layer, how much slower the chosen way is than the best."""
    losses: dict[str, list[float]] = {}
    with path.open() as file:
        for _, group in itertools.groupby(csv.DictReader(file), lambda row: list(row.values())[:4]):
            timings = [row for row in group if row["way"] != "library_tf32"]
            chosen = [row for row in timings if row["is_chosen"] == "1"][-1]
            kind = "convolutions" if chosen["has_window"] == "1" else "products"
            losses.setdefault(kind, []).append(
                microseconds(chosen) / min(map(microseconds, timings))
            )
    for kind, ratios in losses.items():
        mean = statistics.geometric_mean(ratios)
        print(f"{len(ratios)} {kind}: {mean:.3f}x the best time, at worst {max(ratios):.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", nargs="?", type=Path, help="without it, print shapes")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.times:
        report(options.times)
    else:
        for shape in shapes(options.count, options.seed):
            print(*shape)


if __name__ == "__main__":
    main()
