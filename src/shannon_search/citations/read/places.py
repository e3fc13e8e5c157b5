"""The markers of a finished answer, for whatever rewrites them."""

from typing import NamedTuple

from shannon_search.answer import Answer, Citation
from shannon_search.citations.read.annotations import find_overlap
from shannon_search.citations.read.reading import Reading


class Place(NamedTuple):
    """A marker, the citations that it gives, and its numbers that name no source."""

    start: int
    end: int
    citations: list[Citation]
    unresolved: list[int]
    known_form: bool
    """False if only an annotation says that this is a marker; it may then be any text."""


def places_in(answer: Answer, reading: Reading) -> list[Place]:
    """Return the markers in text order. They do not overlap."""
    known = {source.number for source in answer.sources}
    places = [
        Place(start, end, [], [number for number in numbers if number not in known], True)
        for start, end, numbers in reading.markers
    ]
    others: list[Place] = []
    for citation in sorted(answer.citations, key=lambda citation: citation.start_index):
        start, end = citation.start_index, citation.end_index
        if (position := find_overlap(reading.markers, start, end)) is not None:
            places[position].citations.append(citation)
        elif find_overlap(reading.literals, start, end) is not None:
            continue  # an answer stored by an earlier release may cite a JSON array or a written reference
        elif others and start < others[-1].end:
            others[-1].citations.append(citation)
        else:
            others.append(Place(start, end, [citation], [], False))
    return sorted(
        (place for place in places + others if place.citations or place.unresolved), key=lambda p: p.start
    )
