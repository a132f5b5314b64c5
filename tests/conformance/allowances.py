"""The rules by which values may differ from PyTorch's, and the comparison within rounding."""

import enum
import re
from typing import Any

import torch
from calls import Call, Run
from torch.testing._comparison import default_tolerances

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
    NAN_ORDER = (
        "`mode`, and `unique` of more than 16 slices, agree with PyTorch's result for NaN as the "
        "largest value. Its own sort has no order for NaN, and so may also part equal values."
    )
    SPREAD = (
        "Where a Fourier transform's line has NaN or infinity, each number with such a term is not "
        "finite, and the others are right or not finite. Which they are depends on the library."
    )
    EXACT = "A value is within the tolerance of PyTorch's float64 result."
    TERMS = (
        "A matrix product or a convolution is within 1e-5 of the float64 result, plus 4 epsilons "
        "of the sum of its terms' sizes."
    )
    SCORES = (
        "Attention is within 1e-5 of the float64 result, plus the effect of each score being off "
        "by 1 epsilon of the sum of its terms' sizes. PyTorch's two kernels differ by as much."
    )
    ROUNDING = (
        "A value's distance from the float64 result is at most twice the largest such distance in "
        "PyTorch's float32 result."
    )
    CONDITION = (
        "A result of linear algebra differs from PyTorch's by at most 4 times as much as PyTorch's "
        "does when the elements of the arguments move by an epsilon."
    )
    BASES = (
        "Singular vectors and eigenvectors, whose signs and bases are free, rebuild the matrix and "
        "are orthonormal, or of length 1 for `eig`, within 8 epsilons of the norm for each row."
    )
    SPOILED_MATRIX = (
        "How NaN or infinity spreads in a factorization depends on the LAPACK, so only the results "
        "for the other matrices of the batch are compared."
    )
    NO_CONVERGENCE = (
        "For a matrix with an infinity, PyTorch's LAPACK gives NaN or fails to converge, which "
        "changes with a transposition or the order of the rows. Where it fails, taper must give "
        "NaN for that matrix, and PyTorch's results for the others."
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
    PER_TENSOR = (
        "Fake quantization by channel agrees with PyTorch's of each channel alone. Its kernel for "
        "channels converts infinity to an integer, which C++ leaves undefined."
    )
    VECTOR_WIDTH = (
        "A result agrees with PyTorch's for the same values in other lanes of its vectors. They "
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
    """How far attention moves if each score is off by an epsilon of its terms' total size."""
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
    # A run in float64 would draw other random numbers, but for attention's dropout.
    if torch.Tag.nondeterministic_seeded in call.op.tags and not ATTENTION.fullmatch(call.name):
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
