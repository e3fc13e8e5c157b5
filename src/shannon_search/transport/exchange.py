"""One request and its reply. Plain calls and streams take the same path."""

import asyncio
import logging
import time
from collections.abc import AsyncGenerator, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import openai

from shannon_search.answer import Answer
from shannon_search.transport.connections import http
from shannon_search.transport.failures import (
    cannot_have_searched,
    is_http_error,
    presentable,
    redacted,
    retry_delay,
)
from shannon_search.wire.parser import Endpoint, ReplyReader
from shannon_search.wire.reply import Delta

logger = logging.getLogger(__name__)

CONNECT_TIMEOUT = 10.0


@dataclass(repr=False)
class Exchange:
    """Sends a request, again where that is safe, and yields the reply's deltas."""

    endpoint: Endpoint
    url: str
    content: bytes
    api_key: str
    stream: bool
    searching: bool
    needs_finish: bool
    """Whether a stream that ends before its finish reason is an error."""
    timeout: float | None
    max_retries: int
    may_have_searched: bool = False
    """False for as long as we know that no search was spent."""
    may_lack_sources: bool = False
    """Whether the answer came from a stream that may have been cut just before its sources."""
    is_whole: bool = True
    """False if the answer may lack its sources or its end, so that nobody else may be given it."""
    answer: Answer | None = None
    """Set once the reply has been read to its end."""
    _retries_taken: int = 0

    def run(self, sdk: openai.OpenAI) -> Generator[Delta]:
        """Make the exchange."""
        response = None
        while response is None:
            try:
                response = sdk.post(**self._attempt())
            except openai.APIError as error:
                failure = error
            if response is None:
                time.sleep(self._delay_or_raise(failure))
        reader = self._reader()
        try:
            with self._reading(reader, response):
                for chunk in response.iter_bytes():
                    yield from reader.feed(chunk)
                    if reader.done:
                        break
        finally:
            response.close()
        yield from self._finish(reader)

    async def arun(self, sdk: openai.AsyncOpenAI) -> AsyncGenerator[Delta]:
        """Make the exchange, asynchronously."""
        response = None
        while response is None:
            try:
                response = await sdk.post(**self._attempt())
            except openai.APIError as error:
                failure = error
            if response is None:
                await asyncio.sleep(self._delay_or_raise(failure))
        reader = self._reader()
        try:
            with self._reading(reader, response):
                async for chunk in response.aiter_bytes():
                    for delta in reader.feed(chunk):
                        yield delta
                    if reader.done:
                        break
        finally:
            await response.aclose()
        for delta in self._finish(reader):
            yield delta

    def _attempt(self) -> dict[str, Any]:
        self.may_have_searched = True
        connect = min(self.timeout or CONNECT_TIMEOUT, CONNECT_TIMEOUT)
        return {
            "path": self.url,
            "cast_to": http.Response,
            "content": self.content,
            # Also for a plain reply, whose size can only be limited while it is read.
            "stream": True,
            # A redirect would take `x-api-key` to another host.
            "options": {"timeout": (connect, *[self.timeout] * 3), "follow_redirects": False},
        }

    def _delay_or_raise(self, error: openai.APIError) -> float:
        """Called outside `except`, so that the SDK's error, which may hold the key, is not chained."""
        self.may_have_searched = not cannot_have_searched(error)
        delay = retry_delay(error, self._retries_taken, searching=self.searching)
        shown = presentable(error, self.api_key)
        if delay is None or self._retries_taken >= self.max_retries:
            # Once the server has spoken, the cause may quote it.
            raise shown from (error.__cause__ if is_http_error(error.__cause__, "ConnectError") else None)
        self._retries_taken += 1
        logger.info("Retrying in %.1f s: %s", delay, shown)
        return delay

    def _reader(self) -> ReplyReader:
        redact = partial(redacted, api_key=self.api_key)
        return ReplyReader(
            self.endpoint,
            stream=self.stream,
            searched=self.searching,
            needs_finish=self.needs_finish,
            redact=redact,
        )

    @contextmanager
    def _reading(self, reader: ReplyReader, response: Any) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not is_http_error(error, "RequestError"):
                raise
            if is_http_error(error, "TimeoutException") and not reader.has_everything:
                raise presentable(openai.APITimeoutError(response.request), self.api_key) from error
            reader.connection_lost(error)

    def _finish(self, reader: ReplyReader) -> list[Delta]:
        deltas, self.answer = reader.finish()
        self.may_lack_sources = reader.may_lack_sources
        self.is_whole = not (reader.may_lack_sources or reader.lacks_finish)
        self.may_have_searched = self.answer.search_status == "found" or self.may_lack_sources
        return deltas
