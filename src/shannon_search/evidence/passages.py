"""The parts of a page that best match a query and the claims that cite it."""

from collections.abc import Iterator, Sequence
from itertools import groupby, zip_longest

from shannon_search.evidence.text.ranking import SEPARATOR, Page
from shannon_search.evidence.text.statement import Statement

MAX_CHARACTERS = 2000
_COVER = 4
"""How many sentences are chosen for the terms that better ones lack."""
_MATCHES = 6
"""How many sentences the query, and each claim, may propose."""


def best_passages(page: str, query: str, claims: Sequence[str]) -> str:
    """Return verbatim parts of the page, in its order, a blank line apart, within `MAX_CHARACTERS`.

    A page that fits is returned whole, and one that matches nothing gives its beginning.
    """
    return passages_for([*map(Statement, dict.fromkeys([*claims, query]))], Page(page), MAX_CHARACTERS)


def passages_for(statements: Sequence[Statement], page: Page, limit: int) -> str:
    """Like `best_passages`, for prepared texts and within `limit` characters, or the best sentence."""
    if len(page.text) <= limit:
        return page.text
    chosen: set[int] = set()
    for index in _by_relevance(page, statements):
        if not chosen or len(_join(page, chosen | {index})) <= limit:
            chosen.add(index)
    return _join(page, chosen) or (page.text.strip() or page.text)[:limit]


def _by_relevance(page: Page, statements: Sequence[Statement]) -> Iterator[int]:
    """Yield each statement's best sentence, then each one's second best and so on, then their neighbours."""
    rankings = []
    for statement in statements:
        weights = page.weights(statement.terms)
        rankings.append(dict.fromkeys(page.cover(weights, _COVER) + page.best(weights, _MATCHES)))
    matches = [index for rank in zip_longest(*rankings) for index in rank if index is not None]
    yield from matches
    for step in 1, -1, 2:
        yield from (index + step for index in matches if 0 <= index + step < len(page.spans))


def _join(page: Page, chosen: set[int]) -> str:
    runs = groupby(enumerate(sorted(chosen)), lambda pair: pair[1] - pair[0])
    indexes = ([index for _, index in run] for _, run in runs)
    return SEPARATOR.join(page.slice(run[0], run[-1]) for run in indexes)
