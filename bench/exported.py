"""The files that each runtime reads for a reference model, cached outside the checkout."""

import hashlib
import importlib.metadata
import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt

PT2, TORCHSCRIPT, ONNX = "model.pt2", "model.pt", "model.onnx"
TOLERANCE = 2e-4


def default_cache() -> Path:
    """A folder whose name changes with anything that decides what the models are."""
    recipe = hashlib.sha256(Path(__file__).with_name("models.py").read_bytes())
    for package in ("torch", "torchvision", "transformers"):
        recipe.update(importlib.metadata.version(package).encode())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "taper" / f"models-{recipe.hexdigest()[:12]}"


def memory_limit(weight_bytes: int) -> float:
    """The most bytes that taper may take at batch 1."""
    return 1.35 * weight_bytes + 30e6


@dataclass(frozen=True)
class Exported:
    """A folder with a model in several formats, its inputs, and PyTorch's result."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def input_files(self) -> list[Path]:
        return sorted(self.folder.glob("in?.npy"))

    @property
    def input_flags(self) -> list[str]:
        return [f"--input={path}" for path in self.input_files]

    def error_of(self, result: npt.NDArray[np.float32]) -> float:
        """The relative L2 error against PyTorch; infinite for another shape or dtype."""
        expected = np.load(self.folder / "expected.npy")
        if (result.shape, result.dtype) != (expected.shape, expected.dtype):
            return float("inf")
        return float(np.linalg.norm(result - expected.astype(float)) / np.linalg.norm(expected))

    def create(self, formats: Iterable[str]) -> None:
        """Writes whichever of these files are missing."""
        missing = [name for name in formats if not (self.folder / name).exists()]
        if not missing:
            return
        # Imported late, so that the processes that time other runtimes never load PyTorch.
        import models
        import torch

        case = models.build(self.name)
        self.folder.mkdir(parents=True, exist_ok=True)
        for index, tensor in enumerate(case.inputs):
            np.save(self.folder / f"in{index}.npy", tensor.numpy())
        with torch.no_grad():
            np.save(self.folder / "expected.npy", case.module(*case.inputs).numpy())
        for name in missing:
            # An interrupted export must leave nothing that looks finished.
            with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
                path = Path(scratch, name)
                if name == PT2:
                    torch.export.save(torch.export.export(case.module, case.inputs), path)
                elif name == ONNX:
                    torch.onnx.export(
                        case.module, case.inputs, path, external_data=False, verbose=False
                    )
                else:
                    with torch.no_grad():
                        torch.jit.trace(case.module, case.inputs, check_trace=False).save(path)
                path.rename(self.folder / name)
