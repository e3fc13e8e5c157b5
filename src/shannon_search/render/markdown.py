"""An answer as Markdown and as HTML, with its markers as links. Text from the web stays text."""

import re
from collections.abc import Iterator
from typing import Any

import nh3

from shannon_search.answer import Answer, Citation, Source
from shannon_search.citations.layout import MARKDOWN, Layout, layout_of
from shannon_search.citations.markers import is_sign
from shannon_search.citations.places import Place, places_in
from shannon_search.render.safe_text import (
    as_markdown_text,
    is_web_url,
    markdown_link,
    one_line,
    without_controls,
)

NO_SOURCES_NOTICE = (
    "No sources: this answer was written without search results. Either nothing was found, or the "
    "day's search allowance is spent until 00:00 UTC."
)
VERDICT_LABELS = {
    "supported": "supported",
    "not_found": "not found on the page",
    "unchecked": "page not read",
}

# Without these no tag, link or definition can form, and no new code span can swallow a real one.
_ACTIVE = re.compile(r"\\[!-~]|[\\!]\Z|[<`]|(?<=\])[(:]")
_ACTIVE_IN_A_LABEL = re.compile(r"\\[!-~]|`[^`\[\]<\n]+`|[<`\[\]\\]")
_MAX_DEPTH = 100
_FENCE = re.compile(r"`{3,}|~{3,}")
_BLOCK_TAGS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "blockquote", "table"}
_SANITIZER = nh3.Cleaner(
    tags=_BLOCK_TAGS
    | {"a", "br", "code", "del", "em", "hr", "li", "pre", "strong", "tbody", "td", "th", "thead", "tr"},
    attributes={"a": {"href"}, "ol": {"start"}},
    url_schemes={"http", "https"},
    set_tag_attribute_values={tag: {"dir": "auto"} for tag in _BLOCK_TAGS | {"a"}},
)


def to_markdown(answer: Answer) -> str:
    """See `Answer.to_markdown`."""
    parts = [f"> **{NO_SOURCES_NOTICE}**"] if answer.search_status == "no_sources" else []
    parts.append(_body(answer))
    if answer.sources:
        sources = sorted(answer.sources, key=lambda source: source.number)
        parts += "**Sources**", "\n".join(map(_source_item, sources))
    if checked := checked_claims(answer):
        parts += "**Claims checked against their pages**", "\n".join(map(_verdict_item, checked))
    return "\n\n".join(filter(None, parts))


def to_html(answer: Answer) -> str:
    """See `Answer.to_html`."""
    # The second and third classes keep Jupyter from reading two prices as a formula.
    html = _SANITIZER.clean(MARKDOWN.html(to_markdown(answer)))
    return f'<div class="shannon-answer tex2jax_ignore mathjax_ignore">\n{html}</div>'


def checked_claims(answer: Answer) -> list[Citation]:
    """Return one citation for each pair of claim and source that has a verdict."""
    return list({(each.number, each.claim): each for each in answer.citations if each.verdict}.values())


def _source_item(source: Source) -> str:
    label = as_markdown_text(source.title) or as_markdown_text(source.url)
    address = f" \\({as_markdown_text(source.url)}\\)" if source.title and not is_web_url(source.url) else ""
    return f"- [{source.number}] {markdown_link(label, source.url)}{address}"


def _verdict_item(citation: Citation) -> str:
    verdict = VERDICT_LABELS[str(citation.verdict)]
    item = f"- [{citation.number}] **{verdict}**: {as_markdown_text(citation.claim)}"
    return f"{item}\n  > “{as_markdown_text(citation.quote)}”" if citation.quote else item


def _body(answer: Answer) -> str:
    text = without_controls(answer.text) + "\n"
    layout = layout_of(text)
    places = [place for place in places_in(answer, layout) if place.citations]
    body = "".join(_pieces(text, layout, places)).rstrip()
    if not _is_inert(body):
        # No real answer gets here. The entity keeps the line from beginning a list or a heading.
        return "&#32;" + as_markdown_text(text)
    # A reply cut off inside a code block would take the list of sources into it.
    code = layout_of(body + "\n\nx").code
    if code and code[-1][1] > len(body) + 2 and (fence := _FENCE.match(body, code[-1][0])):
        return f"{body}\n{fence[0]}"
    return body


def _pieces(text: str, layout: Layout, places: list[Place]) -> Iterator[str]:
    edits = [(start, end, text[start:end]) for start, end in layout.code]
    edits += (_linked(text, place) for place in places)
    for start, end, (label_start, label_end), url in layout.links:
        if is_web_url(url):
            # An image becomes a link too: showing it would call a stranger's server.
            label = _ACTIVE_IN_A_LABEL.sub(_defused, text[label_start:label_end])
            edits.append((start, end, markdown_link(label or as_markdown_text(url), url)))
    done = 0
    for start, end, piece in [*sorted(edits), (len(text), len(text), "")]:
        if start >= done:
            for found in _ACTIVE.finditer(text, done, start):
                yield text[done : found.start()] + _defused(found)
                done = found.end()
            yield text[done:start] + piece
            done = end


def _defused(found: re.Match[str]) -> str:
    already_harmless = len(found[0]) > 1
    return found[0] if already_harmless else "&lt;" if found[0] == "<" else "\\" + found[0]


def _linked(text: str, place: Place) -> tuple[int, int, str]:
    marker = text[place.start : place.end]
    links = "".join(markdown_link(f"[{each.number}]", each.url) for each in place.citations)
    if place.known_form:
        return place.start, place.end, links + "".join(f"[{number}]" for number in place.unresolved)
    if len(place.citations) == 1 and is_sign(marker) and marker == one_line(marker):
        return place.start, place.end, markdown_link(as_markdown_text(marker), place.citations[0].url)
    return place.end, place.end, links


def _is_inert(markdown: str) -> bool:
    """Whether escaping has made no new construct, and the nesting is shallow enough to sanitize quickly."""
    depth = 0
    event: Any
    for event in MARKDOWN.events(markdown):
        depth += ("Start" in event) - ("End" in event)
        if depth > _MAX_DEPTH:
            return False
        match event:
            case {"Html": _} | {"InlineHtml": _} | {"Start": {"Image": _}}:
                return False
            case {"Start": {"Link": {"dest_url": url}}} if not is_web_url(url):
                return False
    return True
