"""Server-sent events.

The SDK's decoder has no size limit and drops an event that the stream's end cuts short, so a broken
stream would look whole.
"""

from codecs import BOM_UTF8

from shannon_search.errors import MalformedReplyError

MAX_EVENT_BYTES = 4 * 2**20


class EventDecoder:
    """Takes a stream's bytes, split anywhere, and gives each event's name and data."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._after_return = False
        self._name = b""
        self._data: list[bytes] = []
        self._size = 0

    def feed(self, chunk: bytes) -> list[tuple[bytes, bytes]]:
        """Return the events that `chunk` completes."""
        if self._after_return:
            chunk = chunk.removeprefix(b"\n")
        self._after_return = chunk[-1:] == b"\r"
        # Unlike str's, this method does not also split at U+2028.
        lines = chunk.splitlines()
        rest = lines.pop() if lines and chunk[-1] not in b"\r\n" else b""
        if lines and self._line:
            lines[0] = bytes(self._line) + lines[0]
            self._line.clear()
        if rest:
            self._line += rest
        if lines:
            lines[0] = lines[0].removeprefix(BOM_UTF8)

        events = []
        for line in lines:
            if line[:5] == b"data:":  # faster than `startswith`, and this runs for every token
                self._data.append(line[5:])
                self._size += len(line)
            elif not line:
                if self._size > MAX_EVENT_BYTES:
                    break
                if self._data:
                    events.append((self._name, b"\n".join(self._data)))
                self._name, self._data, self._size = b"", [], 0
            elif line.startswith(b"event:"):
                self._name = line[6:].strip()
        if self._size + len(self._line) > MAX_EVENT_BYTES:
            raise MalformedReplyError(
                f"One event of the reply is past the limit of {MAX_EVENT_BYTES >> 20} MiB."
            )
        return events

    def unfinished(self) -> tuple[bytes, bytes] | None:
        """Return the event that was open when the stream ended, if there was one."""
        begun = self._name or (self._line and not self._line.startswith(b":"))
        events = self.feed(b"\r\n\r\n" if self._line else b"\r\n")
        return events[0] if events else (b"", b"") if begun else None
