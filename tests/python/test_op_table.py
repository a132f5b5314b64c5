"""Every row of the op table against PyTorch's schema for that op."""

import ast
import collections
import subprocess

import pytest
import torch
from harness import TAPER


@pytest.fixture(scope="module")
def rows():
    printed = subprocess.check_output([TAPER.parents[1] / "tests/print_ops"], text=True)
    return [line.split("\t") for line in printed.splitlines()]


def parse(parameter):
    name, has_default, default = parameter.partition("=")
    return (name, ast.literal_eval(default)) if has_default else (name,)


def expected_parameter(argument):
    written = argument.alias_info is not None and argument.alias_info.is_write
    name = "*" * argument.kwarg_only + argument.name + "!" * written
    name += "?" * isinstance(argument.type, torch.OptionalType)
    return (name, argument.default_value) if argument.has_default_value() else (name,)


def agrees(actual, expected):
    """As in `int[2] stride=1`, one number, or a list of one, may stand for a list of it."""
    if len(actual) == len(expected) == 2 and isinstance(expected[1], list) and expected[1]:
        once = list(set(expected[1]))
        return actual in (expected, (expected[0], *once), (expected[0], once))
    return actual == expected


def test_no_op_has_two_rows(rows):
    counts = collections.Counter(name for name, *_ in rows)
    assert [name for name, count in counts.items() if count > 1] == []


def test_rows_have_pytorchs_names_order_defaults_and_marks(rows):
    problems = []
    aten_rows = [row for row in rows if row[0].startswith("aten::")]
    assert aten_rows
    for name, *parameters in aten_rows:
        base, _, overload = name.removeprefix("aten::").partition(".")
        op = getattr(getattr(torch.ops.aten, base, None), overload or "default", None)
        if op is None:
            problems.append(f"{name}: PyTorch has no such op")
            continue
        actual = [parse(parameter) for parameter in parameters]
        expected = [expected_parameter(argument) for argument in op._schema.arguments]
        if len(actual) != len(expected) or not all(map(agrees, actual, expected)):
            problems.append(f"{op._schema}\n    the row has {', '.join(parameters)}")
    assert not problems, "\n".join(problems)
