"""Writing the blocks of a text anew, in the few forms on which all CommonMark parsers agree.

The writer's own Markdown is never passed on. Parsers differ on its corners, and what is code to one can
be live HTML to another.
"""

import re
from collections.abc import Iterator, Sequence

from shannon_search.citations.read.layout import Block, Container
from shannon_search.render.inline import InlineWriter, fence_for

_LINE_END = re.compile(r"\r\n?|\n")
_LANGUAGE = re.compile(r"[\w+#.-]*", re.ASCII)
_OPENS_A_BLOCK = re.compile(r"(?:\d+(?=[.)](?:\s|$))|(?=>|~~~|(?:#+|[-+*])(?:\s|$)|[-=*_|:\s]+$))")
_CLOSES_A_HEADING = re.compile(r"(?<=\s)#(?=#*$)")


def written_blocks(text: str, blocks: Sequence[Block], inline: InlineWriter) -> str:
    """Return `blocks` as Markdown."""
    written: list[str] = []
    before: Block | None = None
    were_open: list[Container] = []
    for block in blocks:
        containers = _containers_of(block)
        shared = sum(one is other for one, other in zip(containers, were_open, strict=False))
        if before and not _follows_closely(text, before, block, containers[shared:], were_open[shared:]):
            written.append(_indent(containers[:shared]).rstrip())
        prefix = _indent(containers[:shared]) + "".join(f"{each.sign} " for each in containers[shared:])
        for line in _lines(text, block, inline):
            written.append(prefix + line if line else prefix.rstrip())
            prefix = _indent(containers)
        before, were_open = block, containers
    return "\n".join(written)


def _containers_of(block: Block) -> list[Container]:
    containers, container = [], block.container
    while container:
        containers.append(container)
        container = container.parent
    return containers[::-1]


def _indent(containers: list[Container]) -> str:
    return "".join("> " if each.sign == ">" else " " * (len(each.sign) + 1) for each in containers)


def _follows_closely(
    text: str, before: Block, block: Block, opened: list[Container], closed: list[Container]
) -> bool:
    """Whether to write no blank line between two blocks, as in a table and a tight list."""
    if block.kind == "row":
        return True
    if before.cells or block.cells or len(_LINE_END.findall(text, before.end - 1, block.start)) > 1:
        return False
    if not opened or opened[0].sign == ">":
        return bool(block.container) and not closed and "code" in (before.kind, block.kind)
    is_next_item = bool(closed) and closed[0].sign != ">"
    return is_next_item or (not closed and opened[0].sign in ("-", "+", "*", "1.", "1)"))


def _lines(text: str, block: Block, inline: InlineWriter) -> Iterator[str]:
    match block.kind:
        case "code":
            code = "".join(text[start:end] for start, end in block.lines)
            fence, language = fence_for(code, 3), _LANGUAGE.match(block.detail)
            yield fence + (language[0] if language else "")
            yield from _LINE_END.split(code.rstrip("\r\n"))
            yield fence
        case "rule":
            yield "___"  # hyphens could also underline a heading, make a table or open front matter
        case "heading":
            words = " ".join(inline.lines(block.lines))
            yield f"{block.detail} " + _CLOSES_A_HEADING.sub(r"\\#", words)
        case "header" | "row":
            yield f"| {' | '.join(map(inline.cell, block.cells))} |"
            if block.kind == "header":
                yield block.detail
        case "json" | "definition":
            yield from (_as_paragraph_line(line) for line in inline.verbatim(*block.lines[0]))
        case _:
            yield from (_as_paragraph_line(line) for line in inline.lines(block.lines))


def _as_paragraph_line(line: str) -> str:
    line = line.lstrip(" \t") or "&nbsp;"
    found = _OPENS_A_BLOCK.match(line)
    return f"{found[0]}\\{line[found.end() :]}" if found else line
