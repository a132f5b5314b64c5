"""Writes values.ptl, the model through which the tests of the C API and of Java pass values."""

import io
import zipfile
from pathlib import Path
from typing import Any

import torch


class Values(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = torch.nn.Parameter(torch.tensor(2.0))
        self.kept = [torch.zeros(1)]

    def forward(self, x):
        return x

    @torch.jit.export
    def echo(self, value: Any) -> Any:
        return value

    @torch.jit.export
    def numbers(self, count: int, scale: float, flag: bool):
        return count + 1, None, scale * 2, not flag

    @torch.jit.export
    def transposed(self, x):
        return x.transpose(0, 1)

    @torch.jit.export
    def flattened(self, x):
        return x.flatten()

    @torch.jit.export
    def positive(self, x):
        return x > 0

    @torch.jit.export
    def records(self, x):
        return (x * self.gain).requires_grad

    @torch.jit.export
    def increment(self, x):
        x.add_(1)

    @torch.jit.export
    def exchange(self, x):
        self.kept.append(x)
        return self.kept.pop(0)

    @torch.jit.export
    def same_text(self, text: str):
        return text == "a\0\u00e9\U0001f600"

    @torch.jit.export
    def refuse(self, text: str):
        if text != "":
            raise ValueError(text)

    @torch.jit.export
    def spin(self, x, steps: int):
        for _ in range(steps):
            x = x + self.gain
        return x


if __name__ == "__main__":
    saved = io.BytesIO(torch.jit.script(Values())._save_to_buffer_for_lite_interpreter())
    path = Path(__file__).with_name("values.ptl")
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as target:
        for entry in source.infolist():
            if not entry.filename.endswith(".debug_pkl"):  # these hold absolute paths
                target.writestr(entry, source.read(entry))
