"""Making someone else's markers harmless before a model reads them, and perhaps copies them."""

from collections.abc import Callable, Sequence

from shannon_search.answer import Source
from shannon_search.citations.read.footnotes import find_footnotes
from shannon_search.citations.read.markers import MARKER, Marker, in_doubt, renumber_marker
from shannon_search.citations.rewrite.edits import Edit, EditedText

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
    edits = set()
    for marker, plain in find_footnotes(text, sources):
        if marker.numbers and (found := MARKER.search(plain, marker.start, marker.end)):
            successors = {each: translate(marker, each) for each in marker.numbers}
            edits.add(Edit(*found.span(), _rewrite_marker(text[slice(*found.span())], successors)))
    return EditedText(text, edits).text


def _rewrite_marker(marker: str, successors: dict[int, int | None]) -> str:
    if all(old == new for old, new in successors.items()):
        return marker
    if not (rewritten := renumber_marker(marker, successors.get)):
        return in_doubt(marker)
    return rewritten + "".join(f"[{old}?]" for old, new in successors.items() if new is None)
