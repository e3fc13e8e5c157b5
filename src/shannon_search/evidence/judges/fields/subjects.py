"""Whom a value is said of: the data's subject, or someone else."""

import re
from collections.abc import Iterator

from shannon_search.evidence.judges.fields.field import GENERIC, Field
from shannon_search.evidence.judges.fields.lines import Line
from shannon_search.evidence.text.ranking import Page

_LOOK_BACK = 30
"""How many sentences above a line its subject may be named."""
_DETERMINERS = ("the", "its", "their", "his", "her")
_ASIDE = re.compile(r"\s*\(|,? (which|who)\b")


def find_owner(span: range, cue: int | None, line: Line, field: Field, page: Page) -> str:
    """Return whom a value is said of: a name as the data has it, or else in the page's words."""
    names = list(_find_names(line, span, field))
    for run, name in names:
        if run.start - 1 == cue and (line.terms[run.start].link == "of" or name in field.names):
            return name  # "CEO of Nordwind", "founded Nordwind"
    names = [(run, name) for run, name in names if _can_be_subject(run, line, field)]
    start = span.start if cue is None else min(cue, span.start)
    if before := [name for run, name in names if run.start < (span.start if name in field.names else start)]:
        return before[-1]
    opening, first = line.gaps[0].strip(), line.terms[0]
    if opening in _DETERMINERS and start and not (first.is_figure or field.is_neutral(first)):
        return f"{opening} {first.text}"  # "Its rival"
    if names and cue == 0 and first.text.endswith(("ed", "Born")) and line.text.endswith("."):
        return names[0][1]  # "Founded in 1989, Nordwind ..."
    for index in reversed(range(max(0, line.last - _LOOK_BACK), line.last)):
        above = Line(page.slice(index), index, index)
        is_row = re.search("[:|]", above.text)  # its first word is a label, and no subject
        for run, name in _find_names(above, range(0), field):
            if _can_be_subject(run, above, field) and (name in field.names or not (run.start or is_row)):
                return name
    return field.subject


def _find_names(line: Line, value: range, field: Field) -> Iterator[tuple[range, str]]:
    """Yield each run of capitalised words, other than the value and the field's words, with its name."""
    runs: list[range] = []
    for at, term in enumerate(line.terms):
        if at not in value and (
            term.key in field.name_keys or (term.kind == "name" and not field.is_neutral(term))
        ):
            start = runs.pop().start if runs and runs[-1].stop == at and line.is_joined(at) else at
            runs.append(range(start, at + 1))
    for run in runs:
        terms = line.terms[run.start : run.stop]
        keys, text = {term.key for term in terms} - GENERIC, " ".join(term.text for term in terms)
        known = [name for name, own in field.names.items() if keys == own]
        known = known or [name for name, own in field.names.items() if keys < own]
        if keys and len(known) == 1:
            yield run, known[0]
        elif any(term.kind == "name" for term in terms):
            yield run, text


def _can_be_subject(run: range, line: Line, field: Field) -> bool:
    """Whether the words after a name can be about it. After a preposition, only an aside is."""
    first = line.terms[run.start]
    link = first.link if first.key in field.name_keys else line.link(run.start)
    return link in ("", ",", "and", "'s") or bool(_ASIDE.match(line.gaps[run.stop]))
