"""Exported programs whose shapes or steps vary: dynamic dimensions, guards and control flow."""

import pytest
import torch
from comparing import assert_calls, assert_same, exported
from torch import nn
from torch._higher_order_ops import while_loop
from torch.export import Dim

import taper


@pytest.fixture(params=[False, True], ids=["default", "decomposed"])
def decompose(request):
    return request.param


def randoms(*shapes):
    return [torch.randn(shape) for shape in shapes]


def test_dynamic_dimensions(decompose):
    class Encoder(nn.Module):
        def __init__(self):
            super().__init__()
            self.project, self.positions = nn.Linear(4, 8), nn.Embedding(16, 8)

        def forward(self, x):
            batch, length, _ = x.shape
            y = self.project(x) + self.positions(torch.arange(length))
            heads = y.view(batch, length, 2, 4).transpose(1, 2)
            y = nn.functional.scaled_dot_product_attention(heads, heads, heads, is_causal=True)
            return y.transpose(1, 2).reshape(batch * length, 8) / length**0.5, length // 2 + batch

    encoder, sizes = Encoder(), [{0: Dim("batch"), 1: Dim("length", max=16)}]
    model = exported(encoder, torch.randn(2, 5, 4), dynamic_shapes=sizes, decompose=decompose)
    assert model.forward.info.inputs[0].shape == (None, None, 4)
    assert_calls(model, encoder, *zip(randoms((2, 5, 4), (1, 16, 4), (7, 1, 4), (2, 6, 4))))


def test_more_shapes_than_a_model_keeps_plans_for():
    layer = nn.Linear(3, 20)
    model = exported(layer, torch.randn(2, 3), dynamic_shapes=[{0: Dim("batch")}])
    assert_calls(model, layer, *([torch.randn(batch, 3)] for batch in range(80)))


def test_bounds_and_shared_dimensions():
    rows = {0: Dim("rows", min=3, max=6)}
    model = exported(torch.add, *randoms((4, 2), (4, 2)), dynamic_shapes=(rows, rows))
    assert_calls(model, torch.add, randoms((3, 2), (3, 2)), randoms((6, 2), (6, 2)))
    for shapes, words in [
        ([(7, 2), (7, 2)], "6.*7"),
        ([(2, 2), (2, 2)], "3.*2"),
        ([(4, 2), (5, 2)], "4.*5"),
        ([(4, 1), (4, 1)], r"\[4, 1\]"),
        ([(4,), (4,)], r"\[4\]"),
    ]:
        with pytest.raises(taper.Error, match=words):
            model(*randoms(*shapes))


def test_derived_dimensions():
    def function(even, odd):
        return even.view(-1, 2).sum(1) + odd[1:]

    half = Dim("half", max=9)
    model = exported(function, *randoms(6, 4), dynamic_shapes=({0: 2 * half}, {0: half + 1}))
    assert_calls(model, function, randoms(6, 4), randoms(18, 10))
    for shapes in [(7, 4), (6, 2), (20, 11)]:
        with pytest.raises(taper.Error, match="input"):
            model(*randoms(*shapes))


@pytest.mark.parametrize("deferred", [False, True])
def test_guards(deferred):
    def function(x, y):
        return x.sum() + y if x.shape[0] % 3 == 0 and x.shape[0] > y.shape[0] else -y

    options = {"prefer_deferred_runtime_asserts_over_guards": deferred}
    model = exported(function, *randoms(6, 4), dynamic_shapes=({0: Dim.AUTO},) * 2, **options)
    assert_calls(model, function, randoms(9, 2), randoms(6, 5))
    for shapes in [(7, 4), (6, 8)]:
        with pytest.raises(taper.Error):
            model(*randoms(*shapes))


def test_a_guard_tells_alike_paths_apart():
    def function(named):
        even = named["b"][0]
        return even * 2 if even.shape[0] % 2 == 0 else even, named["b_0"] + 1

    def inputs(*shapes):
        first, second = randoms(*shapes)
        return [{"b": [first], "b_0": second}]

    shapes = {"b": [{0: Dim.AUTO}], "b_0": {0: Dim.AUTO}}
    model = exported(function, *inputs(8, 10), dynamic_shapes=(shapes,))
    assert_calls(model, function, inputs(4, 7))
    with pytest.raises(taper.Error):
        model(*inputs(7, 10))


def test_a_dynamic_integer():
    def function(x, count):
        return x.repeat(count) + count

    model = exported(function, torch.randn(2), 3, dynamic_shapes=(None, Dim.DYNAMIC))
    assert_calls(model, function, (torch.randn(2), 3), (torch.randn(2), 5))


def test_sizes_that_depend_on_data(decompose):
    def function(x, count):
        kept, length = x[x > 0], count.item()
        torch._check(length >= 0)
        torch._check(length <= 4)
        return kept.exp() * 2, x.nonzero(), x.new_ones(length), kept.shape[0], x.max().item() * 2

    x = torch.tensor([1.0, 0, -1, 2])
    model = exported(function, x, torch.tensor(2), decompose=decompose)
    assert_calls(model, function, *[(x * n, torch.tensor(n + 1)) for n in (1, -1, 0)])
    with pytest.raises(taper.Error, match="<= 4"):
        model(x, torch.tensor(5))


def test_cond(decompose):
    class Gate(nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(3, 3)

        def forward(self, x):
            def positive(y):
                return torch.cond(y.shape[0] > 3, torch.sin, torch.cos, (y,)), y + x

            return torch.cond(x.sum() > 0, positive, lambda y: (self.layer(y), -y), (x * 2,))

    gate, sizes = Gate(), [{0: Dim("batch")}]
    model = exported(gate, torch.rand(2, 3), dynamic_shapes=sizes, decompose=decompose)
    for x in (torch.rand(2, 3), -torch.rand(2, 3), torch.rand(5, 3)):
        # Outside an export, torch.cond would compile its branches.
        y = x * 2
        positive = (y.sin() if len(y) > 3 else y.cos(), y + x)
        assert_same(model(x), positive if x.sum() > 0 else (gate.layer(y), -y))


def test_while_loop(decompose):
    def function(x, limit):
        start = (torch.tensor(0), x.clone())
        return while_loop(lambda _, y: y.sum() < limit, lambda n, y: (n + 1, y * 2 + x), start)

    x = torch.ones(2)
    model = exported(function, x, torch.tensor(9.0), decompose=decompose)
    for limit, steps in [(0.0, 0), (9.0, 2), (100.0, 5), (9.0, 2)]:
        expected = [torch.tensor(steps), x * (2 ** (steps + 1) - 1)]
        assert_same(list(model(x, torch.tensor(limit))), expected)


def test_autocast(decompose):
    class Mixed(nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = nn.Linear(4, 4)

        def forward(self, x):
            with torch.autocast("cpu", torch.bfloat16):
                low = self.layer(x).relu()
                with torch.autocast("cpu", enabled=False):
                    full = x @ x
                return low, low @ x, low + x, full

    mixed, x = Mixed(), torch.randn(4, 4)
    assert_calls(exported(mixed, x, decompose=decompose), mixed, [x])


def test_autocast_of_rarer_ops():
    def function(x):
        with torch.autocast("cpu", torch.bfloat16):
            low = torch.inner(x, x)
            products = torch.tensordot(x, x, 1), torch.linalg.multi_dot([x, x, x])
            return low, products, torch.linalg.vecdot(low, x), torch.fft.rfft(low).abs()

    x = torch.randint(-2, 3, (4, 4)).float()
    assert_calls(exported(function, x), function, [x])


def test_keywords_and_dicts():
    class Nested(nn.Module):
        def forward(self, pair, *, features, scale):
            return {"z": [pair[0] * scale, None], "a": (features["u"] - features["v"], pair[1])}

    nested, (a, b, c) = Nested(), randoms(3, 3, 3)
    model = exported(nested, (a, b), kwargs={"features": {"u": b, "v": c}, "scale": 2})
    reordered = {"scale": 2, "features": {"v": a, "u": c}}
    assert_same(model((b, a), **reordered), nested((b, a), **reordered))
    for keywords, words in [
        ({"scale": 2}, "features"),
        (reordered | {"scale": 3}, "scale.*2.*3"),
        (reordered | {"features": {"u": a, "w": c}}, "v"),
        (reordered | {"extra": 1}, "extra"),
    ]:
        with pytest.raises(taper.Error, match=words):
            model((a, b), **keywords)


def test_state_and_inputs_change_at_any_shape(decompose):
    class Running(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.zeros(2))

        def forward(self, x):
            self.total.add_(x.sum(0))
            return x.sub_(self.total) * 2

    sizes = [{0: Dim("batch")}]
    model = exported(Running(), torch.randn(3, 2), dynamic_shapes=sizes, decompose=decompose)
    assert_calls(model, Running(), *zip(randoms((3, 2), (5, 2))))
