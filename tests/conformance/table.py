"""The page docs/ops.md."""

import collections
import textwrap

import torch
from samples import ROWS
from watcher import Tally

REQUIRED_DTYPES = ("float32", "int64", "bool")
COLUMNS = (*REQUIRED_DTYPES, "complex64")

INTRODUCTION = """\
# Ops

taper has these {rows} overloads. `scripts/check-all conformance` writes this page, by running the
OpInfo samples of PyTorch {version} through both libraries: as they are, with gaps between elements,
with NaN and infinity, and with the arguments that PyTorch refuses. In-place forms and overloads for
numbers take their op's samples, and recurrent and attention layers take those of PyTorch's modules.

A call passes if both libraries refuse it, or if they agree on shapes, dtypes, which results are
views, what is written to the arguments, and values. A refusal by taper alone is a failure, and so
is a known difference. Values agree by these rules:

- They are within `torch.testing.assert_close`'s default tolerance of PyTorch's result.
- Failing that, they are compared with PyTorch's float64 result. The error must be within the same
  tolerance, or at most twice PyTorch's own largest error in float32. For matrix products and
  convolutions, the tolerance is relative to the sum of the terms' sizes.
- An unstable sort may put equal elements in any order.
- In a Fourier transform, NaN and infinity count as one value.
- Random and uninitialised values are not compared.

| dtype | Calls | Passed | Overloads reached | Of those, below 99% |
| --- | --- | --- | --- | --- |
{totals}

Complex tensors work in views, copies, indexing, sums, matrix products, Fourier transforms and basic
arithmetic. Other ops refuse them. `conj` gives a copy, and there is no complex32.

## Known differences

{differences}

## Passes for each overload

The notes are numbers in the list above. No sample reaches the overloads marked "no sample".

| Op | {columns} | Notes |
| --- | --- | --- | --- | --- | --- |
{table}
"""


def page(tally: Tally) -> str:
    failed = collections.Counter((failure.row, failure.dtype) for failure in tally.failures)
    passed = tally.calls - failed
    reasons = sorted({failure.reason for failure in tally.failures if failure.reason})
    notes = collections.defaultdict(set)
    for failure in tally.failures:
        if failure.reason:
            notes[failure.row].add(reasons.index(failure.reason) + 1)

    def total_line(dtype: str) -> str:
        keys = [key for key in tally.calls if key[1] == dtype]
        calls, passes = (sum(counts[key] for key in keys) for counts in (tally.calls, passed))
        below = sum(passed[key] < 0.99 * tally.calls[key] for key in keys)
        return f"| {dtype} | {calls:,} | {passes:,} | {len(keys)} | {below} |"

    def row_line(row: str) -> str:
        keys = [(row, dtype) for dtype in COLUMNS]
        cells = [f"{passed[key]}/{tally.calls[key]}" if tally.calls[key] else "" for key in keys]
        note = ", ".join(map(str, sorted(notes[row]))) if any(cells) else "no sample"
        return f"| `{row.removeprefix('aten::')}` | {' | '.join(cells)} | {note} |"

    rows = sorted(row for row in ROWS if not row.startswith("taper::"))
    return INTRODUCTION.format(
        rows=len(rows),
        version=torch.__version__.partition("+")[0],
        totals="\n".join(map(total_line, COLUMNS)),
        differences="\n".join(
            textwrap.fill(f"{number}. {reason}", 100, subsequent_indent="   ")
            for number, reason in enumerate(reasons, 1)
        ),
        columns=" | ".join(COLUMNS),
        table="\n".join(map(row_line, rows)),
    )
