"""Special functions, aliases, linear algebra, derived forms, and tensors from lists."""

import pytest
import torch
import torch.nn.functional as F
from harness import assert_matches, assert_results, expect_error, input_flags, run

aten = torch.ops.aten
NAN, INF = float("nan"), float("inf")
EDGES = [NAN, -INF, INF, 0.0, -0.0, 1.0, -1.0, 1e-20, 0.3, -0.7, 0.999999, 2.5, 90.0]


def assert_script_matches(folder, function, *inputs):
    scripted = torch.jit.script(function)
    scripted.save(f"{folder}/model.pt")
    assert_results(folder / "model.pt", inputs, scripted(*(each.clone() for each in inputs)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16])
def test_special_functions(dtype):
    def special(x):
        y = x[:, None]
        binary = torch.hypot, torch.copysign, torch.xlogy, torch.logaddexp, torch.fmax, torch.fmin
        return [
            [function(x, y) for function in binary],
            [x.erfinv(), x.logit(), x.logit(0.125), x.signbit(), x.clone().copysign_(-1)],
            [torch.xlogy(2, x), x.xlogy(3), x.isclose(y), x.isclose(y, 0.5, 0.1, equal_nan=True)],
        ]

    assert_matches(special, torch.tensor(EDGES, dtype=dtype))


@pytest.mark.parametrize("dtype", [torch.int64, torch.int8, torch.uint8])
def test_integers(dtype):
    def shift(x, count):
        y = x.clone()
        y <<= 1
        shifted = x << count, x >> count, x >> 2, y, torch.bitwise_left_shift(3, count)
        return shifted, x.signbit(), x.fmax(count), x.isclose(count, 0, 1), x.copysign(count)

    values = [-128, -5, 0, 1, 7, 127], [[0], [1], [7], [8], [63], [64], [-1]]
    assert_matches(shift, *(torch.tensor(each).to(dtype) for each in values))


def test_aliases():
    unary = "absolute negative sgn fix arcsin arccos arctan arcsinh arccosh arctanh ravel"
    special = "expit erf erfc erfinv exp2 expm1 log1p logit"
    binary = "multiply divide subtract not_equal less less_equal greater greater_equal"

    def aliases(x, y):
        parts = x[0, 0], x[0], x
        return [
            [getattr(torch, name)(x) for name in unary.split()],
            [getattr(torch.special, name)(x) for name in special.split()],
            [getattr(torch, name)(x, other) for name in binary.split() for other in (y, 0.5)],
            [x.divide(y, rounding_mode="floor"), x.arctan2(y), torch.special.softmax(x, 0)],
            [torch.atleast_1d(x[0, 0]), torch.atleast_2d(parts), torch.atleast_3d(parts)],
            [x.unsafe_chunk(2), x.unsafe_split(3, 1), x.unsafe_split_with_sizes([1, 2])],
        ]

    assert_matches(aliases, torch.randn(3, 4), torch.randn(4))


def test_linear_algebra():
    def algebra(x, y, weight):
        matrix, norm = x[0], torch.linalg.norm
        return [
            [matrix.diag(1), matrix[0].diag(-2), x.diag_embed(1, 2, 0), matrix.trace()],
            x.diagonal_scatter(x[:, 0, :2], 1, 2, 1),
            [torch.cross(x, y, 1), torch.linalg.cross(x[:1], y, dim=1), aten.cross(x, y)],
            [torch.tensordot(x, y, dims) for dims in (0, ([2, 0], [2, 0]))],
            torch.tensordot(x[:1], y, ([0], [0])),
            F.bilinear(x, y[..., :3], weight, weight[:, 0, 0]),
            torch.addmv(matrix[:, 0], matrix, y[0, 0], beta=2, alpha=3),
            [norm(matrix, order) for order in (None, 1, -1, 2, -2, INF, -INF, "fro", "nuc")],
            [
                norm(x, 2, (2, 0)),
                norm(x, "nuc", (1, 0), True),
                torch.linalg.svdvals(y.double() * 1e200),
            ],
            [norm(x), norm(x, 3, 1), norm(x, 1, (2, 0), True), torch.linalg.matrix_norm(x)],
            aten.frobenius_norm(x, [0, 2]),
            [torch._weight_norm(x, torch.norm_except_dim(y, 2, dim), dim) for dim in (0, 1, 2, -1)],
        ]

    assert_matches(algebra, torch.randn(2, 3, 4), torch.randn(2, 3, 4), torch.randn(5, 4, 3))


def test_derived_forms():
    def derive(x):
        copies = [
            aten.alias_copy(x),
            aten.as_strided_copy(x, [2, 2], [1, 3]),
            aten.diagonal_copy(x, 1),
            aten.expand_copy(x, [2, 4, 4]),
            aten.narrow_copy(x, 1, 1, 2),
            aten.permute_copy(x, [1, 0]),
            aten.select_copy(x, 1, 2),
            aten.slice_copy(x, 1, 1, None, 2),
            aten.split_copy(x, 3),
            aten.squeeze_copy(aten.unsqueeze_copy(x, 1)),
            aten.t_copy(x),
            aten.unbind_copy(x, 1),
            aten.unfold_copy(x, 0, 2, 1),
            aten.view_copy(x.t(), [2, 8]),
            torch.as_strided_scatter(x + 1, x[:2, :2], [2, 2], [1, 5], 3),
            torch.empty_permuted([4, 4], [1, 0]).copy_(x).as_strided([16], [1]),
        ]
        x.cumsum_(0).triu_(-1).tril_(2).addmm_(copies[0], copies[0])
        return copies, x + 0

    assert_matches(derive, torch.randn(4, 4))


def test_geometry_in_place(tmp_path):
    def change(x):
        y = x + 1
        y.unsqueeze_(1).transpose_(0, 2).squeeze_(1).t_()
        out = torch.empty(0)
        torch.atan2(x, y, out=out)
        grown = (x * 2).resize_([4, 5]).flatten()[:6]
        strides = [torch.ops.aten.sym_stride(y, 0), torch.ops.aten.sym_storage_offset(x[1])]
        return y, out, (x * 3).resize_([2, 2]), grown, torch.tensor(strides)

    assert_script_matches(tmp_path, change, torch.randn(2, 3))


def test_tensors_from_lists(tmp_path):
    def make(x):
        empty: list[int] = []
        return (
            torch.tensor([[x.size(0), 2], [3, 4]]).add_(1),
            torch.tensor([0.1, 2.0]),
            torch.tensor([0.1], dtype=torch.float64),
            torch.tensor([True, False]),
            torch.tensor(0.1),
            torch.tensor(3, dtype=torch.int8),
            torch.tensor(empty, dtype=torch.int64),
            torch.as_tensor(0.1),
            torch.as_tensor(2),
            torch.as_tensor(True),
            torch.as_tensor([0.1]),
            torch.as_tensor(x, dtype=torch.float64),
            x.to(x.device),
            torch.tensor([torch.equal(x, x), x.equal(x[:1]), torch.allclose(x, x + 1)]),
        )

    assert_script_matches(tmp_path, make, torch.randn(5))


def test_a_ragged_list(tmp_path):
    def make(x):
        return torch.tensor([x.size(), [1, 2]])

    torch.jit.script(make).save(f"{tmp_path}/model.pt")
    flags = input_flags(tmp_path, torch.randn(3))
    assert "a list of 1 items, got 2" in expect_error("run", tmp_path / "model.pt", *flags)


def test_geometry_of_a_tensor_from_an_earlier_region(tmp_path):
    def change(x):
        places = x.nonzero()
        places.t_()
        return places + 1, (places + 1).nonzero(), places

    assert_script_matches(tmp_path, change, torch.randn(2, 3))


def test_dropout_in_a_script_saved_for_training(tmp_path):
    torch.jit.script(torch.nn.Dropout(0.5)).save(tmp_path / "model.pt")
    assert run(tmp_path / "model.pt", torch.ones(100))[0].unique().tolist() == [0, 2]
