"""Writes the inside of a block, with its markers as links. `markdown.py` states what makes it safe."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from shannon_search.citations.read.layout import Link
from shannon_search.citations.read.markers import find_locators, is_sign
from shannon_search.citations.read.places import Place
from shannon_search.citations.read.reading import Reading
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.rewrite.edits import Edit
from shannon_search.render.safe_text import as_markdown_text, escape, is_web_url, markdown_link, one_line

# `_MARKUP` is what the invariant forbids, even after a backslash, and a single "~", which GFM would take
# for a strike-through. Its group matches the model's other backslash escapes, which stay.
_MARKUP = r"(\\(?![<`]|!\[)[!-~])|\\?[<`]|\\?!(?=\[)|(?<=\])[(:]|(?<!~)~(?!~)"
_ESCAPED_IN_PROSE = re.compile(rf"(?=[\\<`!(:~])(?:{_MARKUP}|\\\Z)")  # the lookahead is only for speed
_ESCAPED_IN_A_LABEL = re.compile(rf"{_MARKUP}|[\[\]\\]")
_ESCAPED_IN_DATA = re.compile(r"[\\<`*_~&$]|!(?=\[)|(?<=\])[(:]")
_LIVE_SYNTAX = re.compile(r"<(?![=<-]?\s)|!\[|\][(:]")
_CODE_SPAN_OR_PROSE = re.compile(r"(`++).+?\1|[^`]+")
_LINE_BREAK = re.compile(r"[\r\n][\s>]*+")
_BREAK_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)
_UNESCAPED_PIPE = re.compile(r"(?<!\\)((?:\\\\)*+)\|")
_SURPLUS_PIPES = re.compile(r" ?(?<!\\)\|[ |]*+")
_BOLD = re.compile(r"(?<![*\\])(\*{2,3})(?![\s*])((?:[^*]|\*(?!\*))++)(?<![\s\\])\1(?!\*)")
_MAX_FENCE = 32
"""Renderers stop counting backticks at some length: cmark-gfm at 80 in a span, and at 255 in a block."""
_PLACEHOLDER = "\0"
"""Stands for a part while the words around it are escaped. The text itself has no control codes."""


def fence_for(code: str, shortest: int) -> str | None:
    """Return a run of backticks that nothing in `code` can close, or None if it would be too long."""
    length = max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])
    return "`" * length if length <= _MAX_FENCE else None


class InlineWriter:
    """Writes spans of one text: escaped words, and between them finished *parts* (code, links, formulas)."""

    def __init__(self, reading: Reading, places: Sequence[Place], formulas: Sequence[Span]) -> None:
        self._text = text = reading.text
        code = [text[start:end] for start, end in reading.layout.code]
        code += (text[block.start : block.end] for block in reading.layout.blocks if block.kind == "code")
        self._has_risky_code = any(map(_LIVE_SYNTAX.search, code))
        # The code comes first, since a link's label can hold some.
        self._parts = [Edit(start, end, _write_code(text[start:end])) for start, end in reading.layout.code]
        parts = [self._write_link(link) for link in reading.layout.links if is_web_url(link.url)]
        parts += (_link_marker(text, place) for place in places if place.citations)
        parts += (
            Edit(start, end, as_markdown_text(_LINE_BREAK.sub(" ", text[start:end])))
            for start, end in formulas
        )
        self._parts = sorted(self._parts + parts, key=lambda part: (part.start, -part.end))

    def write_lines(self, lines: Sequence[Span]) -> list[str]:
        """Return the lines of a paragraph or a heading. Lines that one part runs across are joined."""
        joined: list[Span] = []
        parts_end = 0
        for start, end in lines:
            joined.append((joined.pop()[0] if start < parts_end else start, end))
            parts_end = max([parts_end, *(part.end for part in self._parts_in(start, end))])
        breaks = [self._text.startswith(("  ", "\\"), end) for _, end in joined[:-1]]
        return [
            self._protect_code(self._write(start, end)).rstrip(" \t") + "  " * is_broken
            for (start, end), is_broken in zip(joined, [*breaks, False], strict=True)
        ]

    def write_cell(self, span: Span) -> str:
        """Return a table's cell, the one place where `<br>` is a line break."""
        words, parts = self._cut_out_parts(*span)
        words = "<br>".join(map(_escape_words, _BREAK_TAG.split(_SURPLUS_PIPES.sub(" ", words))))
        return _UNESCAPED_PIPE.sub(r"\1\\|", self._protect_code(_insert_parts(_repair_bold(words), parts)))

    def write_data(self, start: int, end: int) -> list[str]:
        """Return the lines of JSON or the like, in which nothing is Markdown but markers are linked."""
        return list(map(self._protect_code, write_plain_lines(*self._cut_out_parts(start, end))))

    def _write(self, start: int, end: int, escaped: re.Pattern[str] = _ESCAPED_IN_PROSE) -> str:
        words, parts = self._cut_out_parts(start, end)
        return _insert_parts(_repair_bold(_escape_words(_LINE_BREAK.sub(" ", words), escaped)), parts)

    def _write_link(self, link: Link) -> Edit:
        """Write a link or an image as a link. Showing an image would call a stranger's server."""
        label = self._write(*link.label, _ESCAPED_IN_A_LABEL) or as_markdown_text(link.url)
        return Edit(link.start, link.end, markdown_link(label, link.url))

    def _protect_code(self, line: str) -> str:
        """Keep a formula or a bare address from swallowing a backtick: rule 3 of the invariant."""

        def protect(found: re.Match[str]) -> str:
            if found[1]:
                return found[0]
            prose = re.sub(r"(\\.)|\$", escape, found[0])
            touches_code = found.end() < len(line) and re.search("[.:]", prose.rpartition(" ")[2])
            return f"{prose} " if touches_code else prose

        return _CODE_SPAN_OR_PROSE.sub(protect, line) if self._has_risky_code else line

    def _parts_in(self, start: int, end: int) -> list[Edit]:
        first = bisect_left(self._parts, start, key=lambda part: part.start)
        return self._parts[first : bisect_left(self._parts, end + 1, key=lambda part: part.start)]

    def _cut_out_parts(self, start: int, end: int) -> tuple[str, list[str]]:
        """Return a span's words with a placeholder for each part, and the parts."""
        words, parts, done = [], [], start
        for part in self._parts_in(start, end):
            if done <= part.start and part.end <= end:
                words.append(self._text[done : part.start])
                parts.append(part.new)
                done = part.end
        return _PLACEHOLDER.join([*words, self._text[done:end]]), parts


def write_plain_lines(words: str, parts: Sequence[str] = ()) -> list[str]:
    """Return lines that show `words` as they are, with their indentation and line breaks."""
    lines = _insert_parts(_escape_words(words, _ESCAPED_IN_DATA), parts).strip().splitlines()
    indented = ["&nbsp;" * (len(line) - len(line.lstrip())) + line.strip() for line in lines]
    return [f"{line}  " for line in indented[:-1]] + indented[-1:]


def _escape_words(words: str, escaped: re.Pattern[str] = _ESCAPED_IN_PROSE) -> str:
    return _PLACEHOLDER.join(escaped.sub(escape, piece) for piece in words.split(_PLACEHOLDER))


def _insert_parts(words: str, parts: Sequence[str]) -> str:
    """Replace the placeholders, so that no part forms new syntax with the words beside it."""
    first, *rest = words.split(_PLACEHOLDER)
    pieces = [first]
    for part, after in zip(parts, rest, strict=True):
        before = pieces[-1]
        if re.search(r"(?i)://|www\.", before.rpartition(" ")[2]):
            pieces.append(" ")  # GFM would take the part into the bare address
        elif before.endswith("!") and part.startswith("["):
            pieces[-1] = re.sub(r"(\\[^!])|\\?!\Z", escape, before)
        pieces += part, "\\" * (part.endswith("]") and after.startswith(("(", ":"))) + after
    return "".join(pieces)


def _repair_bold(words: str) -> str:
    """Make `是**“重点”**内` bold: with punctuation inside, a letter outside must be written as an entity."""
    characters = list(words)
    for bold in _BOLD.finditer(words):
        for outside, inside in (bold.start() - 1, bold.start(2)), (bold.end(), bold.end(2) - 1):
            letter, sign = words[max(outside, 0) : outside + 1], words[inside]
            if letter.isalnum() and not sign.isalnum() and not (letter + sign).isascii():
                characters[outside] = f"&#{ord(letter)};"
    return "".join(characters)


def _write_code(span: str) -> str:
    code = _LINE_BREAK.sub(" ", span.strip("`"))
    fence = fence_for(code, 1)
    return f"{fence}{code}{fence}" if fence else as_markdown_text(f"`{code}`")


def _link_marker(text: str, place: Place) -> Edit:
    """Replace a marker by links. If the annotated span is the statement itself, the links follow it."""
    marker = text[place.start : place.end]
    locators = find_locators(marker)

    def write_label(number: int) -> str:
        return f"[{number}{as_markdown_text(locators.get(number, ''))}]"

    links = "".join(markdown_link(write_label(each.number), each.url) for each in place.citations)
    if place.known_form:
        return Edit(place.start, place.end, links + "".join(map(write_label, place.unresolved)))
    url = place.citations[0].url
    if len(place.citations) == 1 and is_web_url(url) and is_sign(marker) and marker == one_line(marker):
        return Edit(place.start, place.end, markdown_link(as_markdown_text(marker), url))
    return Edit(place.end, place.end, links)
