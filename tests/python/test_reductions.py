"""Reductions, scans, sorting and softmax, against PyTorch."""

from math import inf, nan

import pytest
import torch
from harness import assert_matches

aten = torch.ops.aten
FLOATS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def totals(x):
    return {
        "sum": [x.sum(), x.sum(1), x.sum((0, 2), True), x.sum(-1, dtype=torch.float64)],
        "prod": [x[0, 0].prod(), x.prod(0, True)],
        "scan": [x.cumsum(1), x.cumsum(-1, dtype=torch.float64), x.cumprod(0)],
    }


def extremes(x):
    return {
        "values": [x.amax(), x.amax((0, 2)), x.amin(1, True), x.max(), x.min()],
        "with indices": [*x.max(1), *x.min(-1, True)],
        "truth": [x.any(), x.all(), x.any(1), x.all(0, True), x.any((0, 1)), x.all((1, 2), True)],
        "no dimensions": [aten.any.dims(x, []), aten.all.dims(x, None)],
        "sort": [*x.sort(stable=True, dim=1, descending=True), x.sort()[0]],
        "topk": x.topk(2, 1)[0] if x.dtype != torch.bool else None,
        "argsort": x.argsort(dim=-1, stable=True),
    }


def statistics(x):
    return {
        "mean": [x.mean(), x.mean((1, 2), True), x.mean(0, dtype=torch.float64)],
        "var": [x.var(), x.var(1), x.var((0, 2), correction=0.5, keepdim=True)],
        "std": [x.std(), x.std(-1, unbiased=False), torch.std(x, 1, correction=0)],
        "with mean": [torch.var_mean(x, 1), torch.std_mean(x, (1, 2), keepdim=True)],
        "norm": [torch.linalg.vector_norm(x, p, -1) for p in (2, 1, 0, 3, inf, -inf)],
        "softmax": [x.softmax(-1), x.softmax(1), x.softmax(0, torch.float64)],
    }


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_floats(dtype):
    def function(x):
        x = x.to(dtype).permute(1, 2, 0)
        results = [extremes(x), statistics(x)]
        # PyTorch rounds the intermediate values of these to 16 bits, and taper does not.
        if dtype.itemsize > 2:
            results += [totals(x), x.logsumexp((0, 2)), x.log_softmax(-1), x.log_softmax(0)]
        return results

    assert_matches(function, torch.randn(19, 3, 5))


def test_16_bit_results_are_rounded_once():
    def function(x):
        return [x.sum(1), x.cumsum(1), x.prod(0), x.logsumexp(1), x.log_softmax(1)]

    assert_matches(function, torch.randint(1, 4, (2, 9)).half())


@pytest.mark.parametrize("dtype", [torch.bool, torch.uint8, torch.int32, torch.int64], ids=str)
def test_integers(dtype):
    def function(x):
        narrow = x.sum(dtype=torch.int8)
        return totals(x), extremes(x), narrow, x.mean(dtype=torch.float32), x.logsumexp(1)

    assert_matches(function, torch.randint(-3, 4, (3, 5, 19)).to(dtype))


def test_indices_and_rarer_overloads():
    def function(x):
        rows = x.flatten(0, 1)
        return {
            "arg": [x.argmax(), x.argmin(keepdim=True), x.argmax(0), x.mT.argmin(), x.argmin(-1)],
            "order": [x.argsort(1, True), *x.sort(0), *x.topk(3), *x.topk(4, 1, False), *x.topk(0)],
            "unbiased": [
                [op.default(x, False), op.dim(x, [1], True, True)]
                for op in (aten.var, aten.std, aten.var_mean, aten.std_mean)
            ],
            "norm": [
                aten.norm.Scalar(x),
                aten.norm.ScalarOpt_dim(x, None, [0, 1]),
                aten.norm.ScalarOpt_dtype(x, 1, dtype=torch.float64),
                aten.norm.ScalarOpt_dim_dtype(x, -1.5, [2], True, dtype=torch.float64),
            ],
            "softmax": [aten._softmax(rows, 0, False), aten._log_softmax(rows, 1, False)],
        }

    assert_matches(function, torch.randn(2, 4, 300))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_nan_and_infinity(dtype):
    def function(x):
        softmaxes = [x.softmax(-1), x.log_softmax(-1), aten._safe_softmax(x, -1)]
        return totals(x), extremes(x), softmaxes, x.logsumexp(-1), x.argmax(-1), x.argmin(1)

    rows = [[1, nan, 3, nan], [-inf] * 4, [inf, 0, -inf, inf], [-0.0, 0, -inf, -0.0]]
    assert_matches(function, torch.tensor([rows, rows[::-1]], dtype=dtype))


@pytest.mark.filterwarnings("ignore:.*degrees of freedom")
def test_empty_and_zero_dimensional():
    def function(empty, one):
        return [
            (
                [x.sum(), x.sum(0), x.mean(0), x.prod(), x.any(), x.all(0), x.var(0), x.cumsum(0)],
                [x.amax(-1), *x.max(-1), *x.sort(0), x.softmax(0), x.logsumexp(0), x.norm()],
            )
            for x in (empty, one)
        ]

    assert_matches(function, torch.ones(0, 3), torch.tensor(2.5))
