"""The built-in judge: a conflict rules a claim out, and a fitted score decides the rest."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Protocol

from shannon_search.evidence.judges.check import Check, not_found
from shannon_search.evidence.judges.comparison import Comparison
from shannon_search.evidence.judges.fields import check_fact
from shannon_search.evidence.judges.score import BY_WORDS, WITH_MODEL, features, score
from shannon_search.evidence.passages import passages_for
from shannon_search.evidence.text.ranking import Page, dehyphenate
from shannon_search.evidence.text.statement import Statement
from shannon_search.extraction.facts import Fact

_SURE = 3.0
"""The log-odds of entailment, 95%, from which a model needs no shared words and sets a doubt aside."""
_SURELY_NOT = -5.0
"""The log-odds below which a model rules out a claim that has a sentence's words."""
_PREMISE_CHARACTERS = 600


class Model(Protocol):
    """A judge of meaning."""

    def log_odds(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """Return the log-odds that each premise entails its claim."""


class LocalJudge:
    """Judges by words, and also by a model if it has one."""

    def __init__(self, model: Model | None) -> None:
        self._model = model

    def check(self, claim: str, page_text: str) -> Check:
        """Judge one claim."""
        return self.check_many([(claim, page_text)])[0]

    def check_many(self, pairs: Iterable[tuple[str, str]]) -> list[Check]:
        """Judge many claims. Each page is prepared once, and the model reads in batches."""
        page_of = cache(Page)
        return self.check_statements([(Statement(claim), page_of(text)) for claim, text in pairs])

    def check_facts(self, pairs: Iterable[tuple[Fact, str]]) -> list[Check]:
        """Judge extracted values, each against its page's text."""
        page_of = cache(Page)
        find_sentence = self._find_entailing_sentence if self._model else None
        return [check_fact(fact, page_of(text), self.check_statement, find_sentence) for fact, text in pairs]

    def check_statement(self, claim: Statement, page: Page) -> Check:
        """Like `check`, for a prepared claim and page."""
        return self.check_statements([(claim, page)])[0]

    def check_statements(self, pairs: Iterable[tuple[Statement, Page]]) -> list[Check]:
        """Like `check_many`, for prepared claims and pages."""
        comparisons = [Comparison(claim, page) for claim, page in pairs]
        checks = {each: check for each in comparisons if (check := decide_by_rules(each))}
        rest = [each for each in comparisons if each not in checks]
        odds = self._model.log_odds([*map(model_input, rest)]) if self._model else [None] * len(rest)
        checks |= {each: self._weigh(each, entailment) for each, entailment in zip(rest, odds, strict=True)}
        return [checks[each] for each in comparisons]

    def _weigh(self, comparison: Comparison, entailment: float | None) -> Check:
        """Decide by the doubts and the score. `entailment` is the model's log-odds, if there is a model."""
        odds = -math.inf if entailment is None else entailment
        if comparison.doubt and odds < _SURE:
            return not_found(comparison.doubt)
        if comparison.has_invented_tail() and odds < 0:
            return not_found(comparison.describe_missing())
        if entailment is not None and odds < _SURELY_NOT and comparison.restated and not comparison.respelled:
            return not_found("the page says something else in nearly the same words")
        measured = features(comparison.terms, comparison.evidence, comparison.page, entailment)
        points = score(measured, BY_WORDS if entailment is None else WITH_MODEL)
        if points >= 0.5 and comparison.evidence:
            return Check("supported", comparison.quote(), points)
        if odds >= _SURE and (quote := self._find_entailing_sentence(comparison.claim, comparison.page)):
            return Check("supported", quote, 0.5)
        return Check("not_found", None, points, comparison.describe_missing())

    def _find_entailing_sentence(self, claim: Statement, page: Page) -> str | None:
        """Let the model find the quote, where shared words cannot."""
        if self._model is None:
            return None
        passages = Page(passages_for([claim], page, _PREMISE_CHARACTERS))
        sentences = [passages.slice(index) for index in range(len(passages.spans))]
        odds = self._model.log_odds([(dehyphenate(sentence), claim.text) for sentence in sentences])
        best, sentence = max(zip(odds, sentences, strict=True), default=(0.0, ""))
        return sentence if best >= _SURE and sentence in page.text else None


def decide_by_rules(comparison: Comparison) -> Check | None:
    """Return the verdict if it needs no score: for a copy, a conflict, or nothing to compare."""
    if copy := comparison.find_copy():
        return Check("supported", copy, 1.0)
    if not comparison.claim.terms or not comparison.page.spans:
        return not_found("there are no words to compare")
    return not_found(comparison.conflict) if comparison.conflict else None


def model_input(comparison: Comparison) -> tuple[str, str]:
    """Return the premise and the claim that a model is asked about."""
    limit = _PREMISE_CHARACTERS * min(len(comparison.page.source_starts), 3)  # more would be truncated
    passages = passages_for([comparison.claim], comparison.page, limit)
    return dehyphenate(passages), comparison.claim.text
