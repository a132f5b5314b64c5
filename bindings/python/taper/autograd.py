"""Taking gradients, and turning their recording off."""

import contextlib
from collections.abc import Iterator

from taper import _native
from taper._native import backward, grad

__all__ = ["backward", "enable_grad", "grad", "no_grad"]


def _in_mode(records: bool) -> Iterator[None]:
    before = _native.is_grad_enabled()
    _native.set_grad_enabled(records)
    try:
        yield
    finally:
        _native.set_grad_enabled(before)


@contextlib.contextmanager
def no_grad() -> Iterator[None]:
    """Within it, this thread's results require no grad, and leaves can be updated in place."""
    yield from _in_mode(False)


@contextlib.contextmanager
def enable_grad() -> Iterator[None]:
    """Undoes an enclosing `no_grad`."""
    yield from _in_mode(True)
