"""Giving claims another source, or their first one. Markers change, and words never do."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from shannon_search.answer import Answer, Claim
from shannon_search.citations.read.annotations import find_overlap
from shannon_search.citations.read.markers import is_sign, with_numbers
from shannon_search.citations.read.places import Place, places_in
from shannon_search.citations.read.reading import read
from shannon_search.citations.read.resolve import cite
from shannon_search.citations.rewrite.edits import Edit, EditedText
from shannon_search.citations.rewrite.pipeline import mark_cited

_CLAIM_ENDING = " \t|.!。！।"
"""A first marker goes before these: the end of a sentence, or of a table's row."""
_BETWEEN_MARKERS = re.compile(r"[ ,;，、]{0,3}")
_NAME_AT_THE_END = re.compile(r"[A-Za-z_][\w\[\]]{0,40}\Z")


class Move(NamedTuple):
    """A claim, the source that is to be its only one, and that source's words that back it."""

    claim: Claim
    number: int
    quote: str | None


class _NewMarker(NamedTuple):
    move: Move
    edit: Edit
    moved_from: list[int]


def move_citations(answer: Answer, moves: Sequence[Move]) -> Answer:
    """Return `answer` with each move made, as a supported citation. `moves` are in text order.

    A move is left out if it would change code such as `argv[1]`, or if its marker would not be read as one.
    """
    if not moves:
        return answer
    kept, replaced = _sort_places(answer, moves)
    markers = [
        marker
        for move, places in zip(moves, replaced, strict=True)
        for marker in _write_markers(answer.text, move, places)
    ]
    edited = EditedText(answer.text, [marker.edit for marker in markers])
    found = cite(edited.text, answer.sources, [])
    by_end = {(each.number, each.end_index): each for each in found.citations}

    citations, refused = [], set()
    for move, edit, moved_from in markers:
        citation = by_end.get((move.number, edited.offset(edit.end)))
        if citation and not _is_quoted_code(answer.text, edit, move.quote):
            marks = {"verdict": "supported", "quote": move.quote, "moved_from": moved_from}
            citations.append(citation.model_copy(update=marks))
        else:
            refused.add(move.claim.start_index)
    if refused:
        return move_citations(answer, [move for move in moves if move.claim.start_index not in refused])

    sources = {source.number: source for source in answer.sources}
    citations += (
        edited.move(each, place.start, answer.text[place.start : place.end], sources[each.number])
        for place in kept
        for each in place.citations
    )
    unresolved = [number for number in answer.unresolved_numbers if number in found.unresolved_numbers]
    citations.sort(key=lambda citation: citation.start_index)
    update = {"text": edited.text, "citations": citations, "unresolved_numbers": unresolved}
    return mark_cited(answer.model_copy(update=update))


def _sort_places(answer: Answer, moves: Sequence[Move]) -> tuple[list[Place], list[list[Place]]]:
    """Return the markers that stay, and for each move those that it replaces."""
    reading = read(answer.text, answer.sources)
    in_doubt = [Place(start, end, [], [], True) for start, end, numbers in reading.markers if not numbers]
    spans = [(move.claim.start_index, move.claim.end_index) for move in moves]
    kept: list[Place] = []
    replaced: list[list[Place]] = [[] for _ in moves]
    for place in sorted([*places_in(answer, reading), *in_doubt], key=lambda place: place.start):
        position = find_overlap(spans, place.start, place.end)
        if position is None:
            kept.append(place)
        elif place.known_form or is_sign(answer.text[place.start : place.end]):  # else it annotates words
            replaced[position].append(place)
    return kept, replaced


def _write_markers(text: str, move: Move, replaced: Sequence[Place]) -> list[_NewMarker]:
    """Write one marker for each group of old ones, since a sentence may need it, as in "as [1] says"."""
    groups: list[list[Place]] = []
    for place in replaced:
        if groups and _BETWEEN_MARKERS.fullmatch(text, groups[-1][-1].end, place.start):
            groups[-1].append(place)
        else:
            groups.append([place])
    if groups:
        return [_replace_group(text, move, group) for group in groups]
    claim = move.claim
    end = claim.start_index + len(text[claim.start_index : claim.end_index].rstrip(_CLAIM_ENDING))
    return [_NewMarker(move, Edit(end, end, f" [{move.number}]"), claim.numbers)]


def _replace_group(text: str, move: Move, group: Sequence[Place]) -> _NewMarker:
    first = group[0]
    has_numbers = first.known_form and (first.citations or first.unresolved)
    marker = with_numbers(text[first.start : first.end], [move.number]) if has_numbers else f"[{move.number}]"
    old = [
        number
        for place in group
        for number in (*(each.number for each in place.citations), *place.unresolved)
    ]
    return _NewMarker(move, Edit(first.start, group[-1].end, marker), list(dict.fromkeys(old)))


def _is_quoted_code(text: str, edit: Edit, quote: str | None) -> bool:
    """Whether the old marker is joined to a name, and the source has the two in the same way."""
    name = _NAME_AT_THE_END.search(text, max(0, edit.start - 40), edit.start)
    return bool(name and edit.end > edit.start and text[name.start() : edit.end] in (quote or ""))
