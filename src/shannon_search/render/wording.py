"""What every view says about sources and verdicts. It is plain text, which each view escapes."""

import re

from shannon_search.answer import Answer, Citation, Source
from shannon_search.citations.rewrite.disarming import disarm_markers
from shannon_search.render.safe_text import is_web_url, one_line

_HASH_OR_UUID = re.compile(r"[0-9a-fA-F-]{32,}")


def describe_source(source: Source, *, url_as_name: bool = True) -> str:
    """Return a source's name and page, such as "Handbook, p. 3"."""
    name = one_line(source.title)
    if not name and source.url:
        name = source.url if url_as_name else ""
    elif not name:
        # A key that was made from the text is a hash, which tells a reader nothing.
        name = source.key if source.key and not _HASH_OR_UUID.fullmatch(source.key) else "Untitled source"
    return ", ".join(filter(None, [name, source.page and f"p. {source.page}"]))


def source_line(source: Source) -> str:
    """Return a source's marker, title, page and URL, as a model is shown them."""
    name = disarm_markers(describe_source(source, url_as_name=False))
    return f"[{source.number}] {' - '.join(filter(None, [name, one_line(source.url)]))}"


def checked_claims(answer: Answer) -> list[Citation]:
    """Return one citation for each pair of claim and source that has a verdict."""
    return list({(each.number, each.claim): each for each in answer.citations if each.verdict}.values())


def verdicts_heading(checked: list[Citation]) -> str:
    """Return the heading of the list of verdicts."""
    all_on_the_web = all(is_web_url(citation.url) for citation in checked)
    return f"Claims checked against their {'pages' if all_on_the_web else 'sources'}"


def describe_verdict(citation: Citation) -> str:
    """Return a checked citation's verdict in words."""
    if citation.verdict == "not_found":
        return "not found on the page" if is_web_url(citation.url) else "not found in the document"
    return "supported" if citation.verdict == "supported" else "not checked"
