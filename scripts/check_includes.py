"""Checks from the #include lines that each folder uses only what it may."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The folders of src/. Each may use only itself and those before it.
LAYERS = ["core", "backends", "ops", "autograd", "program", "formats", "plan", "frontend"]
PUBLIC_API_USERS = ["cli", "bindings", "examples"]
SOURCE_SUFFIXES = {".h", ".inc", ".cpp", ".c", ".cu"}
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
STANDARD_HEADER = re.compile(r"[a-z_]+|std(def|int)\.h")


def find_header(root: Path, source: Path, name: str) -> Path | None:
    """Gives the project's file that `source` includes as `name`. Paths are relative to `root`."""
    for folder in (source.parent, "src", "include"):
        header = (root / folder / name).resolve()
        if header.is_file() and header.is_relative_to(root):
            return header.relative_to(root)
    return None


def objection(source: Path, name: str, header: Path | None) -> str | None:
    """Says why `source` may not include `name`, which is `header` or else from outside."""
    area = source.parts[0]
    if header is None:
        if area == "include" and not STANDARD_HEADER.fullmatch(name):
            return "a public header may include only public and standard headers"
        return None
    if header.parts[0] == "include":
        return None
    if header.parts[0] != area:
        return f"{area}/ may include only its own and public headers"
    if area == "src" and header.parts[1] not in LAYERS[: LAYERS.index(source.parts[1]) + 1]:
        return f"src/{source.parts[1]} may not use src/{header.parts[1]}"
    return None


def problems_in(root: Path, source: Path) -> Iterator[str]:
    if source.parts[0] == "src" and source.parts[1] not in LAYERS:
        yield f"{source}: expected one of the folders {', '.join(LAYERS)}"
        return
    for number, line in enumerate((root / source).read_text("utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            name = match[1]
            if reason := objection(source, name, find_header(root, source, name)):
                yield f"{source}:{number}: {name}: {reason}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).parent.parent)
    root = parser.parse_args().root.resolve()
    problems = [
        problem
        for area in ["include", "src", *PUBLIC_API_USERS]
        for path in sorted((root / area).rglob("*"))
        if path.suffix in SOURCE_SUFFIXES
        for problem in problems_in(root, path.relative_to(root))
    ]
    if problems:
        sys.exit("\n".join(problems))


if __name__ == "__main__":
    main()
