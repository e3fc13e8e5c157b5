"""Sentence boundaries, in any script and in linear time."""

import re
from collections.abc import Iterator

import sentencex

Span = tuple[int, int]

MAX_SENTENCE = 4000
"""The splitter slows down and misses boundaries on long input, so it sees this much at a time."""

# Every correction of the splitter is here.
# It takes "(a)" for a list's bullet, and would begin a sentence there.
_LIKE_A_BULLET = re.compile(r"\(\w{1,3}\)")
# It takes a full stop before a digit for a decimal point, which these never are.
_BEFORE_A_DIGIT = re.compile(r"[。！？][”’」』）]*+\s*+(?=\d)")
# It takes these words for abbreviations, which they are not before a new sentence.
_AFTER_A_WORD = re.compile(r"\.(?:(?<=\b(?:May|art|ill|fig)\.)|(?<=\bno\.)) ++(?=[A-Z][a-z])")
# It knows English abbreviations only. Lower case after a short word shows the others.
_SHORT_WORD = re.compile(r"(?<!\w)\w{1,3}\.\s*+$")


def sentence_spans(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield the sentences of one line or block, `text[start:end]`, without the space around them."""
    while start < end:
        window = text[start : min(end, start + MAX_SENTENCE)]
        cuts = _find_starts(window)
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


def _find_starts(text: str) -> list[int]:
    """Return where each sentence but the first starts."""
    safe = text.encode("utf-8", "replace").decode()  # the splitter raises on a lone surrogate
    safe = _LIKE_A_BULLET.sub(lambda found: "Z" * len(found[0]), safe)
    found = [sentence["start_index"] for sentence in sentencex.get_sentence_boundaries("en", safe)][1:]
    starts = {
        start
        for start in found
        if not (text[start : start + 2].islower() and _SHORT_WORD.search(text, max(start - 20, 0), start))
    }
    starts.update(stop.end() for stop in _AFTER_A_WORD.finditer(text))
    if not text.isascii():
        starts.update(stop.end() for stop in _BEFORE_A_DIGIT.finditer(text))
    return sorted(starts)
