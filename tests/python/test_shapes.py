"""Views, indexing, joins, padding, copies and factories, against PyTorch."""

import pytest
import torch
from harness import assert_matches, run_error
from torch.nn import functional

DTYPES = pytest.mark.parametrize(
    "dtype", [torch.float32, torch.float64, torch.bfloat16, torch.uint8, torch.bool], ids=str
)


def example(dtype, *sizes):
    return torch.randint(2 if dtype == torch.bool else 20, sizes).to(dtype)


@DTYPES
@pytest.mark.parametrize("decompose", [False, True])
def test_views(dtype, decompose):
    def function(x):
        turned = x.permute(2, 0, 3, 1)
        line = x[0, 0, 0]
        return {
            "reshaped": [x.view(-1, 6), turned.reshape(4, -1), x.reshape_as(turned), x[:0].view(0)],
            "flattened": [turned.flatten(1, 2), line[0].flatten(), x.unflatten(-1, (2, -1))],
            "squeezed": [x[:1, :, :1].squeeze(), x[:1].squeeze((0, 1)), x.unsqueeze(-2).squeeze(0)],
            "turned": [x.mT, x[0, 0].t(), x.swapaxes(0, -1), x.movedim((0, 1), (-1, 0))],
            "expanded": [
                x[:, :1].expand(5, -1, 3, -1, -1),
                torch.broadcast_tensors(line, x[..., :1]),
                torch.meshgrid(line, x[0, :, 0, 0], indexing="xy"),
            ],
            "strided": x.as_strided((3, 4), (7, 2), 5),
            "sliced": [x[-1, 1:, ::3, -4:-1], x[:, 5:], x[..., -100:100], x.narrow(-1, -3, 2)],
            "diagonal": [x.diagonal(offset, 1, 3) for offset in (-5, -1, 0, 2)],
            "windows": x.unfold(-1, 3, 2),
            "split": [
                x.split(4, -1),
                x.split([1, 0, 2], 1),
                x.chunk(4, -1),
                x.tensor_split(4, -1),
                x.tensor_split([1, 9], 2),
                turned.unbind(1),
            ],
        }

    assert_matches(function, example(dtype, 2, 3, 4, 6), decompose=decompose)


@DTYPES
def test_reading_by_index(dtype):
    def function(x, index):
        row, column = index[:, :1], index[0] - 4
        return {
            "advanced": [x[index], x[:, row, column], x[row, :, column], x[..., column], x[[0, 2]]],
            "selected": [x.index_select(1, index[0]), x.mT.index_select(-1, index[0].int())],
            "gathered": [x[0].gather(1, index), x[0].T.gather(0, index), x.take(index * -7)],
            "along": x[0, :3].take_along_dim(row, 1),
            "flipped": [x.flip(0, 2), x.mT.flip(-1)],
            "none": x[index[:0]],
        }

    assert_matches(function, example(dtype, 4, 5, 6), torch.randint(4, (3, 2)))


@DTYPES
@pytest.mark.parametrize("decompose", [False, True])
def test_writing_by_index(dtype, decompose):
    def function(x, index):
        written = x.clone()
        written[index, 1] = x[0, 0]
        written[:, index - 4, index] = x[1, 1, 1]
        written[1:, ::2, -1] = x[:3, :3, 0]
        written[x[:, :, 0] == 1] = 0
        written.mT[2].fill_(1)
        repeated = index // 2
        spread = index[:, None].expand(3, 6)
        return [
            written,
            x.index_put((repeated,), x[:3], accumulate=True),
            x.index_copy(1, index, x[:, :3]),
            x.index_add(0, repeated, x[1:]),
            x[0].scatter(0, spread, x[1]),
            x[0].scatter(0, spread, 1),
            x[0].scatter_add(0, spread // 2, x[1]),
            x.slice_scatter(x[:, :2], 1, 1, 5, 2),
            x.select_scatter(x[:, :, 0], -1, -2),
            functional.one_hot(index, 6),
        ]

    assert_matches(function, example(dtype, 4, 5, 6), torch.tensor([3, 0, 2]), decompose=decompose)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, index: x[index],
        lambda x, index: x.index_select(0, index),
        lambda x, index: x.gather(0, index),
        lambda x, index: x.scatter(0, index, 1.0),
        lambda x, index: x.index_put((index,), x[0]),
        lambda x, index: functional.one_hot(index, 5),
    ],
)
@pytest.mark.parametrize("wrong", [5, -6, 2**40])
def test_an_index_out_of_range_is_named(function, wrong):
    x = torch.randn(5)
    message = run_error(function, [x, torch.tensor([0, 1])], [x, torch.tensor([0, wrong])])
    assert f" {wrong} " in f"{message} "


def test_a_programs_own_assertion_is_checked():
    def function(x):
        torch._assert_async((x > 0).all(), "a price is negative")
        return x.log()

    assert_matches(function, torch.ones(3))
    assert "a price is negative" in run_error(function, [torch.ones(3)], [-torch.ones(3)])


@DTYPES
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
def test_joins_and_rearrangements(dtype, layout):
    def function(x):
        x = x.contiguous(memory_format=layout)
        return {
            "joined": [torch.cat([x, x[:, :3], x[:, :0]], 1), torch.cat([x, x.long()], -1)],
            "stacked": [torch.stack([x, x.flip(0)], dim) for dim in (0, 2, -1)],
            "sides": [torch.hstack([x[0, 0, 0], x[1, 1, 1]]), torch.vstack([x[0, 0, 0], x[0, 0]])],
            "repeated": [x.repeat(2, 1, 2, 1, 3), x.tile(2, 1), x.repeat_interleave(2, 1)],
            "rolled": [x.roll(5), x.roll((-1, 9), (1, 3))],
            "shuffled": [
                functional.pixel_shuffle(x, 2),
                functional.pixel_unshuffle(x, 2),
                functional.channel_shuffle(x, 4),
            ],
            "triangles": [x.tril(), x.triu(2), x.mT.tril(-1)],
            "difference": x.diff(2, -1, prepend=x[..., :1]),
            "padded": functional.pad(x, (1, -2, 0, 3, 1, 0), value=1),
        }

    assert_matches(function, example(dtype, 2, 8, 4, 6))


@pytest.mark.parametrize("mode", ["reflect", "replicate", "circular"])
def test_padding_modes(mode):
    def function(x):
        return [
            functional.pad(x, (2, 3, 1, 0), mode),
            functional.pad(x[0], (4, -1), mode),
            functional.pad(x[None], (1, 1, 0, 2, 2, 1), mode),
            functional.unfold(x, (2, 3), (2, 1), 1, (1, 2)),
        ]

    assert_matches(function, torch.randn(2, 3, 4, 5))


def test_conversions_between_all_dtypes():
    dtypes = [torch.bool, torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
    dtypes += [torch.float16, torch.bfloat16, torch.float32, torch.float64]

    def function(x):
        return [[x.to(first).mT.to(second) for second in dtypes] for first in dtypes]

    assert_matches(function, torch.rand(5, 19) * 100)


def test_factories():
    def function(x):
        return {
            "filled": [torch.zeros(2, 0), torch.ones(3, dtype=torch.int8), torch.full([2], 7)],
            "like": [torch.zeros_like(x.T), torch.full_like(x, 2.5, dtype=torch.int32)],
            "new": [x.new_ones(3), x.new_full([2], 4), x.new_empty(2).zero_()],
            "ranges": [
                torch.arange(5),
                torch.arange(1, 2.5, 0.25),
                torch.arange(9, -3, -4, dtype=torch.int16),
                torch.linspace(-1, 3, 11),
                torch.linspace(2, 3, 1),
            ],
            "identity": [torch.eye(3), torch.eye(2, 4, dtype=torch.bool)],
            "literal": x + torch.tensor([1.5, 2, 3]),
            "bits": x.view(torch.int32),
        }

    assert_matches(function, torch.randn(2, 3))
