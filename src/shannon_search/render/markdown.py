"""An answer as Markdown, with its markers as links.

The model's Markdown is never passed on: what is code to one renderer can be live HTML to another. It is
parsed and written anew, and the result keeps this invariant:

1. Outside code, the only `<` is a table cell's `<br>`, there is no `![` and no `]:`, and each `](` is ours
   and leads to http or https. A tag, an image or a link needs one of these, so however a renderer reads
   the text, it finds none that we did not write (though GFM links a bare address).
2. Code may hold them, so every renderer must see it start and end where we do. Each backtick outside code
   is a delimiter that we wrote: at most 32 long, and longer than any run inside. Code that would need more
   is written as text. No line of prose can open another block, and no pipe can split a cell.
3. If any code does hold them, nothing that could swallow a delimiter comes before one. Each `$` is escaped,
   and a space follows any word with a `.` or `:` that touches code, since it could be a bare address.
"""

from dataclasses import replace
from typing import get_args

from shannon_search.answer import Answer, Citation, ListedSources, Source
from shannon_search.citations.read.layout import Block, mask_spans
from shannon_search.citations.read.literals import OPAQUE, formula_spans
from shannon_search.citations.read.markdown_layout import layout_of
from shannon_search.citations.read.places import places_in
from shannon_search.citations.read.reading import Reading, read
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.read.thinking import mask_thinking
from shannon_search.citations.rewrite.erasing import written_references
from shannon_search.render.blocks import containers_of, write_blocks
from shannon_search.render.inline import InlineWriter
from shannon_search.render.safe_text import as_markdown_text, is_web_url, text_link, without_controls
from shannon_search.render.wording import checked_claims, describe_source, describe_verdict, verdicts_heading

_NO_SOURCES = (
    "No sources: this answer was written without search results. Either nothing was found, or the "
    "day's search allowance is spent until 00:00 UTC."
)
_REFUSED = "No sources: the model refused the request."
_MAX_DEPTH = 50
"""Deeper lists and quotes are slow to write, and at 100 cmark-gfm would miss the fence of code in them."""
_MAX_MISSING_CELLS = 5000
"""Parsers fill each short row up to the header's width, so 10 kB of text could make 260,000 cells."""


def to_markdown(answer: Answer, sources: ListedSources = "all", *, escape_formulas: bool = False) -> str:
    """See `Answer.to_markdown`. `escape_formulas` is for HTML, which shows a formula as it was written."""
    if sources not in get_args(ListedSources):
        raise ValueError(f"sources must be 'all', 'cited' or 'none', not {sources!r}.")
    notice = _REFUSED if answer.finish_reason == "refusal" else _NO_SOURCES
    parts = [f"> **{notice}**"] if answer.search_status == "no_sources" else []
    parts.append(_write_text(answer, escape_formulas))
    cited = {citation.number for citation in answer.citations} if sources == "cited" else set()
    if listed := [source for source in answer.sources if sources == "all" or source.number in cited]:
        listed.sort(key=lambda source: source.number)
        parts += "**Sources**", "\n".join(map(_write_source, listed))
    if checked := checked_claims(answer):
        parts += f"**{verdicts_heading(checked)}**", "\n".join(map(_write_verdict, checked))
    return "\n\n".join(filter(None, parts))


def _write_source(source: Source) -> str:
    item = f"- [{source.number}] {text_link(describe_source(source), source.url)}"
    has_unlinked_url = source.title and source.url and not is_web_url(source.url)
    return f"{item} {as_markdown_text(f'({source.url})')}" if has_unlinked_url else item


def _write_verdict(citation: Citation) -> str:
    reason = f" ({as_markdown_text(citation.reason)})" if citation.reason else ""
    verdict = f"**{describe_verdict(citation)}**{reason}"
    item = f"- [{citation.number}] {verdict}: {as_markdown_text(citation.claim)}"
    return f"{item}\n  > “{text_link(citation.quote, citation.quote_url)}”" if citation.quote else item


def _write_text(answer: Answer, escape_formulas: bool) -> str:
    text = without_controls(mask_thinking(answer.text))
    if _count_cells(text) > len(text) + _MAX_MISSING_CELLS:
        return _write_as_plain_text(text)
    reading = read(text, answer.sources)
    if any(len(containers_of(block)) > _MAX_DEPTH for block in reading.layout.blocks):
        return _write_as_plain_text(text)
    places = places_in(answer, reading)
    formulas = sorted({*formula_spans(text, reading.layout)} & {*reading.literals}) if escape_formulas else []
    reading = _keep_formulas_whole(reading, formulas)
    return write_blocks(text, _blocks_to_show(reading), InlineWriter(reading, places, formulas))


def _count_cells(text: str) -> int:
    """Return at most how many cells the tables have, without parsing them. A blank line ends a table."""
    cells = columns = 0
    for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n"):
        if not line.strip(" \t"):
            columns = 0
        elif not line.strip("|-: \t>"):
            columns = max(columns, line.count("|") + 1)
        cells += columns
    return cells


def _write_as_plain_text(text: str) -> str:
    """No real answer needs this. The entity keeps the line from beginning a list or a heading."""
    return "&#32;" + as_markdown_text(text)


def _keep_formulas_whole(reading: Reading, formulas: list[Span]) -> Reading:
    """Keep a line of a displayed formula, such as "=" or "- b", from making a heading or a list."""
    text = reading.text
    displayed = [
        (start, end)
        for start, end in formulas
        if text[start - 1 : start] in ("", "\n", " ") and "\n" in text[start:end]
    ]
    if not displayed or any(block.kind in ("json", "string") for block in reading.layout.blocks):
        return reading
    return reading._replace(layout=layout_of(mask_spans(text, displayed, OPAQUE)))


def _blocks_to_show(reading: Reading) -> list[Block]:
    """Leave out the written references that our own list of sources replaces."""
    kept = mask_spans(reading.text, written_references(reading, lambda entry: entry.source is not None), "\0")
    shown = []
    for block in reading.layout.blocks:
        lines = [line for line in block.lines if not kept.startswith("\0", line[0])]
        if block.kind in ("code", "rule", "json"):
            shown.append(block)
        elif lines and block.kind != "string":
            shown.append(replace(block, lines=lines))
    return shown
