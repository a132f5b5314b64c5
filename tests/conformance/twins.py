"""Overloads that no sample calls, but that take the arguments of one that does."""

import functools
from collections.abc import Iterator
from typing import Any

import torch
from judge import Call
from samples import ROWS
from torch._ops import OpOverload

SYNONYMS = {
    "bitwise_and": ["__and__", "__iand__"],
    "bitwise_or": ["__or__", "__ior__"],
    "bitwise_xor": ["__xor__", "__ixor__"],
    "bitwise_left_shift": ["__lshift__", "__ilshift__"],
    "bitwise_right_shift": ["__rshift__", "__irshift__"],
    "index": ["_unsafe_index"],
    "index_put": ["_unsafe_index_put"],
    "native_batch_norm": ["_native_batch_norm_legit_functional"],
    "split_with_sizes": ["unsafe_split_with_sizes"],
}


def types_of(op: OpOverload) -> list[str]:
    return [str(argument.type) for argument in op._schema.arguments]


@functools.cache
def twins_of(op: OpOverload) -> list[OpOverload]:
    """In-place and copying forms, synonyms, and overloads that take a number for a tensor."""
    name = op.overloadpacket.__name__
    names = [name, f"{name}_", f"{name}_copy", *SYNONYMS.get(name, [])]
    packets = [getattr(torch.ops.aten, each) for each in names if hasattr(torch.ops.aten, each)]
    overloads = [getattr(packet, each) for packet in packets for each in packet.overloads()]
    return [
        twin
        for twin in overloads
        if twin is not op
        and twin.name() in ROWS
        and len(types_of(twin)) == len(types_of(op))
        and all(
            own == other or (own, other) == ("Tensor", "number")
            for own, other in zip(types_of(op), types_of(twin), strict=True)
        )
    ]


def as_type(value: Any, kind: str) -> Any:
    is_number = kind == "number" and isinstance(value, torch.Tensor) and value.dim() == 0
    return value.item() if is_number else value


def twin_calls(call: Call) -> Iterator[Call]:
    for twin in twins_of(call.op):
        kinds = types_of(twin)
        args = tuple(map(as_type, call.args, kinds))
        pairs = list(zip(args, kinds, strict=False))
        lacks_number = any(kind == "number" and torch.is_tensor(value) for value, kind in pairs)
        lacks_target = twin._schema.is_mutable and not torch.is_tensor(args[0])
        if not lacks_number and not lacks_target:
            yield Call(twin, args, call.kwargs)
