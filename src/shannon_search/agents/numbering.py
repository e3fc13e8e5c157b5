"""An agent's numbering, which lasts for a thread, and what one run of the agent adds to it."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from shannon_search.answer import Answer, Source
from shannon_search.bibliography import RESERVED, Bibliography

RECENT_SOURCES = 10
"""How many of the thread's newest sources an answer lists, beside those that it cites or its run found.

If every answer listed them all, a thread would grow with the square of its turns.
"""


class Run(BaseModel):
    """What the searches for one user turn came to. Stored in an agent's state, as a dict."""

    format: Literal[1] = 1
    id: str = ""
    searches: int = 0
    """How many searches were made, not counting cache hits."""
    has_asked: bool = False
    """Whether the agent has called the tool at all."""
    found: list[int] = []
    """The numbers of the sources that it was given."""

    def note(self, result: Answer) -> None:
        """Take in a result, in the thread's numbering."""
        self.has_asked = True
        self.found = sorted({*self.found, *(source.number for source in result.sources)})


def bibliography_after(history: Iterable[Answer]) -> Bibliography:
    """Return a numbering that goes on from a conversation whose own was not kept.

    A number that the history uses for no known page, or for several, is reserved. It never names a
    source again, so a marker that the writer copies from there cannot link to the wrong one.
    """
    named: dict[int, dict[str, Source]] = {}
    for answer in history:
        for number in answer.unresolved_numbers:
            named.setdefault(number, {})
        for source in answer.sources:
            named.setdefault(source.number, {}).setdefault(source.key or source.url, source)
    sources: dict[str, Source] = {}
    for number in range(1, max(named, default=0) + 1):
        match list(named.get(number, {}).items()):
            case [(name, source)] if name not in sources:
                sources[name] = source
            case _:
                sources[f"{RESERVED}{number}"] = Source(number=number, url=f"{RESERVED}{number}")
    return Bibliography(sources=list(sources.values()))


def final_answer(text: str, bibliography: Bibliography, run: Run) -> Answer:
    """Return what the agent wrote, with its citations."""
    answer = bibliography.resolve(text)
    listed = {*run.found, *(citation.number for citation in answer.citations)}
    if run.has_asked and not listed:
        return answer.model_copy(update={"sources": [], "search_status": "no_sources"})
    listed.update(source.number for source in answer.sources[-RECENT_SOURCES:])
    sources = [source for source in answer.sources if source.number in listed]
    return answer.model_copy(update={"sources": sources, "search_status": "found" if sources else "off"})
