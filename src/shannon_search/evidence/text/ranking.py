"""A text cut into sentences, and the sentences that best match a set of terms."""

import heapq
import math
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

from shannon_search.citations.read.sentences import Span, sentence_spans
from shannon_search.evidence.text.terms import SOFT_HYPHEN, Term, terms_of

Weights = Mapping[str, float]

SEPARATOR = "\n\n"
"""What stands between joined sources, and between passages."""
_HYPHENATION = re.compile(r"(?<=[^\W\d_])[-‐\xad] ?\r?\n\s{0,20}(?=[a-zß-ÿа-я])")
# Plain text and PDF wrap sentences: after a long line that ends in a word, or before lower case.
_WRAP = re.compile(
    r"(?:(?<=[^\n]{50}[a-z,])\r?\n(?=[^\W_])|(?<=[\w,])\r?\n(?=[a-z])|(?<=\w-)\r?\n(?=\w))(?![^\n]{0,80}\|)"
)
# Text without punctuation is cut into pieces that can still be quoted.
_PIECE = re.compile(r"\S(?:.{0,998}\S)?(?!\S)|\S{1,1000}")
_KEPT_SENTENCES = 500


class Page:
    """A text, prepared once for any number of claims. Its sentences are known by their indexes."""

    def __init__(self, text: str) -> None:
        self.text = text
        # Both replacements keep the length, so that a span also fits the text as it was given.
        joined = _HYPHENATION.sub(lambda hyphen: SOFT_HYPHEN * len(hyphen[0]), text)
        self._unwrapped = _WRAP.sub(lambda wrap: " " * len(wrap[0]), joined)
        self.spans = list(_sentences(self._unwrapped))
        # All of a long page's terms would take a hundred times its size.
        self._terms_of = lru_cache(_KEPT_SENTENCES)(terms_of)
        self.places: dict[str, list[int]] = {}
        """The sentences in which each key occurs."""
        for index in range(len(self.spans)):
            for key in self.keys(index):
                self.places.setdefault(key, []).append(index)
        self.source_starts = [0]
        """The first sentence of each source. Only a joined page has more than one."""

    @staticmethod
    def join(pages: Sequence["Page"]) -> "Page":
        """Put several sources together as one page, without preparing them again."""
        if len(pages) == 1:
            return pages[0]
        whole, offset = Page(""), 0
        whole.text = SEPARATOR.join(page.text for page in pages)
        whole._unwrapped = SEPARATOR.join(page._unwrapped for page in pages)
        whole.source_starts = []
        for page in pages:
            first = len(whole.spans)
            whole.source_starts.append(first)
            whole.spans += [(start + offset, end + offset) for start, end in page.spans]
            for key, indexes in page.places.items():
                whole.places.setdefault(key, []).extend(first + index for index in indexes)
            offset += len(page.text) + len(SEPARATOR)
        return whole

    def source_start(self, index: int) -> int:
        """Return the first sentence of the source that a sentence is from."""
        return self.source_starts[bisect(self.source_starts, index) - 1]

    def terms(self, index: int) -> list[Term]:
        """Return a sentence's terms."""
        return self._terms_of(self._unwrapped[slice(*self.spans[index])])

    def keys(self, *indexes: int) -> set[str]:
        """Return the keys of some sentences."""
        return {term.key for index in indexes for term in self.terms(index)}

    def weights(self, terms: Iterable[Term]) -> dict[str, float]:
        """Weigh terms by their rarity: one that is all over the page says little about where to look."""
        count = len(self.spans) + 1
        return {term.key: math.log(1 + count / (len(self.places.get(term.key, ())) + 1)) for term in terms}

    def best(self, weights: Weights, count: int) -> list[int]:
        """Return up to `count` matching sentences, best first; of equals, the shortest."""
        sums: dict[int, float] = defaultdict(float)
        for key, weight in weights.items():
            for index in self.places.get(key, ()):
                sums[index] += weight
        return heapq.nsmallest(count, sums, lambda index: (-sums[index], len(self.slice(index)), index))

    def cover(self, weights: Weights, count: int, first: int | None = None) -> list[int]:
        """Like `best`, but each sentence is chosen for the terms that those before it lack."""
        chosen = self.best(weights, 1) if first is None else [first]
        while 0 < len(chosen) < count:
            found = self.keys(chosen[-1])
            weights = {key: weight for key, weight in weights.items() if key not in found}
            if not (best := self.best(weights, 1)):
                break
            chosen += best
        return chosen

    def slice(self, first: int, last: int | None = None) -> str:
        """Return one sentence, or the text from one to another, both included."""
        return self.text[self.spans[first][0] : self.spans[first if last is None else last][1]]


def dehyphenate(text: str) -> str:
    """Join the words that were broken at a line's end."""
    return _HYPHENATION.sub("", text)


def _sentences(text: str) -> Iterator[Span]:
    for line in re.finditer(r"[^\r\n]+", text):
        for span in sentence_spans(text, *line.span()):
            yield from (piece.span() for piece in _PIECE.finditer(text, *span))
