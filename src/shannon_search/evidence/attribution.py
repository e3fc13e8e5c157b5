"""Which of a supported claim's sources back a part of it, and with which words."""

import re
from collections.abc import Sequence

from shannon_search.evidence.judges.local import LocalJudge
from shannon_search.evidence.text.ranking import SEPARATOR, Page
from shannon_search.evidence.text.statement import Statement

_PARTS_TRIED = 3
"""How many of a claim's parts are judged against one source."""
_OWN_SHARE = 0.15
"""The share of a claim's terms that a source must be alone in having, to count as needed."""


def find_quotes(claim: Statement, pages: Sequence[Page], quote: str, judge: LocalJudge) -> list[str | None]:
    """Return each source's quote, or None for a source that backs no part of the claim.

    Args:
        claim: A claim that the sources support together.
        pages: The sources.
        quote: What the claim's judge quoted from their joined texts. A judge gives only one quote.
        judge: Judges parts of the claim against the sources that this quote is not from.
    """
    parts = [claim, *claim.clauses()]
    return [
        piece or _quote_part(parts, page, judge) or _quote_own_terms(claim, page, pages)
        for page, piece in zip(pages, _split_quote(claim, pages, quote), strict=True)
    ]


def _split_quote(claim: Statement, pages: Sequence[Page], quote: str) -> list[str | None]:
    """Give the judge's quote to the sources that hold it, or cut it where it runs from one into the next."""
    if any(quote in page.text for page in pages):
        return [quote if quote in page.text else None for page in pages]
    start = SEPARATOR.join(page.text for page in pages).index(quote)
    pieces = []
    for page in pages:
        pieces.append(page.text[max(0, start) : max(0, start + len(quote))].strip())
        start -= len(page.text) + len(SEPARATOR)
    # An unbroken quote also takes in any unrelated source that lies between two others.
    related = [piece if claim.keys & Page(piece).places.keys() else None for piece in pieces]
    return related if any(related) else [piece if re.search(r"[^\W_]", piece) else None for piece in pieces]


def _quote_part(parts: Sequence[Statement], page: Page, judge: LocalJudge) -> str | None:
    """Return the quote for a part that the source supports by itself. The likeliest parts are tried."""

    def share_missing(part: Statement) -> float:
        return len(part.keys - page.keys(*page.best(page.weights(part.terms), 1))) / (len(part.keys) or 1)

    checks = (judge.check_statement(part, page) for part in sorted(parts, key=share_missing)[:_PARTS_TRIED])
    return next((check.quote for check in checks if check.quote), None)


def _quote_own_terms(claim: Statement, page: Page, pages: Sequence[Page]) -> str | None:
    """Return the sentence that adds what the other sources lack, as for "Rome and Oslo are capitals"."""

    def best_sentences(source: Page) -> list[int]:
        return source.cover(source.weights(claim.terms), 2)

    elsewhere = {key for other in pages if other is not page for key in other.keys(*best_sentences(other))}
    values = {term.key for term in claim.terms if term.kind != "word"}
    for index in best_sentences(page):
        shared = claim.keys & page.keys(index)
        own = shared - elsewhere
        if len(shared) > 1 and (own & values or len(own) >= _OWN_SHARE * len(claim.keys)):
            return page.slice(index)
    return None
