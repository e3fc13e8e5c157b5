"""One request and its reply. Plain calls and streams take the same path."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, closing
from dataclasses import dataclass
from functools import partial
from typing import Any

from shannon_search.answer import Answer
from shannon_search.transport.attempt import Attempt
from shannon_search.transport.deadline import Deadline
from shannon_search.transport.failures import redact
from shannon_search.transport.retries import cannot_have_searched, retry_delay
from shannon_search.wire.parser import Endpoint, ReplyReader
from shannon_search.wire.reply import Delta

logger = logging.getLogger(__name__)

CONNECT_TIMEOUT = 10.0


@dataclass(repr=False)
class Exchange:
    """Sends a request, again where that is safe, and yields the reply's deltas."""

    endpoint: Endpoint
    url: str
    headers: dict[str, str]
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

    def run(self, client: Any, deadline: Deadline) -> Generator[Delta]:
        """Make the exchange."""
        while True:
            attempt = self._attempt(client, deadline)
            with closing(deadline.limit_chunks(attempt.chunks())) as chunks, attempt:
                for chunk in chunks:
                    yield from attempt.feed(chunk)
                    if attempt.done:
                        break
            if (delay := self._delay_or_raise(attempt, deadline)) is None:
                break
            time.sleep(delay)
        yield from self._finish(attempt.reader)

    async def arun(self, client: Any, deadline: Deadline) -> AsyncGenerator[Delta]:
        """Make the exchange, asynchronously."""
        while True:
            attempt = self._attempt(client, deadline)
            async with aclosing(deadline.alimit_chunks(attempt.achunks())) as chunks:
                with attempt:
                    async for chunk in chunks:
                        for delta in attempt.feed(chunk):
                            yield delta
                        if attempt.done:
                            break
            if (delay := self._delay_or_raise(attempt, deadline)) is None:
                break
            await asyncio.sleep(delay)
        for delta in self._finish(attempt.reader):
            yield delta

    def _attempt(self, client: Any, deadline: Deadline) -> Attempt:
        deadline.check()
        # The deadline expires first. This timeout then ends the read that is still blocked.
        silence = min(self.timeout or math.inf, deadline.left + 0.1)
        timeout = min(silence, CONNECT_TIMEOUT), *[None if silence == math.inf else silence] * 3
        request = client.build_request(
            "POST", self.url, headers=self.headers, content=self.content, timeout=timeout
        )
        reader = ReplyReader(
            self.endpoint,
            stream=self.stream,
            searched=self.searching,
            needs_finish=self.needs_finish,
            redact=partial(redact, api_key=self.api_key),
        )
        self.may_have_searched = True
        return Attempt(client, request, reader, self.api_key)

    def _delay_or_raise(self, attempt: Attempt, deadline: Deadline) -> float | None:
        """Return the seconds until the next attempt, or None if this one has brought a reply."""
        if (error := attempt.failure()) is None:
            return None
        if attempt.was_accepted:
            raise error
        self.may_have_searched = not cannot_have_searched(error)
        delay = retry_delay(error, self._retries_taken, searching=self.searching)
        if delay is None or self._retries_taken >= self.max_retries:
            raise error
        if delay >= deadline.left:
            raise deadline.expire() from error
        self._retries_taken += 1
        logger.info("Retrying in %.1f s: %s", delay, error)
        return delay

    def _finish(self, reader: ReplyReader) -> list[Delta]:
        deltas, self.answer = reader.finish()
        self.may_lack_sources = reader.may_lack_sources
        self.is_whole = not (reader.may_lack_sources or reader.lacks_finish)
        self.may_have_searched = self.answer.search_status == "found" or self.may_lack_sources
        return deltas
