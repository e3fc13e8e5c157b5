"""The markers of a text that is still arriving, each as soon as it is certain."""

import re
from collections.abc import Iterator, Sequence

from shannon_search.answer import Source
from shannon_search.citations.read.layout import Block
from shannon_search.citations.read.markers import MARKER, Marker
from shannon_search.citations.read.reading import Reading
from shannon_search.citations.read.unfinished import read_settled, start_of_line

_REREADS = 16
"""How often a character may be read on average. It keeps the time linear where something stays open."""
_FIRST_CREDIT = 4000

_CLOSER = re.compile(r"[\]】］]")
_CELL = re.compile(r"(?:\\\||[^|])+")
_NO_JSON_AFTER = re.compile(r"[:：{`]")
_GAP = re.compile(r"[ \t]*+(?=\S)")


class MarkerStream:
    """Takes a text piece by piece, and gives its markers in text order.

    It reads a window: the text from the last certain marker on, behind a short stand-in for all before it.
    What is still uncertain when the text ends is left to the reader of the whole text.
    """

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._offset = 0  # from a position in the window to that in the text
        self._settled = 0
        self._used: set[int] = set()
        self._is_waiting = False
        self._credit = _FIRST_CREDIT

    def feed(self, piece: str, sources: Sequence[Source]) -> list[Marker]:
        """Return the markers that `piece` makes certain."""
        self._pieces.append(piece)
        self._length += len(piece)
        self._credit += _REREADS * len(piece)
        self._is_waiting = self._is_waiting or bool(_CLOSER.search(piece))
        if not (self._is_waiting and sources) or self._credit < self._length:
            return []
        self._credit -= self._length
        return self._read_window("".join(self._pieces), sources)

    def _read_window(self, window: str, sources: Sequence[Source]) -> list[Marker]:
        reading, end = read_settled(window, sources, self._used)
        certain = [marker for marker in reading.markers if self._settled <= marker.end < end]
        markers = [Marker(start + self._offset, stop + self._offset, each) for start, stop, each in certain]
        self._settled = max(self._settled, end)
        self._is_waiting = any(found.end() >= self._settled for found in MARKER.finditer(window))
        if certain and (stand_in := _make_stand_in(reading, certain[-1].start)):
            cut = certain[-1].start
            labels = [label for entry in reading.entries() for label in entry.labels]
            self._used.update(
                n for each in reading.markers + labels if each.start <= cut for n in each.numbers
            )
            window = stand_in + window[cut:]
            self._offset += cut - len(stand_in)
            self._settled -= cut - len(stand_in)
        self._pieces, self._length = [window], len(window)
        return markers


def _make_stand_in(reading: Reading, cut: int) -> str | None:
    """Return a short text after which the rest reads as it does after `text[:cut]`, if there is one.

    It keeps the list items, quotes and table that `cut` is in, and has an `x` in place of their words.
    """
    text = reading.text
    blocks = [block for block in reading.layout.prose() if block.lines[0][0] <= cut]
    block = blocks[-1]
    line = max(start for start, _ in block.lines if start <= cut)
    prefix = text[start_of_line(text, line) : line]
    if block.kind == "string" or "`" in prefix or "~" in prefix:  # in JSON, or after a closing fence
        return None
    first = next(each for each in reversed(blocks) if each.kind != "row")
    first_line = start_of_line(text, first.start)
    above = ""
    if first is not block:
        above = text[first_line : start_of_line(text, blocks[blocks.index(first) + 1].start)]
    elif line != block.lines[0][0]:
        above = f"{text[first_line : block.lines[0][0]]}x\n"
    cells = _CELL.sub("x", text[line:cut])
    words = "x:x " if _NO_JSON_AFTER.search(text, line, cut) else "x "
    return "".join([*reversed(list(_open_containers(text, block, first_line))), above, prefix, cells, words])


def _open_containers(text: str, block: Block, first_line: int) -> Iterator[str]:
    """Yield a line for each list item or quote around `block` that starts above it, innermost first."""
    container = block.container
    while container:
        if container.start < first_line:
            first_line = start_of_line(text, container.start)
            end = text.index(container.sign, container.start) + len(container.sign)
            gap = _GAP.match(text, end)
            yield f"{text[first_line:end]}{gap[0] if gap else ' '}#\n"  # unlike words, a heading ends there
        container = container.parent
