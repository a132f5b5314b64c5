"""A seeded part of the conformance run. `scripts/check-all conformance` does all of it."""

import math
import subprocess
import sys

import pytest
import torch
from calls import Call
from derivatives import Point
from gradient_judge import Check, judge_gradients
from harness import ROOT
from judge import Verdict, judge

import taper

aten = torch.ops.aten
X = torch.tensor([[1.0, -2.0], [3.0, 4.0]])


def replace_results(monkeypatch, op, change):
    call = taper.ops.call

    def changed(name, *rest):
        result = call(name, *rest)
        return taper.from_dlpack(change(torch.from_dlpack(result))) if name == op.name() else result

    monkeypatch.setattr(taper.ops, "call", changed)


def test_a_part_of_the_samples():
    command = [sys.executable, ROOT / "tests/conformance/conformance.py", "--share", "0.2"]
    command += ["--gradients", "0.15"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.mark.parametrize(
    ("op", "args", "stand_in", "verdict"),
    [
        (aten.neg.default, (X,), "aten::neg", Verdict.PASSED),
        (aten.neg.default, (X > 0,), "aten::neg", Verdict.PASSED),
        (aten.neg.default, (X,), "aten::abs", Verdict.WRONG),
        (aten.neg.default, (X,), "aten::neg_", Verdict.WRONG),
        (aten.clone.default, (X,), "aten::alias", Verdict.WRONG),
        (aten.clone.default, (X,), "aten::sum", Verdict.WRONG),
        (aten.sign.default, (torch.tensor([0, 1]),), "aten::sqrt", Verdict.WRONG),
        (aten.neg.default, (X,), "aten::bitwise_not", Verdict.REFUSED),
        (aten.bitwise_not.default, (X,), "aten::neg", Verdict.ACCEPTED),
    ],
)
def test_the_judge_notices_differences(monkeypatch, op, args, stand_in, verdict):
    call = taper.ops.call
    monkeypatch.setattr(
        taper.ops, "call", lambda name, *rest: call(stand_in if name == op.name() else name, *rest)
    )
    assert judge(Call(op, args, {})).verdict == verdict


@pytest.mark.parametrize(
    ("op", "args"),
    [
        (aten.mm.default, (X, X)),
        (aten.scaled_dot_product_attention.default, (X, X, X)),
        (aten.gelu.default, (X * 9,)),
        (aten._add_relu.Tensor, (X, X)),
        (aten.prod.default, (X,)),
        (aten.rand_like.default, (X,)),
    ],
)
@pytest.mark.parametrize("change", [lambda x: x * 1.0001, lambda x: x * math.nan])
def test_no_allowance_hides_a_wrong_value(monkeypatch, op, args, change):
    assert judge(Call(op, args, {})).verdict == Verdict.PASSED
    replace_results(monkeypatch, op, change)
    assert judge(Call(op, args, {})).verdict == Verdict.WRONG


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x.nan_to_num(0, 0, 0),
        lambda x: x * 1.001,
        lambda x: x.index_fill(0, torch.tensor(1), math.nan),
    ],
)
def test_infinity_in_one_line_of_a_transform_excuses_no_wrong_value(monkeypatch, change):
    lines = torch.arange(62.0).view(2, 31).to(torch.complex64)
    lines[0, 5] = math.inf
    call = Call(aten.fft_irfft.default, (lines,), {})
    assert judge(call).verdict == Verdict.PASSED
    replace_results(monkeypatch, call.op, change)
    assert judge(call).verdict == Verdict.WRONG


def test_a_failure_to_converge_excuses_no_wrong_value(monkeypatch):
    matrices = torch.randn(2, 50, 50, generator=torch.Generator().manual_seed(0)) + 20 * torch.eye(
        50
    )
    matrices[0, 1, 2] = math.inf
    call = Call(aten.linalg_pinv.atol_rtol_tensor, (matrices,), {})
    assert judge(call).verdict == Verdict.PASSED
    for change in (lambda x: x * 1.01, lambda x: x.nan_to_num()):
        with monkeypatch.context() as patch:
            replace_results(patch, call.op, change)
            assert judge(call).verdict != Verdict.PASSED


def test_the_judge_makes_every_check_of_a_gradient():
    judgement = judge_gradients(Point(Call(aten.sin.default, (X,), {})))
    assert judgement.verdict == Verdict.PASSED
    assert judgement.checks >= {Check.GRADIENT, Check.DIFFERENCES, Check.SECOND}


def as_constant_plus(term):
    """The same values as `y`, with the derivatives of `term`."""
    ops = taper.ops.call

    def change(x, y):
        added = term(ops, x, y)
        return ops("aten::add.Tensor", y.detach(), ops("aten::sub.Tensor", added, added.detach()))

    return change


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, y: y.detach(), "requires_grad"),
        (as_constant_plus(lambda ops, x, y: ops("aten::mul.Scalar", y, 1.0001)), "first"),
        (as_constant_plus(lambda ops, x, y: ops("aten::mul.Tensor", x, y.detach())), "second"),
    ],
)
def test_the_judge_notices_wrong_derivatives(monkeypatch, change, message):
    call = taper.ops.call

    def changed(name, x, *rest):
        result = call(name, x, *rest)
        return change(x, result) if name == "aten::exp" else result

    monkeypatch.setattr(taper.ops, "call", changed)
    judgement = judge_gradients(Point(Call(aten.exp.default, (X,), {})))
    assert judgement.verdict == Verdict.WRONG
    assert message in judgement.detail


@pytest.mark.parametrize(
    ("op", "args"),
    [
        (aten.linalg_vector_norm.default, (torch.zeros(3),)),
        (aten.linalg_vector_norm.default, (torch.tensor([0.0, 2.0]), 0.5)),
        (aten.linalg_vector_norm.default, (torch.zeros(3), 3)),
        (aten.std.default, (torch.ones(4),)),
        (aten.abs.default, (torch.zeros(2, dtype=torch.complex64),)),
        (aten.sinc.default, (torch.zeros(2),)),
        (aten.special_i1.default, (torch.zeros(2),)),
        (aten.xlogy.Tensor, (torch.zeros(2), torch.tensor([0.0, 2.0]))),
        (aten.fmax.default, (X, X.clone())),
        (aten.median.default, (torch.tensor([1.0, 2.0, 2.0, 3.0]),)),
        (aten.binary_cross_entropy.default, (torch.tensor([0.0, 1.0]), torch.tensor([1.0, 1.0]))),
        (aten.smooth_l1_loss.default, (X, X + 1, 1, 0.0)),
        (aten.hinge_embedding_loss.default, (torch.ones(2), -torch.ones(2))),
        (aten.cdist.default, (X, X.clone(), 2.0, 1)),
    ],
)
def test_gradients_at_zeros_and_ties(op, args):
    judgement = judge_gradients(Point(Call(op, args, {})), twice=False)
    assert judgement.verdict == Verdict.PASSED, judgement.detail
