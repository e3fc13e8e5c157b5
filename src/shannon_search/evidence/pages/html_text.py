"""The text of an HTML page, in bounded time and memory."""

import re
import time
import warnings
from collections.abc import Mapping
from html import unescape

import lxml.etree  # type: ignore[import-untyped]

with warnings.catch_warnings():
    # trafilatura's downloader, which is never used here, looks for an optional package.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    import trafilatura

MAX_NODES = 40_000
MAX_CHARACTERS = 500_000
"""trafilatura keeps several trees of a page and cannot be stopped, so it gets none with more than these."""

_CHUNK = 65_536
_UNSEEN = frozenset({"script", "style", "template", "svg", "noscript", "nav", "footer"})
_CELLS = frozenset({"td", "th"})
_BLOCKS = re.compile(r"h[1-6r]|p|br|div|li|d[dt]|tr|title|caption|pre|section|article|blockquote|option")
# On a short page trafilatura falls back to all the text, with its menus and its pleas for JavaScript.
_NEVER_CONTENT = (
    "//nav | //footer | //*[@role='navigation' or @role='contentinfo']"
    " | //noscript[string-length(normalize-space()) < 500]"
)
_SUPERSCRIPT = re.compile(r"<sup\b[^<>]*>((?:(?!</?sup).){0,500})</sup>", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(r"<[^<>]*>")
_SPACE = re.compile(r"\s{2,}|[^\S ]")
_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_NOTE_AFTER_DIGIT = re.compile(r"(?<=\d)(?=<(?:a|sub|small)\b[^<>]*>\d)", re.IGNORECASE)


def html_text(html: str, deadline: float) -> tuple[str, list[str]]:
    """Return the main text, or all the text of a very large page, and the title and first heading."""
    html = _NOTE_AFTER_DIGIT.sub(" ", _SUPERSCRIPT.sub(_mark_superscript, html))
    outline = _Outline()
    parser = lxml.etree.HTMLParser(target=outline, huge_tree=True)
    for start in range(0, len(html) + 1, _CHUNK):
        if time.monotonic() > deadline:
            raise TimeoutError
        parser.feed(html[start : start + _CHUNK])
    text = parser.close()
    if outline.nodes <= MAX_NODES and len(text) <= MAX_CHARACTERS:
        text = _article(html)
    return text, list(outline.headings.values())


def _article(html: str) -> str:
    if (tree := trafilatura.load_html(html)) is None:
        return ""
    # On a short page trafilatura would break the line at each of these.
    lxml.etree.strip_tags(tree, "b", "i", "em", "strong", "sub", "sup")
    return trafilatura.extract(tree, include_comments=False, prune_xpath=_NEVER_CONTENT) or ""


def _mark_superscript(superscript: re.Match[str]) -> str:
    """Keep a footnote's number or an exponent apart from the number before it."""
    text = unescape(_TAG.sub("", superscript[1]))
    return text.translate(_RAISED) if re.fullmatch(r"[\d\s,+−–-]+", text) else superscript[0]


def _span(value: str | None) -> int:
    return int(digits[0]) if value and (digits := re.search(r"[1-9]\d{0,5}", value)) else 1


class _Outline:
    """A parser's target that keeps a page's size, headings and visible text, and builds no tree."""

    def __init__(self) -> None:
        self.nodes = 0
        self.headings: dict[str, str] = {}
        self._lines: list[str] = []
        self._line: list[str] = []
        self._unseen = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        # trafilatura fills in every place that a cell spans.
        self.nodes += len(attributes) + _span(attributes.get("colspan")) * _span(attributes.get("rowspan"))
        self._unseen += tag in _UNSEEN
        if _BLOCKS.fullmatch(tag):
            self._end_line()
        elif tag in _CELLS:
            self.data(" | ")

    def end(self, tag: str) -> None:
        self._unseen -= tag in _UNSEEN
        if _BLOCKS.fullmatch(tag) and (line := self._end_line()) and tag in ("title", "h1"):
            self.headings.setdefault(tag, line)

    def data(self, text: str) -> None:
        if not self._unseen:
            self._line.append(_SPACE.sub(" ", text))

    def close(self) -> str:
        self._end_line()
        return "\n".join(self._lines)

    def _end_line(self) -> str:
        line = "".join(self._line).strip()
        self._line.clear()
        if line:
            self._lines.append(line)
        return line
