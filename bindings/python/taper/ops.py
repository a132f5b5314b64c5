"""Any op, by its ATen name."""

from typing import Any

from taper import _native


def call(name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Calls an op, such as "aten::add.Tensor", or "aten::add" for whichever overload fits.

    The arguments are those of its schema. Several results come as a tuple.
    """
    return _native.call_op(name, *args, **kwargs)


def names() -> list[str]:
    """Every overload that is built in, such as "aten::add.Tensor" and "aten::relu"."""
    return sorted(_native.op_names())
