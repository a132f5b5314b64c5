"""Differentiates one call, in PyTorch or in taper, towards the same seeded cotangents."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from allowances import WIDER
from calls import Call, bound
from judge import seed_both
from linear_algebra_rules import has_free_bases, regardless_of_bases
from torch.utils import _pytree as pytree
from torch.utils.dlpack import from_dlpack

import taper

Tensors = list[torch.Tensor]
GENERATOR = torch.Generator()


@dataclass(frozen=True)
class Library:
    function: Callable[[Any], Callable[..., Any]]  # for an op
    grad: Callable[..., Any]
    take: Callable[[torch.Tensor], Any]
    give: Callable[[Any], torch.Tensor]


PYTORCH = Library(
    lambda op: op, torch.autograd.grad, lambda x: x, lambda x: x.detach().to_dense().resolve_conj()
)
TAPER = Library(lambda op: bound(op.name()), taper.autograd.grad, taper.from_dlpack, from_dlpack)


def is_inexact(value: Any) -> bool:
    return torch.is_tensor(value) and (value.is_floating_point() or value.is_complex())


def noise_like(tensors: Tensors, seed: int) -> Tensors:
    """The same numbers in either precision."""
    generator = GENERATOR.manual_seed(seed)

    def draw(like: torch.Tensor) -> torch.Tensor:
        dtype = torch.complex64 if like.is_complex() else torch.float32
        return torch.randn(like.shape, dtype=dtype, generator=generator).to(like.dtype)

    return list(map(draw, tensors))


class Point:
    """A call's arguments. Each tensor has a copy of its whole storage, and so keeps its layout."""

    def __init__(self, call: Call) -> None:
        self.leaves, self.tree = pytree.tree_flatten((call.args, call.kwargs))
        self.call = call
        self.storages = {
            place: leaf.as_strided(
                [leaf.untyped_storage().nbytes() // leaf.itemsize], [1], 0
            ).clone()
            for place, leaf in enumerate(self.leaves)
            if torch.is_tensor(leaf)
        }
        self.layouts = {
            place: (list(leaf.shape), list(leaf.stride()), leaf.storage_offset())
            for place, leaf in enumerate(self.leaves)
            if torch.is_tensor(leaf)
        }
        self.inexact = [place for place, leaf in enumerate(self.leaves) if is_inexact(leaf)]

    def with_storages(self, storages: dict[int, torch.Tensor]) -> "Point":
        other = copy.copy(self)
        other.storages = self.storages | storages
        return other

    def widened(self) -> "Point":
        pairs = self.storages.items()
        return self.with_storages({i: x.to(WIDER.get(x.dtype, x.dtype)) for i, x in pairs})

    def moved(self, moves: dict[int, torch.Tensor], step: float) -> "Point":
        return self.with_storages({i: self.storages[i] + step * x for i, x in moves.items()})

    def direction(self, places: Sequence[int], seed: int) -> dict[int, torch.Tensor]:
        noise = noise_like([self.storages[place] for place in places], seed)
        return dict(zip(places, noise, strict=True))

    def nudged(self, seed: int) -> "Point":
        """Each element moves by about an epsilon of its size."""
        moves = self.direction(self.inexact, seed).items()
        return self.moved({i: x * self.storages[i] * torch.finfo(x.dtype).eps for i, x in moves}, 1)

    def seen(self, place: int, storage: torch.Tensor) -> torch.Tensor:
        return storage.as_strided(*self.layouts[place])


@dataclass
class Outcome:
    results: Tensors  # the floating-point and complex ones
    require_grad: list[bool]
    first: Tensors = field(default_factory=list)  # for each input
    second: Tensors = field(default_factory=list)  # for each input, and then each cotangent


def call_at(library: Library, point: Point, wanted: Sequence[int]) -> tuple[list[Any], list[Any]]:
    """The inputs that require grad, and the results that could."""
    leaves = list(point.leaves)
    as_strided = library.function(torch.ops.aten.as_strided.default)
    for place, storage in point.storages.items():
        leaves[place] = as_strided(storage.clone(), *point.layouts[place]).detach()
    inputs = [leaves[place].requires_grad_() for place in wanted]
    op = point.call.op
    if op._schema.is_mutable:
        for place in wanted:
            leaves[place] = library.function(torch.ops.aten.clone.default)(leaves[place])
    args, kwargs = pytree.tree_unflatten(leaves, point.tree)
    if torch.Tag.nondeterministic_seeded in op.tags:
        seed_both(point.call)
    results = pytree.tree_leaves(library.function(op)(*args, **kwargs))
    tensors = [each for each in results if isinstance(each, torch.Tensor | taper.Tensor)]
    return inputs, [each for each in tensors if is_inexact(library.give(each))]


def cotangents_for(call: Call, results: Tensors) -> Tensors:
    cotangents = noise_like(results, seed=1)
    return regardless_of_bases(call, results, cotangents) if has_free_bases(call) else cotangents


def terms_of_loss(library: Library, point: Point, counted: list[bool]) -> torch.Tensor:
    """What `differentiate` gives the gradient of is the sum of these."""
    results = list(map(library.give, call_at(library, point, [])[1]))
    triples = zip(results, cotangents_for(point.call, results), counted, strict=True)
    return torch.cat(
        [(x * weight.conj()).real.flatten() for x, weight, counts in triples if counts]
    )


def differentiate(
    library: Library, point: Point, wanted: Sequence[int], twice: bool = False
) -> Outcome:
    def gradients(outputs: list[Any], inputs: list[Any], weights: list[Any], again: bool) -> Any:
        pairs = [pair for pair in zip(outputs, weights, strict=True) if pair[0].requires_grad]
        found = [None] * len(inputs)
        if pairs:
            roots, seeds = zip(*pairs, strict=True)
            found = library.grad(roots, inputs, seeds, create_graph=again, allow_unused=True)
        return [
            library.take(torch.zeros_like(library.give(x))) if gradient is None else gradient
            for x, gradient in zip(inputs, found, strict=True)
        ]

    inputs, results = call_at(library, point, wanted)
    outcome = Outcome(list(map(library.give, results)), [each.requires_grad for each in results])
    cotangents = [
        library.take(each).detach().requires_grad_(twice and not has_free_bases(point.call))
        for each in cotangents_for(point.call, outcome.results)
    ]
    first = gradients(results, inputs, cotangents, twice)
    outcome.first = list(map(library.give, first))
    if twice:
        sources = inputs + [each for each in cotangents if each.requires_grad]
        weights = list(map(library.take, noise_like(outcome.first, seed=2)))
        outcome.second = list(map(library.give, gradients(first, sources, weights, False)))
    return outcome
