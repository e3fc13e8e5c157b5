"""Changing parts of an answer's text, with its citations in step."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from shannon_search.answer import Citation, Source


class Edit(NamedTuple):
    """What takes the place of `text[start:end]`."""

    start: int
    end: int
    new: str = ""


class EditedText:
    """A text after some edits. Where two overlap, the one that starts first wins, or else the longer."""

    def __init__(self, text: str, edits: Iterable[Edit]) -> None:
        self._edits: list[Edit] = []
        self._new_starts: list[int] = []
        pieces: list[str] = []
        done = length = 0
        for edit in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
            if edit.start < done:
                if edit.end <= done:
                    continue
                edit = Edit(done, edit.end)
            pieces += text[done : edit.start], edit.new
            self._edits.append(edit)
            self._new_starts.append(length + edit.start - done)
            done, length = edit.end, self._new_starts[-1] + len(edit.new)
        self.text = "".join(pieces) + text[done:]

    def offset(self, old: int) -> int:
        """Return where an offset of the old text is now."""
        position = bisect_right(self._edits, old, key=lambda edit: edit.start) - 1
        if position < 0:
            return old
        edit, new_start = self._edits[position], self._new_starts[position]
        return new_start if old < edit.end else new_start + len(edit.new) + old - edit.end

    def move(self, citation: Citation, marker_start: int, marker: str, source: Source) -> Citation:
        """Return `citation` for the marker that started at `marker_start`, and now reads `marker`."""
        start = self.offset(marker_start)
        return citation.model_copy(
            update={
                "number": source.number,
                "url": source.url,
                "title": source.title,
                "start_index": start,
                "end_index": start + len(marker),
                "claim_start": self.offset(citation.claim_start),
                "claim_end": self.offset(citation.claim_end),
            }
        )
