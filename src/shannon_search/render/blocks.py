"""Writes the blocks of a text anew, in the few forms on which all CommonMark renderers agree."""

import re
from collections.abc import Sequence

from shannon_search.citations.read.layout import Block, Container
from shannon_search.render.inline import InlineWriter, fence_for, write_plain_lines

_LINE_END = re.compile(r"\r\n?|\n")
_NOT_IN_A_LANGUAGE = re.compile(r"[^\w+#.-]", re.ASCII)
_OPENS_A_BLOCK = re.compile(r"\A(?:\d+(?=[.)](?:\s|$))|(?=>|~~~|(?:#+|[-+*])(?:\s|$)|[-=*_|:\s]+$))")
_CLOSES_A_HEADING = re.compile(r"(?<=\s)#(?=#*$)")
_INTERRUPTING_SIGNS = {">", "-", "+", "*", "1.", "1)"}
"""What can open a quote or a list on the line after a paragraph."""


def write_blocks(text: str, blocks: Sequence[Block], inline: InlineWriter) -> str:
    """Return `blocks` as Markdown."""
    written: list[str] = []
    before: Block | None = None
    were_open: list[Container] = []
    for block in blocks:
        containers = containers_of(block)
        shared = sum(one is other for one, other in zip(containers, were_open, strict=False))
        if before and _needs_blank_line(text, before, block, containers[shared:], were_open[shared:]):
            written.append(_indent(containers[:shared]).rstrip())
        prefix = _indent(containers[:shared]) + "".join(f"{each.sign} " for each in containers[shared:])
        for line in _write_block(text, block, inline):
            written.append(prefix + line if line else prefix.rstrip())
            prefix = _indent(containers)
        before, were_open = block, containers
    return "\n".join(written)


def containers_of(block: Block) -> list[Container]:
    """Return the list items and quotes around `block`, the outermost first."""
    containers, container = [], block.container
    while container:
        containers.append(container)
        container = container.parent
    return containers[::-1]


def _indent(containers: list[Container]) -> str:
    return "".join("> " if each.sign == ">" else " " * (len(each.sign) + 1) for each in containers)


def _needs_blank_line(
    text: str, before: Block, block: Block, opened: list[Container], closed: list[Container]
) -> bool:
    """Whether to write a blank line between two blocks. A table and a tight list have none."""
    if block.kind == "row":
        return False
    if before.cells or block.cells or len(_LINE_END.findall(text, before.end - 1, block.start)) > 1:
        return True
    if any(each.sign not in _INTERRUPTING_SIGNS for each in opened[1:]):
        return True  # right after a paragraph, micromark sees no inner list in "- 2. a"
    if not opened or opened[0].sign == ">":
        return not block.container or bool(closed) or "code" not in (before.kind, block.kind)
    return closed[0].sign == ">" if closed else opened[0].sign not in _INTERRUPTING_SIGNS


def _write_block(text: str, block: Block, inline: InlineWriter) -> list[str]:
    match block.kind:
        case "code":
            code = "".join(text[start:end] for start, end in block.lines)
            if not (fence := fence_for(code, 3)):
                return [*_as_paragraph(write_plain_lines(code)), ""]  # the blank line ends the paragraph
            language = _NOT_IN_A_LANGUAGE.split(block.detail)[0]
            return [fence + language, *_LINE_END.split(code.rstrip("\r\n")), fence]
        case "rule":
            return ["___"]  # hyphens could also underline a heading, make a table or open front matter
        case "heading":
            words = " ".join(inline.write_lines(block.lines))
            return [f"{block.detail} " + _CLOSES_A_HEADING.sub(r"\\#", words)]
        case "header" | "row":
            row = f"| {' | '.join(map(inline.write_cell, block.cells))} |"
            return [row, block.detail] if block.kind == "header" else [row]
        case "json" | "definition":
            return _as_paragraph(inline.write_data(*block.lines[0]))
        case _:
            return _as_paragraph(inline.write_lines(block.lines))


def _as_paragraph(lines: list[str]) -> list[str]:
    """Keep each line from opening another kind of block."""
    # Renderers look for a definition, "[a]: b", before they look for code, and some drop an invisible
    # first character. After a space that is written as an entity, neither can happen.
    holds_definition = any("]:" in line for line in lines)
    escaped = []
    for line in lines:
        line = line.lstrip(" \t") or "&nbsp;"
        if not line[0].isprintable() or (holds_definition and line[0] == "["):
            line = f"&#32;{line}"
        escaped.append(_OPENS_A_BLOCK.sub(r"\g<0>\\", line, count=1))
    return escaped
