"""The page docs/ops.md."""

import collections
import textwrap

import torch
from allowances import Allowance
from gradient_judge import Check
from samples import ROWS
from watcher import GRADIENTS, Tally

REQUIRED_DTYPES = ("float32", "int64", "bool")
COLUMNS = (*REQUIRED_DTYPES, "complex64", GRADIENTS)

INTRODUCTION = """\
# Ops

taper has these {rows} overloads. `scripts/check-all conformance` writes this page, by running the
OpInfo samples of PyTorch {version} through both libraries: as they are, with gaps between elements,
with NaN and infinity, and with the arguments that PyTorch refuses. In-place forms and overloads for
numbers take their op's samples, and recurrent and attention layers take those of PyTorch's modules.
Ops that PyTorch has no samples for take those in `tests/conformance/written_samples.py`. The
`prepacked::` ops are compared with a linear layer or a convolution and a clamp, since this PyTorch
lacks XNNPACK.

A call passes if both libraries refuse it, or if they agree on shapes, dtypes, which results are
views, what is written to the arguments, and values. A refusal by taper alone is a failure, and so
is a known difference. A random op must give PyTorch's values for the same seed, and leave the
generator in the same state.

| dtype | Calls | Passed | Overloads reached | Of those, below 99% |
| --- | --- | --- | --- | --- |
{totals}

Complex tensors work in views, copies, indexing, sums, matrix products, Fourier transforms and basic
arithmetic. Other ops refuse them. `conj` gives a copy, and there is no complex32.

## When values agree

Values must be within `torch.testing.assert_close`'s default tolerance of PyTorch's, with NaN and
infinity in the same places. These rules let a call pass otherwise. Each call counts under the last
rule that it needs.

| Rule | Calls | Most are of |
| --- | --- | --- |
{allowances}

## When gradients agree

A call that passes is also differentiated in both libraries towards random cotangents, unless NaN or
infinity was put into it or a tie decided its result. That is done for each float32 or complex64
argument that PyTorch has a derivative for, and again in float64, where a quarter of the calls
are differentiated twice. The tolerances are the same defaults. Singular vectors and eigenvectors
count by the magnitudes of their elements.

| Check | Calls |
| --- | --- |
{checks}

## Known differences

No sample shows these:

- Causal attention ignores NaN in a key that is hidden, as PyTorch's flash kernel does and its other
  kernel does not. NaN in a hidden value reaches all queries, also beyond that kernel's 512 keys.
- In float16 and bfloat16, `log_softmax` and the losses built on it round once. PyTorch also rounds
  the sum on the way, and so lies further from the exact result.
- The `storage_offset` of an empty view never lies beyond its storage.
- `view` does not turn another dtype into bool.

{differences}

## Passes for each overload

A note is the number of a known difference. No sample reaches the overloads marked "no sample".

| Op | {columns} | Notes |
| --- | --- | --- | --- | --- | --- | --- |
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

    def allowance_line(allowance: Allowance) -> str:
        counts = collections.Counter[str]()
        for (needed, row), count in tally.allowed.items():
            if needed == allowance:
                counts[row.removeprefix("aten::").partition(".")[0]] += count
        most = sorted(counts, key=lambda name: (-counts[name], name))[:3]
        names = ", ".join(f"`{name}`" for name in most)
        return f"| {allowance.value} | {counts.total():,} | {names} |"

    listed = "\n".join(
        textwrap.fill(f"{number}. {reason}", 100, subsequent_indent="   ")
        for number, reason in enumerate(reasons, 1)
    )
    rows = sorted(row for row in ROWS if not row.startswith("taper::"))
    return INTRODUCTION.format(
        rows=len(rows),
        version=torch.__version__.partition("+")[0],
        totals="\n".join(map(total_line, COLUMNS)),
        allowances="\n".join(map(allowance_line, Allowance)),
        checks="\n".join(f"| {check.value} | {tally.checks[check]:,} |" for check in Check),
        differences=f"Samples show these:\n\n{listed}" if reasons else "The samples show no other.",
        columns=" | ".join(COLUMNS),
        table="\n".join(map(row_line, rows)),
    )
