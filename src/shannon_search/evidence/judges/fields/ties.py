"""Whether a line gives a value as its field's, and not as a neighbour's, a bound or a past state."""

import re
from itertools import pairwise

from shannon_search.evidence.judges.fields.lines import Line
from shannon_search.evidence.judges.fields.wanted import PAST, UNITS, Wanted

_REACH = 10
"""How many terms may lie between a value and the word that says what it is."""
_PLURAL = re.compile(r"(?!sales)[a-z]+[^su]s|people|staff|feet")
_OPEN_ENDED = re.compile(r"\+|\s*or\s*$")
_ENDED = re.compile(r"(?i)\buntil\b|\bused to\b|\bfrom \d{4} to \d{4}")
_AND = re.compile(r"\b(and|but)\b|;")
_SIGNS = ("$", "€", "£")


def fits(span: range, line: Line, wanted: Wanted) -> bool:
    """Whether the words around a value let it be what the field asks for."""
    at, term = span.start, line.terms[span.start]
    if not wanted.takes_past and any(PAST.fullmatch(each.text) for each in line.terms[max(0, at - 1) : at]):
        return False
    if not term.is_figure:
        if wanted.is_person:
            return line.link(at) not in ("in", "at", "from") and not line.gaps[span.stop].startswith(
                ("'", "’")
            )
        return not (wanted.is_place and line.link(at) == "by")
    if len(span) > 1 and line.terms[at + 1].kind == "month":
        return True
    if is_year(at, line):
        # "Employees: 1950"
        is_alone = not any(each.kind == "number" for each in line.terms) and "(" not in line.gaps[at]
        return not wanted.is_amount or (is_alone and term.link in ("", ",", "of") and not line.joins(at + 1))
    unit = unit_of(at, line)
    if unit and wanted.units and unit not in wanted.units:
        return False
    # "employees in 30 countries"
    noun = _counted(at, line)
    if noun and term.link in ("in", "with", "on", "from") and not (unit or wanted.is_cue(line.terms[noun])):
        return False
    return wanted.takes_bound or not _is_bound(at, line)


def is_tied(span: range, line: Line, wanted: Wanted) -> bool:
    """Whether a word for the field speaks of the value."""
    return any(
        wanted.is_cue(term) and _speaks_of(cue, span, line, wanted) for cue, term in enumerate(line.terms)
    )


def unit_of(spot: int, line: Line) -> str | None:
    """Return the unit of a figure, if it has a known one."""
    if spot and line.terms[spot - 1].text in _SIGNS:
        return UNITS[line.terms[spot - 1].key]
    return UNITS.get(line.terms[spot + 1].key) if line.joins(spot + 1) else None


def _speaks_of(cue: int, span: range, line: Line, wanted: Wanted) -> bool:
    terms, kind = line.terms, line.terms[span[-1]].kind
    # The items of a list share their cue, and so do the parts of a place.
    while (wanted.is_in_list or wanted.is_place) and span.start > cue + 1:
        start = span.start
        if line.gaps[start].startswith(")"):  # "Ada Berg (born 1960) and Tom Roe"
            start = next((at for at in reversed(range(cue + 1, start)) if "(" in line.gaps[at]), start)
        if not _continues(start, line, kind):
            break
        span = range(start - 1, span.stop)
    while wanted.is_in_list and span.stop < cue and _continues(span.stop, line, terms[span.stop].kind):
        span = range(span.start, span.stop + 1)
    if not span.start - _REACH <= cue < span.stop + _REACH:
        return False
    distance, breaks = min(_distance(spot, cue, line) for spot in span)
    if terms[cue].negated or terms[cue].hedge not in ("", "can") or distance > _REACH:
        return False
    if not wanted.takes_past and _has_ended(cue, line):
        return False
    others = [spot for spot in _around(cue, line) if spot >= line.start and spot not in (*span, cue)]
    if kind == "name":
        agents = [spot for spot in others if spot > cue and terms[spot].link == "by"]
        if wanted.is_person and (terms[span.start].link == "of" or (agents and span.start < cue)):
            return False
        # Names of many kinds share a clause: "founded in Hamburg by Anna Berg".
        if not breaks:
            return True
    if not terms[span[-1]].is_figure:
        return not any(terms[at].kind == kind and _distance(at, cue, line)[0] < distance for at in others)
    figures = [spot for spot in others if terms[spot].is_figure and terms[spot].key not in wanted.names]
    if _counted(span[-1], line) == cue:
        return True
    if not wanted.is_time and any(_counted(spot, line) == cue for spot in figures):
        return False
    is_a_year = is_year(span[-1], line)
    for spot in figures:
        if is_year(spot, line) != is_a_year:
            # Of a year and an amount, the field takes the kind that it asks for.
            if is_a_year != wanted.is_time and _speaks_to(spot, cue, line, wanted):
                return False
        elif _distance(spot, cue, line)[0] < distance and fits(range(spot, spot + 1), line, wanted):
            return False
    return True


def _speaks_to(spot: int, cue: int, line: Line, wanted: Wanted) -> bool:
    is_in_clause = _distance(spot, cue, line)[1] == 0 or not line.terms[spot].link.isalpha()
    is_day = any(term.kind == "month" for term in line.terms[max(0, spot - 1) : spot + 2])
    return is_in_clause and not is_day and fits(range(spot, spot + 1), line, wanted)


def _counted(spot: int, line: Line) -> int | None:
    """Return the noun that a figure counts, as in "1,200 full-time employees"."""
    if line.terms[spot].kind == "year" and line.terms[spot].link == "in":
        return None
    for noun in range(spot + 1, spot + 4):
        if not line.joins(noun) or line.terms[noun].is_figure:
            break
        if _PLURAL.fullmatch(line.terms[noun].text):
            return noun
    return None


def is_year(spot: int, line: Line) -> bool:
    """Whether a figure is a year, and not an amount that looks like one."""
    term = line.terms[spot]
    is_amount = term.link in ("be", "about", "over", "under") or _counted(spot, line) or unit_of(spot, line)
    return term.kind == "year" and not is_amount


def _is_bound(spot: int, line: Line) -> bool:
    """Whether a figure is a limit, an end of a range, or the start of a change."""
    if line.terms[spot].link in ("over", "under") or _OPEN_ENDED.match(line.gaps[spot + 1]):
        return True
    numbers = [at for at, term in enumerate(line.terms) if term.kind == "number" and abs(at - spot) <= 2]
    for low, high in pairwise(numbers):
        between, opening = "".join(line.gaps[low + 1 : high + 1]).strip(), "".join(line.gaps[: low + 1][-2:])
        if spot in (low, high) and (
            between in ("to", "-", "–") or (between == "and" and "between" in opening)
        ):
            is_change = "from" in opening and not re.search(r"\b(rang|var[iy])", line.text)
            return spot == low or not is_change
    return False


def _has_ended(cue: int, line: Line) -> bool:
    """Whether the cue is of the past, as in "former CEO" or "CEO until 2019"."""
    if line.terms[cue].key.startswith("found"):  # "originally founded by" stays true
        return False
    before = [line.terms[cue - 1].text] if line.joins(cue) else []
    clause = " ".join(
        line.gaps[spot] + line.terms[spot].text
        for spot in _around(cue, line)
        if not _distance(spot, cue, line)[1]
    )
    return any(map(PAST.fullmatch, before)) or bool(_ENDED.search(" ".join(clause.split())))


def _around(cue: int, line: Line) -> range:
    return range(max(0, cue - _REACH), min(len(line.terms), cue + _REACH + 1))


def _continues(spot: int, line: Line, kind: str) -> bool:
    return line.terms[spot - 1].kind == kind and line.terms[spot].link in ("", ",", "and")


def _is_break(spot: int, line: Line) -> bool:
    if line.terms[spot].link == ",":
        return line.link(spot) != "in"  # "in Kiel, Germany"
    return bool(_AND.search(line.gaps[spot]))


def _distance(spot: int, cue: int, line: Line) -> tuple[float, int]:
    """Return how far a term is from a cue, and how many commas and "and"s part them. Ties go to the later."""
    breaks = sum(_is_break(at, line) for at in range(min(spot, cue) + 1, max(spot, cue) + 1))
    return abs(spot - cue) + 2 * breaks + (spot < cue) / 2, breaks
