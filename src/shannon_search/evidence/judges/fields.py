"""Whether a page gives a value for a field: `founded: 1998` has no sentence to compare word by word."""

import datetime
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

from shannon_search.evidence.judges.check import Check, not_found
from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.terms import Term, folded, terms_of
from shannon_search.extraction.facts import Fact
from shannon_search.extraction.paths import plain

Terms = Sequence[Term]

_REACH = 10
"""How many terms may lie between a value and the word that says what it is."""
_LABEL = 3
"""A line of up to this many terms may be the label of the next line."""
_SENTENCES = 200
"""How many of the sentences with a value are looked at."""
_KINDS = """
    name title value item year date day time number count total amount full official first last main current
    company organization firm business person city town country state region location place address type
    category legal result data usd eur
"""
_SYNONYMS = """
    founded established formed incorporated started; headquarters hq based; ceo chief; born birth; died death
    employees headcount staff workers people; population inhabitants residents people; price cost fee sells
    length long; height tall high; depth deep; width wide; weight weighs; revenue sales turnover
    author wrote; architect designed; opened inaugurated; released launched published
"""
_SCALE = re.compile(r"(?i)\b(thousand|million|billion)s?\b")


def _cues(text: str) -> set[str]:
    """Cut keys short, so that "founders" meets "founded", and "employees" meets "employs"."""
    return {term.key[:5] for term in terms_of(text.lower())}


_GENERAL = {term.key for term in terms_of(_KINDS)}
"""Words for a kind of value. A page gives a city or a year without calling it one."""
_GROUPS = [_cues(group) for group in re.split("[;\n]", _SYNONYMS)]


def written(value: object) -> str:
    """Return a value as a page might write it."""
    if isinstance(value, datetime.date):
        return value.isoformat()[:10]
    return f"{Decimal(str(value)):f}" if isinstance(value, float | Decimal) else str(plain(value))


def check_field(fact: Fact, page: Page) -> Check:
    """Look for the value, beside a word that names its field."""
    text = written(fact.value)
    if isinstance(fact.value, int | float | Decimal) and (scale := _SCALE.search(fact.claim)):
        text += f" {scale[1]}"
    value = terms_of(text)
    cues = _cues_on(page, fact)
    is_figure = all(term.kind not in ("word", "name") for term in value)
    listed = any(isinstance(step, int) for step in fact.path[-2:])
    is_there = False
    for first, last, terms in _lines(page, {term.key for term in value}):
        for span in _spans_of(value, terms):
            is_there = True
            spots = [spot for spot, term in enumerate(terms) if term.key[:5] in (cues or ())]
            # Plain words, such as "wind turbines", say by themselves what they are.
            is_plain = not is_figure and not (_has_name(value) and _has_name(terms[span.start : span.stop]))
            if cues is None or is_plain or any(_is_tied(span, spot, terms, listed) for spot in spots):
                return Check("supported", page.slice(first, last), 1.0)
    if is_figure and cues and (other := _figure_for(cues, value[-1].kind, page)):
        return not_found(f"the page says {other}")
    reason = (
        f'the page does not give {text} as "{fact.name}"' if is_there else f"the page does not state {text}"
    )
    return not_found(reason)


def _has_name(terms: Terms) -> bool:
    return any(term.kind == "name" for term in terms)


def _cues_on(page: Page, fact: Fact) -> set[str] | None:
    """Return the most telling words for the field that the page has, or None if the field has none."""
    on_page = {key[:5] for key in page.places}
    own = Fact(tuple(step for step in fact.path if isinstance(step, str))[-1:], None, None).name
    tiers = [
        {term.key[:5] for term in terms_of(text.lower()) if term.key not in _GENERAL}
        for text in (own, fact.description or "", fact.name)
    ]
    for tier in tiers:
        if found := tier.union(*(group for group in _GROUPS if group & tier)) & on_page:
            return found
    return set() if tiers[0] or tiers[2] else None


def _lines(page: Page, keys: set[str]) -> Iterator[tuple[int, int, list[Term]]]:
    """Yield the terms of each sentence with one of the keys, after those of a label on the line above."""
    for index in page.best(dict.fromkeys(keys, 1.0), _SENTENCES):
        yield index, index, page.terms(index)
        label = page.terms(index - 1) if index and not page.slice(index - 1).endswith(".") else []
        if 0 < len(label) <= _LABEL and not any(term.is_figure for term in label):
            yield index - 1, index, label + page.terms(index)


def _spans_of(value: Terms, terms: Terms) -> Iterator[range]:
    """Yield where the value is stated, in any order of its terms, and neither denied nor hedged."""
    names = {term.key for term in value if term.kind == "name"} & {
        term.key for term in terms if term.kind == "name"
    }

    def spelling(part: Terms) -> list[tuple[str, bool]]:
        return sorted((folded(term.text) if term.key in names else term.key, term.negated) for term in part)

    for start in range(len(terms) - len(value) + 1):
        part = terms[start : start + len(value)]
        if spelling(part) == spelling(value) and part[0].hedge in ("", "can", value[0].hedge):
            yield range(start, start + len(value))


def _is_tied(span: range, cue: int, terms: Terms, listed: bool) -> bool:
    """Whether the word at `cue` speaks of the value, and not of another of its kind that is nearer."""
    kind = terms[span[-1]].kind
    while listed and span.start > cue + 1 and _continues(terms, span.start):
        span = range(span.start - 1, span.stop)
    while listed and span.stop < cue and _continues(terms, span.stop):
        span = range(span.start, span.stop + 1)
    distance, breaks = min(_distance(terms, spot, cue) for spot in span)
    if terms[cue].negated or terms[cue].hedge not in ("", "can") or distance > _REACH:
        return False
    # Names of many kinds share a clause: "founded in Hamburg by Anna Berg".
    return (kind == "name" and not breaks) or not any(
        term.kind == kind and spot not in (*span, cue) and _distance(terms, spot, cue)[0] < distance
        for spot, term in enumerate(terms)
    )


def _continues(terms: Terms, spot: int) -> bool:
    return terms[spot - 1].kind == terms[spot].kind and terms[spot].link in ("", ",", "and")


def _distance(terms: Terms, spot: int, cue: int) -> tuple[float, int]:
    """Return how far a term is from a cue, and how many commas and "and"s part them. Ties go to the later."""
    breaks = sum(term.link in (",", "and") for term in terms[min(spot, cue) + 1 : max(spot, cue) + 1])
    return abs(spot - cue) + 2 * breaks + (spot < cue) / 2, breaks


def _figure_for(cues: set[str], kind: str, page: Page) -> str | None:
    for *_, terms in _lines(page, {key for key in page.places if key[:5] in cues}):
        spots = [spot for spot, term in enumerate(terms) if term.key[:5] in cues]
        for at, term in enumerate(terms):
            if term.kind == kind and any(_is_tied(range(at, at + 1), spot, terms, False) for spot in spots):
                return term.text
    return None
