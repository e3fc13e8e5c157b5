"""Giving an answer's sources other numbers, or none, with its text and citations in step."""

import re
from collections.abc import Iterable, Iterator, Mapping

from shannon_search.answer import Answer, Source
from shannon_search.citations.read.markers import in_doubt, is_sign, with_numbers
from shannon_search.citations.read.reading import Reading, read
from shannon_search.citations.rewrite.edits import Edit, EditedText
from shannon_search.citations.rewrite.erasing import erasures, links_by_number, references_to
from shannon_search.citations.rewrite.places import Place, places_in
from shannon_search.citations.urls import page_key


def compact(answer: Answer) -> Answer:
    """See `Answer.compact`."""
    sources = {source.number: source for source in answer.sources}
    pages: dict[str, Source] = {}
    for citation in sorted(answer.citations, key=lambda citation: citation.start_index):
        if (source := sources.get(citation.number)) and (key := page_key(source.url)) not in pages:
            pages[key] = source.model_copy(update={"number": len(pages) + 1, "cited": True})
    keys = {number: page_key(source.url) for number, source in sources.items()}
    return renumbered(answer, {number: pages[key] for number, key in keys.items() if key in pages})


def renumbered(answer: Answer, successors: Mapping[int, Source]) -> Answer:
    """Return `answer` with `successors[n]` in the place of its source `n`.

    A source without a successor, which nothing may cite, goes, and so does its written reference. A number
    that named no source becomes `[7?]`, since it could come to name one.
    """
    if answer.search_status == "off" and not answer.sources:
        return answer  # its brackets were never markers
    reading = read(answer.text, answer.sources)
    places = places_in(answer, reading)
    markers = [_marker(answer.text[place.start : place.end], place, successors) for place in places]
    edits = [
        Edit(place.start, place.end, marker + _doubts(answer.text[place.start : place.end], place))
        for place, marker in zip(places, markers, strict=True)
    ]
    gone = {source.number for source in answer.sources} - successors.keys()
    edits += _reference_edits(reading, successors, gone)
    edited = EditedText(answer.text, edits)
    citations = [
        edited.moved(citation, place.start, marker, number=source.number, url=source.url, title=source.title)
        for place, marker in zip(places, markers, strict=True)
        for source, citation in {
            successors[each.number]: each for each in place.citations if each.number in successors
        }.items()
    ]
    return answer.model_copy(
        update={
            "text": edited.text,
            "sources": sorted(set(successors.values()), key=lambda source: source.number),
            "citations": citations,
            "unresolved_numbers": [],
        }
    )


def _new_numbers(numbers: Iterable[int], successors: Mapping[int, Source]) -> list[int]:
    return list(dict.fromkeys(successors[number].number for number in numbers if number in successors))


def _marker(old: str, place: Place, successors: Mapping[int, Source]) -> str:
    old_numbers = [citation.number for citation in place.citations]
    numbers = _new_numbers(old_numbers, successors)
    if not place.unresolved and numbers == old_numbers:
        return old
    if place.known_form:
        return with_numbers(old, numbers) if numbers else ""
    listed = ", ".join(map(str, numbers))
    return re.sub(rf"(?<!\d){old_numbers[0]}(?!\d)", listed, old, count=1) if is_sign(old) else old


def _doubts(old: str, place: Place) -> str:
    if not place.citations:
        return in_doubt(old)
    return "".join(in_doubt(with_numbers(old, [number])) for number in place.unresolved)


def _reference_edits(reading: Reading, successors: Mapping[int, Source], gone: set[int]) -> Iterator[Edit]:
    yield from erasures(reading, references_to(reading, gone))
    for entry in reading.entries():
        for start, end, numbers in entry.labels:
            old, new_numbers = reading.text[start:end], _new_numbers(numbers, successors)
            if numbers:
                yield Edit(start, end, with_numbers(old, new_numbers) if new_numbers else in_doubt(old))
    for link, number in links_by_number(reading):
        new = f"[{successors[number].number}]" if number in successors else f"[{number}?]"
        yield Edit(link.label[1] + 1, link.end, f"({link.url})" if number in gone else new)
