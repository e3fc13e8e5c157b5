"""Telling the code around a search that it starts. LlamaIndex's own events do not say which calls search."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LISTENER: ContextVar[Callable[[str], None] | None] = ContextVar("shannon_search_listener", default=None)


@contextmanager
def listen_for_searches(listener: Callable[[str], None]) -> Iterator[None]:
    """Call `listener` with the query of each search in the block, on the thread that searches."""
    token = _LISTENER.set(listener)
    try:
        yield
    finally:
        _LISTENER.reset(token)


def announce_search(query: str) -> None:
    """Tell the innermost listener, if there is one."""
    if listener := _LISTENER.get():
        listener(query)
