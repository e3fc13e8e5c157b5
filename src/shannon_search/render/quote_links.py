"""Links that open a page at a quote, with text fragments (`#:~:text=`)."""

import re
from urllib.parse import quote as percent_encode

from shannon_search.answer import well_formed
from shannon_search.render.safe_text import is_web_url

_PDF = re.compile(r"[^?#]*//[^?#]*/[^?#]*\.pdf(?:[?#]|$)", re.IGNORECASE)
# A page's text has these signs for its table cells and list items, but a browser finds neither.
_BLOCK_END = re.compile(r"[\r\n|]")
_BULLET = re.compile(r"\A(?:[-*•]|\d+\.) ")
# Browsers match whole words only, and Chinese and Japanese have no spaces to cut at.
_WORD_END = re.compile(r"[ ，。、；：！？]")
_MAX_BLOCKS = 8
_SHORT = 30
"""A block of fewer characters, such as a table's cell, may well stand twice on a page."""
_END_LENGTH = 60
_MAX_FRAGMENT = 4000


def link_to_quote(url: str, quote: str | None) -> str:
    """Return `url` with a fragment that marks `quote`, or unchanged if there can be none."""
    if not quote or not is_web_url(url) or _PDF.match(url.strip()):
        return url
    # A browser looks for each string within one block, and scrolls to the first that it finds.
    lines = (_BULLET.sub("", " ".join(line.split())) for line in _BLOCK_END.split(well_formed(quote)))
    blocks = [line for line in lines if any(map(str.isalnum, line))][:_MAX_BLOCKS]
    directives = [
        _write_directive(*each) for each in zip(["", *blocks], blocks, [*blocks[1:], ""], strict=False)
    ]
    while len("&".join(directives)) > _MAX_FRAGMENT:
        directives.pop()
    if not directives:
        return url
    page, _, fragment = url.strip().partition("#")
    return f"{page}#{fragment.partition(':~:')[0]}:~:{'&'.join(directives)}"


def _write_directive(before: str, block: str, after: str) -> str:
    """Name a long block by its two ends, and tell a short one from its like by its neighbour."""
    start, end = _first_words(block), _last_words(block)
    if len(block) > len(start) + len(end) + _END_LENGTH:
        return f"text={_encode(start)},{_encode(end)}"
    if len(block) < _SHORT and after:
        return f"text={_encode(block)},-{_encode(_first_words(after))}"
    if len(block) < _SHORT and before:
        return f"text={_encode(_last_words(before))}-,{_encode(block)}"
    return f"text={_encode(block)}"


def _first_words(text: str) -> str:
    cut = _WORD_END.search(text, _END_LENGTH)
    return text[: cut.start()] if cut else text


def _last_words(text: str) -> str:
    return _first_words(text[::-1])[::-1]


def _encode(text: str) -> str:
    return percent_encode(text, safe="").replace("-", "%2D")
