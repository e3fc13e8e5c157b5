"""The built-in judge's verdict on one extracted value."""

import re
from collections.abc import Callable

from shannon_search.evidence.judges.check import Check, not_found, unchecked
from shannon_search.evidence.judges.fields.verdict import check_field, written
from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.statement import Statement
from shannon_search.extraction.facts import Fact

_PROSE = 5
"""A value of more terms than this is judged as a claim of its own."""


def check_fact(
    fact: Fact,
    page: Page,
    check_claim: Callable[[Statement, Page], Check],
    find_entailing_sentence: Callable[[Statement, Page], str | None] | None,
) -> Check:
    """Judge a value against its page.

    Args:
        fact: The value, with its field and its subject.
        page: The page that it cites.
        check_claim: Judges a sentence, as for a claim of an answer.
        find_entailing_sentence: Returns the page's sentence from which the model is sure that a claim
            follows, if there is one. None if the judge has no model.
    """
    if isinstance(fact.value, bool):
        if find_entailing_sentence is None:
            return unchecked("a yes or no cannot be looked for without a model")
        statement = re.sub(r"(?i)^(whether|true if) ", "", fact.description or f"it {fact.name}.")
        claim = Statement(statement if fact.value else f"It is not true that {statement}")
        quote = find_entailing_sentence(claim, page)
        return Check("supported", quote, 0.5) if quote else not_found("the page does not say so")
    value = Statement("" if fact.value is None else written(fact.value))
    if not value.terms:
        return unchecked("the value has no words to look for")
    check = check_field(fact, page)
    is_prose = len(value.terms) > _PROSE and check.verdict != "supported"
    return check_claim(value, page) if is_prose else check
