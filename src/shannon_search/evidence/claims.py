"""Each claim judged once against all of its sources, and what that means for each source."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from shannon_search.evidence.attribution import find_quotes
from shannon_search.evidence.judges.check import Check, Judge, not_found
from shannon_search.evidence.judges.guard import ask_judge, report_failure
from shannon_search.evidence.judges.local import LocalJudge
from shannon_search.evidence.text.ranking import SEPARATOR, Page
from shannon_search.evidence.text.statement import Statement


class CitedClaim(NamedTuple):
    """A claim, with the distinct texts of those of its sources that could be read."""

    claim: str
    texts: tuple[str, ...]


ChecksByText = dict[str, Check]


def check_claims(judge: Judge, claims: Sequence[CitedClaim], private: bool) -> dict[CitedClaim, ChecksByText]:
    """Return a check for each text of each claim. `private` says that some text must not be shown."""
    claims = list(dict.fromkeys(claims))
    page_of = cache(Page)
    if not isinstance(judge, LocalJudge):
        checks = ask_judge(judge, [(claim, SEPARATOR.join(texts)) for claim, texts in claims], private)
        return _attribute(claims, checks, page_of, LocalJudge(None))
    joined = cache(lambda texts: Page.join([*map(page_of, texts)]))
    try:
        checks = judge.check_statements([(Statement(claim), joined(texts)) for claim, texts in claims])
        return _attribute(claims, checks, page_of, judge)
    except Exception as error:  # a model can run out of memory
        failure = report_failure(error, private)
        return {each: dict.fromkeys(each.texts, failure) for each in claims}


def _attribute(
    claims: Sequence[CitedClaim], checks: Sequence[Check], page_of: Callable[[str], Page], judge: LocalJudge
) -> dict[CitedClaim, ChecksByText]:
    """Pass each claim's check on to its sources. Only one that backs a part of it is supported."""
    unused = not_found("other sources back the claim, but this one backs no part of it")
    results = {}
    for each, check in zip(claims, checks, strict=True):
        results[each] = dict.fromkeys(each.texts, check)
        if check.quote and len(each.texts) > 1:
            quotes = find_quotes(Statement(each.claim), [*map(page_of, each.texts)], check.quote, judge)
            for text, quote in zip(each.texts, quotes, strict=True):
                results[each][text] = replace(check, quote=quote) if quote else unused
    return results
