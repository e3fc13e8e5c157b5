"""Taking sources out of an answer, with whatever rested on them alone."""

from collections.abc import Collection, Iterator

from shannon_search.answer import Answer
from shannon_search.citations.read.markers import is_sign, with_numbers
from shannon_search.citations.read.reading import Reading, read
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.rewrite.edits import Edit, EditedText
from shannon_search.citations.rewrite.erasing import (
    erased_run,
    erasures,
    links_by_number,
    marker_runs,
    references_to,
)
from shannon_search.citations.rewrite.places import Place, places_in


def without_sources(answer: Answer, numbers: Collection[int]) -> Answer:
    """Return `answer` without those sources, their markers and the claims that cite no other source.

    The other sources keep their numbers. `search_status` stays, since the search found what it found.
    """
    dropped = {source.number for source in answer.sources}.intersection(numbers)
    if not dropped:
        return answer
    reading = read(answer.text, answer.sources)
    places = places_in(answer, reading)
    markers = {place.start: _marker(answer.text[place.start : place.end], place, dropped) for place in places}
    lost = _lost_claims(reading, places, dropped)

    edits = erasures(reading, [*lost, *references_to(reading, dropped)])
    edits += (Edit(place.start, place.end, markers[place.start]) for place in places if markers[place.start])
    for run in marker_runs(answer.text, places):
        edits += _removed_markers(answer.text, run, markers)
    edits += (
        Edit(link.start, link.end, answer.text[slice(*link.label)])
        for link, number in links_by_number(reading)
        if number in dropped
    )
    edited = EditedText(answer.text, edits)
    sources = [source for source in answer.sources if source.number not in dropped]
    left = {number for marker in read(edited.text, sources).markers for number in marker.numbers}
    return answer.model_copy(
        update={
            "text": edited.text,
            "sources": sources,
            "citations": [
                edited.moved(citation, place.start, markers[place.start])
                for place in places
                for citation in place.citations
                if citation.number not in dropped
            ],
            "unresolved_numbers": [number for number in answer.unresolved_numbers if number in left],
        }
    )


def _lost_claims(reading: Reading, places: list[Place], dropped: set[int]) -> set[Span]:
    citations = [citation for place in places for citation in place.citations]
    claims = {(each.claim_start, each.claim_end) for each in citations}
    backed = {(each.claim_start, each.claim_end) for each in citations if each.number not in dropped}
    # The rows below a header need it; it goes when they have all gone.
    return claims - backed - {block.lines[0] for block in reading.layout.blocks if block.kind == "header"}


def _marker(old: str, place: Place, dropped: set[int]) -> str:
    numbers = [citation.number for citation in place.citations] + place.unresolved
    kept = [number for number in numbers if number not in dropped]
    if kept == numbers:
        return old
    if place.known_form:
        return with_numbers(old, kept) if kept else ""
    return old if kept or not is_sign(old) else ""


def _removed_markers(text: str, run: list[Place], markers: dict[int, str]) -> Iterator[Edit]:
    """Remove markers with what joins them to the others of their run, or a whole run with its brackets."""
    first_kept = next((position for position, place in enumerate(run) if markers[place.start]), None)
    if first_kept is None:
        yield erased_run(text, run)
        return
    if first_kept:
        yield Edit(run[0].start, run[first_kept].start)
    for before, place in zip(run[first_kept:], run[first_kept + 1 :], strict=False):
        if not markers[place.start]:
            yield Edit(before.end, place.end)
