"""What a test tells the emulator to send, and what it reads back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any


@dataclass(frozen=True)
class Request:
    """A request that the emulator received."""

    path: str
    """For example `/v1/chat/completions`, without any query string."""
    headers: dict[str, str] = field(repr=False)
    """With names in lower case."""
    body: dict[str, Any]
    """The JSON body."""


@dataclass(frozen=True)
class Reply:
    """A well-formed reply, which the emulator sends in the shape that the request asks for."""

    text: str = ""
    """The answer. Each `[n]` that names a source is annotated."""
    _: KW_ONLY
    sources: Sequence[Mapping[str, Any]] = ()
    """Dicts of `url`, `title` and `index` (by default, counted from 1). Sent only to a searching request."""
    annotations: Sequence[Mapping[str, Any]] | None = None
    """To send in place of the computed ones."""
    reasoning: str | None = None
    """The model's reasoning."""
    tool_calls: Sequence[Mapping[str, Any]] = ()
    """Dicts of `name` and `arguments` (a dict, or JSON text)."""
    finish_reason: str | None = None
    """By default `"stop"`, or `"tool_calls"` if there are any. Given one, no limit of the request cuts it."""
    cut_after: int | None = None
    """A fault: drop the connection after this many bytes of the body."""


@dataclass(frozen=True)
class RawReply:
    """An HTTP response sent as it is: an error, a broken reply or a recorded one."""

    body: bytes | str | Mapping[str, Any] | Iterable[bytes] = b""
    """A mapping is sent as JSON. An iterable is sent piece by piece, as it yields."""
    _: KW_ONLY
    status: int | None = 200
    """None drops the connection without any response."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """For example `{"Retry-After": "1"}`."""
    delay: float = 0.0
    """Seconds of silence first."""
    drop: bool = False
    """Drop the connection after the body instead of ending the response."""
