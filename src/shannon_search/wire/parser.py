"""From a reply's bytes to deltas and an `Answer`, or to the error that says why there is none."""

import json
import re
from collections.abc import Callable
from typing import Any, Protocol

from jiter import from_json

from shannon_search.answer import Answer
from shannon_search.errors import IncompleteReplyError, MalformedReplyError
from shannon_search.wire import chat_completions, messages_endpoint
from shannon_search.wire.events import EventDecoder
from shannon_search.wire.reply import Delta, Reply, build_answer
from shannon_search.wire.request import Json
from shannon_search.wire.tool_arguments import EXACT_DECODER

MAX_REPLY_BYTES = 64 * 2**20

_LIKE_A_STREAM = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry)?:")


class Endpoint(Protocol):
    """What each endpoint's module provides."""

    PATH: str
    EVENT_TYPES: frozenset[str]
    """The names under which its streams send their events."""

    def headers(self, api_key: str) -> dict[str, str]:
        """Return the headers that the endpoint needs."""

    def translate(self, body: Json) -> Json:
        """Return a request in the endpoint's shape."""

    def read_whole(self, reply: Reply, body: Json) -> None:
        """Read a plain reply."""

    def read_event(self, reply: Reply, event: Json) -> None:
        """Read one event of a stream."""


ENDPOINTS: dict[str, Endpoint] = {"chat_completions": chat_completions, "messages": messages_endpoint}


def error_text(body: Any) -> str:
    """Return one readable line for an error body of any shape."""
    while isinstance(body, dict) and (
        inner := body.get("error") or body.get("message") or body.get("detail")
    ):
        body = inner
    text = body.decode(errors="replace") if isinstance(body, bytes) else str(body)
    line = " ".join(text[:2000].split())
    return "".join(filter(str.isprintable, line[:300])) + ("…" if len(line) > 300 else "")


def _parse(data: bytes) -> Any:
    # The fast parser would round the numbers in a tool call's arguments, where those come as an object.
    if data.find(b"tool_") < 0:
        try:
            return from_json(data)
        except ValueError:
            pass  # It also refuses a stray byte and half a surrogate pair, which must not cost an answer.
    return EXACT_DECODER.decode(data.decode(json.detect_encoding(data), "replace"))


def _unreadable(data: bytes, error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "nested too deeply, or not JSON"
    return "HTML, not JSON" if data.lstrip().startswith(b"<") else "not JSON"


class ReplyReader:
    """Reads one reply with status 200."""

    def __init__(
        self,
        endpoint: Endpoint,
        *,
        stream: bool,
        searched: bool,
        needs_finish: bool,
        redact: Callable[[bytes], bytes],
    ) -> None:
        self._endpoint = endpoint
        self._searched = searched
        self._needs_finish = needs_finish
        self._redact = redact
        self._events = EventDecoder() if stream else None
        self._known_events = {b"", b"message", b"error", *map(str.encode, endpoint.EVENT_TYPES)}
        self._reply = Reply()
        self._size = 0
        self._body: list[bytes] | None = []  # kept until an event shows that this is a stream
        self._failure: Exception | None = None
        self.lacks_finish = False
        """Whether the stream ended before its finish reason."""
        self.done = False
        """Whether further bytes would change nothing."""

    @property
    def may_lack_sources(self) -> bool:
        """Whether the stream stopped, unannounced, where a chunk with `sources` could still have come."""
        return self._searched and not self._reply.ended and not self._reply.sources

    @property
    def has_everything(self) -> bool:
        """Whether the finish reason has arrived, and the sources if we asked for them."""
        return bool(self._reply.finish_reason) and not self.may_lack_sources

    def feed(self, chunk: bytes) -> list[Delta]:
        """Return the deltas that `chunk` completes. A failure waits for `finish`, so that none is lost."""
        self._size += len(chunk)
        if self._size > MAX_REPLY_BYTES:
            raise MalformedReplyError(f"The reply is past the limit of {MAX_REPLY_BYTES >> 20} MiB.")
        if self._body is not None:
            self._body.append(chunk)
        if self._events:
            try:
                for name, data in self._events.feed(chunk):
                    self._read_event(name, data)
                    if self._reply.ended:
                        self.done = True
                        break
            except (IncompleteReplyError, MalformedReplyError) as failure:
                self._failure, self.done = failure, True
        deltas, self._reply.deltas = self._reply.deltas, []
        return deltas

    def connection_lost(self, cause: Exception) -> None:
        """Note a dropped connection, which is a failure unless all that we asked for has arrived."""
        if not self.has_everything:
            self._failure = self._incomplete(f"the connection was lost ({type(cause).__name__})")

    def finish(self) -> tuple[list[Delta], Answer]:
        """Return the last deltas and the answer, once the bytes have ended."""
        if self._failure:
            raise self._failure
        reply = self._reply
        whole = b"".join(self._body or ())
        # A gateway may answer a request for a stream in one piece; it has been paid for all the same.
        if self._events is None or (self._body is not None and not _LIKE_A_STREAM.match(whole)):
            self._read_whole(whole)
        else:
            if not reply.ended and (last := self._events.unfinished()):
                self._read_event(*last, cut_short=True)
            self.lacks_finish = not reply.finish_reason
            if self.lacks_finish and self._needs_finish:
                raise self._incomplete("the stream ended before its finish reason")
        if reply.finish_reason == "error":
            raise self._incomplete('its finish reason is "error"')
        reply.end_text()
        return reply.deltas, build_answer(reply, searched=self._searched)

    def _read_whole(self, data: bytes) -> None:
        if not data.strip():
            raise MalformedReplyError("The reply has status 200, but its body is empty.")
        try:
            body = _parse(data)
        except (ValueError, RecursionError) as error:
            raise MalformedReplyError(
                f"The reply has status 200, but is {_unreadable(data, error)}: {self._excerpt(data)}"
            ) from None
        if isinstance(body, dict) and body.get("error"):
            raise MalformedReplyError(f"The reply has status 200, but holds an error: {self._excerpt(data)}")
        self._read(self._endpoint.read_whole, body, data)
        self._reply.ended = True

    def _read_event(self, name: bytes, data: bytes, *, cut_short: bool = False) -> None:
        self._body = None
        if name not in self._known_events and not self._is_of_the_reply(name, data):
            return
        try:
            event = _parse(data)
        except (ValueError, RecursionError) as error:
            if data.strip() == b"[DONE]":
                self._reply.ended = True
                return
            if cut_short:
                raise self._incomplete("the stream ended in the middle of an event") from None
            if name != b"error":
                if not data.strip():
                    return
                raise MalformedReplyError(
                    f"An event of the stream is {_unreadable(data, error)}: {self._excerpt(data)}"
                ) from None
            event = None
        if name == b"error" or (type(event) is dict and (event.get("error") or event.get("type") == "error")):
            raise self._incomplete(f"the server sent an error: {self._excerpt(data)}")
        self._read(self._endpoint.read_event, event, data)

    def _is_of_the_reply(self, name: bytes, data: bytes) -> bool:
        """Tell a gateway's own event, such as a keep-alive, from a chunk to which it only gave a name."""
        try:
            event = _parse(data)
        except (ValueError, RecursionError):
            return data.strip() == b"[DONE]"
        match event:
            case {"choices": list()} | {"sources": list()} | {"error": dict() | str()} | {"type": "error"}:
                self._known_events.add(name)  # so that broken data under this name raises
            case {"type": str(kind)} if kind in self._endpoint.EVENT_TYPES:
                self._known_events.add(name)
        return name in self._known_events

    def _read(self, read: Callable[[Reply, Json], None], body: Any, data: bytes) -> None:
        try:
            read(self._reply, body)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            why = f" ({error})" if type(error) is ValueError else ""
            raise MalformedReplyError(
                f"The reply has the wrong JSON shape{why}: {self._excerpt(data)}"
            ) from None

    def _excerpt(self, data: bytes) -> str:
        data = self._redact(data)
        try:
            body = _parse(data)
        except (ValueError, RecursionError):
            return error_text(data)
        match body:
            case {"error": {"code": str(code)}}:
                return f"{error_text(body)} ({error_text(code)})"
            case {"error": _}:
                return error_text(body)
        return error_text(data)

    def _incomplete(self, cause: str) -> IncompleteReplyError:
        return IncompleteReplyError(f"The reply is incomplete: {cause}", "".join(self._reply.text))
