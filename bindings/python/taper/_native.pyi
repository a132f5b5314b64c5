"""The types of the extension module."""

import enum
import os
from typing import IO, Any, Protocol, Self, TypeAlias, final

import numpy.typing as npt

__version__: str

class _TorchDevice(Protocol):
    @property
    def type(self) -> str: ...

_DeviceLike: TypeAlias = str | Device | _TorchDevice

class Error(RuntimeError):
    """A bad file or argument, or an exception that a model raised."""

class LinAlgError(Error):
    """A matrix that is singular or indefinite, or that has no decomposition."""

class DType(enum.IntEnum):
    """The numbers are PyTorch's."""

    uint8 = 0
    int8 = 1
    int16 = 2
    int32 = 3
    int64 = 4
    float16 = 5
    float32 = 6
    float64 = 7
    complex64 = 9
    complex128 = 10
    bool = 11
    bfloat16 = 15

@final
class Device:
    """Where a tensor is. That of a tensor on a GPU always has its index."""

    def __init__(self, name: _DeviceLike, /) -> None:
        """Takes "cpu", "vulkan", "cuda" or "hip", and optionally an index, as in "cuda:1"."""

    @property
    def type(self) -> str: ...
    @property
    def index(self) -> int | None: ...

cpu: Device

@final
class DeviceStatistics:
    @property
    def allocated_bytes(self) -> int: ...
    @property
    def reserved_bytes(self) -> int: ...
    @property
    def cpu_fallbacks(self) -> int:
        """The steps so far that had no kernel on the device, and ran on the CPU."""

@final
class LibraryInfo:
    """A vendor's library. If it could not be loaded, it has a reason and no path."""

    @property
    def name(self) -> str: ...
    @property
    def version(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def reason(self) -> str: ...

@final
class BackendInfo:
    @property
    def built(self) -> bool: ...
    @property
    def available(self) -> bool: ...
    @property
    def reason(self) -> str: ...
    @property
    def devices(self) -> list[str]: ...
    @property
    def libraries(self) -> list[LibraryInfo]: ...

@final
class AlgebraLibrary:
    """What serves as the BLAS or as LAPACK."""

    @property
    def requested(self) -> str: ...
    @property
    def name(self) -> str: ...
    @property
    def version(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def kernel(self) -> str: ...
    @property
    def threads(self) -> int: ...
    @property
    def integer_bits(self) -> int: ...
    @property
    def problem(self) -> str: ...

@final
class Config:
    """What this process was built with, and what it really loaded."""

    @property
    def version(self) -> str: ...
    @property
    def compiler(self) -> str: ...
    @property
    def isa(self) -> str: ...
    @property
    def threads(self) -> int: ...
    @property
    def op_count(self) -> int: ...
    @property
    def blas(self) -> AlgebraLibrary: ...
    @property
    def lapack(self) -> AlgebraLibrary: ...
    @property
    def backends(self) -> dict[str, BackendInfo]: ...

@final
class Tensor:
    """A result or a weight. NumPy, PyTorch and others can share its memory through DLPack."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def ndim(self) -> int: ...
    @property
    def dtype(self) -> DType: ...
    @property
    def device(self) -> Device: ...
    def stride(self) -> tuple[int, ...]: ...
    def storage_offset(self) -> int: ...
    def is_alias_of(self, other: Tensor, /) -> bool:
        """Whether both are views of one storage."""

    def to(self, device: Any = None, dtype: Any = None) -> Tensor:
        """Takes a device, a dtype or both, and copies only if something changes."""

    def cpu(self) -> Tensor: ...
    def numpy(self) -> npt.NDArray[Any]:
        """Shares the memory, except that bfloat16 is widened to float32. It must be on the CPU."""

    def item(self) -> Any: ...
    def tolist(self) -> Any: ...

    requires_grad: bool
    @property
    def grad(self) -> Tensor | None:
        """What `backward` has added up for a leaf. Assign None to start again."""

    @grad.setter
    def grad(self, value: Any) -> None: ...
    @property
    def is_leaf(self) -> bool: ...
    def requires_grad_(self, requires_grad: bool = True) -> Tensor: ...
    def retain_grad(self) -> None:
        """Has `backward` fill `grad`, although this is no leaf."""

    def detach(self) -> Tensor:
        """The same memory, with no history."""

    def backward(
        self,
        gradient: Any = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Any = None,
    ) -> None:
        """Adds to `grad` of each leaf. A tensor with one element needs no `gradient`."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> npt.NDArray[Any]: ...
    def __dlpack__(self, **options: Any) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __bool__(self) -> bool: ...
    def __int__(self) -> int: ...
    def __float__(self) -> float: ...
    def __len__(self) -> int: ...

@final
class ScriptObject:
    """An instance of a TorchScript class, which can only be handed back to its model."""

@final
class ValueInfo:
    """One input or result."""

    @property
    def name(self) -> str: ...
    @property
    def type(self) -> str:
        """As TorchScript writes it, such as "Tensor" or "List[int]"."""

    @property
    def dtype(self) -> DType | None: ...
    @property
    def shape(self) -> tuple[int | None, ...] | None:
        """A dynamic size is None. TorchScript has no shapes."""

class MethodInfo:
    @property
    def inputs(self) -> list[ValueInfo]: ...
    @property
    def results(self) -> list[ValueInfo]: ...

@final
class ModelInfo(MethodInfo):
    """Its inputs and results are those of `forward`."""

    @property
    def format(self) -> str:
        """One of "pt2", "torchscript" and "lite"."""

    @property
    def producer(self) -> str: ...
    @property
    def methods(self) -> list[str]: ...
    @property
    def op_counts(self) -> dict[str, int]: ...
    @property
    def unsupported_ops(self) -> list[str]: ...
    @property
    def weight_bytes(self) -> int: ...

@final
class Method:
    """A method of a model. It keeps the model alive."""

    @property
    def name(self) -> str: ...
    @property
    def info(self) -> MethodInfo: ...
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...
    def call_flat(self, *leaves: Any) -> list[Any]:
        """Takes and gives the leaves of all tuples, lists and dicts."""

    def interpret(self, *leaves: Any) -> list[Any]:
        """Like `call_flat`, but op by op with no plan."""

@final
class Module:
    """A model or a submodule. Its methods, submodules and attributes go by their own names."""

    @property
    def training(self) -> bool: ...
    @property
    def device(self) -> Device: ...
    def __call__(self, /, *args: Any, **kwargs: Any) -> Any: ...
    def __getattr__(self, name: str, /) -> Any: ...
    def __setattr__(self, name: str, value: Any) -> None: ...
    def __deepcopy__(self, memo: object, /) -> Module: ...
    def save(
        self, path: str | os.PathLike[str] | IO[bytes], *, extra_files: dict[str, Any] | None = None
    ) -> None:
        """Writes the model in the format that it came in, with its present weights."""

    def get_method(self, name: str) -> Method: ...
    def train(self, mode: bool = True) -> Self: ...
    def eval(self) -> Self: ...
    def to(self, device: Any = None, dtype: Any = None) -> Self:
        """Takes a device, a dtype or both, and changes the model in place."""

    def named_parameters(self, recurse: bool = True) -> list[tuple[str, Tensor]]: ...
    def named_buffers(self, recurse: bool = True) -> list[tuple[str, Tensor]]: ...
    def named_children(self) -> list[tuple[str, Module]]: ...

def load(
    path: str | os.PathLike[str] | IO[bytes],
    device: _DeviceLike | None = None,
    *,
    extra_files: dict[str, Any] | None = None,
) -> Module:
    """Reads a .pt2, TorchScript or lite file, and the extra files that the dict's keys name."""

def inspect(path: str | os.PathLike[str]) -> ModelInfo:
    """Describes a model without reading its weights, even one that `load` refuses for its ops."""

def load_weights(path: str | os.PathLike[str]) -> dict[str, Tensor]:
    """Reads a safetensors file, or a dict that `torch.save` wrote. It runs nothing."""

def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Any = None,
) -> None:
    """`Tensor.backward` for several tensors at once."""

def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    allow_unused: bool = False,
) -> tuple[Tensor | None, ...]:
    """Gives the gradient of each input, and changes no `grad`."""

def is_grad_enabled() -> bool: ...
def set_grad_enabled(mode: bool) -> None: ...
def from_dlpack(array: Any, /) -> Tensor:
    """A tensor on the array's memory."""

def config() -> Config: ...
def show_config() -> str:
    """The text that `taper config` prints."""

def synchronize(device: _DeviceLike) -> None:
    """Waits for all work on the device."""

def empty_cache(device: _DeviceLike) -> None:
    """Gives cached memory back to the driver."""

def device_statistics(device: _DeviceLike) -> DeviceStatistics: ...
def allow_tf32() -> bool: ...
def set_allow_tf32(allow: bool) -> None: ...
def call_op(name: str, /, *args: Any, **kwargs: Any) -> Any: ...
def op_names() -> list[str]: ...
def get_num_threads() -> int: ...
def manual_seed(seed: int) -> None: ...
def set_num_threads(threads: int) -> None: ...
def set_blas(choice: str) -> None:
    """Picks the library for eager matrix products, by the name or path that TAPER_BLAS takes."""

def set_lapack(choice: str) -> None:
    """Picks the library for linear algebra, by the name or path that TAPER_LAPACK takes."""
