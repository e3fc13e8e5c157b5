"""SDK clients that are safe to share: one for each process and each event loop."""

import asyncio
import os
import ssl
import sys
import weakref
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import openai

MAX_ERROR_BYTES = 64 * 2**10

http = sys.modules[openai.DefaultHttpxClient.__mro__[1].__module__.partition(".")[0]]
"""The library that the SDK is built on: httpx (2.x) or httpx2 (3.x)."""

Headers = tuple[tuple[str, str], ...]


class _OwnHeaders:
    """Sends our headers in place of the SDK's, which include whatever `OPENAI_*` variables hold."""

    own_headers: dict[str, str]
    _client: Any

    @property
    def default_headers(self) -> dict[str, Any]:
        return self.own_headers

    def _build_request(self, options: Any, **_: Any) -> Any:
        # Our request is already in its final form. The SDK's general builder makes an equivalent one,
        # more slowly, and is what runs should this private hook ever go away.
        return self._client.build_request(
            options.method,
            options.url,
            headers=self.own_headers,
            content=options.content,
            timeout=options.timeout,
        )


class _Sdk(_OwnHeaders, openai.OpenAI):
    pass


class _AsyncSdk(_OwnHeaders, openai.AsyncOpenAI):
    pass


class _Key(NamedTuple):
    process: int
    loop: asyncio.AbstractEventLoop | None
    base_url: str
    headers: Headers
    http_client: Any


@cache
def _ssl_context() -> ssl.SSLContext:
    """Load the trusted certificates once: it takes longer than everything else about a new client."""
    context: ssl.SSLContext = http.create_ssl_context()
    return context


def _cut_error_body(response: Any) -> None:
    """Keep the SDK, which reads a failed reply to its end, from reading an endless one."""
    if response.is_success:
        return
    read, aread = response.iter_bytes, response.aiter_bytes

    def start() -> Iterator[bytes]:
        with suppress(Exception):  # a body that breaks off must not hide the status
            yield next(read(MAX_ERROR_BYTES), b"")
        response.close()

    async def astart() -> AsyncIterator[bytes]:
        with suppress(Exception):
            yield await anext(aread(MAX_ERROR_BYTES), b"")
        await response.aclose()

    response.iter_bytes, response.aiter_bytes = start, astart


async def _acut_error_body(response: Any) -> None:
    _cut_error_body(response)


class Connections:
    """The connection pools of one object. They open on first use, and a copy starts without any."""

    def __init__(self) -> None:
        self._sync: dict[_Key, _Sdk] = {}
        self._async: dict[_Key, tuple[_AsyncSdk, AsyncGenerator[None]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Connections, ()

    def __eq__(self, other: object) -> bool:
        # Pydantic compares private attributes, and open sockets do not make two clients differ.
        return isinstance(other, Connections)

    def sdk(self, base_url: str, headers: Headers, http_client: Any) -> openai.OpenAI:
        """Return the SDK client for this process. A forked child never touches its parent's sockets."""
        key = _Key(os.getpid(), None, base_url, headers, http_client)
        if key not in self._sync:
            pool = http_client or openai.DefaultHttpxClient(
                verify=_ssl_context(), event_hooks={"response": [_cut_error_body]}
            )
            sdk = _Sdk(api_key="unused", base_url=base_url, max_retries=0, http_client=pool)
            sdk.own_headers = dict(headers)
            if not http_client:
                weakref.finalize(self, pool.close).atexit = False
            return self._sync.setdefault(key, sdk)
        return self._sync[key]

    async def async_sdk(self, base_url: str, headers: Headers, http_client: Any) -> openai.AsyncOpenAI:
        """Return the SDK client for the running event loop."""
        key = _Key(os.getpid(), asyncio.get_running_loop(), base_url, headers, http_client)
        if key not in self._async:
            for old in list(self._async):
                if old.loop and old.loop.is_closed():
                    self._async.pop(old, None)
            pool = http_client or openai.DefaultAsyncHttpxClient(
                verify=_ssl_context(), event_hooks={"response": [_acut_error_body]}
            )
            sdk = _AsyncSdk(api_key="unused", base_url=base_url, max_retries=0, http_client=pool)
            sdk.own_headers = dict(headers)
            closer = _close_with_loop(None if http_client else pool)
            self._async[key] = sdk, closer
            await anext(closer)
        return self._async[key][0]

    def close(self) -> None:
        """Close this process's pools for sync calls, and let go of the async ones, which then close."""
        for key in list(self._sync):
            if key.process == os.getpid() and (sdk := self._sync.pop(key, None)) and not key.http_client:
                sdk.close()
        for key in list(self._async):
            if key.process == os.getpid():
                self._async.pop(key, None)

    async def aclose(self) -> None:
        """Close all pools, and wait for the running loop's."""
        closers = [
            closer for key, (_, closer) in list(self._async.items()) if key.loop is asyncio.get_running_loop()
        ]
        self.close()
        for closer in closers:
            await closer.aclose()


async def _close_with_loop(pool: Any) -> AsyncGenerator[None]:
    """Close `pool` when its loop shuts down or its owner is collected: asyncio then ends this generator."""
    try:
        yield
    finally:
        if pool:
            await pool.aclose()
