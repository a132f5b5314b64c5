"""Taking a saved model apart, and putting it together again with changes."""

import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

PROGRAM = "models/model.json"
WEIGHTS = "data/weights/model_weights_config.json"


def read_entries(path: Path) -> dict[str, bytes]:
    """The files of a .pt2 archive, by their names below its top folder."""
    with zipfile.ZipFile(path) as archive:
        return {name.partition("/")[2]: archive.read(name) for name in archive.namelist()}


def write_entries(
    path: Path, entries: dict[str, bytes], folder: str = "model/", method: int = zipfile.ZIP_STORED
) -> Path:
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(folder + name, content)
    return path


def edit_json(source: Path, target: Path, name: str, edit: Callable[[Any], object]) -> Path:
    """Copies a model, letting `edit` change one of its JSON documents in place."""
    entries = read_entries(source)
    document = json.loads(entries[name])
    edit(document)
    return write_entries(target, entries | {name: json.dumps(document).encode()})
