"""Random programs of views and in-place writes give the same planned, interpreted and in PyTorch.

The values stay small integers, so every result is exact. TAPER_RANDOM_PROGRAMS sets their number.
"""

import copy
import os
import random

import pytest
import torch
from comparing import IGNORE_DEPRECATION, assert_same, exported, loaded
from torch import nn

PROGRAMS = int(os.environ.get("TAPER_RANDOM_PROGRAMS", "300"))
STEPS = 24
CALLS = 3
LARGEST_EXACT = 2**20

# a and b are earlier values, d and e are dimensions, and i and n are small numbers.
VIEWS = [
    "{a}.transpose({d}, {e})",
    "{a}.select({d}, {i})",
    "{a}.narrow({d}, {i}, {n})",
    "{a}[{i}::{n}]",
    "{a}[..., {i}:]",
    "{a}.unsqueeze({d})",
    "{a}.squeeze({d})",
    "{a}.view(-1)",
    "{a}.view({n}, -1)",
    "{a}.reshape(-1, {n})",
    "{a}.contiguous()",
    "{a}.expand_as({b})",
    "{a}.diagonal({i}, {d}, {e})",
    "{a}.split({n}, {d})[{i}]",
    "{a}.detach()",
]
COMPUTATIONS = [
    "{a}.clone()",
    "{a} + {b}",
    "{a} * {n} - {b}",
    "{a}.relu()",
    "{a}.sum({d})",
    "{a} @ {b}",
    "torch.cat([{a}, {b}], {d})",
    "torch.zeros_like({a})",
    "torch.where({a} > 0, {a}, {b})",
]
WRITES = [
    "{a}.add_({b})",
    "{a}.sub_({b}.flip({d}))",
    "{a}.copy_({b})",
    "{a}.copy_({a} + {n})",
    "{a}.mul_(-{n})",
    "{a}.relu_()",
    "{a}.clamp_(-{n}, {n})",
    "{a}.fill_({n})",
    "{a}.masked_fill_({b} > 0, {i})",
]


def integers(*shape):
    return torch.randint(-4, 5, shape).float()


class Program(nn.Module):
    """Its first values are its two inputs, a weight that is only read, and its state."""

    def __init__(self):
        super().__init__()
        self.register_buffer("weight", integers(4, 4))
        self.register_buffer("state", integers(4, 4))
        self.steps, self.results = [], []

    def values(self, x, y):
        values = [x, y, self.weight, self.state]
        for step in self.steps:
            values.append(evaluate(step, values))
        return values

    def forward(self, x, y):
        values = self.values(x, y)
        return [values[index] for index in self.results] + [self.state.clone()]


def evaluate(step, values):
    return eval(step, {"torch": torch, "v": values})


def shares_memory(a, b):
    return a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr()


def add_step(program, inputs, generator):
    """Adds a random step, if PyTorch takes it and defines its result."""
    values = copy.deepcopy(program).values(*copy.deepcopy(inputs))
    kind = generator.choice([VIEWS, VIEWS, COMPUTATIONS, WRITES, WRITES])
    template = generator.choice(kind)
    a, b = (generator.randrange(len(values)) for _ in range(2))
    if kind is WRITES:
        overlaps = (
            "{b}" in template and "flip" not in template and shares_memory(values[a], values[b])
        )
        if overlaps or 0 in values[a].stride() or shares_memory(values[a], values[2]):
            return
    numbers = {name: generator.randrange(-1, 2) for name in "de"}
    numbers |= {"i": generator.randrange(2), "n": generator.randrange(1, 4)}
    step = template.format(a=f"v[{a}]", b=f"v[{b}]", **numbers)
    try:
        evaluate(step, values)
    except (RuntimeError, IndexError):
        return
    program.steps.append(step)


def stays_exact(program, inputs):
    trial = copy.deepcopy(program)
    calls = [trial.values(*copy.deepcopy(inputs)) for _ in range(CALLS)]
    return all((value.abs() < LARGEST_EXACT).all() for values in calls for value in values)


def random_program(seed):
    generator = random.Random(seed)
    torch.manual_seed(seed)
    while True:
        program, inputs = Program(), (integers(4, 4), integers(2, 4, 4))
        while len(program.steps) < STEPS:
            add_step(program, inputs, generator)
        program.results = generator.sample(range(4, 4 + STEPS), 6)
        if stays_exact(program, inputs):
            return program, inputs


def saved_form(program, inputs, seed):
    """Tracing is much quicker than exporting, so most programs are traced."""
    program = copy.deepcopy(program)
    if seed % 5 == 0:
        return lambda: exported(copy.deepcopy(program), *inputs)
    state = program.state.clone()
    traced = torch.jit.trace(program, copy.deepcopy(inputs), check_trace=False, strict=False)
    traced.state.copy_(state)
    return lambda: loaded(traced.save)


@IGNORE_DEPRECATION
@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_program(seed):
    program, inputs = random_program(seed)
    load = saved_form(program, inputs, seed)
    source = "\n".join(f"v[{4 + index}] = {step}" for index, step in enumerate(program.steps))
    for how in ("interpret", "call_flat"):
        model, reference = load(), copy.deepcopy(program)
        for call in range(CALLS):
            ours, theirs = copy.deepcopy(inputs), copy.deepcopy(inputs)
            actual = getattr(model.forward, how)(*ours), ours
            try:
                assert_same(actual, (reference(*theirs), theirs), rtol=0, atol=0)
            except AssertionError as error:
                error.add_note(f"{how}, call {call}, results {program.results} of:\n{source}")
                raise
