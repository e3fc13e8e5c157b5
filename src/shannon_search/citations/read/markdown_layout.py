"""Finding a text's layout with a Markdown parser, where a reader and Markdown agree and where they do not."""

import re
from typing import Any

import pyromark

from shannon_search.citations.read.layout import Block, Container, Kind, Layout, Link, mask_spans
from shannon_search.citations.read.markers import MARKER
from shannon_search.citations.read.sentences import Span

MARKDOWN = pyromark.Markdown(options=pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH)

_INLINE = frozenset({"Emphasis", "Strong", "Strikethrough", "Link", "Image"})
_KINDS: dict[str, Kind] = {
    "Heading": "heading",
    "TableHead": "header",
    "TableRow": "row",
    "CodeBlock": "code",
}
_ALIGNMENTS = {"None": "---", "Left": ":--", "Center": ":-:", "Right": "--:"}
_ONLY_MARKERS = re.compile(rf"!?(?:\[\^?\d[\d ,;^?-]*\]|{MARKER.pattern})+")
_ADDRESS = re.compile(r"(?i)^(?:[/#.]|www\.|mailto:)|://|\.[a-z]++/|\.(?:html?|md|pdf|png|jpe?g|gif|svg)$")
_HTML_OPENER = re.compile(r"<(?<!\]\(<)(?<!\]: <)(?!https?://[^\s<>]*>)")
_BARE_RETURN = re.compile(r"\r(?!\n)")
_AFTER_A_FENCE = re.compile(
    r"(?m)^[ \t>]*+(?:`{3,}+|~{3,}+)[ \t]*+([\[?](?:[^\r\n\d`]{0,12})\d[^\r\n`]*+)(?=\r?$)"
)
_DEFINITION = re.compile(r"(?m)^[ \t>]*+(?:[-+*] +)?(\[\^?\d{1,6}\??\]:\s*+[^\r\n]*+)")
_PIPE = re.compile(r"(?<!\\)\|")
_BULLET = re.compile(r"\d{1,9}[.)]|[-+*]")


def layout_of(text: str) -> Layout:
    """Parse `text`, reading raw HTML as the plain text that rendering makes of it."""
    if paragraphs := _plain_paragraphs(text):
        return Layout(paragraphs)
    # The parser counts bytes. With one stand-in for each other character, those are string offsets.
    source = text if text.isascii() else text.encode("ascii", "replace").decode()
    if "<" in source:
        source = _HTML_OPENER.sub("?", source)
    if "\r" in source:
        source = _BARE_RETURN.sub("\n", source)  # the parser takes it for a line end only in some places
    after_fences, definitions = [], []
    if "`" in source or "~" in source:
        # To Markdown, a fence with a marker after it closes nothing.
        after_fences = [found.span(1) for found in _AFTER_A_FENCE.finditer(source)]
        source = mask_spans(source, after_fences, " ")
    if _has_link_sign(source):
        definitions = [found.span(1) for found in _DEFINITION.finditer(source)]
    else:
        source = source.replace("[", "?").replace("]", "?")  # there is no link, and each bracket is an event

    builder = _Builder(text, source)
    layout = builder.layout()
    if builder.surplus_pipes:
        # Markdown drops the cells for which the header has no column. Without their pipes they join the last.
        layout = _Builder(text, mask_spans(source, builder.surplus_pipes, " ")).layout()
    if after_fences or definitions:
        _add_unparsed(layout, "paragraph", after_fences)
        _add_unparsed(layout, "definition", definitions)
    return layout


def _plain_paragraphs(text: str) -> list[Block] | None:
    """Return the paragraphs of a text that holds no Markdown, as many replies do. It needs no parser."""
    if any(sign in text for sign in "*`_<\\~\r") or _has_link_sign(text):
        return None
    blocks, start = [], 0
    for line in text.split("\n\n"):
        end = start + len(line)
        if "\n" in line or not line[:1].isalpha() or line[-1] <= " ":
            return None
        blocks.append(Block("paragraph", start, end, [(start, end)]))
        start = end + 2
    return blocks


def _has_link_sign(text: str) -> bool:
    return ("(" in text and "](" in text) or (":" in text and "]:" in text)  # one character is found faster


class _Builder:
    """Collects the parser's events. `source` is what the parser sees of `text`."""

    def __init__(self, text: str, source: str) -> None:
        self.text, self.source = text, source
        self.found = Layout()
        self.container: Container | None = None
        self.kind: Kind = "paragraph"
        self.detail = ""
        self.lines: list[Span] = []
        self.cells: list[Span] = []
        self.cell_end = 0
        self.surplus_pipes: list[Span] = []
        self.open_links: list[tuple[int, str]] = []
        self.first = self.last = -1  # of the line being read

    def layout(self) -> Layout:
        event: Any
        tag: Any
        for event, span in MARKDOWN.events_with_range(self.source):
            start, end = span["start"], span["end"]
            name, tag = (event, "") if type(event) is str else event.popitem()
            if name == "Start" or name == "End":
                tag, about = (tag, None) if type(tag) is str else tag.popitem()
                if name == "Start":
                    self._start(tag, about, start, end)
                else:
                    self._end(tag, start, end)
            elif self.kind == "code":
                self.lines.append((start, end))
            elif name == "Text":
                self._extend_line(start, end)
            elif name == "Code":
                self.found.code.append((start, end))
                self._extend_line(start, end)
            elif name == "Rule":
                self._end_block(start, end)
                self.found.blocks.append(Block("rule", start, end, [], self.container))
            else:
                self._end_line()
        return self.found

    def _start(self, tag: str, about: Any, start: int, end: int) -> None:
        if tag in _INLINE:
            if tag in ("Link", "Image"):
                url = _restore_url(about["dest_url"], self.text, self.source, start)
                self.open_links.append((start + (2 if tag == "Image" else 1), url))
            self._extend_line(start, start)
        elif tag != "TableCell":
            if self.first >= 0:
                self._end_block(start, end)  # the text of a tight list's item has no end of its own
            if tag in ("Item", "BlockQuote"):
                self.container = _container(self.text, tag, start, end, self.container)
            elif tag == "Table":
                self.detail = f"|{'|'.join(_ALIGNMENTS[each] for each in about)}|"
            elif tag in _KINDS:
                self.kind = _KINDS[tag]
                self.detail = self.detail if self.kind == "header" else _detail(about)

    def _end(self, tag: str, start: int, end: int) -> None:
        if tag in _INLINE:
            if tag in ("Link", "Image"):
                label_start, url = self.open_links.pop()
                if not self.open_links and not _is_marker(self.text, start, end, url):
                    self.found.links.append(Link(start, end, (label_start, max(label_start, self.last)), url))
            self._extend_line(start, end)
        elif tag == "TableCell":
            self.cells.append((self.first, self.last) if self.first >= 0 else (start, start))
            self.first, self.cell_end = -1, end
        else:
            self._end_block(start, end)
            if self.container and tag in ("Item", "BlockQuote"):
                self.container = self.container.parent

    def _extend_line(self, start: int, end: int) -> None:
        if self.first < 0:
            self.first = start - 1 if start and self.source[start - 1] == "\\" else start
        self.last = end

    def _end_line(self) -> None:
        if self.first >= 0:
            self.lines.append((self.first, self.last))
        self.first = -1

    def _end_block(self, start: int, end: int) -> None:
        self._end_line()
        kind, lines = self.kind, self.lines
        if kind == "code":
            self.found.code.append((start, end))
        elif self.cells:
            lines = [_without_outer_pipes(self.text, start, end)]
            self.surplus_pipes += (
                pipe.span() for pipe in _PIPE.finditer(self.source, self.cell_end, lines[0][1])
            )
        elif lines and kind == "paragraph":
            start, end = lines[0][0], lines[-1][1]
        if lines or kind == "code":
            self.found.blocks.append(Block(kind, start, end, lines, self.container, self.detail, self.cells))
        self.kind, self.detail, self.lines, self.cells = "paragraph", "", [], []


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


def _restore_url(url: str, text: str, source: str, link_start: int) -> str:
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


def is_only_markers(text: str, start: int, end: int) -> bool:
    """Whether the span is like "[1][2]", which stays two markers even if "[2]" is defined as a link."""
    return bool(_ONLY_MARKERS.fullmatch(text, start, end))


def _is_marker(text: str, start: int, end: int, url: str) -> bool:
    """Unlike a reader, Markdown sees a link in "[1](Reuters)", and in "[1]" above "[1]: https://..."."""
    if not (markers := _ONLY_MARKERS.match(text, start, end)):
        return False
    return markers.end() == end or not _ADDRESS.search(url)


def _without_outer_pipes(text: str, start: int, end: int) -> Span:
    row = text[start:end]
    return end - len(row.lstrip("| \t")), start + len(row.rstrip("| \t\r\n"))
