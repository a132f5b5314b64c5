"""Training a loaded model in C++ beside PyTorch, and loading the result in PyTorch."""

import pytest
import torch
from harness import use_files
from torch import nn
from torch.jit.mobile import _load_for_lite_interpreter

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


class Vision(nn.Module):
    """Has a frozen weight, tied weights, a part with no gradient, and several results."""

    def __init__(self, kind):
        super().__init__()
        self.uses_no_grad = kind != "decomposed"  # which would lose that block
        self.features = nn.Sequential(
            nn.Conv2d(3, 8, 3, padding=1), nn.BatchNorm2d(8), nn.ReLU(inplace=True), nn.MaxPool2d(2)
        )
        self.dropout, self.head, self.twin = nn.Dropout(0.25), nn.Linear(8, 4), nn.Linear(8, 4)
        self.twin.weight = self.head.weight
        self.head.bias.requires_grad_(False)

    def forward(self, x):
        pooled = self.dropout(self.features(x).mean((2, 3)))
        scale = pooled.abs().sum()
        if self.uses_no_grad:
            with torch.no_grad():
                scale = scale * 2
        return self.head(pooled) / scale + self.twin(pooled.tanh()), pooled, pooled.argmax(1)


class Text(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(10, 8)
        self.encoder = nn.TransformerEncoder(
            nn.TransformerEncoderLayer(8, 2, 16, dropout=0.0, batch_first=True), 1
        )

    def forward(self, tokens, padding):
        return self.encoder(self.embedding(tokens), src_key_padding_mask=padding)


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Linear(3, 3)

    def forward(self, x):
        steps = [x]
        while len(steps) < 3 and bool(steps[-1].abs().sum() > 0):
            steps.append(self.layer(steps[-1]).relu_() + 1)
        return torch.stack(steps)


def loss_of(result):
    if isinstance(result, torch.Tensor):
        return result.double().sin().mean()
    return sum(loss_of(part) for part in result)


def fine_tune(model, inputs):
    """As in tests/tools/use_files.cpp."""
    steps = []
    for step in range(2):
        torch.manual_seed(step)
        loss = loss_of(model(*inputs))
        leaves = dict(model.named_parameters()) | {str(i): x for i, x in enumerate(inputs)}
        leaves = {name: leaf for name, leaf in leaves.items() if leaf.requires_grad}
        found = dict(zip(leaves, torch.autograd.grad(loss, list(leaves.values())), strict=True))
        with torch.no_grad():
            for name, parameter in model.named_parameters():
                parameter -= 0.1 * found.get(name, 0)
        steps.append(found | {"loss": loss.detach()})
    return steps


def exported(decomposes):
    def save(model, inputs, path):
        program = torch.export.export(model, inputs)
        torch.export.save(program.run_decompositions() if decomposes else program, path)

    return save, lambda path: torch.export.load(path).module()


FORMATS = {
    "scripted": (lambda model, _, path: torch.jit.script(model).save(path), torch.jit.load),
    "traced": (lambda model, x, path: torch.jit.trace(model, x).save(path), torch.jit.load),
    "lite": (
        lambda model, x, path: torch.jit.trace(model, x)._save_for_lite_interpreter(path),
        torch.jit.load,
    ),
    "exported": exported(False),
    "decomposed": exported(True),
}


def assert_tunes(folder, kind, model, inputs, command="tune"):
    save, load = FORMATS[kind]
    before, after = str(folder / "before.pt2"), str(folder / "after.pt2")
    save(model, inputs, before)
    torch.save(inputs, folder / "inputs")
    use_files(command, before, after, folder / "inputs", folder / "steps")

    # A loaded export unties its weights, and may overwrite what its backward pass needs.
    reference = load(before) if load is torch.jit.load else model
    if command == "train":
        reference.train()
    for ours, theirs in zip(
        torch.load(folder / "steps"), fine_tune(reference, inputs), strict=True
    ):
        # Of two tied weights, either name may stand for both.
        for found in (ours, theirs):
            tied = [found.pop(name) for name in ("head.weight", "twin.weight") if name in found]
            found["tied"] = sum(tied, torch.zeros(()))
        torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-5)
    torch.testing.assert_close(load(after).state_dict(), reference.state_dict())
    return after, reference


@pytest.mark.parametrize("kind", FORMATS)
def test_each_format(tmp_path, kind):
    inputs = (torch.randn(2, 3, 6, 6, requires_grad=True),)
    after, reference = assert_tunes(tmp_path, kind, Vision(kind).eval(), inputs)
    if kind == "lite":
        torch.testing.assert_close(_load_for_lite_interpreter(after)(*inputs), reference(*inputs))


def test_training_mode_of_a_script(tmp_path):
    model = Vision("scripted").eval()
    assert_tunes(tmp_path, "scripted", model, (torch.randn(4, 3, 6, 6),), "train")


@pytest.mark.parametrize("kind", ["exported", "decomposed"])
def test_a_model_exported_in_training_mode(tmp_path, kind):
    model = Vision(kind)
    model.dropout.eval()
    assert_tunes(tmp_path, kind, model, (torch.randn(4, 3, 6, 6),))


@pytest.mark.parametrize("kind", ["scripted", "exported"])
def test_attention(tmp_path, kind):
    padding = torch.tensor([[False, False, True], [False, False, False]])
    assert_tunes(tmp_path, kind, Text().eval(), (torch.randint(10, (2, 3)), padding))


def test_control_flow(tmp_path):
    assert_tunes(tmp_path, "scripted", Branching(), (torch.randn(2, 3, requires_grad=True),))
