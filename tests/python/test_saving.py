"""What taper saves, read by PyTorch: pickles, libtorch's archives, and models in each format."""

import copy
import enum
import io
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import torch
from comparing import IGNORE_DEPRECATION, assert_same
from harness import use_files
from torch import nn
from torch.jit.mobile import _load_for_lite_interpreter

import taper

pytestmark = IGNORE_DEPRECATION

FIXTURES = Path(__file__).with_name("fixtures")
DTYPES = ["bool", "uint8", "int8", "int16", "int32", "int64", "complex64", "complex128"]
DTYPES += ["float16", "bfloat16", "float32", "float64"]


def varied_tensors():
    whole = torch.randn(4, 6)
    tensors = {name: (torch.rand(2, 3) * 3).to(getattr(torch, name)) for name in DTYPES}
    return tensors | {
        "whole": whole,
        "view": whole.t()[1::2, 1:],
        "expanded": torch.randn(3).expand(2, 3),
        "scalar": torch.tensor(2.5),
        "empty": torch.empty(0, 3),
        "leaf": torch.randn(2, requires_grad=True),
    }


def assert_same_tensors(actual, expected):
    assert list(actual) == list(expected)
    for name, tensor in expected.items():
        torch.testing.assert_close(actual[name], tensor, rtol=0, atol=0, check_stride=True)
        assert actual[name].requires_grad == tensor.requires_grad
    assert actual["view"].data_ptr() == actual["whole"][0, 1:].data_ptr() + 6 * 4


@pytest.mark.parametrize("options", [{"weights_only": True}, {"mmap": True}])
def test_pickles(tmp_path, options):
    shared = [1, 2]
    plain = {
        "numbers": (0, 255, 256, -1, 2**31, -(2**63), 1.5, True, None, 1 - 2j),
        "text": ["", "é\n"],
        7: {"first": shared, "second": shared, "empty": ((), [], {})},
        "device": torch.device("cpu"),
    }
    tensors = varied_tensors()
    torch.save((plain, tensors), tmp_path / "in")
    use_files("pickle", tmp_path / "in", tmp_path / "out")
    assert zipfile.ZipFile(tmp_path / "out").testzip() is None
    found, found_tensors = torch.load(tmp_path / "out", **options)
    assert found == plain
    assert found[7]["first"] is found[7]["second"]
    assert_same_tensors(found_tensors, tensors)


def test_archives(tmp_path):
    values = {
        "count": 3,
        "betas": (0.9, 0.99),
        "sizes": [[], [1, 2]],
        "names": {"a": ["b"]},
        "maybe": [None, 1.5],
        "not a name é": "text",
        "nothing": None,
    }
    types = {"sizes": list[list[int]], "maybe": list[float | None]}
    module = nn.Sequential(nn.Linear(2, 3), nn.Sequential(nn.ReLU(), nn.Linear(3, 1)), nn.Module())
    tensors = varied_tensors()
    for name, tensor in tensors.items():
        module[2].register_buffer("_" + name, tensor)
    holder = nn.Module()
    holder.layers = module[:2]
    holder.tensors = module[2]
    for name, value in values.items():
        setattr(holder, name, torch.jit.Attribute(value, types[name]) if name in types else value)
    torch.jit.script(holder).save(tmp_path / "in")
    use_files("archive", tmp_path / "in", tmp_path / "out")

    found = torch.jit.load(tmp_path / "out")
    assert {name: getattr(found, name) for name in values} == values
    assert_same(dict(found.named_parameters())["layers.1.1.weight"], module[1][1].weight.detach())
    assert_same_tensors({name: getattr(found.tensors, "_" + name) for name in tensors}, tensors)


class Pair(NamedTuple):
    size: int
    scales: list[float]


class Mode(enum.Enum):
    SLOW = "slow"
    FAST = "fast"


@torch.jit.script
class Box:
    def __init__(self, items: list[int]):
        self.items = items


class Restored(nn.Module):
    def __init__(self):
        super().__init__()
        self.steps = [1]

    @torch.jit.export
    def __getstate__(self):
        return [-step for step in self.steps], self.training

    @torch.jit.export
    def __setstate__(self, state: tuple[list[int], bool]):
        self.steps = [-step for step in state[0]]
        self.training = state[1]


class Stateful(nn.Module):
    pairs: list[Pair]
    seen: dict[str, list[int]]
    notes: list[str] | None
    nothing: list[float]

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(40, 40), nn.Linear(40, 40)
        self.second.weight = self.first.weight
        self.restored = Restored()
        self.pairs, self.seen, self.notes, self.nothing = [Pair(1, [])], {}, None, []
        self.mode, self.box, self.turn = Mode.SLOW, Box([]), 1j
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x):
        self.calls += 1
        self.seen[str(len(self.seen))] = x.size()
        self.notes = torch.jit.annotate(list[str], [])
        self.mode = Mode.FAST
        self.box.items.append(self.pairs[0].size)
        self.restored.steps.append(2)
        return self.second(self.first(x))

    @torch.jit.export
    def report(self):
        kept = (self.pairs[0].scales, self.seen, self.notes, self.nothing, self.turn)
        return self.calls, kept, self.mode.value, self.box.items, self.restored.steps


def test_a_scripted_model_keeps_its_state(tmp_path):
    path, x = tmp_path / "model.pt", torch.randn(2, 40)
    reference = torch.jit.script(Stateful())
    reference.save(path, _extra_files={"old": "text"})
    model = taper.load(path)
    path.unlink()
    model(x)
    reference(x)
    model.eval().save(path, extra_files={"labels": b"cat\0dog"})

    extra = {"labels": "", "old": ""}
    saved = torch.jit.load(path, _extra_files=extra)
    assert extra["labels"] == b"cat\0dog"
    assert not extra["old"]
    assert not saved.training
    assert saved.report() == reference.report()
    assert saved.first.weight is saved.second.weight
    assert saved.first.weight.requires_grad
    assert_same(saved(x).detach(), reference(x).detach())
    assert_same(taper.load(path)(x), reference(x).detach())


class Small(nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution, self.norm = nn.Conv2d(3, 16, 3), nn.BatchNorm2d(16)
        self.head, self.unused = nn.Linear(16, 4), nn.Linear(2, 2)
        self.offset = torch.randn(4)

    def forward(self, x):
        return self.head(self.norm(self.convolution(x)).relu().mean((2, 3))) + self.offset


def save_exported(model, x, path):
    torch.export.save(torch.export.export(model, (x,)), path)


def load_exported(path):
    return torch.export.load(path).module()


FORMATS = {
    "traced": (lambda model, x, path: torch.jit.trace(model, x).save(path), torch.jit.load),
    "frozen": (
        lambda model, x, path: torch.jit.freeze(torch.jit.script(model)).save(path),
        torch.jit.load,
    ),
    "lite": (
        lambda model, x, path: torch.jit.trace(model, x)._save_for_lite_interpreter(str(path)),
        _load_for_lite_interpreter,
    ),
    "exported": (save_exported, load_exported),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_packed_weights_are_saved_as_they_came(tmp_path, kind):
    save, load = FORMATS[kind]
    path, small, x = tmp_path / "model.pt2", Small().eval(), torch.randn(1, 3, 90, 90)
    save(small, x, path)
    kind = taper.inspect(path).format
    model = taper.load(path)
    expected = small(x).detach()
    assert_same(model(x), expected)
    stream = io.BytesIO()
    model.__deepcopy__({}).save(stream)
    model.save(path)
    assert path.read_bytes() == stream.getvalue()
    assert taper.inspect(path).format == kind
    assert_same(load(str(path))(x).detach(), expected)
    assert_same(model(x), expected)


def test_replaced_weights_of_an_exported_model(tmp_path):
    small, x = Small().eval(), torch.randn(1, 3, 8, 8)
    small.convolution.to(memory_format=torch.channels_last)
    save_exported(small, x, tmp_path / "in.pt2")
    use_files("replace", tmp_path / "in.pt2", tmp_path / "out.pt2")
    saved = torch.export.load(tmp_path / "out.pt2")
    for name, parameter in small.named_parameters():
        expected = parameter * (1 if name.startswith("unused") else 2)
        assert_same(saved.state_dict[name].detach(), expected.detach())
    assert_same(saved.example_inputs[0][0], x)


@pytest.mark.parametrize("name", ["pytorch-2.8.pt2", "pytorch-2.10.pt2", "pytorch-1.13.ptl"])
def test_files_of_older_releases(tmp_path, name):
    x = np.load(FIXTURES / f"{name}.npz")["in0"]
    use_files("replace", FIXTURES / name, tmp_path / name)
    model = taper.load(FIXTURES / name)
    for _, parameter in model.named_parameters():
        torch.from_dlpack(parameter).mul_(2)
    expected = [torch.from_dlpack(each) for each in model.forward.call_flat(x)]
    assert_same(list(taper.load(tmp_path / name).forward.call_flat(x)), expected)
    if name.endswith(".pt2"):
        saved = load_exported(tmp_path / name)(torch.from_numpy(x))
        assert_same([each.detach() for each in torch.utils._pytree.tree_leaves(saved)], expected)


def test_a_submodule(tmp_path):
    small, x = Small().eval(), torch.randn(2, 16)
    torch.jit.script(small)._save_for_lite_interpreter(str(tmp_path / "whole"))
    head = taper.load(tmp_path / "whole").head
    for part in [head, copy.deepcopy(head)]:
        part.save(tmp_path / "part")
        assert_same(torch.jit.load(tmp_path / "part")(x).detach(), small.head(x).detach())
        assert not any("bytecode" in name for name in zipfile.ZipFile(tmp_path / "part").namelist())
