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
    only_on_gpus: bool = False


def has_infinity(call: Call) -> bool:
    return any(tensor.isinf().any() for tensor in call.tensors)


def has_nan(call: Call) -> bool:
    return any(tensor.isnan().any() for tensor in call.tensors)


def is_not_finite(call: Call) -> bool:
    return has_infinity(call) or has_nan(call)


def unpools_rival_values(call: Call) -> bool:
    """Whether the order of the writes decides the result."""
    values, indices = (tensor.flatten(-int(call.name[-2])) for tensor in call.tensors)
    blank = values.new_zeros(*values.shape[:-1], int(indices.max()) + 1)
    forwards = blank.scatter(-1, indices, values).gather(-1, indices)
    return not forwards.allclose(values, rtol=0, atol=0, equal_nan=True)


DIFFERENCES = [
    Difference(
        "On a GPU, any of the values with one index may win, as in PyTorch there.",
        Verdict.WRONG,
        r"max_unpool[23]d",
        condition=unpools_rival_values,
        only_on_gpus=True,
    ),
    Difference(
        "Where a signal holds NaN or infinity, it may spread to other numbers of the transform "
        "than in PyTorch, because the libraries skip different products with 0.",
        Verdict.WRONG,
        r"_?fft_.*|i?stft",
        condition=is_not_finite,
    ),
    Difference(
        "The mean that comes with a norm or a variance is infinite if an element is. PyTorch's "
        "running mean mostly makes it NaN.",
        Verdict.WRONG,
        r"native_(layer|group)_norm|(var|std)_mean",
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
        "With large scores, the softmax magnifies their rounding, and a result can be "
        "up to 2e-5 from PyTorch's.",
        Verdict.WRONG,
        r"scaled_dot_product_attention",
        r"absolute difference: 1\.\d+e-05",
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
        "In antialiased resizing, the libraries differ on whether NaN or infinity reaches a result "
        "in which its weight is 0.",
        Verdict.WRONG,
        r"_upsample_.*_aa",
        condition=is_not_finite,
    ),
    Difference(
        "taper refuses the singular values of a matrix with an infinity. PyTorch gives NaN.",
        Verdict.REFUSED,
        r"linalg_(svdvals|norm|matrix_norm)",
        "finite numbers",
    ),
    Difference(
        "`_unsafe_index` takes masks, as `index` does.", Verdict.ACCEPTED, "_unsafe_index", "Bool"
    ),
    Difference(
        "taper takes any strides, where PyTorch asks for a contiguous tensor.",
        Verdict.ACCEPTED,
        r".*",
        "is_contiguous|must be contiguous",
    ),
]


def reason_for(call: Call, verdict: Verdict, detail: str, device: str) -> str | None:
    for difference in DIFFERENCES:
        if (
            difference.verdict == verdict
            and not (difference.only_on_gpus and device == "cpu")
            and re.fullmatch(difference.names, call.name)
            and re.search(difference.message, detail)
            and difference.condition(call)
        ):
            return difference.reason
    return None
