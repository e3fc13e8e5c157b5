"""Making someone else's markers harmless before a model reads them, and perhaps copies them."""

import re
from collections.abc import Callable, Iterator, Sequence

from shannon_search.answer import Source
from shannon_search.citations.read.annotations import find_overlap
from shannon_search.citations.read.markers import MARKER, Marker, find_markers
from shannon_search.citations.read.reading import Reading, read
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.rewrite.edits import Edit, EditedText

_FENCE = re.compile(r"\s*(?:```|~~~)")
_BRACKETS = r"(?:\[[\d, –-]{1,40}\]){1,10}"
_FOOTNOTES = re.compile(rf"(?<=[^\s.]\.) ?{_BRACKETS}|{_BRACKETS}(?=\.(?!\S))")
_LINE = re.compile(r"[^\n]+")
_SIGN_OF_CODE = re.compile(r" [-+*/=!<>:]?= |\w\(|^[ \d]*\t?(?: {4}|\t)\S")
_SENTENCE_END = re.compile(r"[^\s.][.!?。](?![^\s\[])")
_SUBSCRIPTS_OR_LIST = re.compile(rf"(?:\b[A-Za-z_]\w*+|[()]|[=,] ){_BRACKETS}")

Translate = Callable[[Marker, int], int | None]
"""Gives the number that takes the place of one in a marker, or None if that is to name no source."""


def disarm_markers(text: str) -> str:
    """Return `text` with each marker such as `[3]` written as `[3?]`, which names no source.

    Code and formulas stay as they are. In JSON, only what is inside strings changes.
    """
    return translate_markers(text, lambda marker, number: None)


def translate_markers(text: str, translate: Translate, sources: Sequence[Source] = ()) -> str:
    """Like `disarm_markers`, except for the numbers that `translate` keeps or replaces.

    `sources` are those of the numbering. They matter only for wide ranges, and for numbers above 999.
    """
    if not MARKER.search(text):
        return text
    reading = read(text, sources)
    code = list(_find_unfenced_code(reading))
    edits = set()
    for marker, plain in _find_copyable_markers(reading, sources):
        found = MARKER.search(plain, marker.start, marker.end)
        if found and marker.numbers and find_overlap(code, marker.start, marker.end) is None:
            edits.add(_edit_numbers(found, {each: translate(marker, each) for each in marker.numbers}))
    return EditedText(text, filter(None, edits)).text


def _edit_numbers(marker: re.Match[str], successors: dict[int, int | None]) -> Edit | None:
    start, end = marker.span("numbers")
    new = dict.fromkeys(number for number in successors.values() if number is not None)
    if not new:
        return Edit(end, end, "?")
    if list(new) == list(successors):
        return None
    doubts = "".join(f"[{old}?]" for old, number in successors.items() if number is None)
    return Edit(start, marker.end(), ", ".join(map(str, new)) + marker.string[end : marker.end()] + doubts)


def _find_unfenced_code(reading: Reading) -> Iterator[Span]:
    """Yield brackets such as those of `x = rows[1]`, since a tool returns a source file without a fence."""
    for line in _LINE.finditer(reading.prose):
        if "[" in line[0] and _SIGN_OF_CODE.search(line[0]) and not _SENTENCE_END.search(line[0]):
            yield from (found.span() for found in _SUBSCRIPTS_OR_LIST.finditer(reading.prose, *line.span()))


def _find_copyable_markers(reading: Reading, sources: Sequence[Source]) -> Iterator[tuple[Marker, str]]:
    """Yield each marker, with the form of the text in which it can be matched.

    Some, such as the label of a written reference, cite nothing where they stand, but would once copied.
    """
    labels = [label for entry in reading.entries() for label in entry.labels]
    yield from ((marker, reading.prose) for marker in (*reading.markers, *labels))
    spans = [*_find_link_labels(reading), *_find_indented_footnotes(reading)]
    known = {source.number for source in sources}
    yield from ((marker, reading.text) for marker in find_markers(reading.text, spans, known))


def _find_link_labels(reading: Reading) -> Iterator[Span]:
    """Yield each link without its address, for those such as `[the docs][1]` and `[[1]](#note)`."""
    for link in reading.layout.links:
        if reading.text[link.start] == "[":
            yield link.start, link.end if reading.text[link.end - 1] == "]" else link.label[1] + 1


def _find_indented_footnotes(reading: Reading) -> Iterator[Span]:
    """To Markdown, an indented paragraph of a PDF is code. But code has no brackets beside a full stop."""
    for block in reading.layout.blocks:
        if block.kind == "code" and not _FENCE.match(reading.text, block.start):
            yield from (found.span() for found in _FOOTNOTES.finditer(reading.text, block.start, block.end))
