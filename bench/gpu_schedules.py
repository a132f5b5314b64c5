"""Gives shapes to time_schedules, and from its times judges schedule.cpp and fits its costs."""

import argparse
import csv
import itertools
import math
import random
import statistics
from collections.abc import Iterator
from pathlib import Path

import numpy as np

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


def layers_in(path: Path) -> list[list[Timing]]:
    with path.open() as file:
        groups = itertools.groupby(csv.DictReader(file), lambda row: list(row.values())[:4])
        return [list(timings) for _, timings in groups]


def report(layers: list[list[Timing]]) -> None:
    """Geometric means of the other ways' times, over that of the chosen one."""
    ratios: dict[str, list[float]] = {}
    for layer in layers:
        exact = [row for row in layer if row["way"] != "library_tf32"]
        chosen = [row for row in exact if row["is_chosen"] == "1"][-1]
        kind = "convolutions" if chosen["has_window"] == "1" else "products"
        others = {row["way"]: row for row in layer if row["way"].startswith("library")}
        for name, row in (others | {"best schedule": min(exact, key=microseconds)}).items():
            ratio = microseconds(row) / microseconds(chosen)
            ratios.setdefault(f"{kind}, {name}", []).append(ratio)
    for name, each in sorted(ratios.items()):
        print(
            f"{name}: {statistics.geometric_mean(each):.2f} times taper's time "
            f"({min(each):.2f} to {max(each):.2f}, {len(each)} layers)"
        )


def terms(timing: Timing) -> list[float]:
    """Those of `microseconds` in schedule.cpp: a tiling's four, and then the two shared ones."""
    n = {key: int(value) for key, value in timing.items() if value.isdigit()}
    tiles = math.ceil(n["rows"] / n["tile_rows"]) * math.ceil(n["columns"] / n["tile_columns"])
    groups = math.ceil(tiles * n["splits"] / n["processors"])
    steps = math.ceil(math.ceil(n["depth"] / n["tile_depth"]) / n["splits"])
    return [groups * steps, groups % 2 * steps, groups, groups % 2, 1, n["splits"] > 1]


def fit(layers: list[list[Timing]]) -> None:
    """Prints the costs for schedule.cpp, by least squares on the relative error of fair choices."""
    fair = []
    for layer in layers:
        tiled = [row for row in layer if row["tile_rows"] != "0"]
        fair += [row for row in tiled if microseconds(row) < 1.4 * min(map(microseconds, tiled))]
    ways = sorted({row["way"] for row in fair})
    matrix = np.zeros((len(fair), 4 * len(ways) + 2))
    for line, row in zip(matrix, fair, strict=True):
        scaled = np.array(terms(row)) / microseconds(row)
        first = 4 * ways.index(row["way"])
        line[first : first + 4], line[-2:] = scaled[:4], scaled[4:]
    costs = np.linalg.lstsq(matrix, np.ones(len(fair)))[0].round(3)
    for name, own in zip([*ways, "shared"], np.split(costs, range(4, len(costs), 4)), strict=True):
        print(name, "{" + ", ".join(map(str, own)) + "}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", nargs="?", type=Path, help="without it, print shapes")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--fit", action="store_true", help="print the costs for schedule.cpp")
    options = parser.parse_args()
    if options.times:
        (fit if options.fit else report)(layers_in(options.times))
    else:
        for shape in shapes(options.count, options.seed):
            print(*shape)


if __name__ == "__main__":
    main()
