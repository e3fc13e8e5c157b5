"""Setting a context variable for the length of a `with` block."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

_T = TypeVar("_T")


@contextmanager
def set_for_block(variable: ContextVar[_T], value: _T) -> Iterator[None]:
    """Give `variable` this value in the block, and in the tasks and threads that copy its context."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
