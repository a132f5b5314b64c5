"""Runs one call of an op in both PyTorch and taper, and compares all that a caller could see."""

import enum
import zlib
from dataclasses import dataclass

import torch
from allowances import Allowance, check_within_rounding, widest
from calls import Call, Run, describe
from linear_algebra_rules import despite_infinity
from open_choices import settle_open_choices, settle_slices_with_nan
from torch.utils.dlpack import from_dlpack

import taper

UNINITIALIZED = {
    "empty",
    "empty_like",
    "empty_permuted",
    "empty_strided",
    "new_empty",
    "new_empty_strided",
    "resize_",
    "resize_as_",
}


class Verdict(enum.Enum):
    PASSED = "passed"
    REFUSED = "refused"  # only taper gave an error
    ACCEPTED = "accepted"  # only PyTorch gave an error
    WRONG = "wrong"


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    detail: str = ""
    allowance: Allowance | None = None  # the widest one that a call needed to pass


def check_forms(actual: Run, expected: Run) -> None:
    assert len(actual.results) == len(expected.results), "the number of results differs"
    for ours, theirs in zip(actual.results, expected.results, strict=True):
        problem = f"expected {describe(theirs)}, got {describe(ours)}"
        if theirs is None:
            continue  # a result that was not asked for
        assert type(ours) is type(theirs), problem
        if isinstance(theirs, torch.Tensor):
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), problem
            if theirs.numel() > 0 and not (theirs.is_conj() or theirs.is_neg()):
                is_view = expected.is_view(theirs)
                assert actual.is_view(ours) == is_view, (
                    f"expected a {'view' if is_view else 'copy'}"
                )


def check_contents(actual: Run, expected: Run) -> Allowance | None:
    try:
        return check_within_rounding(actual, expected)
    except AssertionError:
        allowance = settle_open_choices(actual, expected)
        if allowance is None:
            raise
    return widest([allowance, check_within_rounding(actual, expected)])


def seed_both(call: Call) -> None:
    seed = zlib.crc32(str(call).encode())
    torch.default_generator.manual_seed(seed)
    taper.manual_seed(seed)


def check_generators() -> None:
    ours = from_dlpack(taper.ops.call("aten::rand", [2]))
    assert torch.equal(ours, torch.rand(2)), "the next random numbers differ"


def judge(call: Call, device: str = "cpu") -> Judgement:
    if torch.Tag.nondeterministic_seeded not in call.op.tags:
        return compare(call, device, None)
    with torch.random.fork_rng(devices=[]):
        seed_both(call)
        return compare(call, device, torch.get_rng_state())


def judge_acceptance(actual: Run, complaint: str) -> Judgement:
    """For a call that only PyTorch gave an error for."""
    results = despite_infinity(actual, complaint)
    if results is None:
        return Judgement(Verdict.ACCEPTED, complaint)
    expected = Run(actual.call)
    expected.results = results
    for tensor in actual.call.tensors:
        expected.storage_of(tensor)
    try:
        check_forms(actual, expected)
        check_contents(actual, expected)
    except AssertionError as error:
        return Judgement(Verdict.WRONG, " ".join(str(error).split()))
    return Judgement(Verdict.PASSED, allowance=Allowance.NO_CONVERGENCE)


def compare(call: Call, device: str, random_state: torch.Tensor | None) -> Judgement:
    expected, complaint = None, ""
    try:
        expected = Run(call).in_pytorch()
    except (RuntimeError, IndexError, ValueError, TypeError) as error:
        complaint = str(error).partition("\n")[0]
    try:
        actual = Run(call).in_taper() if device == "cpu" else Run(call).on_device(device)
    except AssertionError as error:
        return Judgement(Verdict.WRONG, str(error))
    except (taper.Error, TypeError) as error:
        return Judgement(Verdict.PASSED if expected is None else Verdict.REFUSED, str(error))
    if expected is None:
        return judge_acceptance(actual, complaint)
    is_random = random_state is not None and not torch.equal(random_state, torch.get_rng_state())
    reordered = settle_slices_with_nan(expected)
    try:
        check_forms(actual, expected)
        # A GPU has random numbers of its own.
        if call.name in UNINITIALIZED or (is_random and device != "cpu"):
            return Judgement(Verdict.PASSED, allowance=Allowance.UNDEFINED)
        if is_random:
            check_generators()
            seed_both(call)  # for the run in float64
        return Judgement(
            Verdict.PASSED, allowance=widest([reordered, check_contents(actual, expected)])
        )
    except AssertionError as error:
        return Judgement(Verdict.WRONG, " ".join(str(error).split()))
