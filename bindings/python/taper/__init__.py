"""Runs saved PyTorch models, without PyTorch."""

from taper import ops
from taper._native import (
    Device,
    DType,
    Error,
    Method,
    MethodInfo,
    ModelInfo,
    Module,
    ScriptObject,
    Tensor,
    ValueInfo,
    __version__,
    cpu,
    from_dlpack,
    get_num_threads,
    inspect,
    load,
    load_weights,
    set_num_threads,
)
from taper._verify import Report, verify

__all__ = [
    "DType",
    "Device",
    "Error",
    "Method",
    "MethodInfo",
    "ModelInfo",
    "Module",
    "Report",
    "ScriptObject",
    "Tensor",
    "ValueInfo",
    "__version__",
    "cpu",
    "from_dlpack",
    "get_num_threads",
    "inspect",
    "load",
    "load_weights",
    "ops",
    "set_num_threads",
    "verify",
]
