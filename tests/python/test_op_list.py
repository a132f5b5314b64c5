"""`taper ops`, and the lists that configure takes. test_mobile_builds.py builds from them."""

import re
import subprocess

import pytest
import torch
from comparing import IGNORE_DEPRECATION
from harness import ROOT, TAPER, expect_error, expect_success, export
from test_configure import assert_problems, configure, plain_folder  # noqa: F401

pytestmark = IGNORE_DEPRECATION

NAMES = (ROOT / "src/ops/names.txt").read_text().split()
TRACED = """root_operators:
- aten::gelu
- prim::TupleIndex
traced_operators:
- aten::_slow_conv2d_forward
- aten::tanh
kernel_metadata:
  add_stub:
  - Float
custom_classes: []
"""
MAPPING = """include_all_operators: false
operators:
  aten::tanh:
    is_used_for_training: false
    is_root_operator: false
  aten::gelu.out:
    is_root_operator: true
    debug_info:
    - model::v1
  aten::resolve_conj: {is_root_operator: false}
"""


class Small(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.convolution = torch.nn.Conv2d(1, 2, 1)

    def forward(self, x):
        return self.convolution(x).relu().view(x.size(0), -1)


@pytest.fixture
def select(configure, tmp_path):  # noqa: F811
    def selected_by(text):
        (tmp_path / "ops.yaml").write_bytes(text.encode())
        summary = configure.summary(f"-DSELECTED_OP_LIST={tmp_path}/ops.yaml")
        header = (configure.path / "op_list/selected_ops.h").read_text()
        names = re.search(r'TAPER_SELECTED_OPS "(.*)"', header)[1].split()
        assert summary["Ops"].startswith(f"{len(names)}, from")
        return set(names)

    return selected_by


def test_configure_knows_the_name_of_every_op():
    rows = subprocess.check_output([TAPER.parents[1] / "tests/print_ops"], text=True)
    assert sorted({re.match(r"[^.\t]+", row)[0] for row in rows.splitlines()}) == NAMES


def test_every_spelling_is_an_op():
    words = re.sub("#.*", "", (ROOT / "src/ops/spellings.txt").read_text()).split()
    names = [word if "::" in word else f"aten::{word}" for word in words]
    assert [name for name in names if name not in NAMES and f"{name}_" not in NAMES] == []


def test_ops_joins_the_lists_of_all_formats(tmp_path, select):
    x = torch.ones(1, 1, 2, 2)
    export(lambda x: x.sin(), tmp_path / "a.pt2", x)
    torch.jit.trace(Small(), x).save(tmp_path / "b.pt")
    torch.jit.script(Small())._save_for_lite_interpreter(str(tmp_path / "c.ptl"))
    printed = expect_success("ops", *(tmp_path / name for name in ["a.pt2", "b.pt", "c.ptl"]))
    lines = printed.splitlines()[1:]
    assert lines == sorted(set(lines))
    assert {"- aten::sin", "- aten::_convolution", "- aten::conv2d", "- aten::relu"} <= set(lines)
    assert {"aten::sin", "aten::view"} <= select(printed)
    assert "absent.pt" in expect_error("ops", tmp_path / "b.pt", tmp_path / "absent.pt")


def test_ops_only_remarks_on_what_taper_lacks(tmp_path):
    path = export(lambda x: torch.special.airy_ai(x.sin()), tmp_path / "a.pt2", torch.ones(2))
    assert expect_success("ops", path).splitlines() == [
        "# From taper ops, with every branch",
        "- aten::sin",
        "# aten::special_airy_ai: taper has no such op",
    ]


def test_a_list_from_pytorch_selects_all_spellings(select):
    names = select(repr(torch.jit.export_opnames(torch.jit.script(Small()))))
    assert {"aten::_convolution", "prepacked::conv2d_clamp_run", "aten::relu_"} <= names
    assert "aten::gelu" not in names


@pytest.mark.parametrize(
    "text",
    ["\ufeff---\r\n# aten::tanh\r\n- 'aten::gelu.out'  # why; [not]\r\n", TRACED, MAPPING],
    ids=["plain", "traced", "mapping"],
)
def test_forms_of_a_list(select, text):
    names = select(text)
    assert "aten::gelu" in names and "aten::tanh" not in names


def test_an_unknown_name_gets_the_nearest(configure, tmp_path):  # noqa: F811
    (tmp_path / "ops.yaml").write_text("- aten::conv2dd\n- aten::relu\n- hardswish_\n")
    assert_problems(
        configure(f"-DSELECTED_OP_LIST={tmp_path}/ops.yaml"),
        (
            "SELECTED_OP_LIST: ",
            "aten::conv2dd; the nearest is aten::conv2d\n",
            "hardswish_; the nearest is aten::hardswish_\n",
        ),
    )
