"""The main text of an HTML page, a PDF or a text file."""

import io
import time

import pypdf
import trafilatura
from w3lib.encoding import html_to_unicode

from shannon_search.answer import well_formed
from shannon_search.evidence.pages.download import Download, UnreadableError

_HTML = ("text/html", "application/xhtml+xml", "application/octet-stream")
# On a short page trafilatura falls back to all the text, menus included.
_NEVER_CONTENT = "//nav | //footer | //*[@role='navigation' or @role='contentinfo']"


def main_text(page: Download, deadline: float) -> str:
    """Return the page's text, which is never empty. `deadline` is a value of `time.monotonic()`."""
    if page.media_type == "application/pdf" or page.body.startswith(b"%PDF-"):
        text = _pdf_text(page.body, deadline)
    elif page.media_type in _HTML:
        # trafilatura refuses a page that leaves out the optional <html> tag, unless it has a doctype.
        html = ("<!DOCTYPE html>" if page.media_type == "text/html" else "") + _decode(page)
        text = trafilatura.extract(html, include_comments=False, prune_xpath=_NEVER_CONTENT) or ""
    elif page.media_type.startswith("text/") or page.media_type == "application/json":
        text = _decode(page)
    else:
        raise UnreadableError(f"{page.media_type} is not HTML, text or PDF")
    if not text.strip():
        raise UnreadableError("it holds no text")
    return text.strip()


def _decode(page: Download) -> str:
    return html_to_unicode(page.content_type, page.body)[1]


def _pdf_text(body: bytes, deadline: float) -> str:
    texts = []
    for sheet in pypdf.PdfReader(io.BytesIO(body)).pages:
        if time.monotonic() > deadline:  # the caller has given up, and cannot stop this thread
            raise TimeoutError
        texts.append(sheet.extract_text())
    return well_formed("\n".join(texts))
