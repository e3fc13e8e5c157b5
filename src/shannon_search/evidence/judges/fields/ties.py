"""Whether a line gives a value for its field. Any word that might change the meaning prevents that."""

import re

from shannon_search.evidence.judges.fields.field import UNITS, Field
from shannon_search.evidence.judges.fields.lines import Line

_MAX_DISTANCE = 8
_SIGNS = ("$", "€", "£")
_ENDED = re.compile(r"(?i)\b(formerly|previously|until|used to)\b|\bfrom \d{4} to \d{4}")
_NEW_CLAUSE = re.compile(r"\b(and|but|while)\b|;")
_HAS = re.compile(r"\b(has|have|had|with|is|are|was|were)\b|[:|(]")
_RANGE = re.compile(r"\s*(to|or|[-–+])[\s.]*")


def unit_at(at: int, line: Line) -> str | None:
    """Return the unit of a figure: a currency's sign before it, or a word after it."""
    if at and line.terms[at - 1].text in _SIGNS:
        return UNITS[line.terms[at - 1].key]
    after = at + 2 if line.is_joined(at + 1) and line.terms[at + 1].text == "square" else at + 1
    return UNITS.get(line.terms[after].key) if line.is_joined(after) else None


def has_other_unit(at: int, line: Line, field: Field) -> bool:
    """Whether a term is a figure with a unit, and the field asks for another."""
    return bool(field.units) and line.terms[at].is_figure and unit_at(at, line) not in (None, *field.units)


def fits_field(span: range, line: Line, field: Field) -> bool:
    """Whether a value is of the field's kind: no place for a person, no year or bound for an amount."""
    at, term = span.start, line.terms[span.start]
    if not term.is_figure:
        return not field.needs_cue or line.link(at) not in ("of", "by" if field.is_place else "in")
    if len(span) > 1 or (term.kind == "year" and field.is_time):
        return True
    is_alone = sum(each.is_figure for each in line.terms) == 1  # "Employees: 1950"
    is_year = term.kind == "year" and (term.link == "in" or not (is_alone or line.is_joined(at + 1)))
    units = {unit_at(at, line) or UNITS.get(each.key) for each in line.terms[: at + 1]}  # or in the label
    is_range = _RANGE.fullmatch(line.gaps[at + 1]) or "between" in "".join(line.gaps[max(0, at - 1) : at + 1])
    is_bound = is_range or term.link in ("over", "under", "by", "from")
    lacks_unit = field.units and not field.units & units
    return not (is_year or is_bound or lacks_unit or _is_day_or_month(at, line))


def find_cue(span: range, line: Line, field: Field) -> int | None:
    """Return the index of a word for the field that the line ties to the value, if there is one."""
    if not field.is_named_in(line.terms) or (_ENDED.search(line.text) and not field.is_time):
        return None
    if field.is_list or field.is_place:
        span = line.series(span)  # the items of a list share their cue, and so do a town and its country
    for at in range(max(0, span.start - _MAX_DISTANCE), min(len(line.terms), span.stop + _MAX_DISTANCE)):
        is_cue = at not in span and field.is_cue(line.terms[at])
        if is_cue and _is_unbroken(at, span, line, field) and not _is_qualified(at, span, line, field):
            return at
    return None


def _is_unbroken(cue: int, span: range, line: Line, field: Field) -> bool:
    """Whether a cue and a value are in one clause, with only harmless terms between them."""
    value = line.terms[span.start]
    for at in range(cue + 1, span.start + 1) if cue < span.start else range(span.stop, cue + 1):
        term = line.terms[at]
        if term.kind == "name" and line.link(at) in ("in", "of", "by"):  # "founded in Kiel in 1989"
            continue
        if _NEW_CLAUSE.search(line.gaps[at]):
            return False
        if at in span or field.is_neutral(term) or has_other_unit(at, line, field):
            continue
        is_date = _is_day_or_month(at, line) or (term.kind == "year" and value.kind != "year")
        # One word may lead from the cue to an amount: "the span measures 1,013 metres".
        is_verb = at == cue + 1 and term.kind == "word" and value.link in ("", "about", "at")
        if not (is_date or (is_verb and value.kind == "number")):
            return False
    return True


def _is_qualified(cue: int, span: range, line: Line, field: Field) -> bool:
    """Whether a word beside the cue or the value changes what they say."""
    terms, is_figure = line.terms, line.terms[span[-1]].is_figure

    def is_other(at: int) -> bool:
        return 0 <= at < len(terms) and at not in span and not field.is_neutral(terms[at])

    if terms[cue].negated or {terms[cue].hedge, terms[span.start].hedge} - {"", "can"}:
        return True
    # "former CEO". Before a verb, as in "the bridge opened" or "Nordwind employs 300", a word is the subject.
    has_object = is_figure and span.start == cue + 1 and terms[span.start].link in ("", "about")
    is_compound = not (has_object or terms[cue].text.endswith("ed") or line.gaps[cue].strip(" -("))
    if is_compound and is_other(cue - 1) and terms[cue - 1].kind != "year":
        return True
    if cue < span.start:  # "employees in 30 countries"
        counts = is_figure and line.is_joined(span.stop) and not unit_at(span[-1], line)
        return counts and not field.is_cue(terms[span.stop])
    if is_other(cue + 1) and terms[cue + 1].link in ("", "be", "by"):  # "In 1998 it opened a plant"
        return True
    if not is_figure or field.is_time:
        return False
    # A count must be had, as in "has 12 plants and 300 employees", and unlike "laid off 300 employees".
    start = span.start
    if line.gaps[start].strip() in (",", "and", ", and"):
        start = next(at for at, term in enumerate(terms) if term.is_figure)
    return bool(is_other(start - 1) or line.gaps[start].strip()) and not _HAS.search(line.gaps[start])


def _is_day_or_month(at: int, line: Line) -> bool:
    has_month = any(term.kind == "month" for term in line.terms[max(0, at - 1) : at + 2])
    return has_month and line.terms[at].kind in ("month", "number")
