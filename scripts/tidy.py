"""Runs clang-tidy once on each source file, however many targets compile it."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder configured with the preset lint")
    parser.add_argument("patterns", nargs="*", help="check only the paths that match one of these")
    options = parser.parse_args()

    commands = json.loads((options.build / "compile_commands.json").read_text())
    # The first command for a file in simd/ is that of the widest instruction set.
    first_for_each_file = {
        command["file"]: command
        for command in reversed(commands)
        # The embedded kernels are only bytes, and are not generated here.
        if "/nanobind/" not in command["file"] and Path(command["file"]).exists()
    }
    with tempfile.TemporaryDirectory() as folder:
        database = Path(folder, "compile_commands.json")
        database.write_text(json.dumps(list(first_for_each_file.values())))
        tidy = ["run-clang-tidy-22", "-quiet", "-p", folder, *options.patterns]
        sys.exit(subprocess.run(tidy, check=False).returncode)


if __name__ == "__main__":
    main()
