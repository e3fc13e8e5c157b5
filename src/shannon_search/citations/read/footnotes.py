"""Finding the markers in someone else's text, such as a tool's result, that a model could copy.

That text need not be Markdown. It may be a PDF's indented lines, HTML, or a source file without a fence. So a
bracket that follows prose is a marker wherever it stands, and Markdown decides only about the others.
"""

import re
from collections.abc import Iterator, Sequence

from shannon_search.answer import Source
from shannon_search.citations.read.annotations import find_overlap
from shannon_search.citations.read.markers import Marker, find_markers
from shannon_search.citations.read.reading import Reading, read
from shannon_search.citations.read.sentences import Span

_FENCE = re.compile(r"\s*(?:```|~~~)")
_PROSE_LANGUAGES = {"", "markdown", "md", "text", "txt", "html"}

_LOOK_BACK = 200
_FOOTNOTE_TAG = re.compile(r"<(?:sup|a|span)\b[^<>]*>")
# What opens a string, a span of code, a formula, an element or an address. The words before it do not count.
_OPENER = re.compile(r"""[\n"`${>]|\\n|://|(?<!\w)'|'(?!\w)""")
# Five words in a row, or as much in a script without spaces.
_PROSE = re.compile(r"\b(?:[^\W\d_]++,? ){4}[^\W\d_]|[\u0e00-\u0eff\u3040-\u9fff]{6}")
_FULL_STOP_BEFORE = re.compile(r"[^\s.]\. ?(?:\[[\d, –-]+\])*\Z")
_FULL_STOP_AFTER = re.compile(r"(?:\[[\d, –-]{1,40}\]){0,9}\.(?!\S)")

_LINE = re.compile(r"[^\n]+")
_SENTENCE_END = re.compile(r"[^\s.][.!?。](?![^\s\[])")
_ASSIGNMENT_OR_CALL = re.compile(r" [-+*/=!<>:]?= |\w\(")
# After any line number or sign of a diff. A nested bullet is not code.
_INDENTED = re.compile(r"(?: *\d+(?:\t| {2}))?+[-+]?(?: {4}|\t)\s*+[^-*+•]")
_SUBSCRIPTS_OR_LIST = re.compile(r"(?:\b[A-Za-z_]\w*+|[()]|[=,+] )(?:\[[\d, –-]{1,40}\]){1,10}")


def find_footnotes(text: str, sources: Sequence[Source]) -> Iterator[tuple[Marker, str]]:
    """Yield each marker, with the form of the text in which it can be matched. One may come twice."""
    reading = read(text, sources)
    code = _find_unfenced_code(reading)
    # The label of a written reference cites nothing where it stands, but would once copied.
    labels = [label for entry in reading.entries() for label in entry.labels]
    plain = {each for each in (*reading.markers, *labels) if find_overlap(code, *each[:2]) is None}
    yield from ((marker, reading.prose) for marker in plain)

    blocks = [block for block in reading.layout.blocks if block.kind == "code"]
    programs = [(each.start, each.end) for each in blocks if each.detail.lower() not in _PROSE_LANGUAGES]
    indented = [(each.start, each.end) for each in blocks if not _FENCE.match(text, each.start)]
    readable = sorted([*indented, *_find_link_labels(reading)])
    for marker in set(find_markers(text, [(0, len(text))], {source.number for source in sources})) - plain:
        span = marker.start, marker.end
        is_readable = find_overlap(readable, *span) is not None and find_overlap(code, *span) is None
        if is_readable or (find_overlap(programs, *span) is None and _follows_prose(text, marker)):
            yield marker, text


def _follows_prose(text: str, marker: Marker) -> bool:
    before = _FOOTNOTE_TAG.sub("", text[max(0, marker.start - _LOOK_BACK) : marker.start])
    before = _OPENER.split(before)[-1]
    return bool(
        _PROSE.search(before) or _FULL_STOP_BEFORE.search(before) or _FULL_STOP_AFTER.match(text, marker.end)
    )


def _find_unfenced_code(reading: Reading) -> list[Span]:
    """Return all of a text that is mostly code. Of any other, return brackets as in `x = rows[1]`."""
    # JSON's strings are read without their escapes. Any other text is read whole, whatever Markdown masks.
    has_json = any(block.kind == "string" for block in reading.layout.blocks)
    text = reading.prose if has_json else reading.text
    brackets: list[Span] = []
    statements = prose_lines = fences = 0
    for line in _LINE.finditer(text):
        is_sentence = bool(_SENTENCE_END.search(line[0].partition("  # ")[0]))
        is_statement = not is_sentence and bool(_ASSIGNMENT_OR_CALL.search(line[0]))
        statements += is_statement
        prose_lines += bool(is_sentence or _PROSE.search(line[0]))
        fences += bool(_FENCE.match(line[0]))
        if is_statement or (not is_sentence and _INDENTED.match(line[0])):
            brackets += (found.span() for found in _SUBSCRIPTS_OR_LIST.finditer(text, *line.span()))
    return [(0, len(text))] if statements > prose_lines + 1 and not fences else brackets


def _find_link_labels(reading: Reading) -> Iterator[Span]:
    """Yield each link without its address, for those such as `[the docs][1]` and `[[1]](#note)`."""
    for link in reading.layout.links:
        if reading.text[link.start] == "[":
            yield link.start, link.end if reading.text[link.end - 1] == "]" else link.label[1] + 1
