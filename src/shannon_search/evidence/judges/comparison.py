"""One claim laid beside one page: the sentences that bear on it, and what speaks for and against it."""

import re
from itertools import chain

from shannon_search.evidence.judges.meaning import doubt_about, other_meaning, swapped_names
from shannon_search.evidence.judges.values import in_page_terms, runs_of, wrong_value
from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.statement import Statement
from shannon_search.evidence.text.terms import Term

_CLOSEST = 8
"""How many of the page's sentences are compared with a claim term by term."""
_EVIDENCE = 3
"""How many of the page's sentences may back one sentence of a claim together."""
_LACKING = 0.25
"""A sentence restates a claim if it lacks at most this share of its terms, or just one."""
_CLAUSE = 4
"""The fewest terms of a clause that is compared by itself."""
_PRONOUN = re.compile(r"(It|He|She|They)\b")
_LOOK_BACK = 6
"""Through how many sentences a pronoun is followed."""
_QUOTE_CHARACTERS = 600
"""A quote takes in further sentences only up to this length."""


class Comparison:
    """What the words of a claim and a page show."""

    def __init__(self, claim: Statement, page: Page) -> None:
        self.claim, self.page = claim, page
        self.terms: list[Term] = []
        """The claim's terms, with the page's keys."""
        self.evidence: list[int] = []
        """The sentences that cover the claim, best first."""
        self.conflict: str | None = None
        """How the page says something else. It rules the claim out, whatever the score."""
        self.doubt: str | None = None
        """What looks like a conflict but may be a paraphrase, which only a model can tell."""
        self.restated = True
        """Whether each of the claim's sentences has one on the page with nearly all of its terms."""
        self.respelled = any(term.text not in page.text for term in claim.terms if term.is_figure)
        """Whether the page writes a number otherwise, which models take for another number."""
        for sentence in claim.sentences:
            self._compare(sentence)

    def _compare(self, claim: list[Term]) -> None:
        page = self.page
        closest = [self._read(index) for index in page.best(page.weights(claim), _CLOSEST)]
        claim = in_page_terms(claim, closest, page)
        self.terms += claim
        self.conflict = self.conflict or wrong_value(claim, closest, page)
        whole = self._restatement(claim)
        self.restated &= whole is not None
        cover = page.cover(page.weights(claim), _EVIDENCE + len(page.source_starts) - 1, whole)
        self.evidence += [index for index in cover if index not in self.evidence]
        if whole is not None:
            self.doubt = self.doubt or doubt_about(claim, self._read(whole))
        elif closest:
            self.conflict = self.conflict or swapped_names(claim, closest[0])
        for part in [claim] if whole is not None else _clauses(claim):
            if (index := self._restatement(part)) is not None:
                self.conflict = self.conflict or other_meaning(part, self._read(index))

    def _read(self, index: int) -> list[Term]:
        """Return a sentence's terms, with an earlier sentence's subject for a pronoun that opens it."""
        page, earlier = self.page, index
        while earlier > max(page.source_start(index), index - _LOOK_BACK) and _PRONOUN.match(
            page.slice(earlier)
        ):
            earlier -= 1
        subject = runs_of(page.terms(earlier))[:1] if earlier < index else []
        return [*chain(*subject), *page.terms(index)]

    def _restatement(self, terms: list[Term]) -> int | None:
        """Find the sentence with nearly all of these terms. Looser paraphrases would raise false alarms."""
        page, keys = self.page, {term.key for term in terms}
        closest = page.best(page.weights(terms), _CLOSEST)
        lacks = {index: len(keys - {term.key for term in self._read(index)}) for index in closest}
        least = min([*lacks.values(), max(1, int(_LACKING * len(keys)))])
        # Of a plan and its outcome, or a statement and its denial, the one that agrees is taken.
        equals = (index for index in lacks if lacks[index] == least)
        return min(equals, key=lambda index: bool(other_meaning(terms, self._read(index))), default=None)

    def lack(self) -> str:
        """Say what keeps the score low."""
        missing = [term for term in self.terms if term.key not in self.page.places]
        missing.sort(key=lambda term: not term.is_value)
        if words := [*dict.fromkeys(f'"{term.text}"' for term in missing)][:3]:
            return f"the page does not mention {' or '.join(words)}"
        return "the page has the claim's words, but no passage that says it"

    def copy(self) -> str | None:
        """Find whole sentences, one after another, that are the claim but for their spacing."""
        page, words = self.page, self.claim.text.rstrip(".").split()
        for first in (
            page.best(page.weights(self.claim.sentences[0]), _CLOSEST)
            if self.terms
            else range(len(page.spans))
        ):
            text = page.slice(first, min(first + len(self.claim.sentences), len(page.spans)) - 1)
            if text.rstrip(".").split() == words and re.search(r"\w", text):
                return text
        return None

    def quote(self) -> str:
        """Return the best sentence, with nearby ones that add to it."""
        first = last = self.evidence[0]
        for index in self.evidence[1:]:
            wider = min(first, index), max(last, index)
            is_near = first - 2 <= index <= last + 2 and self.page.source_start(wider[1]) <= wider[0]
            if is_near and len(self.page.slice(*wider)) <= _QUOTE_CHARACTERS:
                first, last = wider
        return self.page.slice(first, last)


def _clauses(terms: list[Term]) -> list[list[Term]]:
    clauses: list[list[Term]] = [[]]
    for term in terms:
        if term.link in (",", "and"):
            clauses.append([])
        clauses[-1].append(term)
    return [clause for clause in clauses if len(clause) >= _CLAUSE]
