"""Usage: compare.py EXPECTED COMMAND...

Runs a program in an empty folder, and compares what it prints with what it printed on libtorch.
Numbers with a point may differ by rounding, which is measured by the largest on their line.
"""

import itertools
import math
import re
import subprocess
import sys
import tempfile
from pathlib import Path

NUMBER = re.compile(r"(-?\d+\.\d*(?:e[-+]\d+)?)")
RELATIVE = 2e-4
ABSOLUTE = 2e-6


def agree(got, expected):
    ours, theirs = (NUMBER.split(line.replace("-nan", "nan")) for line in (got, expected))
    if ours[::2] != theirs[::2]:
        return False
    scale = max((abs(float(number)) for number in theirs[1::2]), default=0)
    return all(
        math.isclose(float(a), float(b), rel_tol=0, abs_tol=ABSOLUTE + RELATIVE * scale)
        for a, b in zip(ours[1::2], theirs[1::2], strict=True)
    )


def main():
    expected = Path(sys.argv[1]).read_text().splitlines()
    with tempfile.TemporaryDirectory() as folder:
        run = subprocess.run(sys.argv[2:], cwd=folder, stdout=subprocess.PIPE, text=True)
    lines = itertools.zip_longest(run.stdout.splitlines(), expected, fillvalue="(nothing)")
    wrong = [pair for pair in lines if not agree(*pair)]
    for got, wanted in wrong[:40]:
        print(f"taper:    {got}\nlibtorch: {wanted}")
    print(f"{len(wrong)} of {len(expected)} lines differ; exit status {run.returncode}")
    return 1 if wrong or run.returncode != 0 or not expected else 0


if __name__ == "__main__":
    sys.exit(main())
