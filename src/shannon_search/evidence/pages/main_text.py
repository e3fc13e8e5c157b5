"""The main text of an HTML page, a PDF or a text file."""

import io
import time

import pypdf
from w3lib.encoding import html_to_unicode

from shannon_search.answer import well_formed
from shannon_search.evidence.pages.download import Download, UnreadableError
from shannon_search.evidence.pages.html_text import html_text
from shannon_search.evidence.pages.walls import wall_in

_HTML = ("text/html", "application/xhtml+xml", "application/octet-stream")
_MAX_SHEET_BYTES = 3_000_000
"""Parsing a sheet takes about fifty times its size in memory."""


def main_text(page: Download, deadline: float) -> str:
    """Return the page's text, which is never empty. `deadline` is a value of `time.monotonic()`."""
    headings: list[str] = []
    if page.media_type == "application/pdf" or page.body.startswith(b"%PDF-"):
        text = _pdf_text(page.body, deadline)
    elif page.media_type in _HTML:
        # trafilatura refuses a page that leaves out the optional <html> tag, unless it has a doctype.
        doctype = "<!DOCTYPE html>" if page.media_type == "text/html" else ""
        text, headings = html_text(doctype + _decode(page), deadline)
    elif page.media_type.startswith("text/") or page.media_type == "application/json":
        text = _decode(page)
    else:
        raise UnreadableError(f"{page.media_type} is not HTML, text or PDF")
    text = text.strip()
    if wall := wall_in(text, headings):
        raise UnreadableError(wall)
    if not text:
        raise UnreadableError("no text without JavaScript" if b"script" in page.body else "no text")
    return text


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
