"""How well a page covers a claim, as one fitted score."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.terms import Term

# Fitted by `python -m benchmarks.fit_weights` on two thirds of each set. Refitting on all does no better.
BY_WORDS = {"bias": -1.86, "terms": 3.24, "pairs": 1.16, "names_missing": -0.7}
WITH_MODEL = {"bias": -2.06, "terms": 2.66, "pairs": 0.97, "names_missing": -0.49, "entailment": 1.48}

_PASSAGE = 5
"""How many sentences in a row may share the work of covering a claim."""


def features(
    claim: Sequence[Term], evidence: Sequence[int], page: Page, entailment: float | None
) -> dict[str, float]:
    """Measure the share of the claim's terms in one passage of each source, and of its word pairs."""
    keys = {term.key for term in claim}
    found = _keys_in_best_passages(keys, page)
    pairs = set(pairwise(term.key for term in claim))
    page_pairs = {pair for index in evidence for pair in pairwise(term.key for term in page.terms(index))}
    return {
        "bias": 1,
        "terms": len(found) / len(keys),
        "pairs": len(pairs & page_pairs) / len(pairs) if pairs else float(bool(found)),
        "names_missing": math.log1p(sum(term.is_value and term.key not in page.places for term in claim)),
    } | ({} if entailment is None else {"entailment": _chance(entailment)})


def _keys_in_best_passages(keys: set[str], page: Page) -> set[str]:
    """Take from each source the passage that adds most of the keys, and return the keys found."""
    by_source: dict[int, dict[int, set[str]]] = {start: defaultdict(set) for start in page.source_starts}
    for key in keys:
        for index in page.places.get(key, ()):
            passages = by_source[page.source_start(index)]
            for first in range(index - _PASSAGE + 1, index + 1):
                passages[first].add(key)
    found: set[str] = set()
    for passages in by_source.values():
        found = max((found | passages[first] for first in sorted(passages)), key=len, default=found)
    return found


def score(measured: Mapping[str, float], weights: Mapping[str, float]) -> float:
    """Return a score from 0 to 1. A claim is supported from 0.5 up."""
    return _chance(sum(weight * measured[name] for name, weight in weights.items()))


def _chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
