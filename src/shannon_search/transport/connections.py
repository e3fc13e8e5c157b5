"""HTTP clients that are safe to share: one for each process and each event loop."""

import asyncio
import os
import ssl
import sys
import weakref
from collections.abc import AsyncGenerator
from functools import cache
from typing import Any

import openai

http = sys.modules[openai.DefaultHttpxClient.__mro__[1].__module__.partition(".")[0]]
"""The library that the SDK is built on: httpx, or httpx2 from its release 3.0 on."""


@cache
def _ssl_context() -> ssl.SSLContext:
    """Load the trusted certificates once: it takes longer than everything else about a new client."""
    context: ssl.SSLContext = http.create_ssl_context()
    return context


def _open_pool(kind: type[Any]) -> Any:
    pool = kind(verify=_ssl_context())
    # Each header costs time. Requests replace the first two, and HTTP/1.1 keeps connections alive unasked.
    for name in "Accept", "User-Agent", "Connection":
        pool.headers.pop(name, None)
    return pool


class Connections:
    """The connection pools of one object. They open on first use, and a copy starts without any."""

    def __init__(self) -> None:
        self._sync: dict[int, Any] = {}
        self._async: dict[tuple[int, asyncio.AbstractEventLoop], tuple[Any, AsyncGenerator[None]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Connections, ()

    def __eq__(self, other: object) -> bool:
        # Pydantic compares private attributes, and open sockets do not make two clients differ.
        return isinstance(other, Connections)

    def client(self) -> Any:
        """Return the client for this process. A forked child never touches its parent's sockets."""
        if (pool := self._sync.get(os.getpid())) is None:
            pool = self._sync.setdefault(os.getpid(), _open_pool(openai.DefaultHttpxClient))
            weakref.finalize(self, pool.close).atexit = False
        return pool

    async def async_client(self) -> Any:
        """Return the client for the running event loop."""
        key = os.getpid(), asyncio.get_running_loop()
        if key not in self._async:
            for process, loop in list(self._async):
                if loop.is_closed():
                    self._async.pop((process, loop), None)
            pool = _open_pool(openai.DefaultAsyncHttpxClient)
            closer = _close_with_loop(pool)
            self._async[key] = pool, closer
            await anext(closer)
        return self._async[key][0]

    def close(self) -> None:
        """Close this process's pool for sync calls, and let go of the async ones, which then close."""
        if pool := self._sync.pop(os.getpid(), None):
            pool.close()
        for process, loop in list(self._async):
            if process == os.getpid():
                self._async.pop((process, loop), None)

    async def aclose(self) -> None:
        """Close all pools, and wait for the running loop's."""
        _, closer = self._async.get((os.getpid(), asyncio.get_running_loop()), (None, None))
        self.close()
        if closer:
            await closer.aclose()


class BorrowedConnections(Connections):
    """Another object's pools. Closing leaves them open, since others may be in mid-request."""

    def __init__(self, owner: Connections) -> None:
        super().__init__()
        self._owner: Connections = owner._owner if isinstance(owner, BorrowedConnections) else owner

    def client(self) -> Any:
        """Return the owner's client."""
        return self._owner.client()

    async def async_client(self) -> Any:
        """Return the owner's client for the running event loop."""
        return await self._owner.async_client()


async def _close_with_loop(pool: Any) -> AsyncGenerator[None]:
    """Close `pool` when its loop shuts down or its owner is collected: asyncio then ends this generator."""
    try:
        yield
    finally:
        await pool.aclose()
