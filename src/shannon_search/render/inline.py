"""Writing the inside of a block, with its markers as links.

Each `<`, backtick and `](` of the result is our own, so no parser can find a tag, a link or an image that
we did not mean, or pair the backticks of code in another way.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence

from shannon_search.citations.read.markers import is_sign
from shannon_search.citations.read.reading import Reading
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.rewrite.edits import Edit
from shannon_search.citations.rewrite.places import Place
from shannon_search.render.safe_text import as_markdown_text, is_web_url, markdown_link, one_line

_ACTIVE = re.compile(r"\\[!-~]|\\\Z|[<`]|(?<=\])[(:]|(?<!~)~(?!~)")
_ACTIVE_IN_A_LABEL = re.compile(r"\\[!-~]|`[^`\[\]<\\\r\n]+`|[<`\[\]\\]|(?<!~)~(?!~)")
_ACTIVE_IN_DATA = re.compile(r"[\\<`*_~&$]|(?<=\])[(:]")
_ENTITIES = {"<": "&lt;", "\\<": "&lt;", "`": "&#96;", "\\`": "&#96;"}
_COULD_ACT = re.compile(r"<[^\s=<-]|\][(:]")
_LINE_BREAK = re.compile(r"[\r\n][\s>]*+")
_BREAK_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)
_PIPE = re.compile(r"(?<!\\)((?:\\\\)*+)\|")
_SURPLUS_PIPES = re.compile(r" ?(?<!\\)\|[ |]*+")
_BOLD = re.compile(r"(?<![*\\])(\*{2,3})(?![\s*])((?:[^*]|\*(?!\*))++)(?<![\s\\])\1(?!\*)")
_OURS = "\0"
"""Stands for a link or code while the words around it are escaped. The text itself has no control codes."""


def fence_for(code: str, shortest: int) -> str:
    """Return a run of backticks that nothing in `code` can close."""
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", code))])


class InlineWriter:
    """Writes spans of one text. In those that are `plain`, nothing is Markdown."""

    def __init__(self, reading: Reading, places: Sequence[Place], plain: Sequence[Span]) -> None:
        self._text = text = reading.text
        code = [text[start:end] for start, end in reading.layout.code]
        code += (text[block.start : block.end] for block in reading.layout.blocks if block.kind == "code")
        # Where formulas are rendered, one could swallow the backticks that keep such code inert.
        self._escapes_dollars = any(map(_COULD_ACT.search, code))
        parts = [Edit(start, end, _code(text[start:end])) for start, end in reading.layout.code]
        parts += (_linked(text, place) for place in places if place.citations)
        parts += (
            Edit(start, end, as_markdown_text(_LINE_BREAK.sub(" ", text[start:end]))) for start, end in plain
        )
        # An image becomes a link too: showing it would call a stranger's server.
        parts += (
            Edit(start, end, markdown_link(_label(text[slice(*label)]) or as_markdown_text(url), url))
            for start, end, label, url in reading.layout.links
            if is_web_url(url)
        )
        self._parts = sorted(parts, key=lambda part: (part.start, -part.end))

    def lines(self, lines: Sequence[Span]) -> list[str]:
        """Return the lines of a paragraph or a heading."""
        joined: list[Span] = []
        reach = 0  # of the links and code so far, which may run over a line's end
        for start, end in lines:
            joined[len(joined) - (start < reach) :] = [(joined[-1][0] if start < reach else start, end)]
            reach = max([reach, *(part.end for part in self._parts_in(start, end))])
        breaks = [self._text.startswith(("  ", "\\"), end) for _, end in joined[:-1]]
        return [
            self._written(start, end).rstrip(" \t") + "  " * is_broken
            for (start, end), is_broken in zip(joined, [*breaks, False], strict=True)
        ]

    def cell(self, span: Span) -> str:
        """Return a table's cell, the one place where `<br>` is a line break."""
        return _PIPE.sub(r"\1\\|", self._written(*span, is_cell=True)).replace("\\\\|", "\\\\\\|")

    def verbatim(self, start: int, end: int) -> list[str]:
        """Return the lines of data, in which nothing is Markdown."""
        words, parts = self._taken_apart(start, end)
        lines = _put_together(_ACTIVE_IN_DATA.sub(_defused, words), parts).strip().splitlines()
        indented = ["&nbsp;" * (len(line) - len(line.lstrip())) + line.strip() for line in lines]
        return [f"{line}  " for line in indented[:-1]] + indented[-1:]

    def _written(self, start: int, end: int, is_cell: bool = False) -> str:
        words, parts = self._taken_apart(start, end)
        if is_cell:
            words = _SURPLUS_PIPES.sub(" ", words)
        pieces = _BREAK_TAG.split(words) if is_cell else [_LINE_BREAK.sub(" ", words)]
        words = "<br>".join(map(_escaped, pieces))
        if self._escapes_dollars:
            words = re.sub(r"\\.|\$", lambda found: "\\$" if found[0] == "$" else found[0], words)
        return _put_together(_with_bold(words), parts)

    def _parts_in(self, start: int, end: int) -> list[Edit]:
        first = bisect_left(self._parts, start, key=lambda part: part.start)
        return self._parts[first : bisect_left(self._parts, end + 1, key=lambda part: part.start)]

    def _taken_apart(self, start: int, end: int) -> tuple[str, list[str]]:
        words, parts, done = [], [], start
        for part in self._parts_in(start, end):
            if done <= part.start and part.end <= end:
                words.append(self._text[done : part.start])
                parts.append(part.new)
                done = part.end
        return _OURS.join([*words, self._text[done:end]]), parts


def _escaped(words: str) -> str:
    return _OURS.join(_ACTIVE.sub(_defused, piece) for piece in words.split(_OURS))


def _defused(found: re.Match[str]) -> str:
    already_harmless = len(found[0]) > 1
    return _ENTITIES.get(found[0]) or (found[0] if already_harmless else "\\" + found[0])


def _put_together(words: str, parts: list[str]) -> str:
    """Put `parts` in their places, where nothing beside them can change what they are."""
    first, *rest = words.split(_OURS)
    pieces = [first]
    for part, after in zip(parts, rest, strict=True):
        before = pieces[-1]
        if re.search(r"://|www\.", before.rpartition(" ")[2]) or (
            not before and part[0] == "`" and pieces[1:]
        ):
            pieces.append(" ")  # a renderer that links bare addresses would take the part into the address
        elif before.endswith("!") and not _is_escaped(before):
            pieces[-1] = before[:-1] + "\\!"
        pieces += part, "\\" * (part.endswith("]") and after.startswith(("(", ":"))) + after
    return "".join(pieces)


def _is_escaped(words: str) -> bool:
    return (len(words) - 1 - len(words[:-1].rstrip("\\"))) % 2 == 1


def _with_bold(words: str) -> str:
    """Make `是**“重点”**内` bold: with punctuation inside, a letter outside must be written as an entity."""
    characters = list(words)
    for bold in _BOLD.finditer(words):
        for outside, inside in (bold.start() - 1, bold.start(2)), (bold.end(), bold.end(2) - 1):
            letter, sign = words[max(outside, 0) : outside + 1], words[inside]
            if letter.isalnum() and not sign.isalnum() and not (letter + sign).isascii():
                characters[outside] = f"&#{ord(letter)};"
    return "".join(characters)


def _code(span: str) -> str:
    code = _LINE_BREAK.sub(" ", span.strip("`"))
    fence = fence_for(code, 1)
    return f"{fence}{code}{fence}"


def _label(label: str) -> str:
    return _ACTIVE_IN_A_LABEL.sub(_defused, _LINE_BREAK.sub(" ", label))


def _linked(text: str, place: Place) -> Edit:
    marker = text[place.start : place.end]
    links = "".join(markdown_link(f"[{each.number}]", each.url) for each in place.citations)
    if place.known_form:
        return Edit(place.start, place.end, links + "".join(f"[{number}]" for number in place.unresolved))
    url = place.citations[0].url
    if len(place.citations) == 1 and is_web_url(url) and is_sign(marker) and marker == one_line(marker):
        return Edit(place.start, place.end, markdown_link(as_markdown_text(marker), url))
    return Edit(place.end, place.end, links)
