"""Reading the API's annotations: their offsets, and the sources that they imply."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from shannon_search.answer import Source
from shannon_search.citations.read.markers import MARKER, Marker, is_sign
from shannon_search.citations.read.sentences import Span

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_DIGITS = re.compile(r"\d{1,6}")


class Annotation(NamedTuple):
    """A `url_citation`. The span is empty if the API sent none."""

    url: str
    title: str
    start: int
    end: int


def in_code_points(text: str, annotations: Sequence[Annotation]) -> Sequence[Annotation]:
    """Convert the offsets from UTF-16 units, if that reading makes the spans look more like markers."""
    # Where each two-unit character ends, counted in units.
    wide = (
        [] if text.isascii() else [found.end() + seen for seen, found in enumerate(_ASTRAL.finditer(text), 1)]
    )
    if not wide:
        return annotations
    converted = [
        note._replace(
            start=note.start - bisect_right(wide, note.start), end=note.end - bisect_right(wide, note.end)
        )
        for note in annotations
    ]
    return max(annotations, converted, key=lambda reading: sum(_likeness(text, note) for note in reading))


def _likeness(text: str, note: Annotation) -> int:
    if not 0 <= note.start < note.end <= len(text):
        return -3
    if MARKER.fullmatch(text, note.start, note.end):
        return 3
    return -sum(
        edge.isalpha() or edge.isspace() or edge in ".,;:。"
        for edge in (text[note.start], text[note.end - 1])
    )


def find_overlap(spans: Sequence[Span] | Sequence[Marker], start: int, end: int) -> int | None:
    """Return the position of the last of the sorted `spans` that overlaps `start:end`."""
    position = bisect_right(spans, end - 1, key=lambda span: span[0]) - 1
    return position if position >= 0 and spans[position][1] > start else None


def rebuild_sources(text: str, markers: Sequence[Marker], annotations: Sequence[Annotation]) -> list[Source]:
    """Recover the cited sources of a reply whose `sources` were dropped on the way."""
    on_marker: dict[Marker, list[Annotation]] = {}
    elsewhere: dict[str, Annotation] = {}
    for note in annotations:
        if note.start < note.end and (position := find_overlap(markers, note.start, note.end)) is not None:
            on_marker.setdefault(markers[position], []).append(note)
        else:
            elsewhere.setdefault(note.url, note)

    named: dict[int, Annotation] = {}
    # Single markers are certain, so they go first and leave fewer choices in a group.
    for marker in sorted(on_marker, key=lambda marker: len(marker.numbers)):
        taken = {named[number].url for number in marker.numbers if number in named}
        notes = {note.url: note for note in on_marker[marker] if note.url not in taken}
        free = [number for number in marker.numbers if number not in named]
        named.update(zip(free if len(free) == len(notes) else sorted(free), notes.values(), strict=False))

    placed = {note.url for note in named.values()}
    strays = [note for url, note in elsewhere.items() if url not in placed]
    in_markers = {number for marker in markers for number in marker.numbers}
    unnamed = in_markers - named.keys()
    if len(strays) == len(unnamed) == 1:
        named[unnamed.pop()] = strays.pop()
    unused = (number for number in count(1) if number not in named and number not in in_markers)
    for note in strays:
        if 0 <= note.start < note.end <= len(text):
            span = text[note.start : note.end]
            digits = _DIGITS.search(span) if is_sign(span) else None
            own = int(digits[0]) if digits else 0
            named[own if own and own not in named and own not in in_markers else next(unused)] = note
    return [Source(number=number, title=note.title, url=note.url) for number, note in sorted(named.items())]
