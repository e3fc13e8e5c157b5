"""What a judge is, and what it returns."""

from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

from shannon_search.answer import Verdict


@dataclass(frozen=True)
class Check:
    """What a page says to a claim."""

    verdict: Verdict
    """`"supported"`, `"not_found"`, or `"unchecked"` if no judgement could be made."""
    quote: str | None
    """One unbroken, verbatim part of the page that backs the claim; None unless it is supported.

    The built-in judge quotes the best sentence, with nearby ones that add to it. Where the backing is spread
    over the page, that shows only part of it. Of several sources, one backs a part of the claim if the quote
    is from it, if it supports a clause by itself, or if it has words of the claim that the others lack.
    """
    score: float
    """From 0 to 1, for ranking claims. It is not a probability.

    The built-in judge weighs the share of the claim's terms in five consecutive sentences of each source, the
    share of its word pairs in the best sentences, and the names that the page lacks. A model adds its
    probability that the best 600 characters of each source, up to three, entail the claim.
    """
    reason: str | None = None
    """One short sentence on why the verdict is not `"supported"`."""


@runtime_checkable
class Judge(Protocol):
    """Anything that can judge a claim against a page.

    A judge may also have `check_many(pairs)`, which takes a list of `(claim, page_text)` and returns a
    list with a `Check` for each. `Verifier` then gives it all of an answer's claims at once.

    For a claim with several sources, `page_text` is their whole texts with a blank line between them. The
    quote goes to the source that it is from, and the others are matched by words. A value of cited data is
    judged against one source at a time, and comes as a sentence: "The length of Tagus Bridge is 2277."

    `"supported"` stands only with a quote that is verbatim in the page. Without one, or after an exception,
    the claim is `"unchecked"`. An exception's message is never logged, and is left out of the reason if a
    source has its own `text`.
    """

    def check(self, claim: str, page_text: str) -> Check:
        """Judge one claim, which may hold Markdown."""


def not_found(reason: str) -> Check:
    """Return the check of a claim that is ruled out."""
    return Check("not_found", None, 0.0, reason)


def unchecked(reason: str) -> Check:
    """Return the check of a claim that could not be judged."""
    return Check("unchecked", None, 0.0, reason)


def require_quote(check: Check, page_text: str) -> Check:
    """Let `"supported"` stand only with a quote that is verbatim in the page."""
    quote = check.quote
    if isinstance(quote, str) and any(map(str.isalnum, quote)) and quote in page_text:
        return replace(check, reason=None)
    return unchecked("the judge gave no quote that is on the page")
