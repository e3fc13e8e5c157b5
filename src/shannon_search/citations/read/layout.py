"""Where the prose, the code and the links of a Markdown text lie."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from shannon_search.citations.read.sentences import Span

Kind = Literal["paragraph", "heading", "header", "row", "definition", "code", "rule", "json", "string"]
"""A `"header"` is a table's first row, and a `"string"` is a paragraph inside a `"json"` block."""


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
    cells: Sequence[Span] = ()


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


def mask_spans(text: str, spans: Iterable[Span], filler: str) -> str:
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
