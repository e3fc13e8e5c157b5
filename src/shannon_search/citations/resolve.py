"""One citation for each place and source number."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shannon_search.answer import Answer, Citation, Source
from shannon_search.citations.annotations import Annotation, in_code_points, overlapped, rebuilt_sources
from shannon_search.citations.claims import claims_for
from shannon_search.citations.layout import Layout, layout_of
from shannon_search.citations.markers import (
    OPAQUE,
    Marker,
    find_markers,
    is_bracketed,
    is_sign,
    literal_spans,
    masked,
)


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
    layout = layout_of(text)
    literals = literal_spans(text, layout)
    prose = masked(text, literals, OPAQUE)
    known = {source.number for source in sources}
    markers = find_markers(prose, layout, known)
    in_markers = {number for marker in markers for number in marker.numbers}

    settled = {marker[:2] for marker in markers if not known.isdisjoint(marker.numbers)}
    notes = [
        note
        for note in in_code_points(text, annotations)
        if (note.start, note.end) not in settled and overlapped(literals, note.start, note.end) is None
    ]
    by_number = {source.number: source for source in sources or rebuilt_sources(text, markers, notes)}
    hidden = [marker[:2] for marker in markers]
    if notes and (others := sorted(_other_forms(text, layout, markers, notes, by_number))):
        markers = sorted(markers + others)
        hidden = sorted(hidden + [(start, end) for start, end, _ in others if is_sign(text[start:end])])
    unresolved = sorted(in_markers - by_number.keys())
    markers = [marker for marker in markers if not by_number.keys().isdisjoint(marker.numbers)]
    claims = claims_for(text, prose, layout.blocks, hidden, [marker.start for marker in markers])
    citations = [
        Citation(
            number=number,
            url=source.url,
            title=source.title,
            start_index=marker.start,
            end_index=marker.end,
            claim=claim.text,
            claim_start=claim.start,
            claim_end=claim.end,
        )
        for marker, claim in zip(markers, claims, strict=True)
        for number in marker.numbers
        if (source := by_number.get(number))
    ]
    cited = {citation.number for citation in citations}
    return Cited(
        [
            Source(number=n, title=source.title, url=source.url, cited=n in cited)
            for n, source in by_number.items()
        ],
        citations,
        unresolved,
    )


def _other_forms(
    text: str,
    layout: Layout,
    markers: Sequence[Marker],
    notes: Sequence[Annotation],
    sources: dict[int, Source],
) -> Iterator[Marker]:
    """Yield the annotated spans that are markers of a form that we do not know."""
    lines = [line for block in layout.blocks for line in block.lines]
    numbers = {source.url: number for number, source in reversed(sources.items())}
    marked_urls = {sources[n].url for marker in markers for n in marker.numbers if n in sources}
    for start, end, url in {(note.start, note.end, note.url) for note in notes}:
        if url not in numbers or not 0 <= start < end <= len(text) or overlapped(lines, start, end) is None:
            continue
        # On a marker that names another source, the annotation would make "[1]" link to source 2.
        position = overlapped(markers, start, end)
        if position is not None and not sources.keys().isdisjoint(markers[position].numbers):
            continue
        # If the source has a marker elsewhere, the annotation has merely missed it, unless it is exact.
        span = text[start:end]
        if url not in marked_urls or (is_bracketed(span) and str(numbers[url]) in re.findall(r"\d+", span)):
            yield Marker(start, end, (numbers[url],))


def for_text(answer: Answer, text: str) -> Answer:
    """Return `answer` with another text, and with the citations that this text's markers give."""
    cited = cite(text, answer.sources, [])
    unresolved = cited.unresolved_numbers if answer.search_status != "off" else []
    return answer.model_copy(update={"text": text, **cited._asdict(), "unresolved_numbers": unresolved})
