"""The eight reference models: randomly initialised, seeded, and ready to export."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torchvision
import transformers


@dataclass
class Case:
    """A model in evaluation mode, with the inputs that it is exported and timed on."""

    module: torch.nn.Module
    inputs: tuple[Any, ...]


class Encoder(torch.nn.Module):
    """Gives a Hugging Face encoder positional inputs and one tensor as its result."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


class Decoder(torch.nn.Module):
    """Gives a Hugging Face language model one input and all logits as its result."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=input_ids, use_cache=False).logits


def calibrate(module: torch.nn.Module, shape: tuple[int, ...]) -> None:
    """Sets batch-norm statistics from data; without them the output collapses towards zero."""
    norms = [
        m for m in module.modules() if isinstance(m, torch.nn.BatchNorm2d | torch.nn.BatchNorm3d)
    ]
    if not norms:
        return
    module.eval()
    for norm in norms:
        norm.train()
        norm.momentum = 1.0
        torch.nn.init.uniform_(norm.weight, 0.5, 1.5)
        torch.nn.init.normal_(norm.bias, std=0.1)
    with torch.no_grad():
        module(torch.randn(4, *shape[1:]))


def vision(name: str, shape: tuple[int, ...] = (1, 3, 224, 224)) -> Case:
    module = torchvision.models.get_model(name, weights=None)
    if isinstance(module, torchvision.models.VisionTransformer):
        # torchvision starts this layer at zero, which would make every logit zero.
        torch.nn.init.normal_(module.heads.head.weight, std=0.02)
    calibrate(module, shape)
    return Case(module.eval(), (torch.randn(shape),))


def minilm(batch: int = 1, tokens: int = 128) -> Case:
    config = transformers.BertConfig(
        hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536
    )
    module = Encoder(transformers.BertModel(config, add_pooling_layer=False))
    ids = torch.randint(config.vocab_size, (batch, tokens))
    return Case(module.eval(), (ids, torch.ones_like(ids)))


def gpt2(batch: int = 1, tokens: int = 64) -> Case:
    config = transformers.GPT2Config()
    module = Decoder(transformers.GPT2LMHeadModel(config))
    return Case(module.eval(), (torch.randint(config.vocab_size, (batch, tokens)),))


MODELS: dict[str, Callable[[], Case]] = {
    "mobilenet_v3_small": lambda: vision("mobilenet_v3_small"),
    "mobilenet_v2": lambda: vision("mobilenet_v2"),
    "efficientnet_b0": lambda: vision("efficientnet_b0"),
    "resnet18": lambda: vision("resnet18"),
    "resnet50": lambda: vision("resnet50"),
    "vit_b_16": lambda: vision("vit_b_16"),
    "minilm": minilm,
    "gpt2": gpt2,
}


def build(name: str) -> Case:
    torch.manual_seed(0)
    return MODELS[name]()
