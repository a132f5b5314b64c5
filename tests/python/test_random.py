"""Random ops: PyTorch's own values for one seed, and their distributions."""

import pytest
import torch
import torch.nn.functional as F
from harness import assert_results, export, run, run_error

aten = torch.ops.aten
DEFAULT_SEED = 67280421310721
COUNT = 40_000


def test_draws_have_pytorchs_values(tmp_path):
    def draws(x, weights):
        return [
            torch.rand(3, 5),
            torch.randn(40),
            torch.randn(5, dtype=torch.float64),
            torch.randperm(17),
            torch.randperm(0),
            torch.randint(9, (6,)),
            torch.randint(-3, 4, (6,), dtype=torch.int32),
            torch.rand_like(x.t()),
            torch.randn_like(x),
            torch.randint_like(x, 2, 7),
            x.clone().uniform_(-2, 3),
            x.clone().normal_(1, 2),
            torch.bernoulli(x),
            torch.multinomial(weights, 9, replacement=True),
            torch.randn_like(x.t()),
            torch.rand(2000, dtype=torch.bfloat16),
            torch.randn(25, dtype=torch.float16),
            torch.randn(3, generator=None),
            torch.normal(x, x[0]),
            x.clone().bernoulli_(0.3),
            F.dropout(x.t(), 0.25),
            F.dropout1d(x, 0.5),
            F.alpha_dropout(x, 0.3, True),
            *aten.native_dropout(x, 0.25, True),
        ]

    inputs = torch.rand(4, 6), torch.rand(2, 5)
    path = export(draws, tmp_path / "model.pt2", *inputs)
    torch.manual_seed(DEFAULT_SEED)
    assert_results(path, inputs, draws(*inputs))


@pytest.mark.parametrize("flags", [[], ["--interpret"]])
def test_distributions(tmp_path, flags):
    def draws(x, weights):
        return [
            F.dropout(x, 0.25),
            *aten.native_dropout(x, 0.25, True),
            F.dropout1d(x.view(-1, 10, 4), 0.5),
            F.alpha_dropout(torch.randn_like(x), 0.3, True),
            F.dropout(x.clone(), 1.0, inplace=True),
            x.clone().bernoulli_(0.1),
            x.clone().exponential_(4),
            torch.multinomial(weights.expand(COUNT, 3), 2),
            F.scaled_dot_product_attention(*[x[:400].view(1, 1, -1, 1)] * 3, dropout_p=0.5),
        ]

    inputs = torch.ones(COUNT), torch.tensor([1.0, 0.0, 3.0])
    results = run(export(draws, tmp_path / "model.pt2", *inputs), *inputs, flags=flags)
    dropped, native, kept, channels, alpha, none, coins, times, picks, mixed = (
        results[index].double() for index in range(10)
    )
    assert dropped.unique().tolist() == pytest.approx([0, 4 / 3])
    torch.testing.assert_close(native.float(), kept.float() * 4 / 3)
    assert not torch.equal(dropped, native)
    assert torch.equal(channels, channels[..., :1].expand_as(channels))
    assert not none.any()
    assert picks.sum(1).eq(2).all() and picks.ne(1).all()
    assert 0.03 < mixed.std() < 0.07
    means = [each.mean() for each in (dropped, kept, channels, alpha, coins, times, picks[:, 0])]
    assert means == pytest.approx([1, 0.75, 1, 0, 0.1, 0.25, 1.5], abs=0.03)
    assert alpha.std() == pytest.approx(1, abs=0.03)


def test_bad_probabilities():
    good = [torch.rand(3)]
    assert "from 0 to 1" in run_error(torch.bernoulli, good, [torch.tensor([0.0, 2, 1])])
    for weights, message in (([1.0, -1, 1], "at least 0"), ([0.0, 0, 0], "above 0")):
        assert message in run_error(lambda x: x.multinomial(1), good, [torch.tensor(weights)])
