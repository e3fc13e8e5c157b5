"""One citation for each place and source number."""

import re
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from pydantic import TypeAdapter

from shannon_search.answer import Answer, Citation, Source
from shannon_search.citations.read.annotations import (
    Annotation,
    find_overlap,
    in_code_points,
    rebuild_sources,
)
from shannon_search.citations.read.claims import citations_by_claim
from shannon_search.citations.read.markers import Marker, is_bracketed, is_sign
from shannon_search.citations.read.reading import Reading, read
from shannon_search.citations.read.statements import Statements

# Building a whole list in one call takes half the time of building each model.
_SOURCES, _CITATIONS = TypeAdapter(list[Source]), TypeAdapter(list[Citation])
_CHECK = {"verdict", "quote", "reason", "moved_from"}


class Cited(NamedTuple):
    """What the markers of a text come to."""

    sources: list[Source]
    citations: list[Citation]
    unresolved_numbers: list[int]


def cite(text: str, sources: Sequence[Source], annotations: Sequence[Annotation]) -> Cited:
    """Match the markers in `text` with `sources`.

    A marker that names a source is a citation, annotated or not, so annotations matter in two cases
    only: `sources` is missing, or a source is cited by a marker of a form that we do not know.
    """
    reading = read(text, sources)
    markers = reading.markers
    by_number = {source.number: source for source in sources}
    in_markers = {number for marker in markers for number in marker.numbers}
    hidden = [(start, end) for start, end, _ in markers]

    if notes := _open_annotations(reading, annotations, by_number):
        by_number = by_number or {source.number: source for source in rebuild_sources(text, markers, notes)}
        others = list(_other_forms(reading, notes, by_number))
        markers = sorted(markers + others)
        hidden = sorted(hidden + [(start, end) for start, end, _ in others if is_sign(text[start:end])])

    named = [(start, end, by_number[n]) for start, end, numbers in markers for n in numbers if n in by_number]
    claims = Statements(reading, hidden).claims_at([start for start, _, _ in named]) if named else []
    cited = {source.number for _, _, source in named}
    citations = [
        {
            "number": source.number,
            "url": source.url,
            "title": source.title,
            "start_index": start,
            "end_index": end,
            "claim": claim,
            "claim_start": claim_start,
            "claim_end": claim_end,
        }
        for (start, end, source), (claim, claim_start, claim_end) in zip(named, claims, strict=True)
    ]
    listed = [
        source if source.cited == (number in cited) else {**vars(source), "cited": number in cited}
        for number, source in by_number.items()
    ]
    return Cited(
        _SOURCES.validate_python(listed),
        _CITATIONS.validate_python(citations),
        sorted(in_markers - by_number.keys()),
    )


def _open_annotations(
    reading: Reading, annotations: Sequence[Annotation], sources: dict[int, Source]
) -> list[Annotation]:
    """Return those that lie in prose, and not exactly on a marker that names a source."""
    if not annotations:
        return []
    known = sources.keys()
    settled = {(start, end) for start, end, numbers in reading.markers if not known.isdisjoint(numbers)}
    return [
        note
        for note in in_code_points(reading.text, annotations)
        if (note.start, note.end) not in settled
        and find_overlap(reading.literals, note.start, note.end) is None
    ]


def _other_forms(
    reading: Reading, notes: Sequence[Annotation], sources: dict[int, Source]
) -> Iterator[Marker]:
    """Yield the annotated spans that are markers of a form that we do not know."""
    text, markers = reading.text, reading.markers
    lines = [line for block in reading.blocks for line in block.lines]
    numbers = {source.url: number for number, source in reversed(sources.items())}
    marked_urls = {sources[n].url for marker in markers for n in marker.numbers if n in sources}
    for start, end, url in {(note.start, note.end, note.url) for note in notes}:
        if url not in numbers or not 0 <= start < end <= len(text) or find_overlap(lines, start, end) is None:
            continue
        # On a marker that names another source, the annotation would make "[1]" link to source 2.
        position = find_overlap(markers, start, end)
        if position is not None and not sources.keys().isdisjoint(markers[position].numbers):
            continue
        # If the source has a marker elsewhere, the annotation has merely missed it, unless it is exact.
        span = text[start:end]
        if url not in marked_urls or (is_bracketed(span) and str(numbers[url]) in re.findall(r"\d+", span)):
            yield Marker(start, end, (numbers[url],))


def for_text(answer: Answer, text: str) -> Answer:
    """Return `answer` with another text, and with the citations that this text's markers give.

    A claim whose words and sources are as before keeps its verdicts.
    """
    sources, citations, unresolved = cite(text, answer.sources, [])
    if any(citation.verdict for citation in answer.citations):
        checks = {key: each.model_dump(include=_CHECK) for key, each in _with_verdict_keys(answer.citations)}
        citations = [each.model_copy(update=checks.get(key)) for key, each in _with_verdict_keys(citations)]
    return answer.model_copy(
        update={
            "text": text,
            "sources": sources,
            "citations": citations,
            "unresolved_numbers": unresolved if answer.search_status != "off" or sources else [],
        }
    )


def _with_verdict_keys(citations: list[Citation]) -> Iterator[tuple[Hashable, Citation]]:
    """Pair each citation with what its verdict depends on: its source, its claim and the claim's sources."""
    for group in citations_by_claim(citations).values():
        numbers = frozenset(citation.number for citation in group)
        yield from (((citation.number, citation.claim, numbers), citation) for citation in group)
