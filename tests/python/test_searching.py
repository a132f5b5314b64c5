"""Searching, counting, ranking, and reducing by index."""

import pytest
import torch
import torch.nn.functional as F
from harness import assert_matches, assert_results, run_error

aten = torch.ops.aten
NAN, INF = float("nan"), float("inf")


def test_searches():
    def search(x, rows, numbers):
        bounds, order = rows.sort()
        return [
            torch.searchsorted(bounds, x),
            torch.searchsorted(rows, x, side="right", sorter=order, out_int32=True),
            torch.searchsorted(bounds[0], 1.5),
            torch.bucketize(numbers, bounds[1], right=True),
            torch.bucketize(x, bounds[0, :0]),
            torch.isin(x, x[0]),
            torch.isin(numbers, rows, invert=True),
            torch.isin(numbers, 2),
            torch.isin(2, numbers),
            torch.isin(x, x[:0]),
            numbers.repeat_interleave(numbers, output_size=9),
        ]

    x = torch.tensor([[NAN, 1, NAN, INF, NAN], [2, -INF, INF, 0.5, 1]])
    assert_matches(search, x, torch.randint(4, (2, 9)).float(), torch.tensor([2, 0, 3, 4]))


def test_shapes_that_depend_on_values(tmp_path):
    def find(x, numbers):
        return (
            *torch.unique(x, return_inverse=True, return_counts=True),
            torch.unique(x[:0]),
            *torch.unique(x, dim=0, return_inverse=True, return_counts=True),
            *torch.unique(x.t(), dim=1, return_counts=True),
            *torch.unique_consecutive(x, return_inverse=True, return_counts=True),
            *torch.unique_consecutive(x, dim=0, return_counts=True),
            *aten._unique2(numbers, True, False, True),
            *aten._unique2(numbers),
            *aten.unique_dim(x, 0),
            *aten.unique_consecutive(numbers),
            numbers.bincount(minlength=9),
            numbers.bincount(x[:, 0]),
            numbers.bincount(numbers),
            torch.repeat_interleave(numbers.int()),
            x.repeat_interleave(numbers, 0),
            x.repeat_interleave(torch.tensor([2])),
            *torch.where(x),
            *x[0, 0].nonzero(as_tuple=True),
            x.argwhere(),
        )

    inputs = torch.randint(2, (20, 3)).float(), torch.randint(5, (20,))
    torch.jit.trace(find, inputs).save(f"{tmp_path}/model.pt")
    assert_results(tmp_path / "model.pt", inputs, find(*inputs))


def test_ranks_and_running_extremes():
    def rank(x, ties, point):
        return [
            [(each.median(), *each.median(0), *each.median(-1, True)) for each in (x, ties, point)],
            [(*each.cummax(-1), *each.cummin(0), *each.aminmax()) for each in (x, ties, point)],
            x[:0].median(),
            *x[1:].kthvalue(4),
            *x[1:].kthvalue(2, 0, True),
            *x.aminmax(dim=1, keepdim=True),
            x.logcumsumexp(1),
            point.logcumsumexp(0),
            ties.count_nonzero(),
            ties.count_nonzero(1),
            ties.count_nonzero([0, 1]),
            x.nansum(1),
            ties.nansum(),
            x.nanmean(0, True),
        ]

    x = torch.randn(4, 11)
    x[0, 4] = NAN
    x[1, 0] = -INF
    assert_matches(rank, x, torch.randint(3, (5, 8)), torch.tensor(2.0))


@pytest.mark.parametrize("dtype", [torch.float32, torch.int32, torch.float16])
def test_reducing_by_index(dtype):
    def reduce(x, index, source):
        kinds = [(name, own) for name in ("prod", "mean", "amax", "amin") for own in (True, False)]
        line, mask = index[:, 0], x > 0
        return [
            [x.scatter_reduce(0, index, source, name, include_self=own) for name, own in kinds],
            [x.index_reduce(0, line, source, name, include_self=own) for name, own in kinds],
            x.clone().scatter_reduce_(1, index[:2], source, "sum", include_self=False),
            x.scatter(0, index, source, reduce="multiply"),
            x.clone().scatter_(0, index, 2, reduce="add"),
            x.index_fill(1, -line, 7),
            x.clone().index_fill_(0, line, source[0, 0]),
            x.masked_scatter(mask, source.t()),
            x[0].masked_scatter(mask, source),
            x.clone().masked_scatter_(mask[0], source),
            aten._unsafe_index(x, [None, line]),
        ]

    x, source = (torch.randint(-3, 4, (rows, 4)).to(dtype) for rows in (5, 6))
    assert_matches(reduce, x, torch.randint(3, (6, 4)), source)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_embedding_bags(dtype):
    def bags(table, indices, offsets, scales):
        return [
            [aten._embedding_bag(table, indices, offsets, False, mode) for mode in range(3)],
            [
                F.embedding_bag(indices, table, offsets, mode=mode, padding_idx=-2)
                for mode in ("sum", "mean", "max")
            ],
            F.embedding_bag(indices, table, offsets, mode="sum", per_sample_weights=scales),
            F.embedding_bag(indices, table, offsets, include_last_offset=True),
            F.embedding_bag(indices.view(3, 4).int(), table.t()),
        ]

    inputs = torch.randint(6, (12,)), torch.tensor([0, 3, 3, 4, 12]), torch.randn(12, dtype=dtype)
    assert_matches(bags, torch.randn(6, 21, dtype=dtype), *inputs)


def test_bad_values():
    table, good = torch.randn(4, 2), torch.tensor([0, 1, 2])
    for indices, offsets, message in (
        ([0, 4, 1], [0, 1, 2], "index 4 is out of range"),
        ([0, 1, 2], [0, 2, 1], "offsets that rise"),
        ([0, 1, 2], [0, 1, 4], "offsets that rise"),
    ):
        bad = [torch.tensor(indices), table, torch.tensor(offsets)]
        assert message in run_error(F.embedding_bag, [good, table, good.clone()], bad)
    fill = lambda x: x.masked_scatter(x > 0, x[:2])  # noqa: E731
    assert "at most the 2" in run_error(fill, [good], [good + 1])
    repeat = lambda x: torch.repeat_interleave(x, output_size=3)  # noqa: E731
    assert "add up to" in run_error(repeat, [good], [good + 1])
    assert "at least 0" in run_error(repeat, [good], [torch.tensor([-1, 2, 2])])
