"""Making someone else's markers harmless before a model reads them, and perhaps copies them."""

import re
from collections.abc import Callable, Iterator, Sequence

from shannon_search.answer import Source
from shannon_search.citations.read.markers import MARKER, Marker, find_markers
from shannon_search.citations.read.reading import Reading, read
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.rewrite.edits import Edit, EditedText

_FENCE = re.compile(r"\s*(?:```|~~~)")
_BRACKETS = r"(?:\[[\d, –-]{1,40}\]){1,10}"
_FOOTNOTES = re.compile(rf"(?<=[^\s.]\.) ?{_BRACKETS}|{_BRACKETS}(?=\.(?!\S))")


def disarm_markers(
    text: str, keep: Callable[[str, Marker], bool] | None = None, sources: Sequence[Source] = ()
) -> str:
    """Return `text` with each marker such as `[3]` written as `[3?]`, which names no source.

    Code and formulas stay as they are. In JSON, only what is inside strings changes.

    Args:
        text: What a model is about to read, such as a document with footnotes.
        keep: Is given `text` and a marker in it, and returns whether that marker is to stay.
        sources: Those of the numbering. They matter only for wide ranges, and for numbers above 999.
    """
    reading = read(text, sources)
    edits = []
    for marker, plain in _find_copyable_markers(reading, sources):
        found = MARKER.search(plain, marker.start, marker.end)
        if found and marker.numbers and not (keep and keep(text, marker)):
            edits.append(Edit(found.end("numbers"), found.end("numbers"), "?"))
    return EditedText(text, set(edits)).text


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
