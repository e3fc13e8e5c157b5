"""Finding the source that a wrongly cited or uncited claim is from.

Shared words are weak at telling whether a page backs a claim, but strong at telling which of several pages
it came from. So words choose one source, and the judge confirms it.
"""

from collections.abc import Mapping, Sequence

from shannon_search.answer import Answer, Claim
from shannon_search.citations.rewrite.reciting import Move, move_citations
from shannon_search.evidence.claims import CitedClaim, check_claims
from shannon_search.evidence.judges.check import Judge
from shannon_search.evidence.judges.score import features
from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.statement import Statement

_MARGIN = 0.15
"""A better source must make up this share of the overlap that the claim's own source lacks."""
_SENTENCES = 4
"""In how many of a source's sentences the claim's word pairs are looked for."""


def find_unbacked(answer: Answer) -> list[Claim]:
    """Return the claims of a verified answer that another source could help."""
    return [claim for claim in answer.claims if claim.verdict in ("not_found", None)]


def repair_claims(answer: Answer, claims: Sequence[Claim], texts: Mapping[int, str], judge: Judge) -> Answer:
    """Give each claim the best of the sources in `texts`, where the judge finds it supported there."""
    pages = {number: Page(text) for number, text in texts.items()}
    proposals = [
        (claim, number, CitedClaim(claim.text, (texts[number],)))
        for claim in claims
        if (number := _choose_source(claim, pages)) is not None
    ]
    is_private = any(source.text for source in answer.sources)
    checks = check_claims(judge, [cited for _, _, cited in proposals], is_private)
    moves = [
        Move(claim, number, check.quote)
        for claim, number, cited in proposals
        if (check := checks[cited][texts[number]]).verdict == "supported"
    ]
    return move_citations(answer, moves)


def _choose_source(claim: Claim, pages: Mapping[int, Page]) -> int | None:
    """Return the source that matches the claim best, if it does so clearly better than those it cites."""
    statement = Statement(claim.text)
    if not statement.terms or not pages:
        return None
    overlaps = {number: _measure_overlap(statement, page) for number, page in pages.items()}
    best = max(overlaps, key=overlaps.__getitem__)
    own = max((overlaps.get(number, 0) for number in claim.numbers), default=0)
    return best if overlaps[best] - own > _MARGIN * (1 - own) else None


def _measure_overlap(claim: Statement, page: Page) -> float:
    """Return the mean of the shares of the claim's words, and of its word pairs, that are on the page."""
    shares = features(claim.terms, page.cover(page.weights(claim.terms), _SENTENCES), page, None)
    return (shares["terms"] + shares["pairs"]) / 2
