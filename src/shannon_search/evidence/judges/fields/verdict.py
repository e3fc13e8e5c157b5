"""The verdict on a value, from where the page states it and what rivals it has there."""

import datetime
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from shannon_search.evidence.judges.check import Check, not_found, unchecked
from shannon_search.evidence.judges.fields.lines import Line, lines_at, lines_with
from shannon_search.evidence.judges.fields.subjects import Owner, Subjects
from shannon_search.evidence.judges.fields.ties import fits, is_tied, is_year, unit_of
from shannon_search.evidence.judges.fields.wanted import Wanted
from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.terms import Term, folded, terms_of
from shannon_search.extraction.facts import Fact
from shannon_search.extraction.paths import plain

Terms = Sequence[Term]

_SENTENCES = 300
"""How many sentences are searched for a vague field's rivals."""
_SCALE = re.compile(r"(?i)\b(thousand|million|billion)s?\b")
_THEN = re.compile(r"\b(was|were|had)\b")
_NOW = re.compile(r"(?i)\b(is|are|has(?! been)|now|today|currently)\b")


class _Stated(NamedTuple):
    """A value where the page states it."""

    line: Line
    span: range
    owner: Owner
    is_tied: bool

    @property
    def measure(self) -> tuple[bool, str | None]:
        """What comparable figures share."""
        return is_year(self.span[-1], self.line), unit_of(self.span[-1], self.line)

    @property
    def text(self) -> str:
        return " ".join(dict.fromkeys(self.line.terms[at].text for at in self.span))


def written(value: object) -> str:
    """Return a value as a page might write it."""
    if isinstance(value, datetime.date):
        return value.isoformat()[:10]
    return f"{Decimal(str(value)):f}" if isinstance(value, float | Decimal) else str(plain(value))


def check_field(fact: Fact, page: Page) -> Check:
    """Look for the value, given for its field and said of its subject."""
    return _Search(fact, page).check()


class _Search:
    def __init__(self, fact: Fact, page: Page) -> None:
        self.fact, self.page, self.text = fact, page, written(fact.value)
        if isinstance(fact.value, int | float | Decimal) and (scale := _SCALE.search(fact.claim)):
            self.text += f" {scale[1]}"
        self.value = terms_of(self.text)
        self.is_figure = all(term.kind not in ("word", "name") for term in self.value)
        self.wanted = Wanted(fact, page)
        self.subjects = Subjects(fact, self.wanted, page)

    def check(self) -> Check:
        is_there, doubt, peer = False, None, None
        for line in lines_with((term.key for term in self.value), self.page):
            for span in _spans_of(self.value, line.terms):
                is_there = True
                if not (stated := self._stated(span, line)):
                    continue
                if stated.owner.role == "peer":
                    peer = stated.owner.name
                elif reason := self._doubt(stated):
                    doubt = doubt or reason
                else:
                    return Check("supported", self.page.slice(line.first, line.last), 1.0)
        tied = [each for each in self.rivals if each.is_tied]
        own = [each for each in tied if each.owner.role == "subject" or not self.fact.subject]
        if self.is_figure and own and (self.fact.subject or not doubt):
            return not_found(f"the page says {own[0].text}")
        if peer:
            return not_found(f"the page gives {self.text} for {peer}")
        if doubt:
            return unchecked(doubt)
        if not is_there:
            return not_found(f"the page does not state {self.text}")
        return not_found(f'the page does not give {self.text} as "{self.fact.name}"')

    def _stated(self, span: range, line: Line) -> _Stated | None:
        """Return a value with its owner, if the line may give it for the field."""
        if span.start < line.start or not fits(span, line, self.wanted):
            return None
        # Plain words, such as "wind turbines", say by themselves what they are.
        is_name = _has_name(self.value) and _has_name(line.terms[span.start : span.stop])
        tied = is_tied(span, line, self.wanted)
        if tied or self.wanted.is_vague or not (self.is_figure or is_name):
            return _Stated(line, span, self.subjects.owner(span, line), tied)
        return None

    def _doubt(self, stated: _Stated) -> str | None:
        """Return why the page cannot tell that this is the value, if it cannot."""
        if self.fact.subject and stated.owner.role == "other":
            return f"the page gives {self.text} for {stated.owner.name}, which may not be {self.fact.subject}"
        is_place = self.wanted.is_vague and self.wanted.is_place
        if is_place and not stated.is_tied and stated.line.link(stated.span.start) in ("to", "from", "with"):
            return f'the page does not say that {self.text} is the "{self.fact.name}"'
        if self.wanted.is_listed or (self.wanted.is_in_list and not self.fact.is_item):
            return None
        rival = next((each for each in self.rivals if self._contests(each, stated)), None)
        return rival and f'the page also has {rival.text}, and either may be "{self.fact.name}"'

    def _contests(self, rival: _Stated, stated: _Stated) -> bool:
        mine, theirs = stated.owner, rival.owner
        if self.fact.subject and theirs.role in ("peer", "other"):
            return False
        if rival.measure != stated.measure and (stated.is_tied or not rival.is_tied):
            return False
        if not stated.is_tied:
            # A page names the place of its subject before any other.
            is_first = stated.line.link(stated.span.start) == "in" and (
                (stated.line.last, stated.span.start) < (rival.line.last, rival.span.start)
            )
            is_chain = rival.line.last == stated.line.last and abs(rival.span.start - stated.span.start) == 1
            return self.wanted.is_vague and (self.is_figure or rival.is_tied or not (is_first or is_chain))
        if not rival.is_tied:
            return False
        if self._is_outdated(stated, rival):
            return True
        if self.fact.subject:
            return mine.role == "unclear" and theirs.role == "subject"
        # The data names nobody, so two owners are rivals, unless one is the page's subject or owns the other.
        is_ours = mine.role == "subject"
        is_aside = rival.line.last > stated.line.last and (
            rival.line.text.startswith(("Its ", "Their ")) or (mine.role, theirs.role) == ("unclear", "other")
        )
        return self.is_figure and mine.name != theirs.name and not (is_ours or is_aside)

    def _is_a_place(self, at: int, line: Line) -> bool:
        if self.is_figure or not self.wanted.is_place:
            return False
        return line.link(at) in ("in", "at") or is_tied(range(at, at + 1), line, self.wanted)

    def _is_outdated(self, stated: _Stated, rival: _Stated) -> bool:
        """Whether the value is given in the past tense, and a rival in the present."""
        then, now = stated.line.text, rival.line.text
        is_event = any(self.wanted.is_cue(term) and term.text.endswith("ed") for term in stated.line.terms)
        is_past = _THEN.search(then) and not _NOW.search(then) and not (is_event or self.wanted.takes_past)
        return bool(is_past and (_NOW.search(now) or "|" in now) and not _THEN.search(now))

    @cached_property
    def rivals(self) -> list[_Stated]:
        """The page's other values of the same kind that could fill the field."""
        wanted, page = self.wanted, self.page
        lines: Iterator[Line]
        if wanted.is_vague and (self.is_figure or wanted.is_place):
            lines = (
                line for index in range(min(len(page.spans), _SENTENCES)) for line in lines_at(index, page)
            )
        elif not wanted.is_vague and (self.is_figure or _has_name(self.value)):
            lines = lines_with([key for key in page.places if key[:5] in wanted.cues], page)
        else:
            return []
        own = {term.key for term in (*self.value, *terms_of(self.fact.subject))}
        kinds = ("number", "year") if self.is_figure else ("name",)
        found = (
            self._stated(range(at, at + 1), line)
            for line in lines
            for at, term in enumerate(line.terms)
            if term.kind in kinds and term.key not in own and not wanted.is_cue(term)
            if (term.certain and (self.is_figure or not wanted.is_vague)) or self._is_a_place(at, line)
        )
        return list(filter(None, found))


def _has_name(terms: Terms) -> bool:
    return any(term.kind == "name" for term in terms)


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
