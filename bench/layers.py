"""Times single layers that the eight models lack, as loaded models, beside eager PyTorch.

It prints a Markdown table with a row for each family, or with --each for each case.
"""

import argparse
import collections
import re
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
import torchvision
from exported import TOLERANCE
from sweep import relative_error, tensors_of
from torch import nn, randint, randn

import taper

ROUNDS = 5
SECONDS_FOR_A_TURN = 0.02


@dataclass(frozen=True)
class Layer:
    name: str
    function: Callable[..., Any]
    inputs: tuple[torch.Tensor, ...]


def layer(name: str, function: Callable[..., Any], *inputs: torch.Tensor) -> Layer:
    return Layer(f"{name} {list(inputs[0].shape)}", function, inputs)


def convolutions() -> Iterator[Layer]:
    for length in (200, 4000):
        x = randn(1, 256, length)
        yield layer("1-D", nn.Conv1d(256, 256, 3, padding=1), x)
        yield layer("1-D dilated", nn.Conv1d(256, 256, 7, dilation=3, padding=9), x)
        yield layer("1-D depthwise", nn.Conv1d(256, 256, 31, padding=15, groups=256), x)
        yield layer("1-D transposed", nn.ConvTranspose1d(256, 128, 16, 8, 4), x)
    yield layer("1-D from a waveform", nn.Conv1d(1, 512, 10, 5), randn(1, 1, 16000))
    yield layer("1-D to a waveform", nn.Conv1d(32, 1, 7, padding=3), randn(1, 32, 32000))
    for side in (16, 96):
        x = randn(1, 128, side, side)
        yield layer("2-D transposed 2x2", nn.ConvTranspose2d(128, 64, 2, 2), x)
        yield layer("2-D transposed 4x4", nn.ConvTranspose2d(128, 64, 4, 2, 1), x)
        yield layer("2-D transposed 3x3", nn.ConvTranspose2d(128, 64, 3, 2, 1, 1), x)
        yield layer("2-D transposed to RGB", nn.ConvTranspose2d(128, 3, 4, 2, 1), x)
        yield layer("2-D in narrow groups", nn.Conv2d(128, 128, 3, padding=1, groups=32), x)
    for x in (randn(1, 64, 4, 14, 14), randn(2, 64, 8, 40, 40)):
        yield layer("3-D", nn.Conv3d(64, 64, 3, padding=1), x)
        yield layer("3-D depthwise", nn.Conv3d(64, 64, 3, padding=1, groups=64), x)
        yield layer("3-D transposed", nn.ConvTranspose3d(64, 32, 2, 2), x)


def recurrences() -> Iterator[Layer]:
    for steps, batch, width in ((50, 1, 64), (200, 1, 512), (100, 32, 256)):
        x = randn(steps, batch, width)
        yield layer("LSTM", nn.LSTM(width, width, 2), x)
        yield layer("LSTM, both ways", nn.LSTM(width, width, bidirectional=True), x)
        yield layer("GRU", nn.GRU(width, width), x)
        yield layer("RNN", nn.RNN(width, width), x)
        yield layer("LSTM cell", nn.LSTMCell(width, width), x[0])


def pooling() -> Iterator[Layer]:
    for x in (randn(1, 64, 28, 28), randn(4, 64, 112, 112)):
        yield layer("max", nn.MaxPool2d(3, 2, 1), x)
        yield layer("max with indices", nn.MaxPool2d(2, return_indices=True), x)
        yield layer("mean", nn.AvgPool2d(3, 1, 1), x)
        yield layer("adaptive mean", nn.AdaptiveAvgPool2d(6), x)
        yield layer("adaptive max", nn.AdaptiveMaxPool2d(1), x)
        yield layer("1-D max", nn.MaxPool1d(2), x.flatten(2))
        yield layer("1-D mean", nn.AvgPool1d(5, 2), x.flatten(2))
        yield layer("3-D max", nn.MaxPool3d(2), x.unflatten(1, (8, 8)))
        yield layer("3-D mean", nn.AvgPool3d(2), x.unflatten(1, (8, 8)))


def resampling() -> Iterator[Layer]:
    def resize(scale: float, mode: str, antialias: bool = False) -> Callable[..., Any]:
        return lambda x: F.interpolate(x, scale_factor=scale, mode=mode, antialias=antialias)

    def sample(mode: str) -> Callable[..., Any]:
        return lambda x, grid: F.grid_sample(x, grid, mode, align_corners=False)

    for x in (randn(1, 128, 20, 20), randn(1, 3, 480, 640), randn(2, 64, 96, 96)):
        for mode in ("nearest", "bilinear", "bicubic"):
            yield layer(mode, resize(2, mode), x)
            turn = torch.tensor([[0.9, 0.3, 0], [-0.3, 0.9, 0]]).expand(len(x), 2, 3)
            grid = F.affine_grid(turn, list(x.shape), align_corners=False)
            yield layer(f"{mode} grid", sample(mode), x, grid)
        yield layer("antialiased", resize(0.4, "bilinear", True), x)
        yield layer("linear", resize(2, "linear"), x.flatten(2))
        yield layer("trilinear", resize(2, "trilinear"), x[:, None, :16])
    picture = randint(256, (1, 3, 720, 1280), dtype=torch.uint8)
    for x in (picture, picture.contiguous(memory_format=torch.channels_last)):
        yield layer("antialiased bytes", resize(0.3, "bilinear", True), x)


def rearranging() -> Iterator[Layer]:
    for x in (randn(1, 32, 24, 24), randn(2, 64, 128, 128)):
        for mode in ("constant", "reflect", "replicate", "circular"):
            yield layer(f"{mode} padding", lambda x, mode=mode: F.pad(x, [3] * 4, mode), x)
        yield layer("pixel_shuffle", nn.PixelShuffle(2), x)
        yield layer("pixel_unshuffle", nn.PixelUnshuffle(2), x)
        yield layer("unfold", nn.Unfold(3, padding=1), x)
        yield layer("fold", nn.Fold(2 * x.shape[-1], 2, stride=2), x.flatten(2))
        yield layer("roll", lambda x: x.roll((3, 3), (2, 3)), x)
        yield layer("flip", lambda x: x.flip(3), x)
        yield layer("repeat_interleave", lambda x: x.repeat_interleave(2, 3), x)
        yield layer("tril", torch.tril, x)


def indexing() -> Iterator[Layer]:
    for rows, width in ((64, 32), (8192, 256)):
        x, row, each = randn(rows, width), randint(rows, (rows,)), randint(width, (rows, width))
        yield layer("rows", lambda x, i: x[i], x, row)
        yield layer("columns", lambda x, i: x[:, i], x, each[0])
        yield layer("pairs", lambda x, i, j: x[i[:, None], j], x, row, each)
        yield layer("mask", lambda x: x[x > 0], x)
        yield layer("nonzero", lambda x: (x > 1).nonzero(), x)
        yield layer("gather", lambda x, i: x.gather(1, i), x, each)
        yield layer("scatter_add", lambda x, i: x.scatter_add(1, i, x), x, each)
        yield layer("index_add", lambda x, i: x.index_add(0, i, x), x, row)
        yield layer("index_put", lambda x, i: x.index_put([i], x, accumulate=True), x, row)
        spread = row[:, None].expand(-1, width)
        yield layer("scatter max", lambda x, i: x.scatter_reduce(0, i, x, "amax"), x, spread)
        yield layer("one_hot", lambda i, n=width: F.one_hot(i, n), each[:, 0])
        yield layer("embedding bag", nn.EmbeddingBag(width, 64), each[:, :20].contiguous())


def ordering() -> Iterator[Layer]:
    for x in (randn(1, 1000), randn(4, 50000), randn(4096, 64)):
        yield layer("sort", lambda x: x.sort(stable=True), x)
        yield layer("top 5", lambda x: x.topk(5), x)
        yield layer("top quarter", lambda x: x.topk(x.shape[1] // 4).values, x)
        yield layer("argmax", lambda x: x.argmax(1), x)
        yield layer("median", lambda x: x.median(1).values, x)
        yield layer("cumsum", lambda x: x.cumsum(1), x)
        yield layer("unique", torch.unique, (100 * x).long())
        yield layer("bucketize", torch.bucketize, x, torch.linspace(-2, 2, 255))


def transforms() -> Iterator[Layer]:
    def spectrogram(x: torch.Tensor, window: torch.Tensor) -> torch.Tensor:
        size = len(window)
        return torch.stft(x, size, size // 4, window=window, return_complex=True)

    def round_trip(x: torch.Tensor, window: torch.Tensor) -> torch.Tensor:
        return torch.istft(spectrogram(x, window), len(window), len(window) // 4, window=window)

    for x in (randn(1, 16000), randn(2, 480000)):
        for size in (400, 1024):
            window = torch.hann_window(size)
            yield layer(f"stft {size}", lambda x, w: spectrogram(x, w).abs() ** 2, x, window)
        yield layer("stft and istft", round_trip, x, torch.hann_window(512))
        yield layer("one long rfft", lambda x: torch.fft.rfft(x).real, x)
    for x in (randn(1, 64, 14, 14), randn(4, 32, 64, 64), randn(2, 128, 768)):
        yield layer("fft2", lambda x: torch.fft.fft2(x).real, x)
        yield layer("rfft2 and irfft2", lambda x: torch.fft.irfft2(torch.fft.rfft2(x)), x)


def normalizing() -> Iterator[Layer]:
    for x in (randn(1, 64, 16, 16), randn(2, 128, 96, 96)):
        yield layer("group norm", nn.GroupNorm(32, x.shape[1]), x)
        yield layer("instance norm", nn.InstanceNorm2d(x.shape[1]), x)
        yield layer("RMS norm", nn.RMSNorm(x.shape[-1]), x)
        yield layer("normalize", F.normalize, x)
        yield layer("softmax of channels", nn.Softmax(1), x)
        yield layer("logsumexp", lambda x: x.logsumexp(-1), x)
        yield layer("variance", lambda x: x.var(1), x)


def products() -> Iterator[Layer]:
    def attend(q: torch.Tensor, k: torch.Tensor, v: torch.Tensor, seen: torch.Tensor) -> Any:
        return F.scaled_dot_product_attention(q, k, v, seen, enable_gqa=True)

    for queries, keys in ((1, 1024), (64, 64), (1024, 1024)):
        query, key, mask = randn(1, 16, queries, 64), randn(1, 4, keys, 64), randn(queries, keys)
        yield layer("grouped attention", attend, query, key, key.flip(2), mask < 1)
        yield layer("einsum", lambda x, y: torch.einsum("bhqd,bgkd->bhqk", x, y), query, key)
        yield layer("cdist", torch.cdist, query[0, 0], key[0, 0])


def detection() -> Iterator[Layer]:
    ops = torchvision.ops
    for count in (50, 1000):
        corners = 150 * torch.rand(count, 2)
        boxes = torch.cat([corners, corners + 10 + 40 * torch.rand(count, 2)], 1)
        regions, x = F.pad(boxes, [1, 0]), randn(1, 256, 50, 50)
        yield layer("nms", lambda b, s: ops.nms(b, s, 0.5), boxes, torch.rand(count))
        yield layer("roi_align", lambda r, x: ops.roi_align(x, r, 7, 0.25, 2), regions, x)
        yield layer("roi_pool", lambda r, x: ops.roi_pool(x, r, 7, 0.25), regions, x)


# fmt: off
FAMILIES = (convolutions, recurrences, pooling, resampling, rearranging, indexing, ordering,
            transforms, normalizing, products, detection)
# fmt: on


def seconds(call: Callable[[], object]) -> float:
    """The fastest call of one turn."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < SECONDS_FOR_A_TURN:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def compare(case: Layer, path: Path) -> tuple[float, float]:
    """taper's time and PyTorch's."""
    if isinstance(case.function, nn.Module):
        case.function.eval()
    torch.jit.trace(case.function, case.inputs, check_trace=False).save(str(path))
    model = taper.load(path)
    calls = [lambda: model(*case.inputs), lambda: case.function(*case.inputs)]
    pairs = zip(*(tensors_of(call()) for call in calls), strict=True)
    if not all(relative_error(*pair) <= TOLERANCE for pair in pairs):
        sys.exit(f"{case.name} differs from PyTorch")
    ours, theirs = zip(*([seconds(call) for call in calls] for _ in range(ROUNDS)), strict=True)
    return statistics.median(ours), statistics.median(theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="take the cases that match this")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--each", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(options.threads)
    taper.set_num_threads(options.threads)
    torch.manual_seed(0)

    ratios: dict[str, dict[str, float]] = collections.defaultdict(dict)
    if options.each:
        print("| Case | taper, µs | PyTorch, µs | Speed-up |\n| --- | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        for family in FAMILIES:
            for case in family():
                if not re.search(options.pattern, f"{family.__name__}: {case.name}"):
                    continue
                ours, theirs = compare(case, Path(folder) / "layer.pt")
                ratios[family.__name__][case.name] = theirs / ours
                if options.each:
                    times = f"{1e6 * ours:.0f} | {1e6 * theirs:.0f} | {theirs / ours:.2f}x"
                    print(f"| {case.name} | {times} |", flush=True)
    print("\n| Family | Cases | Speed-up | Slowest case |\n| --- | ---: | ---: | --- |")
    for name, cases in ratios.items():
        mean, worst = statistics.geometric_mean(cases.values()), min(cases, key=cases.__getitem__)
        print(f"| {name} | {len(cases)} | {mean:.2f}x | {worst}: {cases[worst]:.2f}x |")


if __name__ == "__main__":
    main()
