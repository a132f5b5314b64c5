"""Writes counter.pt2, the model that module_test.cpp loads."""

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


if __name__ == "__main__":
    examples = (torch.zeros(2, 3), (torch.zeros(2, 2), torch.zeros(2, 2)), 2)
    program = torch.export.export(Counter(), examples)
    for node in program.graph.nodes:
        node.meta.pop("stack_trace", None)  # it holds this file's absolute path
    program.example_inputs = None
    torch.export.save(program, Path(__file__).with_name("counter.pt2"))
