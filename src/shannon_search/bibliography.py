"""One numbering for the sources of several answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, PrivateAttr, field_validator

from shannon_search.answer import Answer, Source
from shannon_search.citations.rewrite.renumbering import renumbered
from shannon_search.citations.urls import page_key
from shannon_search.forks import ProcessLock

RESERVED = "reserved:"
"""Begins the URL of a placeholder, which keeps a number of unknown meaning from naming any page."""

# One for all bibliographies, so that each can be copied and pickled. It is held for microseconds.
_LOCK = ProcessLock()


def _checked(sources: list[Source]) -> list[Source]:
    numbers = [source.number for source in sources]
    if len({source.url for source in sources}) < len(numbers) or numbers != list(range(1, len(numbers) + 1)):
        raise ValueError("A bibliography's sources must have distinct URLs and be numbered 1, 2, 3, ...")
    return sources


@dataclass
class _Index:
    """Finds a page's number. It is only a cache, so it makes no two bibliographies differ."""

    sources: list[Source] = field(default_factory=list, compare=False)
    by_url: dict[str, int] = field(default_factory=dict, compare=False)
    by_page: dict[str, int] = field(default_factory=dict, compare=False)

    def enter(self, source: Source) -> Source:
        """Return `source` with its page's number and first URL."""
        # A stored list may hold two spellings of one page, and each keeps the number that it was given.
        number = self.by_url.get(source.url) or self.by_page.get(page_key(source.url))
        if number is None:
            self.append(source.model_copy(update={"number": len(self.sources) + 1}))
            return self.sources[-1]
        first = self.sources[number - 1]
        if source.cited and not first.cited:
            self.sources[number - 1] = first.model_copy(update={"cited": True})
        return source.model_copy(update={"number": number, "url": first.url})

    def append(self, source: Source) -> None:
        self.sources.append(source)
        self.by_url[source.url] = source.number
        self.by_page.setdefault(page_key(source.url), source.number)


class Bibliography(BaseModel):
    """Gives each page one number across a conversation or an agent's run.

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

    model_config = ConfigDict(validate_assignment=True)

    format: Literal[1] = 1
    """The version of the stored form."""
    sources: list[Source] = []
    """Every source so far, in number order. `cited` says whether any answer cited it."""

    _index: _Index = PrivateAttr(default_factory=_Index)
    _check_sources = field_validator("sources")(_checked)

    def add(self, answer: Answer) -> Answer:
        """Return `answer` in this numbering, with its text, spans, sources and citations in step.

        A marker that named no source becomes `[7?]` or the like, since here it could come to name one.
        """
        cited = {page_key(citation.url) for citation in answer.citations}
        entered: dict[int, Source] = {}
        successors = {}
        with _LOCK:
            index = self._current_index()
            for source in sorted(answer.sources, key=lambda source: source.number):
                new = index.enter(source.model_copy(update={"cited": page_key(source.url) in cited}))
                successors[source.number] = entered.setdefault(new.number, new)
            self.sources[:] = index.sources
        return renumbered(answer, successors)

    def resolve(self, text: str) -> Answer:
        """Return a text written in this numbering, such as an agent's final answer, with its citations."""
        with _LOCK:
            sources = [source for source in self.sources if not source.url.startswith(RESERVED)]
        return Answer.from_text(text, sources)

    def _current_index(self) -> _Index:
        if self._index.sources != self.sources:
            index = _Index()
            for source in _checked(self.sources):
                index.append(source)
            self._index = index
        return self._index

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Return a bibliography that goes on by itself from here. `update` is checked as an assignment is."""
        copy = super().model_copy(deep=deep)
        for name, value in (update or {}).items():
            setattr(copy, name, value)
        return copy

    def __copy__(self) -> Self:
        copy = super().__copy__()
        copy.sources, copy._index = list(self.sources), _Index()
        return copy

    def __getstate__(self) -> dict[Any, Any]:
        return {**super().__getstate__(), "__pydantic_private__": None}

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__({**state, "__pydantic_private__": {"_index": _Index()}})
