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
    """One unbroken, verbatim part of the page that backs the claim; None unless it is supported."""
    score: float
    """From 0 to 1, for ranking claims. It is not a probability."""
    reason: str | None = None
    """One short sentence on why the verdict is not `"supported"`."""


@runtime_checkable
class Judge(Protocol):
    """Anything that can judge a claim against a page.

    A judge may also have `check_many(pairs)`, which takes a list of `(claim, page_text)` and returns a
    list with a `Check` for each. `Verifier` then gives it all of an answer's claims at once.

    For a claim with several sources, `page_text` is their whole texts with a blank line between them.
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
