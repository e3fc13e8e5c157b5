"""Sending a request once, and reading whatever comes back."""

from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, closing
from typing import Any

import openai

from shannon_search.transport.failures import (
    connection_error,
    is_connection_failure,
    is_http_error,
    is_timeout,
    status_error,
)
from shannon_search.wire.parser import ReplyReader
from shannon_search.wire.reply import Delta

MAX_ERROR_BYTES = 64 * 2**10

# Also a plain reply is streamed, since its size can only be limited while it is read.
# A redirect would take `x-api-key` to another host.
_SENDING = {"stream": True, "follow_redirects": False}


class Attempt:
    """Inside `with`, give `feed` each of the `chunks` until `done`. Then ask for the `failure`."""

    def __init__(self, client: Any, request: Any, reader: ReplyReader, api_key: str) -> None:
        self.reader = reader
        self._client = client
        self._request = request
        self._api_key = api_key
        self._response: Any = None
        self._error_body = b""
        self._error: Exception | None = None
        self.was_accepted = False
        """Whether a reply has begun with a status of success."""
        self.done = False
        """Whether further chunks would change nothing."""

    def chunks(self) -> Generator[bytes]:
        """Send the request, and yield the body of the response."""
        with closing(self._client.send(self._request, **_SENDING)) as response:
            self._response, self.was_accepted = response, response.is_success
            yield from response.iter_bytes()

    async def achunks(self) -> AsyncGenerator[bytes]:
        """Like `chunks`, asynchronously."""
        async with aclosing(await self._client.send(self._request, **_SENDING)) as response:
            self._response, self.was_accepted = response, response.is_success
            async for chunk in response.aiter_bytes():
                yield chunk

    def feed(self, chunk: bytes) -> list[Delta]:
        """Return the deltas that `chunk` completes."""
        if self.was_accepted:
            deltas = self.reader.feed(chunk)
            self.done = self.reader.done
            return deltas
        self._error_body += chunk[: MAX_ERROR_BYTES - len(self._error_body)]
        self.done = len(self._error_body) == MAX_ERROR_BYTES
        return []

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        """Keep a connection's failure for `failure`. Raising here would chain an error that holds the key."""
        if error is None:
            return False
        if is_http_error(error, "HTTPStatusError"):  # from a hook of the user's own client
            self._response = error.response  # type: ignore[attr-defined]
            return True
        if not is_connection_failure(error):
            return False
        if not self.was_accepted or (is_timeout(error) and not self.reader.has_everything):
            self._error = error
        else:
            self.reader.connection_lost(error)
        return True

    def failure(self) -> openai.APIError | None:
        """Return the SDK's error for this attempt, or None if the reply is for the reader to finish."""
        if self._response is not None and not self.was_accepted:
            # A body that breaks off does not hide the status.
            return status_error(self._request, self._response, self._error_body, self._api_key)
        if self._error is None or isinstance(self._error, openai.APITimeoutError):
            return self._error
        return connection_error(self._request, self._error, self._api_key)
