"""The judge notices each way in which an op can differ from PyTorch's."""

import pytest
import taper
import torch
from judge import Call, Verdict, judge

aten = torch.ops.aten
X = torch.tensor([[1.0, -2.0], [3.0, 4.0]])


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
def test_verdicts(monkeypatch, op, args, stand_in, verdict):
    call = taper.ops.call
    monkeypatch.setattr(
        taper.ops, "call", lambda name, *rest: call(stand_in if name == op.name() else name, *rest)
    )
    assert judge(Call(op, args, {}))[0] == verdict
