"""How much of an unfinished text is settled: whatever follows, its markers stay markers."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from shannon_search.answer import Source
from shannon_search.citations.read import json_data
from shannon_search.citations.read.annotations import find_overlap
from shannon_search.citations.read.layout import mask_spans
from shannon_search.citations.read.literals import find_unclosed_literal
from shannon_search.citations.read.markdown_layout import is_only_markers, layout_of
from shannon_search.citations.read.markers import find_markers
from shannon_search.citations.read.reading import Reading, read
from shannon_search.citations.read.references import find_unfinished_list
from shannon_search.citations.read.thinking import mask_thinking

# A last line that has only signs so far, or a fence, may still become any kind of block.
_UNDECIDED_LINE = re.compile(r"[\s\d>.)*+_=#|:-]*+(?:[`~]*+\Z|```|~~~)")
_BLANK_LINE = re.compile(r"\n[ \t\r]*+\n")
_DEFINITION = re.compile(r"(?<![^\r\n])[ \t\d>.)*+-]*+\[(?:[^\[\]\\]|\\.)*+\]:")
_BACKTICK = re.compile(r"`|\]: <|\]\(<")
_FENCE = re.compile(r"[ \t>]*+(?:```|~~~)")
_CELL_END = re.compile(r"[|\r\n]")
_BRACKET = re.compile(r"\\.|[\[\]]")
_CLOSED_TARGET = re.compile(r"""\([^()<"'\\]*+\)""")


def read_settled(text: str, sources: Sequence[Source], used_above: Collection[int]) -> tuple[Reading, int]:
    """Read the start of a text. A marker that ends before the returned position is certain.

    The reader works in layers: JSON, Markdown, formulas, written references. Each is asked for the first
    thing that is still open, in the part that the layers before it have settled.
    """
    text = mask_thinking(text)
    last_line = start_of_line(text, len(text))
    if _UNDECIDED_LINE.match(text, last_line):
        text = text[:last_line]
    if "{" in text or "[" in text:
        lines = [line for block in layout_of(text).prose() for line in block.lines]
        text = text[: json_data.find_unfinished_json(text, lines)]
    if json_data.may_become_whole_reply(text):
        return read("", sources), 0

    reading = read(text, sources, used_above)
    layout = reading.layout
    data = [(block.start, block.end) for block in layout.blocks if block.kind in ("code", "json")]
    without_code = mask_spans(text, sorted(layout.code + data), " ")
    plain = mask_spans(without_code, (link[:2] for link in layout.links), " ")
    end = min(_find_open_markdown(reading, without_code, plain), default=len(text))
    end = find_unclosed_literal(plain[:end])

    blocks = [
        replace(block, lines=[(start, min(stop, end)) for start, stop in block.lines if start < end])
        for block in layout.prose()
    ]
    lines = [line for block in blocks for line in block.lines]
    markers = find_markers(reading.prose[: max(end - 1, 0)], lines, {source.number for source in sources})
    return reading, find_unfinished_list(text[:end], blocks, markers, sources)


def start_of_line(text: str, position: int) -> int:
    """Return where the line of `position` starts."""
    start = text.rfind("\n", 0, position) + 1
    return max(start, text.rfind("\r", start, position) + 1)


def _find_open_markdown(reading: Reading, without_code: str, plain: str) -> Iterator[int]:
    """Yield the start of all that could still become code or a link. `plain` has both masked."""
    text, layout = reading.text, reading.layout
    after_blank = max((found.end() for found in _BLANK_LINE.finditer(text)), default=0)
    if "]:" in plain and (definition := _DEFINITION.search(plain, after_blank)):
        yield definition.start()  # its title may run over several lines
    blocks = [block for block in layout.blocks if block.kind != "string"]
    for block in blocks:
        is_open = block is blocks[-1] and (block.kind == "code" or block.start >= after_blank)
        yield from _find_open_links(reading, plain, block.start, block.end, is_open)
        if not is_open:
            continue
        if block.kind == "code" or _FENCE.match(text, start_of_line(text, block.start)):
            yield block.start  # JSON in it cites, as does a marker after its fence, but only at its end
        if found := _BACKTICK.search(without_code, block.start):
            yield found.start()
        # Closing backticks may grow. If a line becomes a table's header, its cells end code and links.
        for start, end in layout.code + [link[:2] for link in layout.links]:
            if start >= block.start and (end == len(text) or _CELL_END.search(text, start, end)):
                yield start


def _find_open_links(reading: Reading, plain: str, start: int, end: int, is_open: bool) -> Iterator[int]:
    """Yield the brackets of a block that more text in it, or a definition below it, could make a link."""
    opened: list[tuple[int, int]] = []  # each bracket, and the pair that ends right before it, or itself
    last_start = last_end = -1
    for bracket in _BRACKET.finditer(plain, start, end):
        at = bracket.start()
        if bracket[0] == "[":
            opened.append((at, last_start if at == last_end else at))
        elif bracket[0] == "]" and opened:
            (last_start, first), last_end = opened.pop(), bracket.end()
            is_reference = first < last_start and not is_only_markers(plain, first, last_end)
            if is_reference and find_overlap(reading.markers, first, last_end) is not None:
                yield first
            awaits_target = plain.startswith("(", last_end) and not _CLOSED_TARGET.match(plain, last_end)
            if is_open and (awaits_target or last_end == len(plain)):
                yield last_start
    if is_open and opened:
        yield opened[0][1]
