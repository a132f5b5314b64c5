"""Runs one call of an op in both PyTorch and taper, and compares all that a caller could see."""

import enum
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch._ops import OpOverload
from torch.testing._comparison import default_tolerances
from torch.utils import _pytree as pytree
from torch.utils.dlpack import from_dlpack

import taper

UNINITIALIZED = {
    "empty",
    "empty_like",
    "empty_permuted",
    "empty_strided",
    "new_empty",
    "new_empty_strided",
    "resize_",
    "resize_as_",
}
UNSTABLE = {"argsort", "kthvalue", "sort", "topk"}
TRANSFORMS = re.compile(r"_fft_.2.|fft_i?[rh]?fft[2n]?|i?stft")
SUMS_OF_PRODUCTS = re.compile(
    r"(add|badd)?b?m[mv]_?|v?dot|inner|(bi)?linear|matmul|einsum|tensordot"
    r"|_?conv(olution(_mode|_backward)?|(_transpose)?\dd)"
)
WIDER = {torch.float32: torch.float64, torch.complex64: torch.complex128}


class Verdict(enum.Enum):
    PASSED = "passed"
    REFUSED = "refused"  # only taper gave an error
    ACCEPTED = "accepted"  # only PyTorch gave an error
    WRONG = "wrong"


def tensors_in(value: Any) -> list[torch.Tensor]:
    return [leaf for leaf in pytree.tree_leaves(value) if isinstance(leaf, torch.Tensor)]


def describe(value: Any) -> str:
    if isinstance(value, torch.Tensor):
        strides = "" if value.is_contiguous() else f"/{list(value.stride())}"
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}{strides}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(describe, value))}]"
    return repr(value)


@dataclass(frozen=True)
class Call:
    op: OpOverload
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @property
    def name(self) -> str:
        """Without the namespace and the overload."""
        return str(self.op.overloadpacket.__name__)

    @property
    def tensors(self) -> list[torch.Tensor]:
        return tensors_in((self.args, self.kwargs))

    def argument(self, name: str) -> Any:
        for index, parameter in enumerate(self.op._schema.arguments):
            if parameter.name == name:
                given = self.args[index : index + 1]
                return given[0] if given else self.kwargs.get(name, parameter.default_value)
        return None

    def __str__(self) -> str:
        named = [f"{name}={describe(value)}" for name, value in self.kwargs.items()]
        return f"{self.op.name()}({', '.join([*map(describe, self.args), *named])})"


def bound(name: str) -> Callable[..., Any]:
    return lambda *args, **kwargs: taper.ops.call(name, *args, **kwargs)


class Run:
    """A call on copies of the arguments' whole storages, which keeps their layout and aliasing."""

    def __init__(
        self, call: Call, copy: Callable[[torch.Tensor], torch.Tensor] = torch.clone
    ) -> None:
        self.call = call
        self.copy = copy
        self.storages: dict[tuple[int, torch.dtype], torch.Tensor] = {}
        self.results: list[Any] = []
        self.device_views: list[torch.Tensor] = []  # results that are copies of views on a GPU

    def storage_of(self, tensor: torch.Tensor) -> torch.Tensor:
        key = (tensor.untyped_storage()._cdata, tensor.dtype)
        if key not in self.storages:
            length = tensor.untyped_storage().nbytes() // tensor.element_size()
            self.storages[key] = self.copy(tensor.as_strided([length], [1], 0))
        return self.storages[key]

    def invoke(self, function: Callable[..., Any], as_strided: Callable[..., Any]) -> list[Any]:
        def copy(value: Any) -> Any:
            if isinstance(value, list | tuple):
                return [copy(item) for item in value]
            if not isinstance(value, torch.Tensor):
                return value
            geometry = list(value.shape), list(value.stride()), value.storage_offset()
            return as_strided(self.storage_of(value), *geometry)

        kwargs = {name: copy(value) for name, value in self.call.kwargs.items()}
        return pytree.tree_leaves(function(*copy(self.call.args), **kwargs))

    def in_pytorch(self) -> "Run":
        self.results = self.invoke(self.call.op, torch.as_strided)
        return self

    def in_taper(self) -> "Run":
        results = self.invoke(bound(self.call.op.name()), bound("aten::as_strided"))
        self.results = [
            from_dlpack(result) if isinstance(result, taper.Tensor) else result
            for result in results
        ]
        return self

    def on_device(self, device: str) -> "Run":
        """In taper, with every tensor on the device, and with every device argument naming it."""
        moved: dict[int, taper.Tensor] = {}

        def as_strided(storage: torch.Tensor, *geometry: Any) -> taper.Tensor:
            if id(storage) not in moved:
                moved[id(storage)] = taper.from_dlpack(storage).to(device)
            return taper.ops.call("aten::as_strided", moved[id(storage)], *geometry)

        def call(*args: Any, **kwargs: Any) -> Any:
            place = taper.Device(device)
            args, kwargs = pytree.tree_map_only(torch.device, lambda _: place, (args, kwargs))
            return taper.ops.call(self.call.op.name(), *args, **kwargs)

        self.results = self.invoke(call, as_strided)
        is_placed = bool(moved) or self.call.argument("device") is not None
        for index, result in enumerate(self.results):
            if not isinstance(result, taper.Tensor):
                continue
            assert (result.device != taper.cpu) == is_placed, f"a result is on {result.device}"
            self.results[index] = from_dlpack(result.cpu())
            if any(map(result.is_alias_of, moved.values())):
                self.device_views.append(self.results[index])
        for storage in self.storages.values():
            storage.copy_(from_dlpack(moved[id(storage)].cpu()))
        return self

    def is_view(self, result: torch.Tensor) -> bool:
        return any(result is view for view in self.device_views) or any(
            0 <= result.data_ptr() - storage.data_ptr() < storage.nbytes
            for storage in self.storages.values()
        )


def check_values(actual: Any, expected: Any) -> None:
    if isinstance(expected, torch.Tensor):
        if not torch.equal(actual, expected):
            torch.testing.assert_close(actual, expected, equal_nan=True)
    else:
        assert actual == expected or (actual != actual and expected != expected), (
            f"expected {expected}, got {actual}"
        )


def check_forms(actual: Run, expected: Run) -> None:
    assert len(actual.results) == len(expected.results), "the number of results differs"
    for ours, theirs in zip(actual.results, expected.results, strict=True):
        problem = f"expected {describe(theirs)}, got {describe(ours)}"
        if theirs is None:
            continue  # a result that was not asked for
        assert type(ours) is type(theirs), problem
        if isinstance(theirs, torch.Tensor):
            assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), problem
            if theirs.numel() > 0 and not (theirs.is_conj() or theirs.is_neg()):
                is_view = expected.is_view(theirs)
                assert actual.is_view(ours) == is_view, (
                    f"expected a {'view' if is_view else 'copy'}"
                )


def observed(run: Run) -> list[Any]:
    return [*run.results, *run.storages.values()]


def check_contents(actual: Run, expected: Run) -> None:
    for index, (ours, theirs) in enumerate(zip(observed(actual), observed(expected), strict=True)):
        try:
            if theirs is not None:
                check_values(ours, theirs)
        except AssertionError:
            if getattr(theirs, "dtype", None) not in WIDER or not is_accurate(
                actual, theirs, index
            ):
                raise


def widened(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(WIDER.get(tensor.dtype, tensor.dtype), copy=True)


def is_accurate(actual: Run, theirs: torch.Tensor, index: int) -> bool:
    """Two correct float32 results can differ by more than either differs from the exact one."""
    ours = observed(actual)[index]
    # A transform would convert integers to float32.
    is_real_signal = (
        TRANSFORMS.fullmatch(actual.call.name) and not actual.call.tensors[0].is_complex()
    )
    widen = (lambda x: x.to(torch.float64, copy=True)) if is_real_signal else widened
    try:
        exact = observed(Run(actual.call, widen).in_pytorch())[index]
        size = exact
        if SUMS_OF_PRODUCTS.fullmatch(actual.call.name):
            # Rounding errors follow the size of the terms, however much of them cancels.
            size = observed(Run(actual.call, lambda x: widened(x).abs()).in_pytorch())[index]
    except RuntimeError:
        return False
    rtol, atol = default_tolerances(ours.dtype)
    own_error = (theirs - exact).abs().nan_to_num(0, 0).max()
    is_near = size.isfinite() & (
        (ours - exact).abs() <= (atol + rtol * size.abs()).clamp_min(2 * own_error)
    )
    return bool((is_near | ours.isclose(exact.to(ours.dtype), 0, 0, equal_nan=True)).all())


def settle_ties(run: Run) -> None:
    """Any of several equal elements may be chosen, so this replaces indices by their elements."""
    call = run.call
    source, dim, indices = call.argument("self"), call.argument("dim"), run.results[-1]
    if call.argument("stable") or source.dim() == 0 or indices.numel() == 0:
        return
    indices = indices if indices.dim() == source.dim() else indices.unsqueeze(dim)
    assert indices.min() >= 0 and indices.max() < source.size(dim), "an index is out of range"
    assert indices.sort(dim).values.diff(dim=dim).all(), "an index comes twice"
    run.results[-1] = source.gather(dim, indices)
    if call.argument("sorted") is False:
        run.results = [result.sort(dim).values for result in run.results]


def merge_non_finite(run: Run) -> None:
    """Whether a transform of an infinity is NaN or infinite depends on the order of its sums."""
    run.results = [result.masked_fill(~result.isfinite(), math.nan) for result in run.results]


def judge(call: Call, device: str = "cpu") -> tuple[Verdict, str]:
    is_seeded = torch.Tag.nondeterministic_seeded in call.op.tags
    state = torch.get_rng_state() if is_seeded else None
    expected, complaint = None, ""
    try:
        expected = Run(call).in_pytorch()
    except (RuntimeError, IndexError, ValueError, TypeError) as error:
        complaint = str(error).partition("\n")[0]
    try:
        actual = Run(call).in_taper() if device == "cpu" else Run(call).on_device(device)
    except AssertionError as error:
        return Verdict.WRONG, str(error)
    except (taper.Error, TypeError) as error:
        return (Verdict.PASSED, "") if expected is None else (Verdict.REFUSED, str(error))
    if expected is None:
        return Verdict.ACCEPTED, complaint
    is_random = state is not None and not torch.equal(state, torch.get_rng_state())
    try:
        check_forms(actual, expected)
        for run in (actual, expected):
            if call.name in UNSTABLE:
                settle_ties(run)
            if TRANSFORMS.fullmatch(call.name):
                merge_non_finite(run)
        if not is_random and call.name not in UNINITIALIZED:
            check_contents(actual, expected)
    except AssertionError as error:
        return Verdict.WRONG, " ".join(str(error).split())
    return Verdict.PASSED, ""
