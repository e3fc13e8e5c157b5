"""Giving claims another source, or their first one. Markers change, and words never do."""

from collections.abc import Sequence
from typing import NamedTuple

from shannon_search.answer import Answer, Citation, Claim
from shannon_search.citations.read.annotations import find_overlap
from shannon_search.citations.read.markers import is_sign, with_numbers
from shannon_search.citations.read.places import Place, places_in
from shannon_search.citations.read.reading import Reading, read
from shannon_search.citations.read.resolve import cite
from shannon_search.citations.rewrite.edits import Edit, EditedText
from shannon_search.citations.rewrite.erasing import erase_markers
from shannon_search.citations.rewrite.pipeline import mark_cited

_CLAIM_ENDING = " \t|.!;。！；।"
"""A new marker goes before these: the end of a sentence, or of a table's row."""


class Move(NamedTuple):
    """A claim, the source that is to be its only one, and that source's words that back it."""

    claim: Claim
    number: int
    quote: str | None


def move_citations(answer: Answer, moves: Sequence[Move]) -> Answer:
    """Return `answer` with each move made, as a supported citation. `moves` are in text order.

    A move is left out if its marker would not be read as one, as in `[1](aside)`, which is a link.
    """
    if not moves:
        return answer
    reading = read(answer.text, answer.sources)
    kept, replaced = _sort_places(answer, reading, moves)
    markers = [_write_marker(answer.text, *each) for each in zip(moves, replaced, strict=True)]
    others = {place.start for places in replaced for place in places[:-1]}
    places = [place for places in replaced for place in places]
    edited = EditedText(answer.text, [*markers, *erase_markers(answer.text, places, others)])

    found = cite(edited.text, answer.sources, [])
    by_end = {(each.number, each.end_index): each for each in found.citations}
    new = [
        by_end.get((move.number, edited.offset(edit.end))) for move, edit in zip(moves, markers, strict=True)
    ]
    if None in new:
        return move_citations(answer, [move for move, citation in zip(moves, new, strict=True) if citation])

    sources = {source.number: source for source in answer.sources}
    citations = [
        edited.move(each, place.start, answer.text[place.start : place.end], sources[each.number])
        for place in kept
        for each in place.citations
    ]
    citations += map(_mark_moved, filter(None, new), moves, replaced)
    update = {
        "text": edited.text,
        "citations": sorted(citations, key=lambda citation: citation.start_index),
        "unresolved_numbers": [
            each for each in answer.unresolved_numbers if each in found.unresolved_numbers
        ],
    }
    return mark_cited(answer.model_copy(update=update))


def _sort_places(
    answer: Answer, reading: Reading, moves: Sequence[Move]
) -> tuple[list[Place], list[list[Place]]]:
    """Return the markers that stay, and for each move those that it replaces."""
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


def _write_marker(text: str, move: Move, replaced: Sequence[Place]) -> Edit:
    """Return the edit that puts the new marker in the place of the claim's last one, or at its end."""
    if not replaced:
        end = move.claim.start_index + len(
            text[move.claim.start_index : move.claim.end_index].rstrip(_CLAIM_ENDING)
        )
        return Edit(end, end, f" [{move.number}]")
    last = replaced[-1]
    has_numbers = last.known_form and (last.citations or last.unresolved)
    marker = with_numbers(text[last.start : last.end], [move.number]) if has_numbers else f"[{move.number}]"
    return Edit(last.start, last.end, marker)


def _mark_moved(citation: Citation, move: Move, replaced: Sequence[Place]) -> Citation:
    unresolved = [number for place in replaced for number in place.unresolved]
    moved_from = list(dict.fromkeys([*move.claim.numbers, *unresolved]))
    return citation.model_copy(update={"verdict": "supported", "quote": move.quote, "moved_from": moved_from})
