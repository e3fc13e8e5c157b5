"""Finding and rewriting markers such as `[1]`, `[1, 3]`, `[1-3]`, `[Source 1]` and `[1, p. 4]`."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from shannon_search.citations.read.sentences import Span

MAX_NUMBER = 999
"""A larger number that names no source is a year or an amount, not a marker."""
MAX_RANGE = 50
"""A wider range is a page range or a scale, unless there are that many sources."""
MAX_LOCATOR = 40
"""More characters than this after a number are a remark, not a place such as "p. 14"."""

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

# A locator names a place in a source. The way it opens tells it from the rest of `[1, n - 1]` or `[1, None]`.
_LETTER = r"[^\W\d_]"
# A letter from U+0400 to U+FFFF, given by what it is not: `re` is slow to compile so wide a range.
_NO_FORMULA_LETTER = r"[^\W\d_\x00-\u03ff\U00010000-\U0010ffff]"
_AFTER_A_PAGE_NUMBER = "|".join(
    [
        r":\d\d",  # 12:30
        rf"\. ?{_LETTER}| {_LETTER}++\.|{_LETTER}{{2}} {_LETTER}",  # 14. oldal, 14 p., 3rd paragraph
        rf" ?{_NO_FORMULA_LETTER}|(?!{_CLOSER})\\u",  # 14頁, also as JSON escapes it
    ]
)
_OPENS_A_LOCATOR = "|".join(
    [
        "[§¶“„«]",
        rf"{_LETTER}++(?:[.°]? ?\d|\. {_LETTER})",  # p. 14, Table 2, p. iv
        rf"{_LETTER}{{2,}}+ {_LETTER}",  # Appendix B
        rf"(?![a-z]){_LETTER}(?![A-Z]){_LETTER}{{5}}",  # Abstract
        _NO_FORMULA_LETTER,  # any word in a script that formulas do not use
        rf"{_RANGE}(?:{_AFTER_A_PAGE_NUMBER})",
    ]
)
_LOCATOR = rf"""[,，、،] ?(?={_OPENS_A_LOCATOR})[^][【】［］\\\r\n"`;；?†^=*<>{{}}|$]{{1,{MAX_LOCATOR}}}+"""

_LIST = rf"{_RANGE}(?:{_SEPARATOR}{_LABEL}?{_RANGE}(?!{_AFTER_A_PAGE_NUMBER}))*+"
_BRACKET = rf"(?:\[|【|［|{_OPENER})"
_BEFORE_THE_NUMBERS = rf"\^?+ ?+(?:(?=\d)|{_LABEL})"
_AFTER_THE_NUMBERS = rf"(?:\]|{_CLOSER}|(?:†[^\[\]【】\n]{{0,80}})? ?\^?\\?[\]】］])"
_AFTER_THE_BRACKET = (
    rf"{_BEFORE_THE_NUMBERS}"
    rf"(?P<numbers>\d{{1,6}}+(?=\])|{_LIST}\??+(?:{_LOCATOR}(?:[;；] ?{_LABEL}?{_LIST}\??+)?+)*+)"
    rf"{_AFTER_THE_NUMBERS}"
)
MARKER = re.compile(_BRACKET + _AFTER_THE_BRACKET)
_ASCII_MARKER = re.compile(rf"\[{_AFTER_THE_BRACKET}")  # `re` skips ahead to one fixed character much faster

# These take apart what is known to be a marker. It was found with its code and escapes masked.
_KNOWN_MARKER = re.compile(rf"{_BRACKET}{_BEFORE_THE_NUMBERS}(?P<numbers>.+?){_AFTER_THE_NUMBERS}")
_PART = re.compile(rf"(?P<list>{_LIST})\??+(?P<locator>[,，、،][^;；]++)?+")


class Marker(NamedTuple):
    """A marker's place in the text, and the numbers in it. One in doubt, such as `[7?]`, has none."""

    start: int
    end: int
    numbers: tuple[int, ...]


def is_bracketed(span: str) -> bool:
    """Whether an annotated span is in brackets, as `(1)` is."""
    return span[0] + span[-1] in ("[]", "()", "【】", "［］", "（）", "<>", "{}")


def is_sign(span: str) -> bool:
    """Whether an annotated span is a marker of some form, such as `†`, rather than the statement itself."""
    return is_bracketed(span) or (len(span) <= 12 and sum(map(str.isalpha, span)) <= 1)


def find_markers(prose: str, lines: Iterable[Span], known: Collection[int]) -> list[Marker]:
    """Find the markers on `lines` of `prose`, whose literals are masked. `known` are the source numbers."""
    pattern = MARKER if "【" in prose or "［" in prose or "\\" in prose else _ASCII_MARKER
    markers = []
    for line_start, line_end in lines:
        for found in pattern.finditer(prose, line_start, line_end):
            listed = found["numbers"]
            doubt = "?" in listed
            if listed.isdecimal() and int(listed) in known:  # by far the most frequent
                numbers: tuple[int, ...] = (int(listed),)
            else:
                numbers = () if doubt else _numbers_in(listed, known)
            if numbers or doubt:
                start, end = found.span()
                escaped = prose[start - 1] == "\\" and start > line_start
                markers.append(Marker(start - escaped, end, numbers))
    return markers


def _numbers_in(marker: str, known: Collection[int]) -> tuple[int, ...]:
    """Return the numbers that `marker` names; none if one of them shows that it is no marker."""
    numbers: dict[int, None] = {}
    listed = ",".join(part["list"] for part in _PART.finditer(marker))
    for first, last in _NUMBERS.findall(listed):
        low, high = int(first), int(last or first)
        if not 0 <= high - low < max(MAX_RANGE, len(known)):
            return ()
        for number in range(low, high + 1):
            if number not in known and not 1 <= number <= MAX_NUMBER:
                return ()
            numbers[number] = None
    return tuple(numbers)


def find_locators(marker: str) -> dict[int, str]:
    """Return each locator of `marker`, with its comma, under the number that it follows."""
    locators: dict[int, str] = {}
    for part in _find_parts(marker) if _KNOWN_MARKER.fullmatch(marker.removeprefix("\\")) else ():
        if part["locator"]:
            number = int(re.findall(r"\d+", part["list"])[-1])
            locators[number] = locators.get(number, "") + part["locator"].rstrip()
    return locators


def with_numbers(marker: str, numbers: Sequence[int]) -> str:
    """Return `marker` for other sources, in its own form: unlike `【1】(above)`, `[1](above)` is a link."""
    start, end = _numbers_span(marker)
    return f"{marker[:start]}{', '.join(map(str, numbers))}{marker[end:]}"


def renumber_marker(marker: str, new_number: Callable[[int], int | None]) -> str:
    """Return `marker` with its sources' new numbers, each with its locator. Return "" if none has one."""
    start, end = _numbers_span(marker)
    locators = find_locators(marker)
    listed: dict[int, str] = {}
    for old in dict.fromkeys(number for part in _find_parts(marker) for number in _expand(part["list"])):
        if (new := new_number(old)) is not None:
            listed[new] = listed.get(new, "") + locators.get(old, "")
    separator = "; " if any(listed.values()) else ", "
    numbers = separator.join(f"{number}{locator}" for number, locator in listed.items())
    return f"{marker[:start]}{numbers}{marker[end:]}" if numbers else ""


def in_doubt(marker: str) -> str:
    """Return `marker` as `[7?]`, which names no source in any numbering."""
    for part in reversed(_find_parts(marker)):
        marker = f"{marker[: part.end('list')]}?{marker[part.end('list') :]}"
    return marker


def _find_parts(marker: str) -> list[re.Match[str]]:
    """Split `[1, p. 4; 2, 3]` after each locator."""
    return list(_PART.finditer(marker, *_numbers_span(marker)))


def _expand(listed: str) -> list[int]:
    ranges = _NUMBERS.findall(listed)
    return [number for first, last in ranges for number in range(int(first), int(last or first) + 1)]


def _numbers_span(marker: str) -> Span:
    if found := _KNOWN_MARKER.search(marker):
        return found.span("numbers")
    return 0, len(marker.rstrip(".)"))  # the number of a list item
