"""The markers of a finished answer, for whatever rewrites them."""

from typing import NamedTuple

from shannon_search.answer import Answer, Citation
from shannon_search.citations.annotations import overlapped
from shannon_search.citations.layout import Layout
from shannon_search.citations.markers import OPAQUE, find_markers, literal_spans, masked


class Place(NamedTuple):
    """A marker, the citations that it gives, and its numbers that name no source."""

    start: int
    end: int
    citations: list[Citation]
    unresolved: list[int]
    known_form: bool
    """False if only an annotation says that this is a marker; it may then be any text."""


def places_in(answer: Answer, layout: Layout) -> list[Place]:
    """Return the markers in text order. They do not overlap."""
    text = answer.text
    prose = masked(text, literal_spans(text, layout), OPAQUE)
    markers = find_markers(prose, layout, {source.number for source in answer.sources})
    unresolved = set(answer.unresolved_numbers)
    places = [
        Place(start, end, [], [n for n in numbers if n in unresolved], True)
        for start, end, numbers in markers
    ]
    others: list[Place] = []
    for citation in sorted(answer.citations, key=lambda citation: citation.start_index):
        start, end = citation.start_index, citation.end_index
        if (position := overlapped(markers, start, end)) is not None:
            places[position].citations.append(citation)
        elif others and start < others[-1].end:
            others[-1].citations.append(citation)
        else:
            others.append(Place(start, end, [citation], [], False))
    return sorted(
        (place for place in places + others if place.citations or place.unresolved), key=lambda p: p.start
    )
