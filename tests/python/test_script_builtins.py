"""TorchScript's library of builtins, with its differences from Python's, against PyTorch's."""

import math  # noqa: F401  # for the source that `check` compiles

import pytest
import torch
from comparing import IGNORE_DEPRECATION, assert_calls, assert_same, loaded, scripted
from torch import Tensor, nn

import taper

pytestmark = IGNORE_DEPRECATION

X = torch.linspace(-2, 3, 12).view(3, 4)


def check(parameter, values, body):
    """Both give the same for each value, or both raise. Semicolons separate the statements."""
    *statements, result = body.split("; ")
    lines = [f"def f({parameter}):", *statements, f"return {result}"]
    reference = torch.jit.CompilationUnit("\n  ".join(lines) + "\n").f
    model = loaded(reference.save)
    answers = 0
    for value in values:
        try:
            expected = reference(value)
        except (RuntimeError, IndexError, torch.jit.Error):
            with pytest.raises(taper.Error):
                model(value)
        else:
            assert_same(model(value), expected)
            answers += 1
    assert answers > 0


TEXTS = ["", "ab", "aB cD-e1f", "AB1", "1", "_a1", " ", "-5", "Ab Cd", "A1b", " a  b ", "aaa"]
TEXTS += ["\ra\r\nb\rc\vd\x1c\n\ne\r", "a\tbc\n\td\n"]


@pytest.mark.parametrize(
    "body",
    [
        "s.capitalize(), s.title(), s.swapcase(), s.lower(), s.upper()",
        "s.islower(), s.isupper(), s.istitle(), s.isidentifier(), s.isprintable()",
        "s.isalpha(), s.isalnum(), s.isspace(), s.isdigit(), s.isdecimal(), s.isnumeric()",
        "s.center(5, '*'), s.center(4), s.ljust(4, '-'), s.rjust(4), s.zfill(4), s.ljust(-1)",
        "'a'.center(4, s)",
        "s.expandtabs(), s.expandtabs(3), s.strip()",
        "s.partition('b'), s.rpartition('b'), s.partition('')",
        "s.rsplit(), s.rsplit(' ', 1), s.rsplit('aa'), s.split(), s.split(None, 1)",
        "s.splitlines(), s.splitlines(True)",
        "s.index('b'), s.rindex('a')",
        "hash(s), hash((s, 1, (2.5, True))), any([s, ''])",
    ],
)
def test_strings(body):
    check("s: str", TEXTS, body)


@pytest.mark.parametrize("body", ["int(s)", "float(s)"])
def test_numbers_in_strings(body):
    integers = ["1", " -1", "1 ", "+1", "+-1", "", "529100524338624338", "1_0"]
    reals = ["1.5", "1.5x", ".5", ".", "1e3", "1e", "-2.E-2", "INF", "-infinity", "NaN", "in"]
    check("s: str", integers + reals, body)


@pytest.mark.parametrize(
    "body",
    [
        "hex(i), oct(i), bin(i), hash(i)",
        "math.gcd(i, 12), math.ldexp(1.5, i)",
        "math.factorial(i)",
        "'%c %F %E %i%%' % (65, i, 2.5, i)",
        "l = [1, 2]; alias = l; l *= i; alias",
        "max([i, 1], [3, 2]), min([i], [3, 2])",
        "d = {i: 'a', 99: 'b'}; d.popitem(), d",
        "torch.broadcast_shapes([i, 1], [5, 4]), torch._C._infer_size([1], [5, 4])",
        "torch.manual_seed(i); a = torch.rand(3); torch.manual_seed(i); a == torch.rand(3)",
    ],
)
def test_integers(body):
    check("i: int", [0, 1, 5, -9, 20], body)


@pytest.mark.parametrize(
    "body",
    [
        "str(f), str([f, 1.0]), '{}'.format(f)",
        "math.modf(f), math.frexp(f), math.remainder(f, 2), math.erfc(f)",
        "math.asinh(f), math.acosh(f), math.atanh(f), math.gamma(f), math.lgamma(f)",
    ],
)
def test_reals(body):
    check("f: float", [2.5, -0.1, 1 / 3, 3e9, -0.0, 1e22, 1e-9, float("inf")], body)


@pytest.mark.parametrize(
    "body",
    [
        "x.itemsize, x.nbytes, x.is_leaf, x.name, x.is_xla, x.get_device(), x.H",
        "x.is_signed(), x.is_conj(), x.is_same_size(x.t()), torch.can_cast(x.dtype, 4)",
        "torch.result_type(x, 1), torch.result_type(x, 1.5), torch.result_type(x, x.sum())",
        "x.clone().copy_(3), x / 1 * complex(1.5, x.size(0))",
        "l = [x[1, 0], x[0, 1], x[1, 0]]; sorted(l), l.count(x[1, 0]), l.index(x[0, 1])",
        "[x[0, 0]] == [x[0, 0]], [x[0, 0]] != [x[2, 1]]",
        "x.device == torch.device('cuda'), torch.device('cpu') != x.device",
    ],
)
def test_tensors(body):
    check("x: Tensor", [X, X.abs().byte()], body)


def initialized(x: Tensor):
    filled = nn.init.zeros_(x.clone()), nn.init.constant_(x.clone(), 2.0)
    return filled, nn.init.uniform_(x.clone(), 2.0, 2.0), nn.init.normal_(x.clone(), 1.0, 0.0)


def test_initializers():
    assert_calls(*scripted(initialized), [X])


def collect(x: Tensor, flags: list[bool]):
    tokens: list[int] = []
    for value in x:
        if value > 0:
            tokens.append(int(value))
    return torch.tensor(tokens), torch.as_tensor(flags), torch.tensor(tokens, dtype=torch.half)


class Remembers(nn.Module):
    tokens: list[int]

    def __init__(self):
        super().__init__()
        self.tokens = []

    def forward(self):
        return torch.tensor(self.tokens)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_tensor_from_an_empty_list_has_its_dtype():
    assert_calls(*scripted(Remembers()), [])
    assert_calls(*scripted(collect), [X[0], []], [X[2], [True]])


class Hypothesis:
    def __init__(self, score: Tensor, name: int):
        self.score, self.name = score, name

    def __lt__(self, other: "Hypothesis") -> bool:
        return bool(self.score < other.score)


def rank(scores: Tensor, reverse: bool):
    beam = [Hypothesis(score, name) for name, score in enumerate(scores)]
    ascending = sorted(beam)
    unchanged = [each.name for each in beam]
    beam.sort(reverse=reverse)
    names = [each.name for each in beam], [each.name for each in ascending]
    return names, unchanged, sorted([(2, "a"), (1, "b")]), scores.sort(0)[0]


def test_objects_are_sorted_by_their_own_comparison():
    scores = torch.tensor([3.0, -1, 7, 0, 5, 2, 4])
    assert_calls(*scripted(rank), [scores, False], [scores, True], [scores[:0], False])


def waits(x: Tensor):
    return torch.jit._awaitable_wait(torch.jit._awaitable_nowait(x + 1))


def test_awaitables():
    assert_calls(*scripted(waits), [X])
