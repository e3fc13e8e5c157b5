"""Finding markers such as `[1]`, `[1, 3]` and `[1-3]` in prose."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from shannon_search.citations.layout import Layout
from shannon_search.citations.sentences import Span

MAX_NUMBER = 999
"""A larger number that names no source is a year or an amount, not a marker."""
MAX_RANGE = 50
"""A wider range is a page range or a scale, unless there are that many sources."""

_RANGE = r"(\d{1,6})(?: ?[-‐‑–—~] ?(\d{1,6}))?"
_SEPARATOR = r"(?:,? and |\s?[,;，、،؛&]\s?)"
_NUMBERS = re.compile(_RANGE)
MARKER = re.compile(rf"[\[【［]\^? ?({_RANGE}(?:{_SEPARATOR}{_RANGE})*+) ?\^?\\?[\]】］]")
_BARE_URL = re.compile(r"https?://(?:[!#-'+-;=?-Z_a-z~]|\[\w*\](?=[=&/]))+(?<![.,;:!?'])")
# Dollar signs are prices more often than not, so a formula must look like one.
_FORMULA = re.compile(
    r"\$(?:\$(?=[^$]{0,200}[\\=^_])[^$]{1,2000}\$\$"
    r"|(?:[a-z][^\s$]{0,80}|(?=[a-z\\][^$\n]{0,80}[\\=^_])[^$\n]{1,200})(?<!\s)\$(?!\w))"
)
_HTML_TAG = re.compile(r"<(/?)(a|code|kbd|pre|samp)(?:\s[^<>]*)?>", re.IGNORECASE)

OPAQUE = "Z"
"""Stands for each character of code or a link: to the sentence splitter, one long name."""


class Marker(NamedTuple):
    """A marker's place in the text, and the numbers in it."""

    start: int
    end: int
    numbers: tuple[int, ...]


def is_bracketed(span: str) -> bool:
    """Whether an annotated span is in brackets, as `[1, p. 4]` is."""
    return span[0] + span[-1] in ("[]", "()", "【】", "［］", "（）", "<>", "{}")


def is_sign(span: str) -> bool:
    """Whether an annotated span is a marker of some form, such as `†`, rather than the statement itself."""
    return is_bracketed(span) or (len(span) <= 12 and sum(map(str.isalpha, span)) <= 1)


def masked(text: str, spans: Iterable[Span], filler: str) -> str:
    """Overwrite `spans`, which are sorted and may overlap, keeping every offset."""
    parts: list[str] = []
    done = 0
    for start, end in spans:
        if end > done:
            start = max(start, done)
            parts += text[done:start], filler * (end - start)
            done = end
    return "".join(parts) + text[done:]


def literal_spans(text: str, layout: Layout) -> list[Span]:
    """Return the code, formulas and links, in which brackets are never markers."""
    spans = sorted(layout.code + [(link.start, link.end) for link in layout.links])
    if "<" in text or "://" in text or "$" in text:
        rest = masked(text, spans, " ")
        spans += _html_elements(rest)
        spans += (found.span() for pattern in (_BARE_URL, _FORMULA) for found in pattern.finditer(rest))
        spans.sort()
    return spans


def _html_elements(text: str) -> Iterator[Span]:
    opened: dict[str, int] = {}
    for tag in _HTML_TAG.finditer(text):
        name = tag[2].lower()
        if not tag[1]:
            opened[name] = tag.start()
        elif name in opened:
            start = opened.pop(name)
            if name == "pre" or text.find("\n\n", start, tag.end()) < 0:
                yield start, tag.end()


def find_markers(prose: str, layout: Layout, known: Collection[int]) -> list[Marker]:
    """Find the markers in `prose`, the text with its literal spans masked. `known` are the source numbers."""
    markers = []
    for block in layout.blocks:
        for line_start, line_end in block.lines:
            for found in MARKER.finditer(prose, line_start, line_end):
                start, end = found.span()
                if start == line_start and prose.startswith("[^", start) and prose.startswith(":", end):
                    continue  # the definition of a footnote
                if numbers := _numbers_in(found[1], known):
                    escaped = start > line_start and prose[start - 1] == "\\"
                    markers.append(Marker(start - escaped, end, numbers))
    return markers


def _numbers_in(marker: str, known: Collection[int]) -> tuple[int, ...]:
    """Return the numbers that `marker` names; none if one of them shows that it is no marker."""
    if marker.isdecimal() and int(marker) in known:
        return (int(marker),)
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
