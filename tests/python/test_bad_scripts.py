"""Damaged TorchScript files run or are refused with one line, and never end taper by a signal."""

import random
import re

import pytest
import torch
from archives import read_entries, write_entries
from harness import expect_error, expect_success, input_flags, taper
from torch import nn

TRIALS = 400

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


class Small(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(4, 4), nn.ReLU())
        self.sizes, self.names, self.calls = [2, 4], {"a": 1.5}, 0

    def forward(self, x, scale: float = 2.0):
        self.calls += 1
        first, second = self.layers(x).view(self.sizes).unbind(0)
        parts = [first * self.names["a"]]
        for index in range(x.size(0)):
            parts.append(second[index:] * scale if x.sum() > 0 else -first)
        return {f"{self.calls}": torch.cat(parts)}, (None, len(parts))


@pytest.fixture(scope="module")
def entries(tmp_path_factory):
    torch.manual_seed(0)
    path = tmp_path_factory.mktemp("script") / "model.pt"
    torch.jit.script(Small()).save(path)
    return read_entries(path)


@pytest.fixture
def flags(tmp_path):
    return input_flags(tmp_path, torch.ones(2, 4))


def test_missing_parts_and_newer_versions(entries, flags, tmp_path):
    path = tmp_path / "model.pt"
    expect_success("run", write_entries(path, entries), *flags)
    for name in entries:
        if name.endswith(".py") or name.startswith("data"):
            rest = {key: content for key, content in entries.items() if key != name}
            assert str(path) in expect_error("run", write_entries(path, rest), *flags)
    newer = write_entries(path, entries | {"version": b"99\n"})
    assert re.search(r"99.*versions 1 to \d+", expect_error("run", newer, *flags))


def mutate_source(source, generator):
    lines = [re.findall(rb"\w+|\s+|.", line) for line in source.splitlines()]
    words = [token for line in lines for token in line if token.isalnum() or b"_" in token]
    line = generator.choice(lines)
    if generator.random() < 0.2:
        lines.remove(line)
    else:
        extremes = [b"", b"-1", b"None", b"[]", b"()", b'""', b"1e999", b"self", b"9" * 30]
        line[generator.randrange(len(line))] = generator.choice(words + extremes * 5)
    return b"".join(b"".join(line) + b"\n" for line in lines)


def mutate_pickle(content, generator):
    position = generator.randrange(len(content))
    other = generator.choice([generator.randrange(256), generator.choice(content)])
    return content[:position] + bytes([other]) + content[position + generator.randrange(2) :]


@pytest.mark.parametrize(
    ("ending", "mutate"), [(".py", mutate_source), ("data.pkl", mutate_pickle)]
)
def test_mutations_run_or_are_refused(entries, flags, tmp_path, ending, mutate):
    generator = random.Random(0)
    names = [name for name in entries if name.endswith(ending)]
    for trial in range(TRIALS):
        name = generator.choices(names, [len(entries[name]) for name in names])[0]
        changed = entries | {name: mutate(entries[name], generator)}
        process = taper("run", write_entries(tmp_path / "model.pt", changed), *flags, timeout=60)
        assert process.returncode == 0 or process.stderr.startswith("taper: "), f"trial {trial}"
        assert process.stderr.removesuffix("\n").isprintable(), f"trial {trial}"
