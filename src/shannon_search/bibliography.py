"""One numbering for the sources of several answers."""

import re
import threading
from bisect import bisect_right
from itertools import accumulate
from typing import Any, Literal

from pydantic import BaseModel, PrivateAttr

from shannon_search.answer import Answer, Source
from shannon_search.citations.layout import layout_of
from shannon_search.citations.markers import is_sign
from shannon_search.citations.places import Place, places_in
from shannon_search.citations.resolve import for_text

# One for all bibliographies, so that each can be copied and pickled. It is held for microseconds.
_LOCK = threading.Lock()


class Bibliography(BaseModel):
    """Gives each URL one number across a conversation or an agent's run.

    It is safe across threads. Store it with `model_dump_json` and open it with `model_validate_json`.

    Example:
        ```python
        from shannon_search import Bibliography, ShannonClient

        client, bibliography = ShannonClient(), Bibliography()
        for question in ("How do bees dance?", "How is green tea brewed?"):
            print(bibliography.add(client.search(question)).text)
        print([source.url for source in bibliography.sources])
        ```
    """

    format: Literal[1] = 1
    """The version of the stored form."""
    sources: list[Source] = []
    """Every source so far, in number order. `cited` says whether any answer cited it."""

    _positions: dict[str, int] = PrivateAttr(default_factory=dict)

    def model_post_init(self, context: Any, /) -> None:
        """Index the sources of a stored bibliography."""
        self._positions = {source.url: position for position, source in enumerate(self.sources)}
        numbers = [source.number for source in self.sources]
        if len(self._positions) < len(numbers) or numbers != list(range(1, len(numbers) + 1)):
            raise ValueError("A bibliography's sources must have distinct URLs and be numbered 1, 2, 3, ...")

    def add(self, answer: Answer) -> Answer:
        """Return `answer` in this numbering, with its text, spans, sources and citations in step.

        A marker that named no source becomes `[7?]` or the like, since here it could come to name one.
        """
        cited = {citation.url for citation in answer.citations}
        sources: dict[str, Source] = {}
        with _LOCK:
            for source in sorted(answer.sources, key=lambda source: source.number):
                if source.url not in sources:
                    sources[source.url] = self._enter(
                        source.model_copy(update={"cited": source.url in cited})
                    )
        return _renumbered(answer, sources)

    def resolve(self, text: str) -> Answer:
        """Return a text written in this numbering, such as an agent's final answer, with its citations."""
        with _LOCK:
            sources = list(self.sources)
        return for_text(
            Answer(text="", sources=sources, search_status="found" if sources else "no_sources"), text
        )

    def _enter(self, source: Source) -> Source:
        position = self._positions.setdefault(source.url, len(self.sources))
        source = source.model_copy(update={"number": position + 1})
        if position == len(self.sources):
            self.sources.append(source)
        elif source.cited:
            self.sources[position] = self.sources[position].model_copy(update={"cited": True})
        return source


def _renumbered(answer: Answer, sources: dict[str, Source]) -> Answer:
    text = answer.text
    places = places_in(answer, layout_of(text))
    markers = [_marker(text[place.start : place.end], place, sources) for place in places]
    written = [marker + _doubt(text, place) for place, marker in zip(places, markers, strict=True)]
    ends = [0, *(place.end for place in places)]
    shifts = [
        0,
        *accumulate(len(new) - (old.end - old.start) for old, new in zip(places, written, strict=True)),
    ]

    def moved(offset: int) -> int:
        return offset + shifts[bisect_right(ends, offset) - 1]

    citations = [
        citation.model_copy(
            update={
                "number": sources[url].number,
                "start_index": moved(place.start),
                "end_index": moved(place.start) + len(marker),
                "claim_start": moved(citation.claim_start),
                "claim_end": moved(citation.claim_end),
            }
        )
        for place, marker in zip(places, markers, strict=True)
        for url, citation in {citation.url: citation for citation in place.citations}.items()
    ]
    pieces = (text[done : place.start] + new for done, place, new in zip(ends, places, written, strict=False))
    return answer.model_copy(
        update={
            "text": "".join(pieces) + text[ends[-1] :],
            "sources": sorted(sources.values(), key=lambda source: source.number),
            "citations": citations,
            "unresolved_numbers": [],
        }
    )


def _doubt(text: str, place: Place) -> str:
    if not place.citations:
        return f"{text[place.start : place.end - 1]}?{text[place.end - 1]}"
    return "".join(f"[{number}?]" for number in place.unresolved)


def _marker(old: str, place: Place, sources: dict[str, Source]) -> str:
    numbers = list(dict.fromkeys(sources[citation.url].number for citation in place.citations))
    if not place.unresolved and numbers == [citation.number for citation in place.citations]:
        return old
    listed = ", ".join(map(str, numbers))
    if place.known_form:
        return f"[{listed}]" if numbers else ""
    return re.sub(rf"(?<!\d){place.citations[0].number}(?!\d)", listed, old, count=1) if is_sign(old) else old
