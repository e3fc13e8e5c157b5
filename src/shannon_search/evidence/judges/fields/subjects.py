"""Whom a value is said of: the data's subject, or someone else."""

import re
from collections.abc import Iterator, Sequence

from shannon_search.evidence.judges.fields.field import GENERIC, Field, keys_of
from shannon_search.evidence.judges.fields.lines import Line
from shannon_search.evidence.text.ranking import Page

_LOOK_BACK = 30
"""How many sentences above a line its subject may be named."""
_DETERMINERS = ("the", "its", "their", "his", "her")
_ASIDE = re.compile(r"\s*\(|,? (which|who)\b")


def is_named_above(subject: str, quote: str, page: Page) -> bool:
    """Whether one sentence, above a quote or in it, has every distinctive word of the subject."""
    keys = keys_of(subject) - GENERIC or keys_of(subject)
    places = [set(page.places.get(key, ())) for key in keys]
    naming = set.intersection(*places) if places else set()
    return bool(naming) and page.spans[min(naming)][0] < page.text.rfind(quote) + len(quote)


def find_other_topics(field: Field, page: Page) -> list[str]:
    """Return the names in the page's heading, unless it names the subject."""
    heading = page.slice(0).partition("|")[0] if page.spans else ""  # as in "Title | Site"
    if not field.subject or heading.endswith(".") or ":" in heading:  # a sentence, or a label and its value
        return []
    line = Line(heading, 0, 0)
    names = [name for _, name in _find_names(line, range(0), field, ())]
    own = field.names[field.subject]
    return [] if field.subject in names or own <= {term.key for term in line.terms} else names


def find_owner(
    span: range, cue: int | None, line: Line, field: Field, page: Page, topics: Sequence[str]
) -> str:
    """Return whom a value is said of: a name as the data has it, or else in the page's words.

    `topics` is the result of `find_other_topics`. The first owns a value that has no name near it.
    """
    topic_keys = [keys_of(topic) for topic in topics]
    names = list(_find_names(line, span, field, topic_keys))
    for run, name in names:
        if run.start - 1 == cue and (line.terms[run.start].link == "of" or name in field.names):
            return name  # "CEO of Nordwind", "founded Nordwind"
    names = [(run, name) for run, name in names if _can_be_subject(run, line, field)]
    start = span.start if cue is None else min(cue, span.start)

    def choose_owner(run: range, name: str, sentence: Line) -> str:
        # On a page about something else, a name inside a clause may be a comparison: "It looks like X."
        opens_clause = run.start == 0 or "," in sentence.gaps[run.start]
        return topics[0] if topics and name == field.subject and not opens_clause else name

    for run, name in reversed(names):
        if run.start < (span.start if name in field.names else start):
            return choose_owner(run, name, line)
    opening, first = line.gaps[0].strip(), line.terms[0]
    if opening in _DETERMINERS and start and not (first.is_figure or field.is_neutral(first)):
        return f"{opening} {first.text}"  # "Its rival"
    if names and cue == 0 and first.text.endswith(("ed", "Born")) and line.text.endswith("."):
        return names[0][1]  # "Founded in 1989, Nordwind ..."
    for index in reversed(range(max(0, line.last - _LOOK_BACK), line.last)):
        above = Line(page.slice(index), index, index)
        is_row = re.search("[:|]", above.text)  # its first word is a label, and no subject
        for run, name in _find_names(above, range(0), field, topic_keys):
            if _can_be_subject(run, above, field) and (name in field.names or not (run.start or is_row)):
                return choose_owner(run, name, above)
    return topics[0] if topics else field.subject


def _find_names(
    line: Line, value: range, field: Field, topic_keys: Sequence[set[str]]
) -> Iterator[tuple[range, str]]:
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
        # A part of a name stands for it, but on another bridge's page "the bridge" is that one.
        if not known and not any(keys <= topic for topic in topic_keys):
            known = [name for name, own in field.names.items() if keys < own]
        if keys and len(known) == 1:
            yield run, known[0]
        elif any(term.kind == "name" for term in terms):
            yield run, text


def _can_be_subject(run: range, line: Line, field: Field) -> bool:
    """Whether the words after a name can be about it. After a preposition, only an aside is."""
    first = line.terms[run.start]
    link = first.link if first.key in field.name_keys else line.link(run.start)
    return link in ("", ",", "and", "'s") or bool(_ASIDE.match(line.gaps[run.stop]))
