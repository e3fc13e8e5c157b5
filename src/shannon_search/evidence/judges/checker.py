"""The judgement of one claim against one page."""

import re
from dataclasses import dataclass
from typing import Protocol

from shannon_search.answer import Verdict
from shannon_search.evidence.judges.conflicts import CLOSEST, Conflict, conflict_of
from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.statement import Statement

OVERLAP_THRESHOLD = 0.55
MODEL_THRESHOLD = 0.54
"""Both are fitted by benchmarks/wice.py."""

_MODEL_SHARE = 0.25
"""Alone, a small model judges worse than overlap: it seldom accepts a claim that joins several facts."""
_EVIDENCE = 3
"""How many of the page's sentences may back one sentence of a claim together."""
_OVERRULE = 0.9
"""The probability of entailment at which a model sets a likely conflict aside."""
_QUOTE_CHARACTERS = 600
"""A quote takes in further sentences only up to this length."""


@dataclass(frozen=True)
class Check:
    """What a page says to a claim."""

    verdict: Verdict
    """`"supported"` or `"not_found"`."""
    quote: str | None
    """One unbroken, verbatim part of the page that backs the claim; None unless it is supported."""
    score: float
    """From 0 to 1, for ranking claims. It is not a probability."""


class Model(Protocol):
    """A judge of meaning."""

    def judge(self, premise: str, claim: str) -> tuple[float, float]:
        """Return the probabilities that the premise entails the claim, and that it contradicts it."""


_NOT_FOUND = Check("not_found", None, 0.0)


def check_claim(claim: Statement, page: Page, model: Model | None) -> Check:
    """Look for a copy, then for a conflict, then score the sentences that match best."""
    if not claim.terms:
        found = re.search(r"\w", claim.text) and re.search(
            rf"(?<!\w){re.escape(claim.text)}(?!\w)", page.text
        )
        return Check("supported", found[0], 1.0) if found else _NOT_FOUND
    if copy := _copy_of(claim, page):
        return Check("supported", copy, 1.0)
    evidence = page.cover(page.weights(claim.terms), _EVIDENCE + len(claim.sentences) - 1)
    conflict = max(conflict_of(terms, page) for terms in claim.sentences)
    if not evidence or conflict is Conflict.SURE or (conflict and model is None):
        return _NOT_FOUND

    keys = {term.key for term in claim.terms}
    score = len(keys & {key for index in evidence for key in page.sentences[index].keys}) / len(keys)
    threshold = OVERLAP_THRESHOLD
    if model is not None:
        entailments, contradictions = zip(
            *(model.judge(premise, claim.text) for premise in _premises(page, evidence)), strict=True
        )
        if min(contradictions) > 0.5 or (conflict and max(entailments) < _OVERRULE):
            return _NOT_FOUND
        score += _MODEL_SHARE * (max(entailments) - score)
        threshold = MODEL_THRESHOLD
    if score < threshold:
        return Check("not_found", None, score)
    return Check("supported", _quote(page, evidence), score)


def _copy_of(claim: Statement, page: Page) -> str | None:
    """Find whole sentences, one after another, that have the claim's terms and no others."""
    wanted = [[(term.key, term.negated) for term in terms] for terms in claim.sentences]
    for first in page.best(page.weights(claim.sentences[0]), CLOSEST):
        run = page.sentences[first : first + len(wanted)]
        if wanted == [[(term.key, term.negated) for term in sentence.terms] for sentence in run]:
            return page.slice(first, first + len(run) - 1)
    return None


def _premises(page: Page, evidence: list[int]) -> list[str]:
    """The two best sentences, all of the evidence, and the best sentence amid its neighbours."""
    neighbours = range(max(0, evidence[0] - 1), min(len(page.sentences), evidence[0] + 2))
    choices = evidence[:2], sorted(evidence), neighbours
    return list(dict.fromkeys(" ".join(page.slice(index, index) for index in choice) for choice in choices))


def _quote(page: Page, evidence: list[int]) -> str:
    first = last = evidence[0]
    for index in evidence[1:]:
        wider = min(first, index), max(last, index)
        if first - 2 <= index <= last + 2 and len(page.slice(*wider)) <= _QUOTE_CHARACTERS:
            first, last = wider
    return page.slice(first, last)
