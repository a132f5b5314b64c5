"""The known differences from PyTorch. A call that shows one still counts as a failure."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from calls import Call
from gradient_judge import ONLY_TAPER_FITS
from judge import Verdict


@dataclass(frozen=True)
class Difference:
    reason: str
    verdict: Verdict
    names: str  # a pattern for the whole of the op's name
    message: str = ""  # a pattern for a part of the error
    condition: Callable[[Call], bool] = lambda call: True
    only_on_gpus: bool = False


def is_not_finite(call: Call) -> bool:
    return not all(tensor.isfinite().all() for tensor in call.tensors)


def unpools_rival_values(call: Call) -> bool:
    """Whether the order of the writes decides the result."""
    values, indices = (tensor.flatten(-int(call.name[-2])) for tensor in call.tensors)
    blank = values.new_zeros(*values.shape[:-1], int(indices.max()) + 1)
    forwards = blank.scatter(-1, indices, values).gather(-1, indices)
    return not forwards.allclose(values, rtol=0, atol=0, equal_nan=True)


DIFFERENCES = [
    Difference(
        "A symmetric matrix with NaN has no eigenvalues. PyTorch throws too, but not always.",
        Verdict.REFUSED,
        r"_?linalg_(eig(vals)?h|pinv|matrix_rank)",
        message="has non-finite values",
        condition=is_not_finite,
    ),
    Difference(
        "On a GPU, any of the values with one index may win, as in PyTorch there.",
        Verdict.WRONG,
        r"max_unpool[23]d",
        condition=unpools_rival_values,
        only_on_gpus=True,
    ),
    Difference(
        "On a GPU, a key that is hidden from a query cannot make its result NaN.",
        Verdict.WRONG,
        r"_?scaled_dot_product_.*",
        condition=is_not_finite,
        only_on_gpus=True,
    ),
]


GRADIENT_DIFFERENCES = [
    Difference(
        "taper's gradient fits finite differences, and PyTorch's does not. PyTorch passes a "
        "gradient through in-place logical ops, disregards the storage offset in "
        "`as_strided_scatter`, takes the old noise in `rrelu_with_noise_functional`, has other "
        "bins in the gradient of `ps_roi_pool` than in its result, leaves out the scale of "
        "`native_dropout` if `train` is None, and derives some backward ops as parts of their "
        "forward ones.",
        Verdict.WRONG,
        r"logical_(and|or|xor|not)_|as_strided_scatter|rrelu_with_noise_functional"
        r"|native_(layer|group)_norm_backward|embedding_dense_backward|ps_roi_pool|native_dropout",
        message=ONLY_TAPER_FITS,
    ),
    Difference(
        "With `scale_grad_by_freq`, a row's gradient is divided by how often its index comes, as "
        "in `embedding`. PyTorch's CPU kernel for bags may take the count of another index.",
        Verdict.WRONG,
        r"_?embedding_bag(_forward_only)?",
        condition=lambda call: call.argument("scale_grad_by_freq"),
    ),
    Difference(
        "With `scale_grad_by_freq`, the second derivative of `embedding` is scaled as the first "
        "is. PyTorch's is not.",
        Verdict.WRONG,
        "embedding",
        message="the second derivative",
        condition=lambda call: call.argument("scale_grad_by_freq"),
    ),
    Difference(
        "With `scale_grad_by_freq`, the gradient of a sparse `embedding` is that of a dense one. "
        "PyTorch refuses it.",
        Verdict.WRONG,
        "embedding",
        message="PyTorch has no derivative",
        condition=lambda call: call.argument("scale_grad_by_freq") and call.argument("sparse"),
    ),
    Difference(
        "At a pixel's centre or the border, sampling has a kink, and either slope is right. Of "
        "100,000 coordinates or more, one or two lie on one within rounding, and get the other.",
        Verdict.WRONG,
        "grid_sampler_3d",
        message=r"by input 1 differs in [12] of \d{6,} ",
    ),
    Difference(
        "The incomplete gamma functions of a negative order are NaN, and so are their gradients. "
        "PyTorch's gradients are numbers there.",
        Verdict.WRONG,
        r"igammac?_?|special_gammaincc?",
        message=r"got \[nan",
        condition=lambda call: bool((call.args[0] < 0).any()),
    ),
    Difference(
        "The second derivative of weight norm is that of its formula. PyTorch's fused kernel takes "
        "the norms for constants there.",
        Verdict.WRONG,
        r"_weight_norm(_interface)?",
        message="the second derivative",
    ),
    Difference(
        "`box_iou_rotated` has no derivative. PyTorch warns of that, and gives no gradient.",
        Verdict.REFUSED,
        "box_iou_rotated",
    ),
]


def reason_for_gradients(call: Call, verdict: Verdict, detail: str) -> str | None:
    return reason_for(call, verdict, detail, "cpu", GRADIENT_DIFFERENCES)


def reason_for(
    call: Call, verdict: Verdict, detail: str, device: str, known: list[Difference] = DIFFERENCES
) -> str | None:
    for difference in known:
        if (
            difference.verdict == verdict
            and not (difference.only_on_gpus and device == "cpu")
            and re.fullmatch(difference.names, call.name)
            and re.search(difference.message, detail)
            and difference.condition(call)
        ):
            return difference.reason
    return None
