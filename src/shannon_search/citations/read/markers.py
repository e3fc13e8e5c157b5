"""Finding and rewriting markers such as `[1]`, `[1, 3]`, `[1-3]` and `[Source 1]`."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from shannon_search.citations.read.sentences import Span

MAX_NUMBER = 999
"""A larger number that names no source is a year or an amount, not a marker."""
MAX_RANGE = 50
"""A wider range is a page range or a scale, unless there are that many sources."""

SOURCE_WORDS = (
    r"sources?|references?|références?|referencias?|referências?|citations?|quellen?|fuentes?|font(?:es?|i)"
    r"|bron(?:nen)?|käll(?:a|or)|kilder?|źródł[oa]|zdroje?|kaynak(?:lar|ça)?|sumber|nguồn|источники?|джерел[оа]"
    r"|πηγ(?:ή|ές)|المصدر|المصادر|المراجع|منابع|מקורות|स्रोत|संदर्भ|来源|來源|引用|出典|출처"
)
"""What a source is called, as alternatives of a pattern that ignores case."""

_LABEL = rf"(?i:(?:{SOURCE_WORDS}|cite|refs?\.?|src|doc(?:ument)?s?|web) ?[:：#_]? ?)"
_NUMBERS = re.compile(r"(\d{1,6})(?: ?[-‐‑–—~] ?(\d{1,6}))?")
_RANGE = r"\d{1,6}+(?: ?[-‐‑–—~] ?\d{1,6}+)?+"
_SEPARATOR = r"(?:,? and |\s?[,;，、،؛&]\s?)"
_OPENER, _CLOSER = r"\\u(?:3010|ff3b|FF3B)", r"\\u(?:3011|ff3d|FF3D)"
ESCAPED_BRACKET = re.compile(f"{_OPENER}|{_CLOSER}")
"""A wide bracket as JSON writes it in ASCII."""
_AFTER_THE_BRACKET = (
    rf"\^?+ ?+(?:(?=\d)|{_LABEL})(?P<numbers>\d{{1,6}}+(?=\])|{_RANGE}(?:{_SEPARATOR}{_LABEL}?{_RANGE})*+)"
    rf"(?P<doubt>\?)?+(?:\]|{_CLOSER}|(?:†[^\[\]【】\n]{{0,80}})? ?\^?\\?[\]】］])"
)
MARKER = re.compile(rf"(?:\[|【|［|{_OPENER}){_AFTER_THE_BRACKET}")
_ASCII_MARKER = re.compile(rf"\[{_AFTER_THE_BRACKET}")  # `re` skips ahead to one fixed character much faster


class Marker(NamedTuple):
    """A marker's place in the text, and the numbers in it. One in doubt, such as `[7?]`, has none."""

    start: int
    end: int
    numbers: tuple[int, ...]


def is_bracketed(span: str) -> bool:
    """Whether an annotated span is in brackets, as `[1, p. 4]` is."""
    return span[0] + span[-1] in ("[]", "()", "【】", "［］", "（）", "<>", "{}")


def is_sign(span: str) -> bool:
    """Whether an annotated span is a marker of some form, such as `†`, rather than the statement itself."""
    return is_bracketed(span) or (len(span) <= 12 and sum(map(str.isalpha, span)) <= 1)


def find_markers(prose: str, lines: Iterable[Span], known: Collection[int]) -> list[Marker]:
    """Find the markers on `lines` of `prose`, whose literals are masked. `known` are the source numbers."""
    pattern = MARKER if "【" in prose or "［" in prose or "\\" in prose else _ASCII_MARKER
    single = {str(number): (number,) for number in known}
    markers = []
    for line_start, line_end in lines:
        for found in pattern.finditer(prose, line_start, line_end):
            listed, doubt = found.groups()
            numbers = () if doubt else single.get(listed) or _numbers_in(listed, known)
            if numbers or doubt:
                start, end = found.span()
                escaped = prose[start - 1] == "\\" and start > line_start
                markers.append(Marker(start - escaped, end, numbers))
    return markers


def _numbers_in(marker: str, known: Collection[int]) -> tuple[int, ...]:
    """Return the numbers that `marker` names; none if one of them shows that it is no marker."""
    numbers: dict[int, None] = {}
    for first, last in _NUMBERS.findall(marker):
        low, high = int(first), int(last or first)
        if not 0 <= high - low < max(MAX_RANGE, len(known)):
            return ()
        for number in range(low, high + 1):
            if number not in known and not 1 <= number <= MAX_NUMBER:
                return ()
            numbers[number] = None
    return tuple(numbers)


def with_numbers(marker: str, numbers: Sequence[int]) -> str:
    """Return `marker` with other numbers, in its own form: unlike `【1】(above)`, `[1](above)` is a link."""
    start, end = _numbers_span(marker)
    return f"{marker[:start]}{', '.join(map(str, numbers))}{marker[end:]}"


def in_doubt(marker: str) -> str:
    """Return `marker` as `[7?]`, which names no source in any numbering."""
    _, end = _numbers_span(marker)
    return f"{marker[:end]}?{marker[end:]}"


def _numbers_span(marker: str) -> Span:
    if found := MARKER.search(marker):
        return found.span("numbers")
    return 0, len(marker.rstrip(".)"))  # the number of a list item
