"""Taking markers, statements and written references out of a text, and leaving no debris."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

from shannon_search.citations.read.annotations import find_overlap
from shannon_search.citations.read.layout import Block, Container, mask_spans
from shannon_search.citations.read.markers import Marker
from shannon_search.citations.read.places import Place
from shannon_search.citations.read.reading import Reading
from shannon_search.citations.read.references import Entry
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.read.statements import with_wrappers
from shannon_search.citations.rewrite.edits import Edit

_GONE = "\0"
_LINE = re.compile(r"[^\r\n]*(?:\r\n|[\r\n]|\Z)")
# What is left of a line that held nothing else: its bullets, the signs of a heading or a row, and emphasis.
_EMPTIED = re.compile(
    r"(?:[\s>#|*_+•◦▪‣●·・–—\\-]|\(?\d{1,9}[.)、．]|\(?[a-z]\)|\[[ xX]\])*+\0[\0\s#|*_\\]*+"
)
_BLANK = re.compile(r"[\s>]*")
_HOLE = re.compile(r"\0(?:[ \t]*+\0)*+")
_BETWEEN_MARKERS = re.compile(r"[ ,;&，、]{0,3}|,? and ")

_PAIRS = "()", "（）", "“”", "«»", "「」", '""'
_PAIR_REACH = 1000
_ITEM_NUMBER = re.compile(r" *(\d{1,9})[.)]")

_M = TypeVar("_M", Marker, Place)


def marker_runs(text: str, markers: Iterable[_M]) -> list[list[_M]]:
    """Group the markers that stand together, as in `[1], [2] and [3]`."""
    runs: list[list[_M]] = []
    for marker in markers:
        if runs and _BETWEEN_MARKERS.fullmatch(text, runs[-1][-1].end, marker.start):
            runs[-1].append(marker)
        else:
            runs.append([marker])
    return runs


def erase_run(text: str, run: Sequence[Marker | Place]) -> Edit:
    """Return the edit that removes a run of markers with its brackets, and the space on one side."""
    start, end = with_wrappers(text, run[0].start, run[-1].end)
    if text.endswith(" ", 0, start) and not text[end : end + 1].isalnum():
        return Edit(start - 1, end)
    opens_a_line = text[start - 1 : start] in ("", "\n")
    return Edit(start, end + (opens_a_line and text.startswith(" ", end)))


def erase_markers(text: str, places: Sequence[Place], starts: Collection[int]) -> Iterator[Edit]:
    """Remove the markers at `starts` with what joins them to their run, or a whole run with its brackets."""
    for run in marker_runs(text, places) if starts else ():
        first_kept = next((position for position, place in enumerate(run) if place.start not in starts), None)
        if first_kept is None:
            yield erase_run(text, run)
            continue
        if first_kept:
            yield Edit(run[0].start, run[first_kept].start)
        for before, place in pairwise(run[first_kept:]):
            if place.start in starts:
                yield Edit(before.end, place.end)


def written_references(reading: Reading, is_chosen: Callable[[Entry], bool]) -> list[Span]:
    """Return the chosen entries, and the heading of each list that holds no others."""
    spans = []
    for heading, entries in reading.references:
        chosen = [(entry.start, entry.end) for entry in entries if is_chosen(entry)]
        spans += [heading, *chosen] if heading and len(chosen) == len(entries) else chosen
    return spans


def references_to(reading: Reading, numbers: Collection[int]) -> list[Span]:
    """Return those for the sources `numbers`. An entry that matches no source goes by its label."""

    def is_chosen(entry: Entry) -> bool:
        if entry.source is not None:
            return entry.source in numbers
        return any(number in numbers for label in entry.labels[:1] for number in label.numbers)

    return written_references(reading, is_chosen)


def erase_spans(reading: Reading, spans: Iterable[Span], kept_markers: Sequence[Span]) -> list[Edit]:
    """Return the edits that remove `spans`, and the bullets, rows and headings that held nothing else.

    A heading, a lead-in or a table's header stays if it has one of the sorted `kept_markers`.
    """
    text = reading.text.replace(_GONE, " ")
    holed = mask_spans(text, sorted(spans), _GONE)
    if _GONE not in holed:
        return []
    blocks = [block for block in reading.layout.blocks if block.kind != "string"]
    holed = mask_spans(holed, sorted(_find_emptied_blocks(holed, blocks, kept_markers)), _GONE)
    edits = [*_remove_emptied_lines(holed), *_outdent_children(holed, blocks)]
    return edits + [_close_gap(text, *hole.span()) for hole in _HOLE.finditer(holed)]


def _is_gone(holed: str, block: Block) -> bool:
    return bool(block.lines) and all(_EMPTIED.fullmatch(holed, *line) for line in block.lines)


def _find_emptied_blocks(holed: str, blocks: list[Block], kept_markers: Sequence[Span]) -> Iterator[Span]:
    """Yield the table headers, headings and lead-ins under which everything is gone."""
    gone = [_is_gone(holed, block) for block in blocks]
    for position in reversed(range(len(blocks))):
        block, below = blocks[position], position + 1
        while below < len(blocks) and gone[below] and _is_under(holed, blocks[below], block):
            below += 1
        is_left = below < len(blocks) and _is_under(holed, blocks[below], block)
        if (
            below > position + 1
            and not is_left
            and find_overlap(kept_markers, block.start, block.end) is None
        ):
            gone[position] = True
        if gone[position] and block.kind == "header":
            under_it = _LINE.match(holed, block.end)
            yield block.start, block.end + len(under_it[0].rstrip() if under_it else "")
        elif gone[position] and block.kind != "json":
            yield block.start, block.start + len(holed[block.start : block.end].rstrip())


def _is_under(text: str, block: Block, above: Block) -> bool:
    if above.kind == "header":
        return block.kind == "row"
    if above.kind == "heading":
        return block.kind != "heading" or len(block.detail) > len(above.detail)
    is_lead_in = len(above.lines) == 1 and text.endswith((":", "：", ":**"), 0, above.end)
    if not is_lead_in or above.kind != "paragraph" or ". " in text[above.start : above.end]:
        return False
    if above.container:
        return above.container.start < block.start < above.container.end
    return block.container is not None or block.kind in ("header", "row")


def _remove_emptied_lines(holed: str) -> Iterator[Edit]:
    """Remove those lines whole, with the blank lines that would then be doubled or left at an end."""
    kept_end = 0  # of the last line that stays and is not blank
    is_after_blank, is_after_hole = True, False
    for line in _LINE.finditer(holed):
        if _EMPTIED.fullmatch(line[0]):
            is_after_hole = True
            yield Edit(*line.span())
        elif not _BLANK.fullmatch(line[0]):
            kept_end, is_after_blank, is_after_hole = line.start() + len(line[0].rstrip()), False, False
        elif is_after_blank and is_after_hole:
            yield Edit(*line.span())
        else:
            is_after_blank = True
    if is_after_hole:
        yield Edit(kept_end, len(holed))


def _outdent_children(holed: str, blocks: list[Block]) -> Iterator[Edit]:
    """Move up what was nested in a list item that has lost its bullet, lest it be read as code."""
    indents: dict[int, int] = {}
    seen: set[Container] = set()
    for block in blocks:
        item = block.container
        if item and item.sign != ">" and item not in seen:
            seen.add(item)
            first, *rest = _LINE.finditer(holed, item.start, item.end)
            if _EMPTIED.fullmatch(first[0]):
                column = item.start - holed.rfind("\n", 0, item.start) - 1
                below = {
                    line.start(): len(line[0]) - len(line[0].lstrip(" \t"))
                    for line in rest
                    if line[0].strip()
                }
                extra = min(below.values(), default=0) - column
                indents.update((start, indents.get(start, 0) + extra) for start in below if extra > 0)
    return (Edit(start, start + width) for start, width in indents.items())


def _close_gap(text: str, start: int, end: int) -> Edit:
    """Remove a part of a line with the space on one side. Bold or quotes that reach past it keep a sign."""
    part = text[start:end]
    before = text[max(0, start - _PAIR_REACH) : start].rpartition("\n")[2]
    after = text[end : end + _PAIR_REACH].partition("\n")[0]
    sign = "**" * (part.count("**") % 2)
    for opener, closer in map(tuple, _PAIRS):
        if opener == closer:  # with a backslash it is inside a JSON string, and needs no partner
            is_cut = part.count(opener) % 2 and (before + after).count(opener) % 2 and "\\" not in part
            sign += opener if is_cut else ""
        elif part.count(opener) > part.count(closer) and closer in after:
            sign += opener
        elif part.count(opener) < part.count(closer) and opener in before:
            sign += closer
    if text.startswith(" ", end) and not (sign and part.endswith(sign[-1])):
        return Edit(start, end + 1, sign)
    return Edit(start - text.endswith(" ", 0, start), end, sign)


def renumber_lists(reading: Reading, erased: Iterable[Edit]) -> list[Edit]:
    """Close the gaps in numbered lists. Markdown does not even see a list that begins with 2 under a line."""
    holes = mask_spans(reading.text, sorted(edit[:2] for edit in erased), _GONE)
    references = [(entry.start, entry.end) for entry in reading.entries()]
    items = dict.fromkeys(block.container for block in reading.layout.blocks)
    last: dict[Container | None, tuple[int, int]] = {}  # in each parent, the last item's old and new number
    edits = []
    for item in filter(None, items):
        digits = _ITEM_NUMBER.match(reading.text, item.start)
        if not digits or find_overlap(references, item.start, item.end) is not None:
            continue
        old, (old_before, new_before) = int(digits[1]), last.get(item.parent, (-2, 0))
        new = new_before + 1 if old == old_before + 1 else old
        is_gone = holes[digits.start(1)] == _GONE
        last[item.parent] = old, new - is_gone
        if new != old and not is_gone:
            edits.append(Edit(*digits.span(1), str(new)))
    return edits
