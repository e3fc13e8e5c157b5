"""Sentence boundaries, in any script and in linear time."""

import re
from collections.abc import Iterator
from functools import lru_cache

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
# It ends a sentence inside "ASP.NET". Only Thai, Lao, Chinese and Japanese need no space after a full stop.
_NO_SPACE_AFTER = re.compile(r"\.[^\u0e00-\u0eff\u3040-\u9fff]")
# It knows the abbreviations of one language at a time, so the words around a full stop are looked at again.
_WORD_BEFORE = re.compile(r"(?<!\w)(\w{1,12})\.\s++$")
_WORD_AFTER = re.compile(r"[^\W\d_]{1,12}")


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
    starts = {start for start in found if not _goes_on(text, start)}
    starts.update(stop.end() for stop in _AFTER_A_WORD.finditer(text))
    if not text.isascii():
        starts.update(stop.end() for stop in _BEFORE_A_DIGIT.finditer(text))
    return sorted(starts)


def _goes_on(text: str, start: int) -> bool:
    """Whether the full stop before `start` ends no sentence, although it would in English."""
    if _NO_SPACE_AFTER.match(text, start - 1):
        return True
    if not (found := _WORD_BEFORE.search(text, max(start - 20, 0), start)):
        return False
    word = found[1]
    if len(word) <= 3 and text[start : start + 2].islower():
        return True
    if not word.isdigit():
        return _joins(word, "Name")
    month = _WORD_AFTER.match(text, start)  # as in "9. Juni"
    return len(word) <= 2 and month is not None and _joins(word, month[0])


@lru_cache(maxsize=4096)
def _joins(word: str, following: str) -> bool:
    """Whether another language's rules keep two words in one sentence, where the English rules do not.

    A sentence is too short to tell its language for certain, so several languages are asked. None is asked
    where its abbreviations are common at the end of an English sentence: "ago", "USA", "Cup", "Pro".
    """
    languages = ["bg", "ru", "uk"]
    languages += ["es"] if word.isupper() else ["de", "fr", "pt"]
    if word.islower():
        languages.append("pl")
    sample = f"so {word}. {following}"
    return len(sentencex.segment("en", sample)) > 1 and any(
        len(sentencex.segment(language, sample)) == 1 for language in languages
    )
