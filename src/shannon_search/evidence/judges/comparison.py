"""One claim compared with one page: the sentences that bear on it, and what speaks against it."""

import re
from itertools import takewhile

from shannon_search.evidence.judges.meaning import find_difference, find_dropped_hedge
from shannon_search.evidence.judges.values import find_wrong_figure, find_wrong_name, match_rounded_figures
from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.statement import Statement
from shannon_search.evidence.text.terms import Term

_CLOSEST = 8
"""How many of the page's sentences are compared with a claim term by term."""
_EVIDENCE = 3
"""How many sentences of one source may back one sentence of a claim together."""
_SHORT = 15
"""On a claim of more words, the rules on meaning are wrong more often than right."""
_PER_SOURCE = 5
"""How many more words a claim may have for each further source, and still be compared clause by clause."""
_LACKING = 0.25
"""A sentence restates a claim if it lacks at most this share of its terms, or just one."""
_PRONOUN = re.compile(r"(It|He|She|They)\b")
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
        """Another value or a dropped hedge. Models overlook these, so it rules the claim out."""
        self.doubt: str | None = None
        """Any other difference. It may be a paraphrase, which only a model can tell."""
        self.restated = True
        """Whether each of the claim's sentences has one on the page with nearly all of its terms."""
        self.respelled = any(term.text not in page.text for term in claim.terms if term.is_figure)
        """Whether the page writes a number otherwise, which models take for another number."""
        # In a script without spaces, a word makes about two terms.
        words = max(len(claim.text.split()), len(claim.terms) // 2)
        self._is_short = words <= _SHORT
        for sentence in claim.sentences:
            self._compare(sentence)
        # Each clause may copy another sentence, as is usual where a claim has several sources.
        if not self.restated and words <= _SHORT + _PER_SOURCE * (len(page.source_starts) - 1):
            for part in (Comparison(clause, page) for clause in claim.clauses()):
                if part.restated:
                    self.conflict, self.doubt = self.conflict or part.conflict, self.doubt or part.doubt

    def _compare(self, claim: list[Term]) -> None:
        page = self.page
        closest = {index: self._read(index) for index in page.best(page.weights(claim), _CLOSEST)}
        sentences = [*closest.values()]
        claim = match_rounded_figures(claim, sentences)
        self.terms += claim
        self.conflict = self.conflict or find_wrong_figure(claim, sentences, page)
        self.conflict = self.conflict or find_wrong_name(claim, sentences, page)
        restatement = _find_restatement(claim, closest)
        self.restated &= restatement is not None
        cover = page.cover(page.weights(claim), _EVIDENCE + len(page.source_starts) - 1, restatement)
        self.evidence += [index for index in cover if index not in self.evidence]
        if restatement is not None and self._is_short:
            self.conflict = self.conflict or find_dropped_hedge(claim, closest[restatement])
            self.doubt = self.doubt or find_difference(claim, closest[restatement])

    def _read(self, index: int) -> list[Term]:
        """Return a sentence's terms. A pronoun that opens it stands for the previous sentence's subject."""
        page = self.page
        refers_back = index > page.source_start(index) and _PRONOUN.match(page.slice(index))
        before = page.terms(index - 1) if refers_back else []
        subject = [*takewhile(lambda term: term.kind == "name", before)] or before[:1]
        return [*subject, *page.terms(index)]

    def has_invented_tail(self) -> bool:
        """Whether the only words that the page lacks are a phrase at the claim's end."""
        missing = [term for term in self.terms if term.key not in self.page.places]
        is_phrase = len(missing) > 1 or any(term.link for term in missing)  # a bare word is often a synonym
        return is_phrase and missing == self.terms[-len(missing) :]

    def describe_missing(self) -> str:
        """Say which of the claim's words the page lacks."""
        missing = [term for term in self.terms if term.key not in self.page.places]
        missing.sort(key=lambda term: not term.is_value)
        if words := [*dict.fromkeys(f'"{term.text}"' for term in missing)][:3]:
            return f"the page does not mention {' or '.join(words)}"
        return "the page has the claim's words, but no passage that says it"

    def find_copy(self) -> str | None:
        """Find whole sentences, one after another, that are the claim but for their spacing."""
        page, sentences, words = self.page, self.claim.sentences, self.claim.text.rstrip(".").split()
        for first in (
            page.best(page.weights(sentences[0]), _CLOSEST) if self.terms else range(len(page.spans))
        ):
            text = page.slice(first, min(first + len(sentences), len(page.spans)) - 1)
            if text.rstrip(".").split() == words and re.search(r"\w", text):
                return text
        return None

    def quote(self) -> str:
        """Return the best sentence, with nearby ones of its source that add to it."""
        first = last = self.evidence[0]
        for index in self.evidence[1:]:
            wider = min(first, index), max(last, index)
            is_near = first - 2 <= index <= last + 2 and self.page.source_start(wider[1]) <= wider[0]
            if is_near and len(self.page.slice(*wider)) <= _QUOTE_CHARACTERS:
                first, last = wider
        return self.page.slice(first, last)


def _find_restatement(claim: list[Term], sentences: dict[int, list[Term]]) -> int | None:
    """Find the sentence with nearly all of the claim's terms. Looser paraphrases would raise false alarms."""
    keys = {term.key for term in claim}
    lacks = {index: len(keys - {term.key for term in terms}) for index, terms in sentences.items()}
    best = min(lacks, key=lacks.__getitem__, default=None)
    return best if best is not None and lacks[best] <= max(1, _LACKING * len(keys)) else None
