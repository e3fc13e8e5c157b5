"""How well a page covers a claim, as one fitted score."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.terms import Term

# `python -m benchmarks.fit_weights` prints both.
BY_WORDS = {"bias": -1.86, "terms": 3.24, "pairs": 1.16, "names_missing": -0.7}
WITH_MODEL = {"bias": -2.06, "terms": 2.66, "pairs": 0.97, "names_missing": -0.49, "entailment": 1.48}

_PASSAGE = 5
"""How many sentences in a row may share the work of covering a claim."""


def features(
    claim: Sequence[Term], evidence: Sequence[int], page: Page, entailment: float | None
) -> dict[str, float]:
    """Measure the share of the claim's terms in one passage, and of its word pairs in the evidence."""
    keys = {term.key for term in claim}
    passages: dict[int, set[str]] = {}
    for key in keys:
        for index in page.places.get(key, ()):
            for first in range(index - _PASSAGE + 1, index + 1):
                passages.setdefault(first, set()).add(key)
    pairs = set(pairwise(term.key for term in claim))
    page_pairs = {pair for index in evidence for pair in pairwise(term.key for term in page.terms(index))}
    return {
        "bias": 1,
        "terms": max(map(len, passages.values()), default=0) / len(keys),
        "pairs": len(pairs & page_pairs) / len(pairs) if pairs else float(bool(passages)),
        "names_missing": math.log1p(sum(term.is_value and term.key not in page.places for term in claim)),
    } | ({} if entailment is None else {"entailment": _chance(entailment)})


def score(measured: Mapping[str, float], weights: Mapping[str, float]) -> float:
    """Return a score from 0 to 1. A claim is supported from 0.5 up."""
    return _chance(sum(weight * measured[name] for name, weight in weights.items()))


def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
