"""Giving an answer's sources other numbers or taking them out, with its text and citations in step."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from shannon_search.answer import Answer, Citation, Claim, Source
from shannon_search.citations.read.annotations import find_overlap
from shannon_search.citations.read.claims import best_citation
from shannon_search.citations.read.markers import in_doubt, is_sign, renumber_marker
from shannon_search.citations.read.places import Place, places_in
from shannon_search.citations.read.reading import Reading, read
from shannon_search.citations.read.resolve import cite
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.rewrite.edits import Edit, EditedText
from shannon_search.citations.rewrite.erasing import erase_markers, erase_spans, references_to, renumber_lists
from shannon_search.citations.sources import identity, merge_by_number

_NewNumber = Callable[[int], int | None]
"""Gives the number that takes the place of an old one, or None if there is none."""

_LINK_BY_NUMBER = re.compile(r"\]\[(\d{1,6})\]")


def compact(answer: Answer) -> Answer:
    """See `Answer.compact`."""
    identities = {source.number: identity(source) for source in answer.sources}
    sources = {source.number: source for source in answer.sources}
    first_uses: dict[tuple[str, str], Source] = {}
    for citation in sorted(answer.citations, key=lambda citation: citation.start_index):
        if source := sources.get(citation.number):
            successor = source.model_copy(update={"number": len(first_uses) + 1, "cited": True})
            first_uses.setdefault(identities[source.number], successor)
    successors = {
        number: first_uses[identities[number]].model_copy(update={"text": source.text, "page": source.page})
        for number, source in sources.items()
        if identities[number] in first_uses
    }
    return renumber(answer, successors)


def renumber(answer: Answer, successors: Mapping[int, Source]) -> Answer:
    """Return `answer` with `successors[n]` in the place of its source `n`.

    A source without a successor, which nothing may cite, goes with its written reference. A number that
    named no source becomes `[7?]`, since it could come to name one.
    """
    if answer.search_status == "off" and not answer.sources:
        return answer  # its brackets were never markers
    return _rewrite(answer, successors, {old: source.number for old, source in successors.items()}.get)


def drop_sources(answer: Answer, numbers: Collection[int]) -> Answer:
    """Return `answer` without those sources, their markers and links, and the claims that cite no other.

    All other numbers stay. So does `search_status`, since the search found what it found.
    """
    kept = {source.number: source for source in answer.sources if source.number not in numbers}
    dropped = {source.number for source in answer.sources} - kept.keys()
    if not dropped:
        return answer
    return _rewrite(answer, kept, lambda number: None if number in dropped else number, dropped)


def drop_claims(answer: Answer, claims: Iterable[Claim]) -> Answer:
    """Return `answer` without those claims, or the bullets, rows and headings that they leave empty."""
    sources = {source.number: source for source in answer.sources}
    spans = [(claim.start_index, claim.end_index) for claim in claims]
    rest = _rewrite(answer, sources, lambda number: number, claims=spans)
    # A claim may have gained its neighbour's quotation mark, so the spans are read anew.
    found = cite(rest.text, rest.sources, []).citations
    spans_at = {
        each.start_index: each.model_dump(include={"claim", "claim_start", "claim_end"}) for each in found
    }
    citations = [each.model_copy(update=spans_at.get(each.start_index)) for each in rest.citations]
    return mark_cited(rest.model_copy(update={"citations": citations}))


def mark_cited(answer: Answer) -> Answer:
    """Return `answer` with each source's `cited` in step with the citations."""
    cited = {citation.number for citation in answer.citations}
    sources = [source.model_copy(update={"cited": source.number in cited}) for source in answer.sources]
    return answer.model_copy(update={"sources": sources})


def _rewrite(
    answer: Answer,
    successors: Mapping[int, Source],
    new_number: _NewNumber,
    dropped: Collection[int] = (),
    claims: Collection[Span] = (),
) -> Answer:
    """Collect the edits to markers, claims, references and links, and apply them all at once."""
    text = answer.text
    reading = read(text, answer.sources)
    places = places_in(answer, reading)
    markers = {
        place.start: _rewrite_marker(text[place.start : place.end], place, new_number) for place in places
    }
    gone = {source.number for source in answer.sources} - successors.keys()
    lost_claims = _erasable(reading, [*claims, *_claims_resting_on(dropped, places)])
    places = [place for place in places if find_overlap(lost_claims, place.start, place.end) is None]

    citing = [place[:2] for place in places if any(each.number in successors for each in place.citations)]
    edits = erase_spans(reading, [*lost_claims, *references_to(reading, gone)], citing)
    edits += renumber_lists(reading, edits) if claims else ()
    emptied = set()
    for place in places:
        if new := markers[place.start] + _doubts(text[place.start : place.end], place, new_number):
            edits.append(Edit(place.start, place.end, new))
        else:
            emptied.add(place.start)
    edits += erase_markers(text, places, emptied)
    edits += _rewrite_labels(reading, new_number)
    edits += _rewrite_links(reading, new_number, gone, dropped)
    edited = EditedText(text, edits)

    citations = []
    for place in places:
        by_number: dict[int, list[Citation]] = {}  # two numbers of one marker may have become one
        for each in place.citations:
            if each.number in successors:
                by_number.setdefault(successors[each.number].number, []).append(each)
        for each in map(best_citation, by_number.values()):
            moved = edited.move(each, place.start, markers[place.start], successors[each.number])
            if each.moved_from:
                moved = moved.model_copy(update={"moved_from": _new_numbers(each.moved_from, new_number)})
            citations.append(moved)
    still_unresolved = {
        number for place in places for number in place.unresolved if new_number(number) is not None
    }
    return answer.model_copy(
        update={
            "text": edited.text,
            "sources": sorted(merge_by_number(successors.values()), key=lambda source: source.number),
            "citations": citations,
            "unresolved_numbers": [each for each in answer.unresolved_numbers if each in still_unresolved],
        }
    )


def _claims_resting_on(dropped: Collection[int], places: list[Place]) -> set[Span]:
    citations = [citation for place in places for citation in place.citations]
    claims = {(each.claim_start, each.claim_end) for each in citations}
    backed = {(each.claim_start, each.claim_end) for each in citations if each.number not in dropped}
    return claims - backed


def _erasable(reading: Reading, claims: Collection[Span]) -> list[Span]:
    """Leave out a table's header, which the rows below need. It is erased when they have all gone."""
    return sorted({*claims} - {block.lines[0] for block in reading.layout.blocks if block.kind == "header"})


def _new_numbers(numbers: Iterable[int], new_number: _NewNumber) -> list[int]:
    return list(dict.fromkeys(new for new in map(new_number, numbers) if new is not None))


def _rewrite_marker(marker: str, place: Place, new_number: _NewNumber) -> str:
    """Return the marker with its new numbers, or nothing if it has none left."""
    old = [citation.number for citation in place.citations] + place.unresolved
    new = _new_numbers(old, new_number)
    if new == old or not (place.known_form or is_sign(marker)):
        return marker
    if not new:
        return ""
    if place.known_form:
        return renumber_marker(marker, new_number)
    # In a form that we do not know, such as "(1, p. 1)", a source's number is where it first occurs.
    pending = {str(number): str(new_number(number) or number) for number in old}
    return re.sub(r"\d+", lambda digits: pending.pop(digits[0], digits[0]), marker)


def _doubts(marker: str, place: Place, new_number: _NewNumber) -> str:
    """Return `[7?]` for each number that names no source and may not stay as it is."""
    numbers = [number for number in place.unresolved if new_number(number) is None]
    if numbers and not place.citations:
        return in_doubt(marker)
    return "".join(in_doubt(renumber_marker(marker, {number: number}.get)) for number in numbers)


def _rewrite_labels(reading: Reading, new_number: _NewNumber) -> Iterator[Edit]:
    """Renumber the entries of written references."""
    for entry in reading.entries():
        for start, end, old in entry.labels:
            label, new = reading.text[start:end], _new_numbers(old, new_number)
            if new != list(old):
                yield Edit(start, end, renumber_marker(label, new_number) or in_doubt(label))


def _rewrite_links(
    reading: Reading, new_number: _NewNumber, gone: Collection[int], dropped: Collection[int]
) -> Iterator[Edit]:
    """Keep each link such as `[the docs][1]` in step with the definition that holds its address."""
    for link in reading.layout.links:
        if not (found := _LINK_BY_NUMBER.fullmatch(reading.text, link.label[1], link.end)):
            continue
        old, after_label = int(found[1]), link.label[1] + 1
        if old in dropped:
            yield Edit(link.start, link.end, reading.text[slice(*link.label)])
        elif old in gone:
            yield Edit(after_label, link.end, f"({link.url})")
        else:
            new = new_number(old)
            yield Edit(after_label, link.end, f"[{old}?]" if new is None else f"[{new}]")
