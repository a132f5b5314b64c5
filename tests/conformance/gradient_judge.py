"""Compares a call's gradients with PyTorch's, and in float64 with finite differences."""

import contextlib
import enum
from dataclasses import dataclass, field

import torch
from derivatives import (
    PYTORCH,
    TAPER,
    Library,
    Outcome,
    Point,
    differentiate,
    terms_of_loss,
)
from judge import Verdict
from linear_algebra_rules import NUDGES, is_on_lapack
from torch.testing._comparison import default_tolerances

import taper

STEP = 1e-6
DIRECTIONS = 2
ONLY_TAPER_FITS = "; only taper's fits finite differences"


class Check(enum.Enum):
    """Each value is its line in docs/ops.md."""

    CONSTANT = "No result requires grad, in either library."
    GRADIENT = "The same results require grad as in PyTorch, and the gradients agree with its."
    ROUNDING = (
        "Of those, the float32 gradients needed this bound: their distance from PyTorch's float64 "
        "gradient is at most 4 times the largest such distance in its float32 one, or 32 epsilons "
        "of the largest element."
    )
    CONDITION = (
        "Of those, linear algebra needed this bound: 4 times as much as PyTorch's derivative "
        "changes when the elements of the arguments move by an epsilon."
    )
    UNDEFINED = "Of those, PyTorch's gradient has NaN where taper's has a number."
    DIFFERENCES = (
        f"In float64, {DIRECTIONS} random directional derivatives agree with central differences "
        "of taper's own results, within 1e-5 of the size of their terms."
    )
    KINK = "That check is left out, because PyTorch's gradient fails it too, as at a kink."
    SECOND = "In float64, second derivatives agree with PyTorch's."
    BEYOND = "PyTorch has no derivative, and taper has none or one that passes finite differences."


@dataclass
class GradientJudgement:
    verdict: Verdict = Verdict.PASSED
    detail: str = ""
    checks: set[Check | None] = field(default_factory=set)  # those that it passed


def in_pytorch(point: Point, wanted: list[int], twice: bool = False) -> Outcome | None:
    with contextlib.suppress(RuntimeError, IndexError, ValueError, TypeError):
        return differentiate(PYTORCH, point, wanted, twice)
    return None


def reference(point: Point) -> tuple[list[int], Outcome | None]:
    """For as many inputs as PyTorch has a derivative for."""
    if outcome := in_pytorch(point, point.inexact):
        return point.inexact, outcome
    wanted = [place for place in point.inexact if in_pytorch(point, [place])]
    return wanted, in_pytorch(point, wanted) if wanted else None


def agree(ours: torch.Tensor, theirs: torch.Tensor) -> torch.Tensor:
    """An element that is NaN in PyTorch has no gradient to agree on."""
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), "a gradient's form differs"
    if torch.allclose(ours, theirs, *default_tolerances(theirs.dtype)):
        return torch.tensor(True)
    # Complex arithmetic turns an infinity into NaN or not, by the order of its steps.
    is_lost = ~theirs.isfinite() & ~ours.isfinite() & theirs.is_complex()
    return ours.isclose(theirs, *default_tolerances(theirs.dtype)) | theirs.isnan() | is_lost


def largest(tensor: torch.Tensor) -> float:
    return float(tensor.abs().nan_to_num(0, 0).max()) if tensor.numel() > 0 else 0


def fits_differences(
    library: Library, point: Point, gradients: dict[int, torch.Tensor], counted: list[bool]
) -> bool:
    for seed in range(DIRECTIONS):
        moves = point.direction(list(gradients), 10 + seed)
        try:
            ahead, behind = (
                terms_of_loss(library, point.moved(moves, step), counted) for step in (STEP, -STEP)
            )
        except RuntimeError:  # the step left the op's domain
            return False
        if ahead.shape != behind.shape:
            return False
        # A result that is infinite on both sides is a constant, as a mask makes it.
        slopes = ((ahead - behind) / (2 * STEP)).masked_fill(ahead == behind, 0)
        slope = sum((gradients[i] * point.seen(i, x).conj()).real.sum() for i, x in moves.items())
        rounding = 8 * torch.finfo(torch.float64).eps / STEP * ahead.nan_to_num(0, 0, 0).norm()
        if not abs(slopes.sum() - slope) <= 1e-7 + 1e-5 * slopes.norm() + rounding:
            return False
    return True


def has_kink(point: Point, counted: list[bool], seed: int) -> bool:
    """Whether taper's results have other slopes on the two sides of the point."""
    moves = point.direction(point.inexact, 10 + seed)
    behind, here, ahead = (
        terms_of_loss(TAPER, point.moved(moves, step), counted) for step in (-STEP, 0, STEP)
    )
    is_alike = behind.shape == here.shape == ahead.shape
    return not (is_alike and torch.allclose(ahead - here, here - behind, rtol=1e-3, atol=1e-12))


def check_beyond_pytorch(point: Point) -> None:
    """A result that requires no grad claims to be constant, so that is checked too."""
    with contextlib.suppress(taper.Error):
        ours = differentiate(TAPER, point, point.inexact)
        counted = [True] * len(ours.results)
        if counted and all(map(is_wide, ours.results)):
            gradients = dict(zip(point.inexact, ours.first, strict=True))
            kinks = (has_kink(point, counted, seed) for seed in range(DIRECTIONS))
            assert fits_differences(TAPER, point, gradients, counted) or any(kinks), (
                "PyTorch has no derivative, and taper's does not fit finite differences"
            )


def is_wide(tensor: torch.Tensor) -> bool:
    return tensor.dtype.to_real() == torch.float64


@dataclass
class Comparison:
    """Both libraries' derivatives at one point."""

    point: Point
    wanted: list[int]
    ours: Outcome
    theirs: Outcome

    def check(self, order: str, exact: Outcome | None = None) -> Check | None:
        """Of the "first" or the "second" derivatives. It names the bound that they needed."""
        needed = None
        for index, theirs in enumerate(getattr(self.theirs, order)):
            ours = getattr(self.ours, order)[index]
            wrong = ~agree(ours, theirs)
            if order == "second":
                # At a pole, the order of the steps decides between infinity and NaN.
                wrong = wrong & (ours.isfinite() | theirs.isfinite())
            if wrong.any() and exact is not None:
                true, epsilon = exact.first[index], torch.finfo(ours.dtype).eps
                bound = max(4 * largest(theirs - true), 32 * epsilon * largest(true))
                wrong &= ~((ours - true).abs() <= bound)
                needed = needed or Check.ROUNDING
            if wrong.any() and is_on_lapack(self.point.call):
                wrong &= ~((ours - theirs).abs() <= 4 * self.sensitivity(order, index))
                needed = Check.CONDITION
            assert not wrong.any(), (
                f"the {order} derivative by input {index} differs in {int(wrong.sum())} of "
                f"{wrong.numel()} elements of {ours.dtype}: expected "
                f"{theirs[wrong][:3].tolist()}, got {ours[wrong][:3].tolist()}"
            )
        return needed

    def sensitivity(self, order: str, index: int) -> float:
        points = map(self.point.nudged, range(NUDGES))
        others = filter(None, (in_pytorch(x, self.wanted, order == "second") for x in points))
        theirs = getattr(self.theirs, order)[index]
        return max((largest(getattr(x, order)[index] - theirs) for x in others), default=0)

    def fits(self, library: Library) -> bool:
        # An argument that neither library derives by, such as the boxes of regions, stays still.
        pairs = list(zip(self.wanted, self.ours.first, self.theirs.first, strict=True))
        moving = [each for each in pairs if each[1].any() or each[2].any()] or pairs[:1]
        gradients = {i: ours if library is TAPER else theirs for i, ours, theirs in moving}
        return fits_differences(library, self.point, gradients, self.theirs.require_grad)

    def check_differences(self) -> Check:
        if self.fits(TAPER):
            return Check.DIFFERENCES
        assert not self.fits(PYTORCH), "the gradient does not fit finite differences"
        return Check.KINK


def check_gradients(point: Point, twice: bool, checks: set[Check | None]) -> None:
    wanted, theirs = reference(point)
    wide = point.widened()
    if theirs is None:
        check_beyond_pytorch(wide)
        checks.add(Check.BEYOND)
        return
    ours = differentiate(TAPER, point, wanted)
    assert ours.require_grad == theirs.require_grad, (
        f"expected requires_grad to be {theirs.require_grad}, got {ours.require_grad}"
    )
    if not any(theirs.require_grad):
        checks.add(Check.CONSTANT)
        return

    exact = (twice and in_pytorch(wide, wanted, twice)) or in_pytorch(wide, wanted)
    precise = None
    if exact and all(map(is_wide, exact.results + exact.first)):
        precise = Comparison(
            wide, wanted, differentiate(TAPER, wide, wanted, bool(exact.second)), exact
        )
    try:
        needed = {Comparison(point, wanted, ours, theirs).check("first", exact)}
    except AssertionError as error:
        is_right = precise and precise.fits(TAPER) and not precise.fits(PYTORCH)
        raise AssertionError(f"{error}{ONLY_TAPER_FITS if is_right else ''}") from None
    checks |= {Check.GRADIENT, *needed}
    if any((b.isnan() & ~a.isnan()).any() for a, b in zip(ours.first, theirs.first, strict=True)):
        checks.add(Check.UNDEFINED)
    if precise:
        checks |= {precise.check("first"), precise.check_differences()}
    if precise and precise.theirs.second:
        checks |= {precise.check("second"), Check.SECOND}


def judge_gradients(point: Point, twice: bool = True) -> GradientJudgement:
    """For a call whose results agree. With `twice`, it also checks second derivatives."""
    judgement = GradientJudgement()
    try:
        is_random = torch.Tag.nondeterministic_seeded in point.call.op.tags
        with torch.random.fork_rng(devices=[]) if is_random else contextlib.nullcontext():
            check_gradients(point, twice, judgement.checks)
    except AssertionError as error:
        judgement.verdict, judgement.detail = Verdict.WRONG, str(error)
    except taper.Error as error:
        judgement.verdict, judgement.detail = Verdict.REFUSED, str(error)
    return judgement
