"""Where the prose, the code and the links of a Markdown text lie."""

import re
from typing import Any, NamedTuple

import pyromark

from shannon_search.citations.sentences import Span

MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH)

_INLINE = frozenset({"Emphasis", "Strong", "Strikethrough", "Link", "Image", "TableCell"})
_ONLY_MARKERS = re.compile(r"!?(?:\[\^?\d[\d ,;^-]*\])+")
_HTML_OPENER = re.compile(r"<(?<!\]\(<)(?!https?://[^\s<>]*>)")


class Block(NamedTuple):
    """A paragraph, heading, list item or table row, without its bullet or other prefix."""

    lines: list[Span]
    is_table_row: bool = False


class Link(NamedTuple):
    """A link or an image, in any of Markdown's forms."""

    start: int
    end: int
    label: Span
    url: str


class Layout(NamedTuple):
    """The parts of a text, each list in text order."""

    blocks: list[Block]
    code: list[Span]
    links: list[Link]


def layout_of(text: str) -> Layout:
    """Parse `text`, reading raw HTML as the plain text that rendering makes of it."""
    # The parser counts bytes. With one stand-in for each other character, those are string offsets.
    source = _HTML_OPENER.sub("?", text.encode("ascii", "replace").decode())
    if "](" not in source and "]:" not in source:
        source = source.replace("[", "?").replace("]", "?")  # there is no link, and each bracket is an event
    layout = Layout([], [], [])
    lines: list[Span] = []
    open_links: list[tuple[int, str]] = []
    first = last = -1  # of the line being read
    taken_whole = None

    event: Any
    tag: Any
    detail: Any
    for event, span in MARKDOWN.events_with_range(source):
        start, end = span["start"], span["end"]
        kind, tag = (event, None) if type(event) is str else event.popitem()
        if kind in ("Start", "End"):
            tag, detail = (tag, None) if type(tag) is str else tag.popitem()
            if tag not in _INLINE:
                if first >= 0 and not taken_whole:
                    lines.append((first, last))
                if lines:
                    layout.blocks.append(Block(lines))
                lines, first = [], -1
                taken_whole = (
                    tag if kind == "Start" and tag in ("CodeBlock", "TableHead", "TableRow") else None
                )
                if taken_whole == "CodeBlock":
                    layout.code.append((start, end))
                elif taken_whole:
                    layout.blocks.append(Block([_without_outer_pipes(text, start, end)], is_table_row=True))
                continue
            if tag in ("Link", "Image"):
                if kind == "Start":
                    open_links.append((start + (2 if tag == "Image" else 1), detail["dest_url"]))
                else:
                    label_start, url = open_links.pop()
                    if not open_links and not _is_marker(text, start, end):
                        layout.links.append(Link(start, end, (label_start, max(label_start, last)), url))
            if kind == "Start":
                end = start
        elif kind == "Code":
            layout.code.append((start, end))
        elif kind in ("SoftBreak", "HardBreak", "Rule"):
            if first >= 0:
                lines.append((first, last))
            first = -1
            continue
        if first < 0:
            first = start - 1 if start and source[start - 1] == "\\" else start
        last = end
    return layout


def _is_marker(text: str, start: int, end: int) -> bool:
    """Unlike a reader, Markdown sees a link in "[1](2023)", and in "[1]" above "[1]: https://..."."""
    if not (markers := _ONLY_MARKERS.match(text, start, end)):
        return False
    aside = text[markers.end() : end]
    return not aside or aside[1:-1].isdecimal() or not (aside.isascii() or "/" in aside)


def _without_outer_pipes(text: str, start: int, end: int) -> Span:
    row = text[start:end]
    return end - len(row.lstrip("| \t")), start + len(row.rstrip("| \t\r\n"))
