"""Trains the demo's classifier on Fashion-MNIST, and writes it with its labels and a picture."""

import argparse
import gzip
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

LABELS = [
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
]
# What `taper run --image` applies by default for a model with one channel.
MEAN, STD = 0.449, 0.226
BATCH = 128


def read_split(folder: Path, split: str) -> tuple[torch.Tensor, torch.Tensor]:
    """Gives the pictures as uint8 [N, 1, 28, 28], and their classes."""

    def read(name: str, header_bytes: int) -> torch.Tensor:
        data = gzip.decompress((folder / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.tensor(np.frombuffer(data, np.uint8, offset=header_bytes))

    return read("images-idx3", 16).view(-1, 1, 28, 28), read("labels-idx1", 8).long()


def normalize(pictures: torch.Tensor) -> torch.Tensor:
    return (pictures / 255 - MEAN) / STD


def convolution(inputs: int, outputs: int, size: int, groups: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


def classifier() -> nn.Module:
    return nn.Sequential(
        convolution(1, 16, 3),
        nn.MaxPool2d(2),
        convolution(16, 32, 3),
        nn.MaxPool2d(2),
        convolution(32, 32, 3, groups=32),
        convolution(32, 64, 1),
        nn.Flatten(),
        nn.Linear(64 * 7 * 7, len(LABELS)),
    )


def train(model: nn.Module, pictures: torch.Tensor, classes: torch.Tensor, epochs: int) -> None:
    steps = len(pictures) // BATCH
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=epochs * steps)
    model.train()
    for epoch in range(epochs):
        total = 0.0
        for batch in torch.randperm(len(pictures))[: steps * BATCH].view(steps, BATCH):
            loss = nn.functional.cross_entropy(model(normalize(pictures[batch])), classes[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / steps:.3f}", flush=True)
    model.eval()


@torch.no_grad()
def accuracy(model: nn.Module, pictures: torch.Tensor, classes: torch.Tensor) -> float:
    guesses = torch.cat([model(normalize(batch)).argmax(1) for batch in pictures.split(BATCH)])
    return (guesses == classes).float().mean().item()


def save(model: nn.Module, example: torch.Tensor, path: Path) -> None:
    program = torch.export.export(model, (example,))
    for node in program.graph.nodes:
        # Stack traces hold the paths of the machine that exported the model.
        node.meta.pop("stack_trace", None)
    torch.export.save(program, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--output", type=Path, default=Path(__file__).parent)
    parser.add_argument("--epochs", type=int, default=5)
    options = parser.parse_args()

    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = classifier()
    train(model, *read_split(options.data, "train"), options.epochs)
    pictures, classes = read_split(options.data, "t10k")
    print(f"test accuracy: {accuracy(model, pictures, classes):.1%}")

    save(model, normalize(pictures[:1]), options.output / "fashion.pt2")
    (options.output / "labels.txt").write_text("\n".join(LABELS) + "\n")
    Image.fromarray(pictures[0, 0].numpy()).save(options.output / "picture.png")
    print(f"picture.png shows: {LABELS[classes[0]]}")


if __name__ == "__main__":
    main()
