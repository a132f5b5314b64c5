"""The elementwise ops against PyTorch: every overload, dtype, layout and special value."""

import itertools
import math

import pytest
import torch
import torch.nn.functional as F
from harness import assert_matches

aten = torch.ops.aten

FLOATS = [torch.float16, torch.bfloat16, torch.float32, torch.float64]
INTEGERS = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64]
DTYPES = [torch.bool, *INTEGERS, *FLOATS]
SPECIAL = [0.0, -0.0, 1e-30, 0.5, -0.5, 1, -1, 2.5, -3, 7, 50, -50, math.inf, -math.inf, math.nan]

UNARY = """neg abs sign square sqrt rsqrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan
    asin acos atan sinh cosh tanh asinh acosh atanh erf erfc sigmoid floor ceil round trunc frac
    relu relu6 selu silu mish hardswish hardsigmoid hardtanh leaky_relu elu celu softplus
    log_sigmoid hardshrink softshrink logical_not bitwise_not isnan isinf isfinite nan_to_num"""
BINARY = """add sub rsub mul div true_divide floor_divide remainder fmod pow maximum minimum max min
    atan2 clamp_min clamp_max eq ne lt le gt ge logical_and logical_or logical_xor bitwise_and
    bitwise_or bitwise_xor __and__ __or__ __xor__"""


def sample(dtype, *shape):
    """Has no zeros but for bool, so that it can be a divisor."""
    if dtype == torch.bool:
        return torch.rand(shape) < 0.5
    signs = torch.randint(2, shape) * 2 - 1
    values = (torch.rand(shape, dtype=torch.float64) * 5 + 1) * signs
    return (values if dtype.is_floating_point else values.long()).to(dtype)


def assert_calls_match(calls, *inputs):
    """`calls` maps names to functions of all the inputs."""
    assert calls
    assert_matches(lambda *values: {name: call(*values) for name, call in calls.items()}, *inputs)


def accepted(calls, *inputs):
    """Leaves out the calls that PyTorch refuses for these dtypes."""

    def works(call):
        try:
            call(*inputs)
        except (RuntimeError, TypeError):
            return False
        return True

    return {name: call for name, call in calls.items() if works(call)}


def overloads(name, kinds, keywords):
    """The functional and in-place overloads that take such arguments."""
    in_place = f"__i{name[2:]}" if name.startswith("__") else f"{name}_"
    for packet in (getattr(aten, name), getattr(aten, in_place, None)):
        for overload in packet.overloads() if packet else []:
            op = getattr(packet, overload)
            arguments = op._schema.arguments
            types = [str(a.type).removeprefix("Optional[").rstrip("]") for a in arguments]
            rest = arguments[len(kinds) :]
            required = {a.name for a in rest if not a.has_default_value()}
            named = required <= set(keywords) <= {a.name for a in rest}
            if named and types[: len(kinds)] == kinds:
                yield op


def forms(name, *arguments, **keywords):
    """Calls of each overload that takes `arguments`, in which "x", "y" and "z" name the inputs."""
    kinds = ["Tensor" if isinstance(argument, str) else "number" for argument in arguments]

    def caller(op):
        def call(*inputs):
            values = [inputs["xyz".index(a)] if isinstance(a, str) else a for a in arguments]
            if op._schema.is_mutable:
                values[0] = values[0].clone()
            return op(*values, **keywords)

        return call

    return {f"{op}{arguments}{keywords}": caller(op) for op in overloads(name, kinds, keywords)}


def merged(groups):
    return {name: call for group in groups for name, call in group.items()}


@pytest.mark.parametrize("dtype", [torch.bool, torch.uint8, torch.int32, *FLOATS], ids=str)
def test_unary_ops(dtype):
    x = sample(dtype, 37)
    if dtype.is_floating_point:
        x = torch.cat([x, x / 7, torch.tensor(SPECIAL, dtype=dtype)])
    assert_calls_match(accepted(merged(forms(name, "x") for name in UNARY.split()), x), x)


@pytest.mark.parametrize("dtype", [torch.bool, torch.int8, torch.int64, *FLOATS], ids=str)
def test_binary_ops(dtype):
    x, y = sample(dtype, 15, 15), sample(dtype, 15)
    if dtype in (torch.float32, torch.float64):
        special = torch.tensor(SPECIAL, dtype=dtype)
        x, y = torch.cat([x, special[:, None].expand(15, 15)]), special
    number = True if dtype == torch.bool else 3
    calls = merged(
        forms(name, *arguments)
        for name in BINARY.split()
        if (name, dtype) != ("pow", torch.bool)  # PyTorch runs pow_ on bool, but cannot export it
        for arguments in [("x", "y"), ("x", number), (number, "y")]
    )
    assert_calls_match(accepted(calls, x, y), x, y)


@pytest.mark.parametrize(
    "dtype", [torch.int16, torch.float16, torch.float32, torch.float64], ids=str
)
def test_ops_with_more_arguments(dtype):
    inputs = sample(dtype, 5, 19), sample(dtype, 19), sample(dtype, 5, 1)
    calls = [
        *(forms(name, "x", y, alpha=2) for name in ("add", "sub", "rsub") for y in ("y", 3)),
        *(
            forms("div", "x", y, rounding_mode=mode)
            for y in ("y", -2)
            for mode in (None, "trunc", "floor")
        ),
        *(forms(name, "x", *bounds) for name in ("clamp", "clip") for bounds in ("yz", (-2, 3))),
        forms("clamp", "x", max=2.5),
        forms("clamp", "x", 3, -2),
        forms("clamp", "x", math.nan, 1),
        *(forms("lerp", "x", "y", weight) for weight in ("z", 0.3, 0.8)),
        *(forms(name, *"xyz", value=v) for name in ("addcmul", "addcdiv") for v in (1, -2)),
        *(forms("round", "x", decimals=decimals) for decimals in (1, -1)),
        forms("hardtanh", "x", -1.5, 2.5),
        forms("leaky_relu", "x", 0.2),
        forms("elu", "x", 0.5, 2, 0.3),
        forms("celu", "x", -2),
        forms("softplus", "x", 2, 5),
        forms("threshold", "x", 1.5, -7),
        forms("hardshrink", "x", 2),
        forms("softshrink", "x", 2),
        *(forms("gelu", "x", approximate=kind) for kind in ("none", "tanh")),
    ]
    assert all(calls)
    assert_calls_match(accepted(merged(calls), *inputs), *inputs)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_special_values(dtype):
    def function(x):
        return {
            "powers": [x**exponent for exponent in (0, 1, 2, 3, 0.5, -0.5, -1, -2, 1.7)],
            "replaced": torch.nan_to_num(x, 1.5, 2.5, -3.5),
            "threshold": F.threshold(x, 0.5, 9),
            "clamp": [x.clamp(x.flip(0)), x.clamp(max=x.flip(0)), x.clamp(-1, 1)],
            "gelu": [F.gelu(x, approximate="tanh"), F.gelu(x.clamp(max=1e4))],
            "scaled": [x * 1e5, x / 1e5, x + 7e4, x * torch.full((), 1e5)],
        }

    assert_matches(function, torch.tensor(SPECIAL, dtype=dtype))


def test_promotion_between_tensors():
    def function(*tensors):
        pairs = list(itertools.product(tensors, repeat=2))
        return {
            "dimensioned": [a + b for a, b in pairs],
            "with 0-d": [a + b[0] for a, b in pairs],
            "both 0-d": [a[0] * b[1] for a, b in itertools.combinations(tensors, 2)],
            "compared": [a < b for a, b in itertools.combinations(tensors, 2)],
        }

    assert_matches(function, *(sample(dtype, 9) for dtype in DTYPES))


def test_promotion_with_numbers():
    def function(*tensors):
        terms = [term for tensor in tensors for term in (tensor, tensor[0])]
        return [[x + True, x * 300, x + 2.5, x / 2, x > 257, x.clamp(0.5)] for x in terms]

    assert_matches(function, *(sample(dtype, 9) for dtype in DTYPES))


def test_terms_are_rounded_to_the_common_dtype():
    def function(half, whole, byte):
        return [half == 0.1, half == whole, byte == whole[1], byte // whole[1], torch.div(3, half)]

    half = torch.tensor([0.1, 2048], dtype=torch.float16)
    assert_matches(function, half, torch.tensor([1, 2049]), torch.tensor([1, 7], dtype=torch.uint8))


def test_choosing_between_elements():
    def function(mask, x, whole):
        return [
            torch.where(mask, x, whole),
            aten.where.ScalarOther(mask, whole, 2.5),
            aten.where.ScalarSelf(mask, 7, x.half()),
            aten.where.Scalar(mask, 1, 0),
            aten.where.Scalar(mask, 1, -math.inf),
            x.masked_fill(mask, -math.inf),
            whole.masked_fill(mask, 2.7),
            whole.masked_fill(mask, x[0, 0]),
            x.clone().masked_fill_(mask, 3),
            x.clone().masked_fill_(mask, whole[0]),
        ]

    mask = sample(torch.bool, 3, 1)
    mask[:2, 0] = torch.tensor([True, False])
    assert_matches(function, mask, torch.randn(3, 21), sample(torch.int32, 21))


def test_gates_slopes_and_dropout():
    def function(x, slopes):
        names = ["dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout"]
        return {
            "glu": [F.glu(x), F.glu(x, 1)],
            "prelu": [F.prelu(x, slopes), F.prelu(x, slopes[:1]), F.prelu(x[0, 0], slopes[0])],
            "dropout": [getattr(aten, name)(x + 1, 0.5, False) for name in names],
            "in place": [getattr(aten, f"{name}_")(x + 1, 0.0, True) for name in names],
        }

    assert_matches(function, torch.randn(2, 4, 38), torch.randn(4))


def test_result_strides():
    def memory(tensor):
        return tensor.as_strided((tensor.numel(),), (1,))

    def function(x):
        views = [
            x,
            x.permute(0, 2, 3, 1),
            x.permute(3, 2, 1, 0),
            x[:1, :, :1].transpose(1, 3),
            x[0, 0].t(),
        ]
        moved = views[1]
        results = [a - b for a, b in itertools.product(views, repeat=2)]
        results += [a > moved for a in views]
        results += [moved.relu(), moved[..., ::2].exp(), views[3].expand_as(x).neg()]
        results += [F.logsigmoid(moved), 2**moved, moved.masked_fill(moved > 0, 1)]
        results += [torch.where(views[4] > 0, moved, x)]
        return [memory(result) for result in results]

    assert_matches(function, torch.randn(3, 3, 3, 3))


def test_empty_and_large_tensors():
    def function(x, bias):
        moved = x.permute(0, 2, 3, 1)
        return [x[:0] + bias, x[:, :, :0].exp(), F.silu(x * bias) + x, moved + moved.contiguous()]

    assert_matches(function, torch.randn(2, 67, 33, 35), torch.randn(67, 1, 1))
