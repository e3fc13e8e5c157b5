"""What a writer is shown: numbered passages, and how to cite them."""

from collections.abc import Iterable

from shannon_search.answer import well_formed
from shannon_search.citations.rewrite.disarming import disarm_markers
from shannon_search.integration.documents import Passage
from shannon_search.render.safe_text import one_line
from shannon_search.render.wording import describe_source


def format_passages(passages: Iterable[Passage]) -> str:
    """Return each passage after its marker, title, page and URL. Markers of its own are disarmed."""
    return "\n\n".join(map(_format_passage, passages))


def _format_passage(passage: Passage) -> str:
    source = passage.source
    name = disarm_markers(describe_source(source, url_as_name=False))
    heading = " - ".join(filter(None, [name, one_line(source.url)]))
    return well_formed(f"[{source.number}] {heading}\n{disarm_markers(passage.content).rstrip()}")
