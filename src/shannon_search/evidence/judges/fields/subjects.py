"""Whom a line speaks of: the data's subject, or another name."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from shannon_search.evidence.judges.fields.lines import VERB, Line
from shannon_search.evidence.judges.fields.wanted import GENERAL, Wanted
from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.terms import Term, terms_of
from shannon_search.extraction.facts import Fact

_LOOK_BACK = 30
"""How many sentences above a line may say whom it is about."""
_FORMS = {term.key for term in terms_of("gmbh ag inc ltd llc plc sa se nv corp corporation co group company")}
_FIRM = {term.key for term in terms_of("company firm")}
_PARTICLES = ("de", "da", "del", "van", "von")
_REFERS_BACK = re.compile(r"\b(it|he|she|they|we)\b")
_OWNED = re.compile(r"\s*(its|their|his|her)\s*")
_ASIDE = re.compile(r"\s*\(|,? (which|who)\b")
_TITLE_END = re.compile(r" [-–—] |[|:(]")
_ROLE = re.compile(r"\b(\w+(eer|ist)|founder|architect|designer|director|author|president|chief|CEO)\b")
_FRONTED = re.compile(r"\w+(ed|ing|orn|uilt) [^|:]*$")
_COMMON = re.compile(r"\w+(tion|ment|ing|ly|ed|ship)")


class Owner(NamedTuple):
    """Whom something is said of."""

    role: Literal["subject", "peer", "other", "unclear"]
    """A peer is another item of the data. "unclear" may be the subject in other words, or a part of it."""
    name: str = ""


_SUBJECT = Owner("subject")


class Subjects:
    """Finds the owners of values on one page."""

    def __init__(self, fact: Fact, wanted: Wanted, page: Page) -> None:
        self._wanted, self._page, self._subject = wanted, page, fact.subject
        named = {name: _keys(name) for name in (fact.subject, *fact.peers)}
        heading = page.slice(0) if page.spans else ""
        if not fact.subject and not heading.endswith("."):  # then the page's own subject is meant
            named[""] = _keys(_TITLE_END.split(heading)[0])
        self._known = {name: keys for name, keys in named.items() if keys & page.places.keys()}
        self._keys = set().union(*self._known.values())
        self._topics: dict[int, Owner | None] = {}

    def owner(self, span: range, line: Line) -> Owner:
        """Return whom a value is said of: the last name before it, or else the one that the text is on."""
        mentions = list(self._mentions(line, span))
        before = [owner for at, owner in mentions if at <= span.start]
        after = [(at, owner) for at, owner in mentions if at > span.start]
        for at, owner in after[:1]:
            is_fronted = not before and _FRONTED.match(line.text) and "," in line.gaps[at]
            if owner and (self._is_object(at, line) or is_fronted):  # "Founded in 1989, Nordwind ..."
                return owner
        if before and before[-1]:
            return before[-1]
        # A pronoun in a later clause stands for the sentence's own subject.
        named = next(filter(None, before), None)
        if named and named.role != "unclear" and re.search(r", |;|\b(and|but)\b", line.text):
            return named
        return self._topic(line.last, is_pronoun=bool(_REFERS_BACK.match(line.gaps[0])))

    def _topic(self, index: int, *, is_pronoun: bool) -> Owner:
        """Return whom the text above is about. Any name may cast doubt, but a known one settles it."""
        doubt = None
        for above in reversed(range(max(0, index - _LOOK_BACK), index)):
            if above not in self._topics:
                line = Line(self._page.slice(above), above, above)
                owners = [owner for _, owner in self._mentions(line, range(0))]
                self._topics[above] = _SUBJECT if _SUBJECT in owners[:2] else next(iter(owners), None)
            if (topic := self._topics[above]) is None or topic.role == "unclear":
                continue
            if topic.role != "other":
                return doubt if doubt and topic.role == "subject" else topic
            text = self._page.slice(above)
            if "|" in text:
                continue
            is_person = " " in topic.name and _ROLE.search(text)
            if is_pronoun and above == index - 1 and text.endswith(".") and not is_person:
                return topic
            doubt = doubt or Owner("unclear", topic.name)
        return doubt or _SUBJECT

    def _mentions(self, line: Line, value: range) -> Iterator[tuple[int, Owner | None]]:
        """Yield where the line turns to someone. None is a word that refers back, such as "it"."""
        runs = {run.start: run for run in self._names(line, value)}
        for at, term in enumerate(line.terms):
            gap = line.gaps[at]
            if _refers_back(at, line):
                yield at, None
            elif not at and _OWNED.fullmatch(gap) and not self._opens_with_cue(line):
                yield at, Owner("unclear", term.text)
            if at in runs and (owner := self._named(runs[at], line, value)):
                yield at, owner

    def _names(self, line: Line, value: range) -> Iterator[range]:
        start = None
        for at, term in enumerate(line.terms):
            is_part = (term.kind == "name" or term.key in self._keys or term.text in _PARTICLES) and not (
                at in value or (self._wanted.is_cue(term) and term.key not in self._keys)
            )
            if start is not None and not (is_part and (line.joins(at) or line.gaps[at] == " of ")):
                yield range(start, at)
                start = None
            if is_part and start is None:
                start = at
        if start is not None:
            yield range(start, len(line.terms))

    def _named(self, run: range, line: Line, value: range) -> Owner | None:
        """Return whom a name stands for, if it is what the words after it are about."""
        terms, following = line.terms[run.start : run.stop], line.gaps[run.stop]
        name, keys = " ".join(term.text for term in terms), {term.key for term in terms} - _FORMS
        known = [each for each, own in self._known.items() if keys == own]
        if not known and not any(term.kind == "name" for term in terms):
            return None
        known = known or [each for each, own in self._known.items() if keys and keys < own]
        if len(known) > 1 or not (known or keys - GENERAL):
            return None
        owner = Owner("other", name)
        if known:
            owner = _SUBJECT if known == [self._subject] else Owner("peer", name)
        elif self._known.get(self._subject, keys) < keys:  # "Nordwind Solar"
            owner = Owner("unclear", name)
        link = terms[0].link if known else line.link(run.start)
        is_aside = value.start >= run.stop and ")" not in "".join(line.gaps[run.stop : value.start + 1])
        if self._is_object(run.start, line) or (_ASIDE.match(following) and is_aside):
            return owner
        if link not in ("", ",", "and") or re.search(r"\ban? $", line.gaps[run.start]):
            return None
        return owner if known else self._unknown(owner, run, line, value)

    def _unknown(self, owner: Owner, run: range, line: Line, value: range) -> Owner | None:
        """Judge capitalised words that the data does not know by their place in the sentence."""
        following, unclear = line.gaps[run.stop], Owner("unclear", owner.name)
        next_word = line.terms[run.stop] if line.joins(run.stop) else None
        if (next_word and run.stop == value.start) or (run.start == value.stop and line.joins(run.start)):
            return None  # a title, as in "Officer Tom Roth"
        if following.startswith(",") and _refers_back(run.stop, line):  # "Today, it ..."
            return None
        if following == ", " and run.stop == value.start and line.terms[run.stop].kind == "name":
            return None  # "Hamburg, Germany"
        if next_word and not _is_verb(next_word):  # "the Oslo office", "Annual revenue"
            return unclear if run.start <= 1 else None
        if len(run) == 1 and not line.terms[run.start].certain:
            is_singular = re.match(r" (is|was|has)\b", following) or (
                next_word and next_word.text.endswith("s")
            )
            is_common = not is_singular if owner.name.endswith("s") else _COMMON.fullmatch(owner.name)
            return unclear if is_common or self._is_a_word(owner.name) else owner
        is_led = run.start <= 1 or line.link(run.start) == "and" or "|" in following
        return owner if is_led or next_word or VERB.match(following) else None

    def _is_object(self, at: int, line: Line) -> bool:
        """Whether a name completes the word for the field: "CEO of Nordwind", "founded Nordwind"."""
        if not at or self._wanted.is_vague or not self._wanted.is_cue(cue := line.terms[at - 1]):
            return False
        return line.terms[at].link == "of" or (
            line.joins(at) and cue.text.islower() and cue.text.endswith("ed")
        )

    def _opens_with_cue(self, line: Line) -> bool:
        return any(map(self._wanted.is_cue, line.terms[: 1 + line.joins(1)]))

    def _is_a_word(self, name: str) -> bool:
        """Whether the page also writes a sentence's first word in lower case, outside an address."""
        return bool(re.search(rf" {re.escape(name.lower())}\b(?![.@]\w)", self._page.text))


def _refers_back(at: int, line: Line) -> bool:
    is_firm = line.gaps[at].endswith("the ") and at < len(line.terms) and line.terms[at].key in _FIRM
    return is_firm or bool(_REFERS_BACK.search(line.gaps[at]))


def _is_verb(term: Term) -> bool:
    """Guess from its form: "makes", "opened" and "sold", but not "office"."""
    return term.text.endswith(("ed", "s")) or not term.text.startswith(term.key.rstrip("i"))


def _keys(name: str) -> set[str]:
    return {term.key for term in terms_of(name)} - _FORMS
