"""The calls that PyTorch's OpInfo database describes, each in several forms."""

import functools
import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import taper
import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.opinfo.core import BinaryUfuncInfo, OpInfo, SampleInput
from torch.utils import _pytree as pytree

DTYPES = (torch.float32, torch.int64, torch.bool, torch.complex64)
SPECIAL_VALUES = ([math.nan], [math.inf], [-math.inf], [math.nan, math.inf, -math.inf])
OP_NAMES = {row.partition(".")[0] for row in taper.ops.names()}


def is_relevant(info: OpInfo) -> bool:
    """Leaves out what needs CUDA or sparse tensors, and the slow solvers that taper lacks."""
    if info.name.startswith("linalg."):
        return f"aten::{info.name.replace('.', '_')}" in OP_NAMES
    return not info.name.startswith(("jiterator", "sparse.")) and "lowrank" not in info.name


OP_INFOS: dict[str, OpInfo] = {info.full_name: info for info in op_db if is_relevant(info)}


@dataclass(frozen=True)
class Sample:
    dtype: torch.dtype
    form: str
    run: Callable[[], object]


def with_special_values(value: Any, specials: list[float], generator: random.Random) -> Any:
    if not isinstance(value, torch.Tensor) or not value.is_floating_point():
        return value
    if value.layout != torch.strided:
        return value
    result = value.clone(memory_format=torch.contiguous_format)
    places = generator.sample(range(result.numel()), min(len(specials), result.numel()))
    for place, special in zip(places, specials, strict=False):
        result.view(-1)[place] = special
    return result


def not_finite(info: OpInfo, sample: SampleInput, generator: random.Random) -> SampleInput:
    """Puts NaN or infinity in the data. Other arguments, such as weights, stay as they are."""
    specials = generator.choice(SPECIAL_VALUES)
    spoil = functools.partial(with_special_values, specials=specials, generator=generator)
    args = pytree.tree_map(spoil, sample.args) if isinstance(info, BinaryUfuncInfo) else sample.args
    return SampleInput(pytree.tree_map(spoil, sample.input), args=args, kwargs=sample.kwargs)


def bound(function: Callable[..., object], sample: SampleInput) -> Callable[[], object]:
    return lambda: function(sample.input, *sample.args, **sample.kwargs)


def forms_of(
    info: OpInfo, sample: SampleInput, dtype: torch.dtype, generator: random.Random
) -> Iterator[Sample]:
    yield Sample(dtype, "plain", bound(info.op, sample))
    yield Sample(dtype, "strided", bound(info.op, sample.noncontiguous()))
    if dtype.is_floating_point:
        yield Sample(dtype, "not finite", bound(info.op, not_finite(info, sample, generator)))
    for alias in info.aliases:
        yield Sample(dtype, "plain", bound(alias.op, sample))
    if isinstance(sample.input, torch.Tensor) and not sample.broadcasts_input:
        for variant in filter(None, (each.inplace_variant for each in (info, *info.aliases))):
            target = SampleInput(sample.input.clone(), args=sample.args, kwargs=sample.kwargs)
            yield Sample(dtype, "in place", bound(variant, target))


def samples_of(info: OpInfo, share: float, seed: int) -> Iterator[Sample]:
    """Gives each sample with the probability `share`, and always with the same values."""
    chooser = random.Random(f"{seed} {info.full_name}")
    for dtype in DTYPES:
        if not info.supports_dtype(dtype, "cpu"):
            continue
        torch.manual_seed(seed)
        for index, sample in enumerate(list(info.sample_inputs_func(info, "cpu", dtype, False))):
            if chooser.random() < share:
                yield from forms_of(info, sample, dtype, random.Random(seed + index))
    if info.error_inputs_func is not None:
        torch.manual_seed(seed)
        for error in list(info.error_inputs_func(info, "cpu")):
            if chooser.random() < share:
                dtype = getattr(error.sample_input.input, "dtype", None)
                run = bound(info.op, error.sample_input)
                yield Sample(dtype if dtype in DTYPES else torch.float32, "error", run)
