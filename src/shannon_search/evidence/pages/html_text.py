"""The text of an HTML page, in bounded time and memory."""

import io
import re
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from html import unescape

import lxml.etree  # type: ignore[import-untyped]

from shannon_search.evidence.pages.visibility import Visibility

with warnings.catch_warnings():
    # trafilatura's downloader, which is never used here, looks for an optional package.
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")
    import trafilatura

MAX_NODES = 40_000
MAX_CHARACTERS = 500_000
"""trafilatura keeps several trees of a page and cannot be stopped, so it gets none with more than these."""
_MAX_WIDTH = 2000
_MAX_DEPTH = 100
"""Nor does it get a page this wide or deep. The time to build and prune a tree grows with the square of a
tag's attributes, of a block's elements (such as a row's cells) and of the nesting."""
_MOSTLY_HIDDEN = 6
_MIN_HIDDEN_PAGE = 1000
"""A page that hides this many characters, and six times what it shows, waits for a script to reveal it."""

_CHUNK = 65_536
_UNSEEN = frozenset({"script", "style", "template", "svg", "noscript", "nav", "footer"})
_CELLS = frozenset({"td", "th"})
_SUBHEADINGS = frozenset({"h2", "h3", "h4", "h5", "h6"})
_LINES = _SUBHEADINGS | {"h1", "p", "dt", "title", "caption", "summary", "option"}
_BLOCKS = _LINES | {"hr", "br", "div", "li", "dd", "tr", "pre", "section", "article", "blockquote", "details"}
# On a short page trafilatura falls back to all the text, with its menus and its pleas for JavaScript.
_NEVER_CONTENT = (
    "//nav | //footer | //*[@role='navigation' or @role='contentinfo']"
    " | //noscript[string-length(normalize-space()) < 500]"
)
_COLLAPSED_CLASS = re.compile(r"hid(?:e|den)|expand|slide|button")
"""Classes that are usual on panels and controls, and for which trafilatura would discard them."""
_SUPERSCRIPT = re.compile(r"<sup\b[^<>]*>((?:(?!</?sup).){0,500})</sup>", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(r"<[^<>]*>")
_SPACE = re.compile(r"\s{2,}|[^\S ]")
_RAISED = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_NOTE_AFTER_DIGIT = re.compile(r"(?<=\d)(?=<(?:a|sub|small)\b[^<>]*>\d)", re.IGNORECASE)


def html_text(html: str, deadline: float) -> tuple[str, list[str]]:
    """Return the main text, or all the text of a very large page, and the title and first heading."""
    html = _NOTE_AFTER_DIGIT.sub(" ", _SUPERSCRIPT.sub(_mark_superscript, html))
    outline = _read_outline(html, Visibility(html), deadline)
    show_hidden = outline.hidden_characters > max(_MIN_HIDDEN_PAGE, _MOSTLY_HIDDEN * len(outline.text))
    if show_hidden:
        outline = _read_outline(html, Visibility(html, show_hidden=True), deadline)
    text = outline.text
    if outline.size.fits_a_tree and len(text) <= MAX_CHARACTERS:
        text = _article(html, Visibility(html, show_hidden=show_hidden))
    return text, list(outline.headings.values())


def _read_outline(html: str, visibility: Visibility, deadline: float) -> "_Outline":
    outline = _Outline(visibility)
    parser = lxml.etree.HTMLParser(target=outline, huge_tree=True)
    for start in range(0, len(html) + 1, _CHUNK):
        if time.monotonic() > deadline:
            raise TimeoutError
        parser.feed(html[start : start + _CHUNK])
    parser.close()
    return outline


def _article(html: str, visibility: Visibility) -> str:
    if (tree := trafilatura.load_html(html)) is None:
        return ""
    _apply_visibility(tree, visibility)
    # On a short page trafilatura would break the line at each of these.
    lxml.etree.strip_tags(tree, "b", "i", "em", "strong", "sub", "sup")
    return trafilatura.extract(tree, include_comments=False, prune_xpath=_NEVER_CONTENT) or ""


def _apply_visibility(tree: lxml.etree._Element, visibility: Visibility) -> None:
    """Empty what is hidden or struck out, and make panels and their controls look like any other text."""
    parts, is_in_panel = [], [False]
    for event, element in lxml.etree.iterwalk(tree, ("start", "end"), tag="*"):
        if event == "end":
            visibility.end()
            is_in_panel.pop()
            continue
        part = visibility.start(element.tag, element.attrib)
        is_in_panel.append(is_in_panel[-1] or part == "panel")
        if part != "plain" or (is_in_panel[-1] and element.tag == "div"):
            parts.append((element, part))
    for element, part in parts:
        if part in ("hidden", "struck"):
            element.clear(keep_tail=True)
            if element.tag not in _CELLS and element.tag not in _BLOCKS:  # these still separate words
                element.tag = "b"  # which is stripped next
            continue
        for name in "hidden", "aria-hidden", "style":
            element.attrib.pop(name, None)
        classes = filter(str.isprintable, element.get("class", "").split())  # lxml refuses to set others
        element.set("class", " ".join(name for name in classes if not _COLLAPSED_CLASS.search(name)))
        if element.tag in ("button", "div", "details", "summary"):
            element.tag = _choose_text_tag(element)
        if part == "control":  # outside an <article>, trafilatura would drop an FAQ's question as a heading
            for heading in element.iterancestors(*_SUBHEADINGS):
                heading.tag = "p"


def _choose_text_tag(element: lxml.etree._Element) -> str:
    """Choose a tag whose text trafilatura keeps. It drops buttons, and often a <div> without paragraphs."""
    if any(each.tag != "br" and each.tag in _BLOCKS for each in element.iterdescendants("*")):
        return "div"
    return "span" if any(each.tag in _LINES for each in element.iterancestors()) else "p"


def _mark_superscript(superscript: re.Match[str]) -> str:
    """Keep a footnote's number or an exponent apart from the number before it."""
    text = unescape(_TAG.sub("", superscript[1]))
    return text.translate(_RAISED) if re.fullmatch(r"[\d\s,+−–-]+", text) else superscript[0]


def _span(value: str | None) -> int:
    return int(digits[0]) if value and (digits := re.search(r"[1-9]\d{0,5}", value)) else 1


@dataclass
class _Table:
    rows: int = 0
    columns: int = 0
    cells: int = 0
    cells_in_row: int = 0


class _Size:
    """Measures what a page would cost trafilatura. Call `start` and `end` for each element."""

    def __init__(self) -> None:
        self._nodes = self._depth = 0
        self._is_misshapen = False
        self._widths = [0]
        """For each open block, its elements so far, without those inside its inner blocks."""
        self._tables = [_Table()]

    @property
    def fits_a_tree(self) -> bool:
        return self._nodes <= MAX_NODES and not self._is_misshapen

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._nodes += 1 + len(attributes)
        self._depth += 1
        self._widths[-1] += 1
        if self._depth > _MAX_DEPTH or max(len(attributes), self._widths[-1]) > _MAX_WIDTH:
            self._is_misshapen = True
        if tag in _BLOCKS:
            self._widths.append(0)
        table = self._tables[-1]
        if tag == "table":
            self._tables.append(_Table())
        elif tag == "tr":
            table.rows, table.cells_in_row = table.rows + 1, 0
        elif tag in _CELLS:
            # trafilatura fills in every place that a cell spans, and each row up to the widest.
            columns = _span(attributes.get("colspan"))
            table.cells += columns
            table.cells_in_row += columns
            table.columns = max(table.columns, table.cells_in_row)
            self._nodes += columns * _span(attributes.get("rowspan")) - 1

    def end(self, tag: str) -> None:
        self._depth -= 1
        if tag in _BLOCKS:
            self._widths.pop()
        elif tag == "table":
            table = self._tables.pop()
            self._nodes += max(0, table.rows * table.columns - table.cells)


class _Outline:
    """A parser's target that keeps a page's size, headings and visible text, and builds no tree."""

    def __init__(self, visibility: Visibility) -> None:
        self.text = ""
        self.headings: dict[str, str] = {}
        self.size = _Size()
        self.hidden_characters = 0
        self._visibility = visibility
        self._states = ["shown"]
        """For each open element, whether its text is "shown", "hidden" or "never read"."""
        self._lines = io.StringIO()  # a list of a million short lines would take several times the memory
        self._line: list[str] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        attributes = attributes or {}  # lxml's own empty mapping is slow to search
        if self.size.fits_a_tree:
            self.size.start(tag, attributes)
        if tag in _BLOCKS:
            self._end_line()
        elif tag in _CELLS:
            self.data(" | ")
        part, state = self._visibility.start(tag, attributes), self._states[-1]
        if tag in _UNSEEN or part == "struck":
            state = "never read"
        elif part == "hidden" and state == "shown":
            state = "hidden"
        self._states.append(state)

    def end(self, tag: str) -> None:
        if self.size.fits_a_tree:
            self.size.end(tag)
        self._visibility.end()
        self._states.pop()
        if tag in _BLOCKS and (line := self._end_line()) and tag in ("title", "h1"):
            self.headings.setdefault(tag, line)

    def data(self, text: str) -> None:
        if self._states[-1] == "shown":
            self._line.append(_SPACE.sub(" ", text))
        elif self._states[-1] == "hidden":
            self.hidden_characters += len(text.strip())

    def close(self) -> None:
        self._end_line()
        self.text = self._lines.getvalue().removesuffix("\n")

    def _end_line(self) -> str:
        line = "".join(self._line).strip()
        self._line.clear()
        if line:
            self._lines.write(line + "\n")
        return line
