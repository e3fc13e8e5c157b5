"""A text taken apart: the first step of citing, renumbering and rendering alike."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from shannon_search.answer import Source
from shannon_search.citations.read import json_data
from shannon_search.citations.read.layout import Block, Layout, mask_spans
from shannon_search.citations.read.literals import OPAQUE, literal_spans
from shannon_search.citations.read.markdown_layout import layout_of
from shannon_search.citations.read.markers import Marker, find_markers
from shannon_search.citations.read.references import Entry, References, find_references
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.read.thinking import end_of_thinking, mask_thinking

_Placed = tuple[Span, json_data.Data]
"""JSON, and the span that it takes up with its fence."""


class Reading(NamedTuple):
    """The parts of a text, each list in text order."""

    text: str
    layout: Layout
    literals: list[Span]
    """Where nothing cites: thinking, code, formulas, links, the structure of JSON and written references."""
    prose: str
    """The text with its literals masked."""
    blocks: list[Block]
    """Those that make statements."""
    markers: list[Marker]
    references: list[References]

    def entries(self) -> list[Entry]:
        """Return the entries of all written lists of references."""
        return [entry for each in self.references for entry in each.entries]


def read(text: str, sources: Sequence[Source], used_above: Collection[int] = ()) -> Reading:
    """Take apart a text that was written with `sources` at hand.

    If it is the end of a longer text, `used_above` are the numbers in the markers before it.
    """
    if data := json_data.whole_reply(text):
        block = Block("json", data.start, len(text), [(data.start, len(text))])
        if data.is_fenced:
            block = Block("code", 0, len(text), [(data.start, data.end)], detail="json")
        plain, layout, literals = _with_json(text, Layout([block]), [((0, len(text)), data)])
    else:
        plain = mask_thinking(text)
        found, layout = _json_among_prose(plain, layout_of(plain))
        if found:
            plain, layout, literals = _with_json(plain, layout, found)
        else:
            literals = literal_spans(plain, layout)
        if thinking_end := end_of_thinking(text):
            literals = [(0, thinking_end), *literals]

    prose = mask_spans(plain, literals, OPAQUE)
    blocks = layout.prose()
    known = {source.number for source in sources}
    markers = find_markers(prose, chain.from_iterable(block.lines for block in blocks), known)
    references = find_references(plain, blocks, markers, sources, used_above)
    if references:
        entries = [(entry.start, entry.end) for each in references for entry in each.entries]
        literals = sorted(literals + entries)
        listed = mask_spans(prose, entries, "\n")
        markers = [marker for marker in markers if listed[marker.start] != "\n"]
        blocks = [
            replace(block, lines=[line for line in block.lines if not listed.startswith("\n", line[0])])
            for block in blocks
        ]
    return Reading(text, layout, literals, prose, blocks, markers, references)


def _json_among_prose(text: str, layout: Layout) -> tuple[list[_Placed], Layout]:
    """Return the JSON, fenced or not, and the layout that makes room for it."""
    lines = [line for block in layout.prose() for line in block.lines] if "{" in text else []
    found = [((data.start, data.end), data) for data in json_data.among_prose(text, lines)] if lines else []
    if found:
        layout = layout_of(mask_spans(text, (span for span, _ in found), "\n"))
        layout.blocks += (Block("json", *span, [span]) for span, _ in found)
    if layout.code:
        fenced = {
            block.start: ((block.start, block.end), data)
            for block in layout.blocks
            if block.kind == "code" and (data := json_data.in_fence(text, block))
        }
        layout.code = [span for span in layout.code if span[0] not in fenced]
        found = sorted([*found, *fenced.values()])
    return found, layout


def _with_json(text: str, layout: Layout, found: list[_Placed]) -> tuple[str, Layout, list[Span]]:
    """Read each string as a text of its own. Return the text without escapes, its layout and its literals."""
    literals = literal_spans(mask_spans(text, (span for span, _ in found), "\n"), layout)
    pieces: list[str] = []
    done = 0
    for (structure_start, structure_end), data in found:
        for start, end in data.strings:
            string = json_data.unescape_in_place(text[start:end])
            pieces += text[done:start], string
            inner = layout_of(string)
            layout.blocks += (
                Block("string", start, end, [(start + left, start + right) for left, right in block.lines])
                for block in inner.prose()
            )
            literals.append((structure_start, start))
            literals += ((start + left, start + right) for left, right in literal_spans(string, inner))
            structure_start = done = end
        literals.append((structure_start, structure_end))
    layout.blocks.sort(key=lambda block: block.start)
    return "".join(pieces) + text[done:], layout, sorted(literals)
