"""Markers inside the data's strings, told from brackets that belong to the value."""

import re
from collections.abc import Sequence

from shannon_search.answer import Source
from shannon_search.citations.read.markers import Marker
from shannon_search.citations.read.reading import read
from shannon_search.citations.rewrite.edits import EditedText
from shannon_search.citations.rewrite.erasing import erase_run, marker_runs
from shannon_search.extraction.written import Written

_AS_AN_INDEX = re.compile(r"[A-Za-z0-9_)\]]\[\d")
_LABELLED = re.compile(r".(?:\^|[^\W\d])")
"""The start of `[^1]` or `[Source 1]`, which is a marker wherever it stands."""


def take_markers(written: Written, sources: Sequence[Source]) -> None:
    """Move each marker out of its string and into that value's numbers. The notes must be applied first."""
    for part in written.parts.values():
        take_markers(part, sources)
    text = written.value
    if not isinstance(text, str) or text in written.shape.choices:
        return
    markers = _join_adjacent(read(text, sources).markers)
    if markers and written.shape.allows_brackets():
        markers = _leave_out_data(text, markers, {source.number for source in sources}, written.numbers)
    edits = [erase_run(text, run) for run in marker_runs(text, markers)]
    if markers and (bare := EditedText(text, edits).text.strip()):
        written.value = bare
        written.numbers = [*(written.numbers or ()), *(number for each in markers for number in each.numbers)]


def _join_adjacent(markers: list[Marker]) -> list[Marker]:
    """Make one of `[1][2]`, since in `grid[1][2]` both brackets are data or neither is."""
    joined: list[Marker] = []
    for marker in markers:
        if joined and joined[-1].end == marker.start:
            first = joined.pop()
            marker = Marker(first.start, marker.end, tuple(dict.fromkeys(first.numbers + marker.numbers)))
        joined.append(marker)
    return joined


def _leave_out_data(
    text: str, markers: list[Marker], known: set[int], noted: list[int] | None
) -> list[Marker]:
    """Return the markers without the brackets that belong to the value. `noted` are its notes' sources."""
    # Joined to a word, as in "sys.argv[1]", brackets cite only if the notes allow all of their numbers.
    joined = {each for each in markers if _is_joined_to_word(text, each)}
    allowed = known if noted is None else known.intersection(noted)
    data = set() if all(each.numbers and allowed.issuperset(each.numbers) for each in joined) else joined
    for run in marker_runs(text, markers):
        opens_the_value = not text[: run[0].start].strip()  # "[2]-Gingerol" has nothing to cite yet
        for each in run:
            numbers = set(each.numbers)
            # "Kiel [9]" and "sizes [2-12]" name too few sources to be markers. "[9?]" is always one.
            names_few_sources = len(numbers & known) < len(numbers - known)
            is_labelled = _LABELLED.match(text, each.start)
            if names_few_sources or (not is_labelled and (opens_the_value or _word_goes_on(text, each))):
                data.add(each)
    return [each for each in markers if each not in data]


def _is_joined_to_word(text: str, marker: Marker) -> bool:
    """Whether the brackets could be an index. In a script without spaces, every marker is joined."""
    return bool(marker.start and _AS_AN_INDEX.match(text, marker.start - 1))


def _word_goes_on(text: str, marker: Marker) -> bool:
    """Whether it is like "calix[2]arene", "rows[1].name" or "pure [2]-Gingerol"."""
    before, after = text[marker.start - 1], text[marker.end : marker.end + 2]
    return after.lstrip("-_.")[:1].islower() or (before.isspace() and after.lstrip("-")[:1].isupper())
