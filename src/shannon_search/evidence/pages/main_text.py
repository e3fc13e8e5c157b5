"""The main text of an HTML page, a PDF or a text file."""

import io
import time
from html import escape
from typing import NamedTuple
from urllib.parse import urldefrag

import pypdf
from w3lib.encoding import html_to_unicode
from w3lib.html import get_meta_refresh

from shannon_search.answer import well_formed
from shannon_search.evidence.pages.download import Download, UnreadableError
from shannon_search.evidence.pages.html_text import html_text
from shannon_search.evidence.pages.walls import wall_in

_HTML = ("text/html", "application/xhtml+xml", "application/octet-stream")
_MAX_SHEET_BYTES = 3_000_000
"""Parsing a sheet takes about fifty times its size in memory."""
_STUB_CHARACTERS = 500
_STUB_SECONDS = 30
"""A page that only says "we have moved" is no longer than this, and leaves no later."""


class Redirect(NamedTuple):
    """Where a page sends its visitors, in place of a text."""

    url: str


def main_text(page: Download, deadline: float) -> str | Redirect:
    """Return the page's text, which is never empty. `deadline` is a value of `time.monotonic()`."""
    html, headings = "", list[str]()
    if page.media_type == "application/pdf" or page.body.startswith(b"%PDF-"):
        text = _pdf_text(page.body, deadline)
    elif page.media_type in _HTML:
        # trafilatura refuses a page that leaves out the optional <html> tag, unless it has a doctype.
        doctype = "<!DOCTYPE html>" if page.media_type == "text/html" else ""
        html = doctype + _decode(page)
        text, headings = html_text(html, deadline)
    elif page.media_type.startswith("text/") or page.media_type == "application/json":
        text = _decode(page)
    else:
        raise UnreadableError(f"{page.media_type} is not HTML, text or PDF")
    text = text.strip()
    wall = wall_in(text, headings)
    if html and (redirect := _find_redirect(page, html, "" if wall else text)):
        return redirect
    if wall:
        raise UnreadableError(wall)
    if not text:
        raise UnreadableError("no text without JavaScript" if b"script" in page.body else "no text")
    return text


def _find_redirect(page: Download, html: str, text: str) -> Redirect | None:
    """Find a refresh that replaces the page. An article may have one too, to reload or to end a visit."""
    if page.refresh:
        html = f'<meta http-equiv="refresh" content="{escape(page.refresh)}">'
    # In <noscript>, a readable page has a refresh only to send visitors to a plea for JavaScript.
    ignored = ("script", "template", "noscript") if text else ("script", "template")
    here = urldefrag(page.urls[-1]).url
    try:
        delay, url = get_meta_refresh(html, here, ignore_tags=ignored)
    except ValueError:  # a browser ignores a malformed URL too
        return None
    if delay is None or url is None or urldefrag(url).url == here:
        return None
    is_stub = not text or (len(text) <= _STUB_CHARACTERS and delay <= _STUB_SECONDS)
    return Redirect(url) if is_stub or (delay == 0 and url.startswith(("http:", "https:"))) else None


def _decode(page: Download) -> str:
    return html_to_unicode(page.content_type, page.body)[1]


def _pdf_text(body: bytes, deadline: float) -> str:
    def stop_if_late(*_: object) -> None:
        if time.monotonic() > deadline:  # the caller has given up, and cannot stop this thread
            raise TimeoutError

    texts = []
    try:
        for sheet in pypdf.PdfReader(io.BytesIO(body)).pages:
            if (drawing := sheet.get_contents()) is not None and len(drawing.get_data()) > _MAX_SHEET_BYTES:
                raise UnreadableError(f"a PDF with more than {_MAX_SHEET_BYTES} bytes on one sheet")
            texts.append(sheet.extract_text(visitor_operand_before=stop_if_late))
    except pypdf.errors.FileNotDecryptedError:
        raise UnreadableError("a PDF that needs a password") from None
    return well_formed("\n".join(texts))
