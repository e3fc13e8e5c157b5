"""Where the prose, the code and the links of a Markdown text lie."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pyromark

from shannon_search.citations.sentences import Span

MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH)

Kind = Literal["paragraph", "heading", "header", "row", "definition", "code", "rule", "json", "string"]

_INLINE = frozenset({"Emphasis", "Strong", "Strikethrough", "Link", "Image"})
_KINDS: dict[str, Kind] = {
    "Heading": "heading",
    "TableHead": "header",
    "TableRow": "row",
    "CodeBlock": "code",
}
_ALIGNMENTS = {"None": "---", "Left": ":--", "Center": ":-:", "Right": "--:"}
_ONLY_MARKERS = re.compile(r"!?(?:\[\^?\d[\d ,;^?-]*\])+")
_HTML_OPENER = re.compile(r"<(?<!\]\(<)(?<!\]: <)(?!https?://[^\s<>]*>)")
_BARE_RETURN = re.compile(r"\r(?!\n)")
_AFTER_A_FENCE = re.compile(
    r"(?m)^[ \t>]*+(?:`{3,}+|~{3,}+)[ \t]*+([\[?](?:[^\r\n\d`]{0,12})\d[^\r\n`]*+)(?=\r?$)"
)
_DEFINITION = re.compile(r"(?m)^[ \t>]*+(?:[-+*] +)?(\[\^?\d{1,6}\??\]:\s*+[^\r\n]*+)")
_BULLET = re.compile(r"\d{1,9}[.)]|[-+*]")


@dataclass(slots=True, eq=False)
class Container:
    """A list item or a quote."""

    start: int
    end: int
    sign: str
    """What opens it: a bullet, a number such as `2.`, or `>`."""
    parent: "Container | None"


@dataclass(slots=True, eq=False)
class Block:
    """A paragraph, heading, table row or the like."""

    kind: Kind
    start: int
    end: int
    lines: list[Span]
    """Its content, without any bullet or other prefix."""
    container: Container | None = None
    detail: str = ""
    """A heading's `#` signs, the line under a table's header, or the language of code."""
    cells: tuple[Span, ...] = ()


class Link(NamedTuple):
    """A link or an image, in any of Markdown's forms."""

    start: int
    end: int
    label: Span
    url: str


@dataclass(slots=True)
class Layout:
    """The parts of a text, each list in text order."""

    blocks: list[Block] = field(default_factory=list)
    code: list[Span] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)

    def prose(self) -> list[Block]:
        """Return the blocks that can hold markers."""
        return [block for block in self.blocks if block.kind not in ("code", "rule", "json")]


def masked(text: str, spans: Iterable[Span], filler: str) -> str:
    """Overwrite `spans`, which are sorted and may overlap, keeping every offset."""
    parts: list[str] = []
    done = 0
    for start, end in spans:
        if end > done:
            if start < done:
                start = done
            parts += text[done:start], filler * (end - start)
            done = end
    return "".join(parts) + text[done:]


def layout_of(text: str) -> Layout:
    """Parse `text`, reading raw HTML as the plain text that rendering makes of it."""
    # The parser counts bytes. With one stand-in for each other character, those are string offsets.
    source = _HTML_OPENER.sub("?", text.encode("ascii", "replace").decode())
    if "\r" in source:
        source = _BARE_RETURN.sub("\n", source)  # the parser takes it for a line end only in some places
    # To Markdown, a fence with a marker after it closes nothing.
    has_fences = "`" in source or "~" in source
    after_fences = [found.span(1) for found in _AFTER_A_FENCE.finditer(source)] if has_fences else []
    source = masked(source, after_fences, " ")
    definitions = [found.span(1) for found in _DEFINITION.finditer(source)] if "]:" in source else []
    if "](" not in source and "]:" not in source:
        source = source.replace("[", "?").replace("]", "?")  # there is no link, and each bracket is an event

    layout = _parsed(text, source)
    if after_fences or definitions:
        _add_unparsed(layout, "paragraph", after_fences)
        _add_unparsed(layout, "definition", definitions)
    return layout


def _parsed(text: str, source: str) -> Layout:
    layout = Layout()
    container: Container | None = None
    kind: Kind = "paragraph"
    detail = under_header = ""
    lines: list[Span] = []
    cells: list[Span] = []
    open_links: list[tuple[int, str]] = []
    first = last = -1  # of the line being read

    event: Any
    tag: Any
    about: Any
    for event, span in MARKDOWN.events_with_range(source):
        start, end = span["start"], span["end"]
        name, tag = (event, None) if type(event) is str else event.popitem()
        if name == "Start" or name == "End":
            tag, about = (tag, None) if type(tag) is str else tag.popitem()
            if tag == "TableCell":
                if name == "End":
                    cells.append((first, last) if first >= 0 else (start, start))
                first = -1
                continue
            if tag not in _INLINE:
                if first >= 0:
                    lines.append((first, last))
                if kind == "code":
                    layout.code.append((start, end))
                    layout.blocks.append(Block(kind, start, end, lines, container, detail))
                elif cells:
                    lines = [_without_outer_pipes(text, start, end)]
                    layout.blocks.append(
                        Block(kind, start, end, lines, container, under_header, tuple(cells))
                    )
                elif kind == "heading" and lines:
                    layout.blocks.append(Block(kind, start, end, lines, container, detail))
                elif lines:
                    layout.blocks.append(Block(kind, lines[0][0], lines[-1][1], lines, container))
                kind, lines, cells, first = "paragraph", [], [], -1
                if tag == "Item" or tag == "BlockQuote":
                    if name == "Start":
                        container = _container(text, tag, start, end, container)
                    elif container:
                        container = container.parent
                elif name == "Start" and tag == "Table":
                    under_header = f"|{'|'.join(_ALIGNMENTS[each] for each in about)}|"
                elif name == "Start" and tag in _KINDS:
                    kind, detail = _KINDS[tag], _detail(about)
                continue
            if tag == "Link" or tag == "Image":
                if name == "Start":
                    url = _as_written(about["dest_url"], text, source, start)
                    open_links.append((start + (2 if tag == "Image" else 1), url))
                else:
                    label_start, url = open_links.pop()
                    if not open_links and not _is_marker(text, start, end):
                        layout.links.append(Link(start, end, (label_start, max(label_start, last)), url))
            if name == "Start":
                end = start
        elif kind == "code":
            lines.append((start, end))
            continue
        elif name == "Code":
            layout.code.append((start, end))
        elif name != "Text":
            if first >= 0:
                lines.append((first, last))
            first = -1
            if name == "Rule":
                if lines:
                    layout.blocks.append(Block(kind, lines[0][0], lines[-1][1], lines, container))
                layout.blocks.append(Block("rule", start, end, [], container))
                lines = []
            continue
        if first < 0:
            first = start - 1 if start and text[start - 1] == "\\" else start
        last = end
    return layout


def _container(text: str, tag: str, start: int, end: int, parent: Container | None) -> Container:
    bullet = _BULLET.search(text, start, end) if tag == "Item" else None
    return Container(bullet.start(), end, bullet[0], parent) if bullet else Container(start, end, ">", parent)


def _detail(about: Any) -> str:
    match about:
        case {"level": level}:
            return "#" * int(level[1])
        case {"Fenced": str(language)}:
            return language
    return ""


def _as_written(url: str, text: str, source: str, link_start: int) -> str:
    """Put back the characters of `url` that the parser saw stand-ins for."""
    if "?" not in url or text.isascii():
        return url
    at = source.find(url, link_start)
    at = at if at >= 0 else source.find(url)
    return text[at : at + len(url)] if at >= 0 else url


def _add_unparsed(layout: Layout, kind: Kind, lines: list[Span]) -> None:
    """Add those of `lines` that the parser saw no content in."""
    parsed = iter(layout.blocks)
    before, block = None, next(parsed, None)
    added = []
    for start, end in lines:
        while block and _content_end(block) <= start:
            before, block = block, next(parsed, None)
        if block and block.start <= start:
            continue
        fence = before if before and before.kind == "code" and kind == "paragraph" else None
        if fence and fence.end > start:
            fence.end = start
        added.append(Block(kind, start, end, [(start, end)], fence.container if fence else None))
    layout.blocks = sorted(layout.blocks + added, key=lambda block: block.start)
    ends = {block.start: block.end for block in layout.blocks if block.kind == "code"}
    layout.code = [(start, ends.get(start, end)) for start, end in layout.code]


def _content_end(block: Block) -> int:
    return block.lines[-1][1] if block.lines else block.start + 1


def _is_marker(text: str, start: int, end: int) -> bool:
    """Unlike a reader, Markdown sees a link in "[1](2023)", and in "[1]" above "[1]: https://..."."""
    if not (markers := _ONLY_MARKERS.match(text, start, end)):
        return False
    aside = text[markers.end() : end]
    return not aside or aside[1:-1].isdecimal() or not (aside.isascii() or "/" in aside)


def _without_outer_pipes(text: str, start: int, end: int) -> Span:
    row = text[start:end]
    return end - len(row.lstrip("| \t")), start + len(row.rstrip("| \t\r\n"))
