"""The folder-order check passes what is allowed, and fails on each kind of violation."""

import subprocess
import sys

import pytest
from harness import ROOT

ALLOWED = {
    "include/taper/api.h": "#include <cstdint>",
    "include/torch/script.h": '#include "taper/api.h"',
    "src/core/shape.h": '#include "taper/api.h"\n#include <hwy/highway.h>',
    "src/ops/op.h": '#include "core/shape.h"',
    "cli/text.h": "#include <fmt/core.h>",
    "cli/main.cpp": '#include "text.h"\n#include <torch/script.h>',
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    command = [sys.executable, ROOT / "scripts/check_includes.py", root]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_allowed_includes_pass(tmp_path):
    process = check(tmp_path, ALLOWED)
    assert (process.returncode, process.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("src/core/a.cpp", '#include "ops/op.h"', "src/core may not use src/ops"),
        ("src/core/a.cpp", '# include "../ops/op.h"', "src/core may not use src/ops"),
        ("src/backends/cpu/a.h", "#include <ops/op.h>", "src/backends may not use src/ops"),
        ("src/ops/a.cpp", '#include "../../cli/text.h"', "only its own and public headers"),
        ("src/misc/a.cpp", "", "expected one of the folders"),
        ("cli/a.cpp", '#include "core/shape.h"', "only its own and public headers"),
        ("examples/a.cpp", '#include "../src/ops/op.h"', "only its own and public headers"),
        ("include/taper/a.h", '#include "core/shape.h"', "only its own and public headers"),
        ("include/taper/a.h", "#include <fmt/core.h>", "only public and standard headers"),
    ],
)
def test_violation_fails(tmp_path, name, text, reason):
    process = check(tmp_path, {**ALLOWED, name: text})
    assert process.returncode == 1
    assert process.stderr.startswith(name) and reason in process.stderr
