"""The known differences from PyTorch. A call that shows one still counts as a failure."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from judge import Call, Verdict


@dataclass(frozen=True)
class Difference:
    reason: str
    verdict: Verdict
    names: str  # a pattern for the whole of the op's name
    message: str = ""  # a pattern for a part of the error
    condition: Callable[[Call], bool] = lambda call: True


def has_infinity(call: Call) -> bool:
    return any(tensor.isinf().any() for tensor in call.tensors)


def has_nan(call: Call) -> bool:
    return any(tensor.isnan().any() for tensor in call.tensors)


def is_not_finite(call: Call) -> bool:
    return has_infinity(call) or has_nan(call)


DIFFERENCES = [
    Difference(
        "Where a signal holds NaN or infinity, which parts of its transform are NaN depends on the "
        "order of the arithmetic, and kissfft's is not MKL's.",
        Verdict.WRONG,
        r"_?fft_.*|i?stft",
        condition=is_not_finite,
    ),
    Difference(
        "The mean that a norm returns for a row with an infinity is that infinity. PyTorch's "
        "running mean makes it NaN.",
        Verdict.WRONG,
        r"native_(layer|group)_norm",
        condition=has_infinity,
    ),
    Difference(
        "A query with NaN or infinity gives NaN or zeros. PyTorch's two CPU kernels disagree with "
        "each other on which.",
        Verdict.WRONG,
        r"_?scaled_dot_product_.*",
        condition=is_not_finite,
    ),
    Difference(
        "Slices with NaN sort last. PyTorch's comparison gives them no defined place.",
        Verdict.WRONG,
        r"unique_dim",
        condition=has_nan,
    ),
    Difference(
        "For p = 0, a difference that is NaN counts as 1, and for p = infinity it gives NaN. "
        "PyTorch gives NaN for the first, and ignores it in the second.",
        Verdict.WRONG,
        r"cdist|_cdist_forward",
        condition=lambda call: is_not_finite(call) and call.argument("p") in (0, math.inf),
    ),
    Difference(
        "The nuclear and spectral norms need singular values, which taper does not compute.",
        Verdict.REFUSED,
        r".*norm",
        "no singular values",
    ),
    Difference("taper has no complex32.", Verdict.REFUSED, r".*", "complex32"),
    Difference(
        "taper reduces tensors of more than 64 dimensions, which PyTorch refuses.",
        Verdict.ACCEPTED,
        r".*",
        "up to 64 dims",
    ),
    Difference(
        "taper takes any strides, where PyTorch asks for a contiguous tensor.",
        Verdict.ACCEPTED,
        r".*",
        "is_contiguous|must be contiguous",
    ),
]


def reason_for(call: Call, verdict: Verdict, detail: str) -> str | None:
    for difference in DIFFERENCES:
        if (
            difference.verdict == verdict
            and re.fullmatch(difference.names, call.name)
            and re.search(difference.message, detail)
            and difference.condition(call)
        ):
            return difference.reason
    return None
