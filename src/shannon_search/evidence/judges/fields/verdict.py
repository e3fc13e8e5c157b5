"""The built-in judge's verdict on one extracted value."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from shannon_search.evidence.judges.check import Check, not_found, unchecked
from shannon_search.evidence.judges.fields.field import Field
from shannon_search.evidence.judges.fields.lines import Line, lines_with
from shannon_search.evidence.judges.fields.subjects import find_other_topics, find_owner, is_named_above
from shannon_search.evidence.judges.fields.ties import find_cue, fits_field, has_other_unit, unit_at
from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.statement import Statement
from shannon_search.evidence.text.terms import Term, fold_word
from shannon_search.extraction.facts import Fact

_PROSE_TERMS = 5
"""A value of more terms than this is judged as a claim of its own."""
_MAX_MENTIONS = 300
_PAST_TENSE = re.compile(r"\b(was|were|had)\b")


def check_fact(
    fact: Fact,
    page: Page,
    check_claim: Callable[[Statement, Page], Check],
    find_entailing_sentence: Callable[[Statement, Page], str | None] | None,
) -> Check:
    """Judge a value against its page by words, and by the model where words cannot tell.

    `find_entailing_sentence` returns a sentence from which the model is sure that a claim follows. It is None
    if the judge has no model.
    """
    check = _check_value(fact, page, check_claim, find_entailing_sentence)
    if fact.is_subject_given and check.quote and not is_named_above(fact.subject, check.quote, page):
        return unchecked(f"the page has the value, but does not say that it is about {fact.subject}")
    return check


def _check_value(
    fact: Fact,
    page: Page,
    check_claim: Callable[[Statement, Page], Check],
    find_entailing_sentence: Callable[[Statement, Page], str | None] | None,
) -> Check:
    if isinstance(fact.value, bool):
        if find_entailing_sentence is None:
            return unchecked("a yes or no cannot be looked for without a model")
        # Given the subject's name, the model would miss a page that calls it "it".
        quote = find_entailing_sentence(Statement(fact._replace(subject="").statement), page)
        return Check("supported", quote, 0.5) if quote else not_found("the page does not say so")
    search = _Search(fact, page)
    if fact.value is None or not search.field.value:
        return unchecked("the value has no words to look for")
    check = search.check()
    if check.verdict != "supported" and len(search.field.value) > _PROSE_TERMS:
        return check_claim(Statement(fact.text), page)
    if check.verdict == "unchecked" and find_entailing_sentence and (unclear := search.find_unclear()):
        quote = find_entailing_sentence(Statement(fact.statement), Page("\n\n".join(unclear)))
        if quote and quote in page.text:
            return Check("supported", quote, 0.5)
    return check


class _Mention(NamedTuple):
    """A value at one place of the page."""

    line: Line
    span: range
    owner: str
    is_candidate: bool
    """Whether the line gives the value for the field, whoever its owner is."""
    rank: tuple[bool, bool, bool]
    """To choose between figures: whether it has a cue, is the subject's, and is not in the past tense."""


class _Search:
    def __init__(self, fact: Fact, page: Page) -> None:
        self._fact, self._page, self.field = fact, page, Field(fact, page)
        self._topics = find_other_topics(self.field, page)
        lines = lines_with((term.key for term in self.field.value), page)
        self._mentions = self._read(
            (span, line) for line in lines for span in _find_spans(self.field.value, line)
        )

    def check(self) -> Check:
        fact = self._fact
        if not self._mentions:
            return not_found(f"the page does not state {fact.text}")
        if all(has_other_unit(each.span[-1], each.line, self.field) for each in self._mentions):
            return not_found(f"the page gives {fact.text} in another unit")
        rival, doubt, peer = self._find_rival(), None, None
        rival_text = rival and rival.line.terms[rival.span.start].text
        for mention in (each for each in self._mentions if each.is_candidate):
            if mention.owner != fact.subject and mention.owner in fact.peers:
                peer = mention.owner
            elif not self._is_about_subject(mention):
                doubt = f"the page gives {fact.text} for {mention.owner}, which may not be {fact.subject}"
            elif rival and rival.rank >= mention.rank:
                doubt = f'the page also has {rival_text}, and either may be "{fact.name}"'
            else:
                return Check("supported", self._page.slice(mention.line.first, mention.line.last), 1.0)
        if doubt:
            return unchecked(doubt)
        if rival and all(rival.rank):
            return not_found(f"the page says {rival_text}")
        if peer:
            return not_found(f"the page gives {fact.text} for {peer}")
        return unchecked(f'the page has {fact.text}, but does not plainly give it as "{fact.name}"')

    def find_unclear(self) -> list[str]:
        """Return the sentences that lack only a cue. A model would overlook another unit or subject."""
        fitting = (each for each in self._mentions if fits_field(each.span, each.line, self.field))
        unclear = (each for each in fitting if self._is_about_subject(each) and not each.is_candidate)
        return list(dict.fromkeys(self._page.slice(each.line.last) for each in unclear))

    def _find_rival(self) -> _Mention | None:
        """Return the best other figure, of the same kind and unit, for the field and the subject."""
        field, first = self.field, self._mentions[0]
        if field.is_list or not all(term.is_figure or term.kind == "month" for term in field.value):
            return None
        own = {term.key for term in field.value} | field.name_keys | field.cues
        measure = first.line.terms[first.span[-1]].kind, unit_at(first.span[-1], first.line)
        keys = [key for key in self._page.places if key[:5] in field.cues]
        keys += [] if field.needs_cue else filter(str.isdigit, self._page.places)
        figures = self._read(
            (range(at, at + 1), line)
            for line in lines_with(keys, self._page)
            for at, term in enumerate(line.terms[line.start :], line.start)
            if term.is_figure and term.key not in own and (term.kind, unit_at(at, line)) == measure
        )
        rivals = (each for each in figures if each.is_candidate and self._is_about_subject(each))
        return max(rivals, key=lambda each: each.rank, default=None)

    def _read(self, places: Iterable[tuple[range, Line]]) -> list[_Mention]:
        field, mentions = self.field, []
        for span, line in islice(places, _MAX_MENTIONS):
            cue = find_cue(span, line, field)
            owner = find_owner(span, cue, line, field, self._page, self._topics)
            is_candidate = (cue is not None or not field.needs_cue) and fits_field(span, line, field)
            rank = cue is not None, owner == field.subject, field.is_time or not _PAST_TENSE.search(line.text)
            mentions.append(_Mention(line, span, owner, is_candidate, rank))
        return mentions

    def _is_about_subject(self, mention: _Mention) -> bool:
        return mention.owner == self._fact.subject or not self._fact.subject


def _find_spans(value: Sequence[Term], line: Line) -> Iterator[range]:
    """Yield where the value's terms stand together, in any order. Names must match beyond their stems."""
    names = {term.key for term in value if term.kind == "name"}
    names &= {term.key for term in line.terms if term.kind == "name"}

    def spell(terms: Sequence[Term]) -> list[tuple[str, bool]]:
        return sorted(
            (fold_word(term.text) if term.key in names else term.key, term.negated) for term in terms
        )

    wanted = spell(value)
    for start in range(line.start, len(line.terms) - len(value) + 1):
        if spell(line.terms[start : start + len(value)]) == wanted:
            yield range(start, start + len(value))
