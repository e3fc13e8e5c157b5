"""A text cut into sentences, and the sentences that best match a set of terms."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from shannon_search.citations.sentences import sentence_spans
from shannon_search.evidence.text.terms import Term, terms_of

Weights = Mapping[str, float]

# Plain text and PDF wrap sentences: after a long line that ends in a word, or before lower case.
_WRAP = re.compile(r"(?:(?<=[^\n]{50}[a-z,])\r?\n(?=[^\W_])|(?<=[\w,])\r?\n(?=[a-z]))(?![^\n]{0,80}\|)")
# Text without punctuation is cut into pieces that can still be quoted.
_PIECE = re.compile(r"\S(?:.{0,998}\S)?(?!\S)|\S{1,1000}")


class Sentence(NamedTuple):
    """A slice of a text, with its terms."""

    start: int
    end: int
    terms: list[Term]
    keys: frozenset[str]


def sentences_of(text: str) -> list[Sentence]:
    """Cut a text into sentences, in linear time."""
    unwrapped = _WRAP.sub(lambda wrap: " " * len(wrap[0]), text)
    sentences = []
    for line in re.finditer(r"[^\r\n]+", unwrapped):
        for span in sentence_spans(unwrapped, *line.span()):
            for piece in _PIECE.finditer(unwrapped, *span):
                terms = terms_of(piece[0])
                sentences.append(Sentence(*piece.span(), terms, frozenset(term.key for term in terms)))
    return sentences


def weight_of(keys: frozenset[str], weights: Weights) -> float:
    """Add up the weights of the keys. The sum is exact, so that a set's order cannot break a tie."""
    return math.fsum(weights[key] for key in weights.keys() & keys)


class Page:
    """A page's text, prepared once for any number of claims."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.sentences = sentences_of(text)
        self.frequency = Counter(key for sentence in self.sentences for key in sentence.keys)
        """In how many sentences each key occurs."""

    def weights(self, terms: Iterable[Term]) -> dict[str, float]:
        """Weigh terms by their rarity: one that is all over the page says little about where to look."""
        count = len(self.sentences)
        return {term.key: math.log(1 + (count + 1) / (self.frequency[term.key] + 1)) for term in terms}

    def best(self, weights: Weights, count: int) -> list[int]:
        """Return the indexes of up to `count` matching sentences, best first; of equals, the shortest."""
        ranks = (
            (-weight, len(sentence.terms), index)
            for index, sentence in enumerate(self.sentences)
            if (weight := weight_of(sentence.keys, weights))
        )
        return [index for *_, index in heapq.nsmallest(count, ranks)]

    def cover(self, weights: Weights, count: int) -> list[int]:
        """Like `best`, but each sentence is chosen for the terms that those before it lack."""
        lacking = dict(weights)
        chosen: list[int] = []
        while len(chosen) < count and (best := self.best(lacking, 1)):
            chosen += best
            lacking = {key: lacking[key] for key in lacking.keys() - self.sentences[best[0]].keys}
        return chosen

    def slice(self, first: int, last: int) -> str:
        """Return the text from one sentence to another, both included."""
        return self.text[self.sentences[first].start : self.sentences[last].end]
