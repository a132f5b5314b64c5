"""Runs an OpInfo's samples in PyTorch, and judges each op on the way that taper has."""

import collections
import contextlib
import random
import warnings
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from allowances import Allowance
from calls import Call
from derivatives import Point, is_inexact
from differences import reason_for, reason_for_gradients
from gradient_judge import Check, judge_gradients
from judge import UNINITIALIZED, Verdict, judge
from samples import ROWS, Sample, samples_of
from torch._C import DispatchKey
from torch._C import _SetExcludeDispatchKeyGuard as exclusion
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode
from twins import twin_calls

COMPOSITE = DispatchKey.CompositeImplicitAutograd
GRADIENTS = "gradients"  # in the place of a dtype
SHARE_DIFFERENTIATED_TWICE = 0.25
# Where results may be other elements than PyTorch's, so may the gradients.
OTHER_ELEMENTS = (Allowance.UNDEFINED, Allowance.TIES, Allowance.NAN_ORDER)


@dataclass(frozen=True)
class Settings:
    share: float  # of the samples
    seed: int
    device: str
    gradient_share: float  # of the calls that have one


@dataclass(frozen=True)
class Failure:
    row: str
    dtype: str
    verdict: Verdict
    reason: str | None  # of a known difference
    text: str


@dataclass
class Tally:
    # By row and dtype.
    calls: collections.Counter[tuple[str, str]] = field(default_factory=collections.Counter)
    failures: list[Failure] = field(default_factory=list)
    # The calls that passed only by an allowance, by that and their row.
    allowed: collections.Counter[tuple[Allowance, str]] = field(default_factory=collections.Counter)
    checks: collections.Counter[Check] = field(default_factory=collections.Counter)


def is_composite(op: OpOverload) -> bool:
    if not torch._C._dispatch_has_kernel(op.name()):
        return False
    has_kernel = op.has_kernel_for_dispatch_key
    direct = (DispatchKey.CPU, DispatchKey.CompositeExplicitAutograd)
    return torch._C._dispatch_has_kernel_for_dispatch_key(op.name(), COMPOSITE) and not any(
        map(has_kernel, direct)
    )


def can_pass(tensor: torch.Tensor) -> bool:
    """taper has no sparse tensors or lazy conjugates, so its ops never meet one."""
    is_lazy = tensor.is_conj() or tensor.is_neg() or tensor._is_zerotensor()
    return tensor.layout == torch.strided and tensor.is_cpu and not is_lazy


class Watcher(TorchDispatchMode):
    """Under inference mode, it sees a composite op whole, and then the ops inside it."""

    def __init__(self, source: str, settings: Settings) -> None:
        super().__init__()
        self.source = source
        self.device = settings.device
        self.gradient_share = settings.gradient_share if settings.device == "cpu" else 0
        self.chooser = random.Random(f"{settings.seed} {source}")
        self.points: list[tuple[str, Point]] = []
        self.tally = Tally()
        self.seen: set[tuple[str, str]] = set()
        self.depth = 0

    def watch(self, sample: Sample) -> None:
        self.sample = sample
        self.fault: Exception | None = None
        # PyTorch refuses some forms of some samples. Those that reach an op are judged as errors.
        with contextlib.suppress(Exception), torch.inference_mode(sample.form != "gradient"):
            with self:
                result = sample.run()
            if isinstance(result, Call):
                self.dispatch(result)
        if self.fault is not None:
            raise self.fault
        # Inside the dispatcher, PyTorch would record no gradient.
        while self.points:
            self.record_gradients(*self.points.pop())

    def __torch_dispatch__(
        self, func: OpOverload, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        # PyTorch turns these off in here, and would then ignore a lazy conjugate or negation.
        with exclusion(DispatchKey.Conjugate, False), exclusion(DispatchKey.Negative, False):
            return self.dispatch(Call(func, args, kwargs or {}))

    def dispatch(self, call: Call) -> Any:
        try:
            self.record(call)
            if self.depth == 0 and self.sample.form in ("plain", "strided", "not finite"):
                for twin in twin_calls(call):
                    self.record(twin)
        except Exception as error:
            error.add_note(f"while judging {call}")
            self.fault = error
        if is_composite(call.op):
            return self.decompose(call)
        result = call.op(*call.args, **call.kwargs)
        if call.name in UNINITIALIZED and not call.op._schema.is_mutable and can_pass(result):
            result.untyped_storage().fill_(0)  # stray bytes are not valid bools
        return result

    def decompose(self, call: Call) -> Any:
        self.depth += 1
        try:
            with self:
                return call.op._op_dk(COMPOSITE, *call.args, **call.kwargs)
        finally:
            self.depth -= 1

    def record(self, call: Call) -> None:
        row = call.op.name()
        if row not in ROWS or not all(map(can_pass, call.tensors)):
            return
        if self.depth > 0:
            # Composites repeat the same few calls many times.
            key = (self.sample.form, str(call))
            if key in self.seen:
                return
            self.seen.add(key)
        is_complex = any(tensor.is_complex() for tensor in call.tensors)
        dtype = str(torch.complex64 if is_complex else self.sample.dtype).removeprefix("torch.")
        self.tally.calls[row, dtype] += 1
        judgement = judge(call, self.device)
        verdict, detail = judgement.verdict, judgement.detail
        if judgement.allowance is not None:
            self.tally.allowed[judgement.allowance, row] += 1
        if verdict != Verdict.PASSED:
            reason = reason_for(call, verdict, detail, self.device)
            self.fail(str(call), Failure(row, dtype, verdict, reason, detail))
        elif not detail and judgement.allowance not in OTHER_ELEMENTS and self.differentiates(call):
            self.points.append((str(call), Point(call)))

    def differentiates(self, call: Call) -> bool:
        return (
            self.sample.form in ("plain", "strided", "gradient")
            and any(map(is_inexact, call.tensors))
            and call.name != "detach_copy"  # it is a constant by definition
            # PyTorch divides by zero in this gradient.
            and not ("batch_norm" in call.name and call.tensors[0].numel() == 0)
            and self.chooser.random() < self.gradient_share
        )

    def record_gradients(self, description: str, point: Point) -> None:
        row = point.call.op.name()
        try:
            judgement = judge_gradients(point, self.chooser.random() < SHARE_DIFFERENTIATED_TWICE)
        except Exception as error:
            error.add_note(f"while judging the gradients of {description}")
            raise
        self.tally.calls[row, GRADIENTS] += 1
        self.tally.checks.update(filter(None, judgement.checks))
        verdict, detail = judgement.verdict, judgement.detail
        if verdict != Verdict.PASSED:
            reason = reason_for_gradients(point.call, verdict, detail)
            self.fail(description, Failure(row, GRADIENTS, verdict, reason, detail))

    def fail(self, description: str, failure: Failure) -> None:
        text = f"{description} [{self.source}, {self.sample.form}]: {failure.text}"
        self.tally.failures.append(replace(failure, text=text))


def run_source(name: str, settings: Settings) -> Tally:
    watcher = Watcher(name, settings)
    with warnings.catch_warnings(action="ignore"):
        for sample in samples_of(name, settings.share, settings.seed):
            watcher.watch(sample)
    return watcher.tally
