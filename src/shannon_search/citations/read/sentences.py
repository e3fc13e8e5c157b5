"""Sentence boundaries, in any script and in linear time."""

import re
from collections.abc import Iterator

import sentencex

Span = tuple[int, int]

MAX_SENTENCE = 4000
"""The splitter slows down and misses boundaries on long input, so it sees this much at a time."""

# The splitter takes a full stop before a digit for a decimal point, which these never are.
_BEFORE_A_DIGIT = re.compile(r"[。！？][”’」』）]*+\s*+(?=\d)")
# It takes these words for abbreviations, which they are not before a new sentence.
_AFTER_A_WORD = re.compile(r"\.(?:(?<=\b(?:May|art|ill|fig)\.)|(?<=\bno\.)) ++(?=[A-Z][a-z])")


def sentence_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield the sentences of one line or block, `text[start:end]`, without the space around them."""
    while start < end:
        window = text[start : min(end, start + MAX_SENTENCE)]
        safe = window.encode("utf-8", "replace").decode()  # the splitter raises on a lone surrogate
        cuts = [found["start_index"] for found in sentencex.get_sentence_boundaries("en", safe)][1:]
        missed = [
            *_AFTER_A_WORD.finditer(window),
            *([] if window.isascii() else _BEFORE_A_DIGIT.finditer(window)),
        ]
        if missed:
            cuts = sorted({*cuts, *(found.end() for found in missed)})
        if start + len(window) == end:
            cuts.append(len(window))
        elif not cuts or cuts[-1] < MAX_SENTENCE // 8:
            cuts.append(window.rfind(" ", MAX_SENTENCE // 2) + 1 or len(window))
        left = 0
        for right in cuts:
            sentence = window[left:right]
            if stripped := sentence.lstrip():
                first = start + right - len(stripped)
                yield first, first + len(stripped.rstrip())
            left = right
        start += left
