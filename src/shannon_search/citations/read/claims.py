"""The claims of an answer, cited or not."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeVar

from shannon_search.answer import Answer, Citation, Claim
from shannon_search.citations.read.annotations import find_overlap
from shannon_search.citations.read.layout import mask_spans
from shannon_search.citations.read.markers import is_sign
from shannon_search.citations.read.places import places_in
from shannon_search.citations.read.reading import read
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.read.statements import Statements
from shannon_search.citations.read.thinking import end_of_thinking

if TYPE_CHECKING:
    from shannon_search.extraction import FieldCitation

_Cited = TypeVar("_Cited", Citation, "FieldCitation")

_LETTER = re.compile(r"[^\W\d_]")
_ASKS_OR_INTRODUCES = re.compile(r"""[?？؟:：][!！]?[*_"'”’»」』)）]*$""")
_BOLD_TITLE = re.compile(r"(\*\*|__)[^*_]*[^*_.!。！]\1")
_BEST_FIRST = ("supported", "unchecked", "not_found", None)


def claims_of(answer: Answer) -> list[Claim]:
    """See `Answer.claims`."""
    by_span = citations_by_claim(answer.citations)
    cited = [
        Claim(
            text=citations[0].claim,
            numbers=list(dict.fromkeys(citation.number for citation in citations)),
            verdict=best_citation(citations).verdict,
            start_index=start,
            end_index=end,
        )
        for (start, end), citations in by_span.items()
    ]
    claims = sorted([*cited, *_find_uncited(answer, sorted(by_span))], key=lambda claim: claim.start_index)
    thinking_end = end_of_thinking(answer.text)  # an answer stored by an earlier release may cite in it
    return [claim for claim in claims if claim.end_index > thinking_end]


def citations_by_claim(citations: list[Citation]) -> dict[Span, list[Citation]]:
    """Group citations by the span of their claim."""
    groups: dict[Span, list[Citation]] = {}
    for citation in citations:
        groups.setdefault((citation.claim_start, citation.claim_end), []).append(citation)
    return groups


def best_citation(citations: list[_Cited]) -> _Cited:
    """Return the first of the citations with the best verdict."""
    return min(citations, key=lambda citation: _BEST_FIRST.index(citation.verdict))


def _find_uncited(answer: Answer, cited: list[Span]) -> Iterator[Claim]:
    reading = read(answer.text, answer.sources)
    annotated = [(place.start, place.end) for place in places_in(answer, reading) if not place.known_form]
    signs = [(start, end) for start, end in annotated if is_sign(answer.text[start:end])]
    statements = Statements(reading, sorted([marker[:2] for marker in reading.markers] + signs))
    reference_headings = {heading for heading, _ in reading.references}
    prose = mask_spans(answer.text, reading.literals, " ")
    for position, (start, end, block) in enumerate(statements.spans):
        if find_overlap(cited, start, end) is not None:
            continue
        text = statements.words(position)
        is_title = (
            block.kind in ("heading", "header")
            or (start, end) in reference_headings
            or (not block.container and _BOLD_TITLE.fullmatch(text))
        )
        says_something = text and (block.kind == "row" or _LETTER.search(prose, start, end))
        if says_something and not is_title and not _ASKS_OR_INTRODUCES.search(text[-12:]):
            yield Claim(text=text, start_index=start, end_index=end)
