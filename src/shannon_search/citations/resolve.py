"""One citation for each place and source number."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shannon_search.answer import Answer, Citation, Source
from shannon_search.citations.annotations import Annotation, in_code_points, overlapped, rebuilt_sources
from shannon_search.citations.claims import claims_for
from shannon_search.citations.markdown import layout_of
from shannon_search.citations.markers import OPAQUE, Marker, find_markers, literal_spans, masked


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
    markers = find_markers(prose, layout, {source.number for source in sources})
    in_markers = {number for marker in markers for number in marker.numbers}

    marked_urls = {source.url for source in sources if source.number in in_markers}
    notes = [
        note
        for note in in_code_points(text, annotations)
        if note.url not in marked_urls and overlapped(literals, note.start, note.end) is None
    ]
    by_number = {source.number: source for source in sources or rebuilt_sources(text, markers, notes)}
    if notes:
        lines = [line for block in layout.blocks for line in block.lines]
        in_prose = [note for note in notes if overlapped(lines, note.start, note.end) is not None]
        markers = sorted(markers + list(_other_forms(text, markers, in_prose, by_number, in_markers)))
    unresolved = sorted(in_markers - by_number.keys())
    markers = markers if by_number else []
    claims = claims_for(text, prose, layout.blocks, [marker[:2] for marker in markers]) if markers else []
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
    markers: Sequence[Marker],
    annotations: Sequence[Annotation],
    sources: dict[int, Source],
    in_markers: set[int],
) -> Iterator[Marker]:
    """Yield the annotated spans of the sources that no known marker names."""
    marked_urls = {sources[number].url for number in in_markers & sources.keys()}
    numbers = {
        source.url: number for number, source in reversed(sources.items()) if source.url not in marked_urls
    }
    for start, end, url in {(note.start, note.end, note.url) for note in annotations}:
        if url in numbers and 0 <= start < end <= len(text):
            position = overlapped(markers, start, end)
            # On a marker that names another source, the annotation would make "[1]" link to source 2.
            if position is None or sources.keys().isdisjoint(markers[position].numbers):
                yield Marker(start, end, (numbers[url],))


def for_text(answer: Answer, text: str) -> Answer:
    """Return `answer` with another text, and with the citations that this text's markers give."""
    cited = cite(text, answer.sources, [])
    unresolved = cited.unresolved_numbers if answer.search_status != "off" else []
    return answer.model_copy(update={"text": text, **cited._asdict(), "unresolved_numbers": unresolved})
