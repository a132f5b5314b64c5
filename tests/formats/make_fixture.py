"""Writes counter.pt2 and tally.pt, the models that module_test.cpp and script_test.cpp load."""

import io
import zipfile
from pathlib import Path

import torch


class Counter(torch.nn.Module):
    """Has a weight, state, nested arguments and results, a constant, and an updated input."""

    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.arange(1.0, 7.0))
        self.register_buffer("calls", torch.zeros(1))

    def forward(self, pixels, pair, step=2):
        total, addend = pair
        total.add_(addend)
        self.calls.add_(step)
        return pixels.view(6) * self.scale, [self.calls.clone(), None], {"step": step}


class Tally(torch.nn.Module):
    """Has a submodule, attributes that it reads and one that it changes, and a second method."""

    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(2, 2, bias=False)
        self.layer.weight.data = torch.tensor([[1.0, 2], [3, 4]])
        self.calls, self.gain, self.offsets = 0, 1.0, [0.0]

    def forward(self, x):
        self.calls += 1
        y = self.layer(x) * self.gain + sum(self.offsets)
        return -y if self.training else y

    @torch.jit.export
    def report(self, key: str):
        return {key: self.calls}


def write_tally():
    saved = io.BytesIO()
    torch.jit.save(torch.jit.script(Tally().eval()), saved, {"labels.txt": "cat\ndog"})
    path = Path(__file__).with_name("tally.pt")
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(path, "w") as target:
        for entry in source.infolist():
            if not entry.filename.endswith(".debug_pkl"):  # these hold absolute paths
                target.writestr(entry, source.read(entry))


if __name__ == "__main__":
    write_tally()
    examples = (torch.zeros(2, 3), (torch.zeros(2, 2), torch.zeros(2, 2)), 2)
    program = torch.export.export(Counter(), examples)
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)  # it holds this file's absolute path
    program.example_inputs = None
    torch.export.save(program, Path(__file__).with_name("counter.pt2"))
