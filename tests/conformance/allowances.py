"""Compares the values of two runs, and says which rule, if any, they needed to agree."""

import enum
import math
import re
from typing import Any

import torch
from calls import Call, Run
from torch.testing._comparison import default_tolerances

UNSTABLE = {"argsort", "kthvalue", "nanmedian", "sort", "topk"}
TRANSFORMS = re.compile(r"_fft_.2.|fft_i?[rh]?fft[2n]?|i?stft")
SUMS_OF_PRODUCTS = re.compile(
    r"(add|badd)?b?m[mv]_?|v?dot|inner|(bi)?linear|matmul|einsum|tensordot"
    r"|_?conv(olution(_mode|_backward)?|(_transpose)?\dd)"
)
WIDER = {torch.float32: torch.float64, torch.complex64: torch.complex128}
ATTENTION = re.compile(r"_?scaled_dot_product_.*")


class Allowance(enum.Enum):
    """Each value is its line in docs/ops.md. A call counts under the last one that it needs."""

    UNDEFINED = "The values are uninitialised, and are not compared."
    TIES = "An unstable sort or selection picks another of several equal elements."
    EXACT = "A value is within the tolerance of PyTorch's float64 result."
    TERMS = (
        "In a matrix product or a convolution, the relative part of that tolerance is 4 "
        "epsilons of the sum of the terms' sizes."
    )
    SCORES = (
        "In attention, it is what one epsilon of the sum of each score's terms makes of the "
        "result. PyTorch's two kernels differ from each other by as much."
    )
    ROUNDING = (
        "Its distance from the float64 result is at most twice the largest in PyTorch's own "
        "float32 result."
    )
    OTHER_KERNEL = (
        "Attention agrees with PyTorch's result for the same values, made contiguous and with the "
        "mask written out. That picks another of its kernels, of which one gives zeros for NaN if "
        "the keys do not fill a vector register."
    )
    WITHOUT_ONEDNN = (
        "GELU agrees with PyTorch's result without oneDNN, which it uses only for contiguous "
        "tensors, and which gives NaN for infinity."
    )
    VECTOR_WIDTH = (
        "It agrees with PyTorch's result for the same values in other lanes of its vectors. They "
        "decide whether `_add_relu` keeps a NaN, and whether a norm's mean keeps an infinity."
    )


def widest(allowances: list[Allowance | None]) -> Allowance | None:
    return max(filter(None, allowances), key=list(Allowance).index, default=None)


def comparable(theirs: Any, *others: Any) -> list[Any]:
    """Of a complex number with NaN or infinity in one part, the other must still be compared."""
    is_split = torch.is_tensor(theirs) and theirs.is_complex() and not theirs.isfinite().all()
    return [
        torch.view_as_real(each.resolve_conj()) if is_split else each for each in (theirs, *others)
    ]


def check_values(actual: Any, expected: Any) -> None:
    expected, actual = comparable(expected, actual)
    if isinstance(expected, torch.Tensor):
        if not torch.equal(actual, expected):
            torch.testing.assert_close(actual, expected, equal_nan=True)
    else:
        assert actual == expected or (actual != actual and expected != expected), (
            f"expected {expected}, got {actual}"
        )


def widened(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(WIDER.get(tensor.dtype, tensor.dtype), copy=True)


def score_rounding(call: Call, exact: torch.Tensor) -> torch.Tensor:
    """How far attention moves if each score is off by one epsilon of the sum of its terms' sizes."""
    query, key, value = (call.argument(name).double() for name in ("query", "key", "value"))
    if query.dim() > 2 and key.dim() > 2 and 1 < key.size(-3) < query.size(-3):
        key, value = (x.repeat_interleave(query.size(-3) // x.size(-3), -3) for x in (key, value))
    mask, scale = call.argument("attn_mask"), call.argument("scale") or query.size(-1) ** -0.5
    # With the identity for values, attention gives its weights.
    weights = torch.nn.functional.scaled_dot_product_attention(
        query,
        key,
        torch.eye(key.size(-2), dtype=torch.float64),
        None if mask is None else widened(mask),
        is_causal=call.argument("is_causal"),
        scale=scale,
    )
    shifts = weights * (query.abs() @ key.abs().mT) * abs(scale) * torch.finfo(torch.float32).eps
    return (shifts.unsqueeze(-1) * (value.unsqueeze(-3) - exact.unsqueeze(-2)).abs()).sum(-2)


def rounding_allowance(call: Call, index: int, ours: Any, theirs: Any) -> Allowance | None:
    """Two correct float32 results can differ by more than either differs from the exact one."""
    if getattr(theirs, "dtype", None) not in WIDER:
        return None
    # A transform would convert integers to float32.
    is_real_signal = TRANSFORMS.fullmatch(call.name) and not call.tensors[0].is_complex()
    widen = (lambda x: x.to(torch.float64, copy=True)) if is_real_signal else widened
    try:
        exact = Run(call, widen).in_pytorch().observed[index]
    except RuntimeError:
        return None
    theirs, ours, exact = comparable(theirs, ours, exact)
    rtol, atol = default_tolerances(ours.dtype)
    bounds = {Allowance.EXACT: atol + rtol * exact.abs()}
    if SUMS_OF_PRODUCTS.fullmatch(call.name):
        # Rounding errors follow the size of the terms, however much of them cancels.
        terms = Run(call, lambda x: widened(x).abs()).in_pytorch().observed[index]
        bounds[Allowance.TERMS] = atol + 4 * torch.finfo(ours.dtype).eps * terms.abs()
    if ATTENTION.fullmatch(call.name) and index == 0 and not call.argument("dropout_p"):
        bounds[Allowance.SCORES] = atol + score_rounding(call, exact)
    bounds[Allowance.ROUNDING] = 2 * (theirs - exact).abs().nan_to_num(0, 0).max()
    is_near = ours.isclose(theirs, rtol, atol, equal_nan=True)
    # NaN and infinity must be where PyTorch has them, but a partial product may underflow.
    if call.name == "prod":
        is_near |= ours == exact
    for allowance, bound in bounds.items():
        is_near |= theirs.isfinite() & bound.isfinite() & ((ours - exact).abs() <= bound)
        if is_near.all():
            return allowance
    return None


def check_within_rounding(actual: Run, expected: Run) -> Allowance | None:
    needed = []
    for index, (ours, theirs) in enumerate(zip(actual.observed, expected.observed, strict=True)):
        try:
            if theirs is not None:
                check_values(ours, theirs)
        except AssertionError:
            needed.append(rounding_allowance(actual.call, index, ours, theirs))
            if needed[-1] is None:
                raise
    return widest(needed)


def settle_ties(run: Run) -> None:
    """Any of several equal elements may be chosen, so this replaces indices by their elements."""
    call = run.call
    source, dim, indices = call.argument("self"), call.argument("dim"), run.results[-1]
    if call.argument("stable") or source.dim() == 0 or indices.numel() == 0:
        return
    indices = indices if indices.dim() == source.dim() else indices.unsqueeze(dim)
    assert indices.min() >= 0 and indices.max() < source.size(dim), "an index is out of range"
    assert indices.sort(dim).values.diff(dim=dim).all(), "an index comes twice"
    run.results[-1] = source.gather(dim, indices)
    if call.argument("sorted") is False:
        run.results = [result.sort(dim).values for result in run.results]


def with_other_kernel(call: Call) -> Call:
    """The same attention, on contiguous operands and with an explicit mask."""
    named = {each.name: call.argument(each.name) for each in call.op._schema.arguments}
    query, key, value = (named.pop(name).contiguous() for name in ("query", "key", "value"))
    if named["attn_mask"] is None:
        hidden = query.new_full((query.size(-2), key.size(-2)), -math.inf)
        named["attn_mask"] = hidden.triu(1) if named["is_causal"] else torch.zeros_like(hidden)
        named["is_causal"] = False
    return Call(call.op, (query, key, value), named)


def add_relu_in_vectors(call: Call) -> torch.Tensor:
    """Repeats each element, so that none is left for the loop that follows the vectors."""
    operands = torch.broadcast_tensors(*map(torch.as_tensor, call.args[:2]))
    repeated = [each.unsqueeze(-1).repeat_interleave(64, -1) for each in operands]
    return torch._add_relu(*repeated, alpha=call.argument("alpha"))[..., 0]


def means_of_reversed_rows(call: Call, rows: int) -> torch.Tensor:
    source = call.args[0]
    reverse = source.reshape(rows, -1).flip(1).view(source.shape)
    return Run(Call(call.op, (reverse, *call.args[1:]), call.kwargs)).in_pytorch().results[1]


def settle_open_choices(actual: Run, expected: Run) -> Allowance | None:
    """Makes the runs agree in what PyTorch leaves open for this op, and names the rule."""
    call = actual.call
    if call.name in UNSTABLE and call.argument("dim") is not None:
        settle_ties(actual)
        settle_ties(expected)
        return Allowance.TIES
    if call.name in ("gelu", "gelu_"):
        with torch.backends.mkldnn.flags(enabled=False):
            other = Run(call).in_pytorch()
        expected.results, expected.storages = other.results, other.storages
        return Allowance.WITHOUT_ONEDNN
    if call.name in ("_add_relu", "_add_relu_"):
        expected.results[0].copy_(add_relu_in_vectors(call))
        return Allowance.VECTOR_WIDTH
    if call.name in ("native_layer_norm", "native_group_norm"):
        expected.results[1] = means_of_reversed_rows(call, expected.results[1].numel())
        return Allowance.VECTOR_WIDTH
    if ATTENTION.fullmatch(call.name) and not call.argument("dropout_p"):
        expected.results = Run(with_other_kernel(call)).in_pytorch().results
        return Allowance.OTHER_KERNEL
    return None


def check_contents(actual: Run, expected: Run) -> Allowance | None:
    try:
        return check_within_rounding(actual, expected)
    except AssertionError:
        allowance = settle_open_choices(actual, expected)
        if allowance is None:
            raise
    return widest([allowance, check_within_rounding(actual, expected)])
