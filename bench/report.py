"""Turns the benchmark's measurements into Markdown."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from exported import memory_limit

MEBIBYTE = 2**20


@dataclass(frozen=True)
class Runtime:
    title: str
    package: str
    # The ways to run a model in it, of which the fastest counts.
    variants: tuple[str, ...]


@dataclass(frozen=True)
class Sample:
    """One round of one variant, whose result matched PyTorch's."""

    model: str
    variant: str
    threads: int
    median_ms: float
    peak_rss_mb: float = math.nan


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    rule = ["---"] + ["---:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def milliseconds(samples: Sequence[Sample], model: str, runtime: Runtime) -> float:
    """The median over the rounds, of the fastest variant. NaN if none ran."""
    rounds = [
        [s.median_ms for s in samples if (s.model, s.variant) == (model, variant)]
        for variant in runtime.variants
    ]
    return min((statistics.median(times) for times in rounds if times), default=math.nan)


def ratio_text(ratios: Sequence[float]) -> str:
    return "-" if any(map(math.isnan, ratios)) else f"{statistics.geometric_mean(ratios):.2f}x"


def speed_table(
    samples: Sequence[Sample], models: Sequence[str], runtimes: Sequence[Runtime]
) -> str:
    """Each runtime's time, and how many times as fast as the others the first one is."""
    times = [[milliseconds(samples, model, runtime) for model in models] for runtime in runtimes]
    ratios = [[peer / own for peer, own in zip(row, times[0], strict=True)] for row in times[1:]]
    header = ["Model", *(f"{runtime.title}, ms" for runtime in runtimes)]
    header += [f"Speed-up over {runtime.title}" for runtime in runtimes[1:]]
    rows = [
        [
            model,
            *("failed" if math.isnan(row[index]) else f"{row[index]:.2f}" for row in times),
            *(ratio_text([row[index]]) for row in ratios),
        ]
        for index, model in enumerate(models)
    ]
    if ratios:
        rows.append(["Geometric mean", *[""] * len(runtimes), *map(ratio_text, ratios)])
    return table(header, rows)


def memory_table(samples: Sequence[Sample], weight_bytes: dict[str, int]) -> str:
    rows = []
    for model, weights in weight_bytes.items():
        peaks = [s.peak_rss_mb for s in samples if (s.model, s.variant) == (model, "taper")]
        figures = [weights / MEBIBYTE, max(peaks), memory_limit(weights) / MEBIBYTE]
        verdict = "yes" if figures[1] <= figures[2] else "no"
        rows.append([model, *(f"{figure:.1f}" for figure in figures), verdict])
    header = ["Model", "Weights, MiB", "taper's peak, MiB", "1.35x weights + 30 MB, MiB", "Within"]
    return table(header, rows)
