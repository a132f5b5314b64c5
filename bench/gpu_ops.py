"""Times single ops on a GPU through the Python module, beside the same calls in PyTorch."""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from torch.utils import _pytree as pytree

import taper

CALLS = 50


def cases(rows: int, columns: int) -> Iterator[tuple[str, str, tuple[Any, ...]]]:
    """Each has a label, the op, and its arguments."""
    x, y, row = torch.randn(rows, columns), torch.randn(rows, columns), torch.randn(columns)
    channels = max(columns // 32, 4)
    image = torch.randn(max(rows // 256, 1), channels, 56, 56)
    heads = x.view(-1, 4, min(rows, 512), columns // 4).unflatten(3, (-1, min(columns // 4, 64)))
    heads = heads.transpose(2, 3).flatten(1, 2)
    yield "add", "add.Tensor", (x, y)
    yield "add, transposed", "add.Tensor", (x, y.t().contiguous().t())
    yield "multiply, float16", "mul.Tensor", (x.half(), y.half())
    yield "compare", "lt.Tensor", (x, row)
    yield "gelu", "gelu.default", (x,)
    yield "transpose", "t_copy.default", (x,)
    yield "cat", "cat.default", ([x, y], 1)
    yield "index_select", "index_select.default", (x, 0, torch.randperm(rows))
    yield "sum", "sum.default", (x,)
    yield "sum of rows", "sum.dim_IntList", (x, [1])
    yield "sum of columns", "sum.dim_IntList", (x, [0])
    yield "argmax", "argmax.default", (x, 1)
    yield "cumsum", "cumsum.default", (x, 1)
    yield "softmax", "softmax.int", (x, 1)
    yield "layer_norm", "layer_norm.default", (x, [columns], row, row)
    yield "linear", "linear.default", (x, torch.randn(columns, columns), row)
    yield "mm", "mm.default", (x, torch.randn(columns, columns))
    yield "conv2d", "conv2d.default", (image, torch.randn(channels, channels, 3, 3))
    yield "max_pool2d", "max_pool2d.default", (image, [3, 3], [2, 2])
    yield "attention", "scaled_dot_product_attention.default", (heads, heads, heads)


def microseconds(call: Callable[[], object], wait: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        wait()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times) / CALLS


def compare(op: str, arguments: tuple[Any, ...], device: str) -> tuple[float, float]:
    def move(tensor: torch.Tensor) -> taper.Tensor:
        return taper.from_dlpack(tensor).to(device)

    name, overload = op.split(".")
    ours = pytree.tree_map_only(torch.Tensor, move, arguments)
    theirs = pytree.tree_map_only(torch.Tensor, torch.Tensor.cuda, arguments)
    function = getattr(getattr(torch.ops.aten, name), overload)
    return (
        microseconds(
            partial(taper.ops.call, f"aten::{op}", *ours), partial(taper.synchronize, device)
        ),
        microseconds(partial(function, *theirs), torch.cuda.synchronize),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", nargs="?", default="cuda")
    device = parser.parse_args().device
    torch.backends.cudnn.allow_tf32 = False
    print("| Op | Small: taper | PyTorch | Large: taper | PyTorch |\n| --- |" + " ---: |" * 4)
    ratios = []
    for pair in zip(cases(32, 128), cases(4096, 2048), strict=True):
        times = [compare(op, arguments, device) for _, op, arguments in pair]
        ratios.append([theirs / ours for ours, theirs in times])
        print(f"| {pair[0][0]} |" + "".join(f" {a:.1f} | {b:.1f} |" for a, b in times))
    small, large = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(
        f"\nMicroseconds. Geometric means: {small:.2f}x PyTorch when small, {large:.2f}x when large"
    )


if __name__ == "__main__":
    with torch.inference_mode():
        main()
