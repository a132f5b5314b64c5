"""A seeded part of the conformance run. `scripts/check-all conformance` does all of it."""

import subprocess
import sys
from pathlib import Path

import taper

HERE = Path(__file__).parent


def test_a_part_of_the_samples():
    command = [sys.executable, HERE / "conformance.py", "--share", "0.15"]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stdout + process.stderr


def test_the_table_lists_every_op():
    page = (HERE.parents[1] / "docs/ops.md").read_text()
    rows = [name for name in taper.ops.names() if not name.startswith("taper::")]
    missing = [row for row in rows if f"| `{row.removeprefix('aten::')}` |" not in page]
    assert not missing, "run scripts/check-all conformance"
