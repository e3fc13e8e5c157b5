"""Markers inside the data's strings, told from brackets that belong to the value."""

from collections.abc import Sequence

from shannon_search.answer import Source
from shannon_search.citations.read.markers import Marker
from shannon_search.citations.read.reading import read
from shannon_search.citations.rewrite.edits import EditedText
from shannon_search.citations.rewrite.erasing import erased_run, marker_runs
from shannon_search.extraction.written import Written


def take_markers(written: Written, sources: Sequence[Source]) -> None:
    """Move each marker out of its string and into that value's numbers. The notes must be applied first."""
    for part in written.parts.values():
        take_markers(part, sources)
    text = written.value
    if not isinstance(text, str) or text in written.shape.choices:
        return
    markers = _join_adjacent(read(text, sources).markers)
    if markers and written.shape.allows_brackets():
        known = {source.number for source in sources}
        # A bracket that opens a value has nothing to cite yet: "[2]-Gingerol".
        runs = [run for run in marker_runs(text, markers) if text[: run[0].start].strip()]
        markers = [each for run in runs for each in run if not _is_data(text, each, known, written.numbers)]
    edits = [erased_run(text, run) for run in marker_runs(text, markers)]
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


def _is_data(text: str, marker: Marker, known: set[int], noted: list[int] | None) -> bool:
    """Whether brackets after the start of a value belong to it. `noted` are the sources in its notes."""
    numbers = set(marker.numbers)
    before, after = text[marker.start - 1], text[marker.end : marker.end + 2]
    if after.lstrip("-_.")[:1].islower() or (before.isspace() and after.lstrip("-")[:1].isupper()):
        return True  # the word goes on: "calix[2]arene", "rows[1].name", "pure [2]-Gingerol"
    if text[marker.start] == "[" and (before.isalnum() or before in "_)]"):
        # Joined to a word, as in "sys.argv[1]", it needs every number to be a source that the notes allow.
        return not numbers or not numbers <= (known if noted is None else known.intersection(noted))
    return len(numbers & known) < max(1, len(numbers - known))  # "Kiel [9]", "sizes [2-12]"
