"""One numbering for the sources of several answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypeVar, cast, overload

from pydantic import BaseModel, ConfigDict, PrivateAttr, field_validator, model_validator

from shannon_search.answer import Answer, Citation, Source
from shannon_search.citations.read.claims import best_citation
from shannon_search.citations.read.markers import MAX_NUMBER
from shannon_search.citations.rewrite.pipeline import renumber
from shannon_search.citations.sources import drop_text, identity, merge_by_number, parse_source
from shannon_search.extraction import Cited, Extraction, FieldCitation
from shannon_search.extraction.cited import resolve_cited
from shannon_search.forks import ProcessLock

RESERVED = "reserved:"
"""Begins the URL of a placeholder, which keeps a number of unknown meaning from naming any page."""

READER: ContextVar[str | None] = ContextVar("shannon_bibliography_reader", default=None)
"""The id of the agent's thread for which sources are being numbered, if that is known."""

_Data = TypeVar("_Data")
_Result = TypeVar("_Result", bound=Answer | Extraction[Any])

# One for all bibliographies, so that each can be copied and pickled. It is held for microseconds.
_LOCK = ProcessLock()


def _validate_sources(sources: list[Source]) -> list[Source]:
    numbers = [source.number for source in sources]
    distinct = {(source.key,) if source.key else source.url for source in sources}
    if len(distinct) < len(numbers) or numbers != list(range(1, len(numbers) + 1)):
        raise ValueError(
            "A bibliography's sources must have distinct URLs or keys and be numbered 1, 2, 3, ..."
        )
    return list(map(drop_text, sources))


@dataclass
class _Index:
    """Finds a source's number. It is only a cache, so it makes no two bibliographies differ."""

    sources: list[Source] = field(default_factory=list, compare=False)
    by_url: dict[str, int] = field(default_factory=dict, compare=False)
    by_identity: dict[tuple[str, str], int] = field(default_factory=dict, compare=False)
    readers: dict[int, str | None] = field(default_factory=dict, compare=False)
    """For each number that this process has given out, the `READER` that got it; None if others did."""

    def find(self, source: Source) -> int | None:
        # A stored list may hold two spellings of one page, and each keeps the number that it was given.
        return (not source.key and self.by_url.get(source.url)) or self.by_identity.get(identity(source))

    def reserve(self, highest: int) -> None:
        for number in range(len(self.sources) + 1, highest + 1):
            self.append(Source(number=number, url=f"{RESERVED}{number}"))

    def enter(self, source: Source) -> Source:
        """Return `source` with the number and the URL that it had when it first came."""
        number = self.find(source)
        if not number:
            number = len(self.sources) + 1
            self.append(source.model_copy(update={"number": number, "text": None}))
        if self.readers.setdefault(number, READER.get()) != READER.get():
            self.readers[number] = None
        first = self.sources[number - 1]
        if source.cited and not first.cited:
            self.sources[number - 1] = first = first.model_copy(update={"cited": True})
        if first.page and source.page and source.page != first.page:
            self.sources[number - 1] = first.model_copy(update={"page": None})  # it stands for several pages
        return source.model_copy(update={"number": number, "url": first.url})

    def append(self, source: Source) -> None:
        self.sources.append(source)
        self.by_identity.setdefault(identity(source), source.number)
        if not source.key:
            self.by_url[source.url] = source.number


class Bibliography(BaseModel):
    """Gives each source one number across a conversation or an agent's run.

    It is safe across threads. Store it with `model_dump_json` and open it with `model_validate_json`.
    It keeps no source's `text`, so `resolve` gives sources without it.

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

    format: Literal[1, 2] = 1
    """The version of the stored form: 2 if a source has a key."""
    sources: list[Source] = []
    """Every source so far, in number order and without its `text`. `cited` says if any answer cited it."""

    _index: _Index = PrivateAttr(default_factory=_Index)
    _check_sources = field_validator("sources")(_validate_sources)

    @model_validator(mode="after")
    def _follow_sources(self) -> Self:
        self._set_format()
        return self

    def register(self, sources: Iterable[Source | Mapping[str, Any]]) -> list[Source]:
        """Return each source with its number here, so that a prompt can show it before anything cites it.

        Args:
            sources: `Source`s, or dicts as for `Answer.from_text`. The numbers that they have are ignored.

        Raises:
            ValueError: A source has no URL, key or text. None is then registered.
        """
        return self._enter([parse_source(given, position) for position, given in enumerate(sources, 1)])

    def add(self, answer: _Result) -> _Result:
        """Return an `Answer` or an `Extraction` in this numbering, with its sources and citations in step.

        An answer's text and spans follow. A marker that named no source becomes `[7?]` or the like, since
        here it could come to name one.
        """
        if not isinstance(answer, Answer | Extraction):
            raise TypeError(f"add takes an Answer or an Extraction, not {type(answer).__name__}.")
        citations: Sequence[Citation | FieldCitation] = answer.citations
        numbers = {citation.number for citation in citations}
        old = sorted(answer.sources, key=lambda source: source.number)
        cited = {identity(source) for source in old if source.number in numbers}
        new = self._enter([source.model_copy(update={"cited": identity(source) in cited}) for source in old])
        merged = {source.number: source for source in merge_by_number(new)}
        successors = {before.number: merged[after.number] for before, after in zip(old, new, strict=True)}
        if isinstance(answer, Answer):
            return cast(_Result, renumber(answer, successors))
        return cast(_Result, _renumber_fields(answer, successors))

    @overload
    def resolve(self, text: str) -> Answer: ...

    @overload
    def resolve(self, text: Cited[_Data]) -> Extraction[_Data]: ...

    def resolve(self, text: str | Cited[Any]) -> Answer | Extraction[Any]:
        """Return what was written in this numbering, such as an agent's final output, with its citations.

        A text gives an `Answer`. A `Cited` gives an `Extraction`, with no marker left in its data.

        Raises:
            ExtractionError: Without its markers, the data no longer fits its schema.
        """
        sources = list(self._by_number().values())
        return Answer.from_text(text, sources) if isinstance(text, str) else resolve_cited(text, sources)

    def _by_number(self) -> dict[int, Source]:
        """Return the sources, without the placeholders of reserved numbers."""
        with _LOCK:
            return {source.number: source for source in self.sources if not source.url.startswith(RESERVED)}

    def _enter(self, sources: list[Source]) -> list[Source]:
        with self._edit_index() as index:
            return [index.enter(source) for source in sources]

    def _adopt(self, sources: list[Source]) -> list[Source]:
        """Like `_enter`, but a new source keeps its number if that is free. Numbers left out are reserved."""
        with self._edit_index() as index:
            for source in sorted(sources, key=lambda source: source.number):
                if 0 < source.number - len(index.sources) <= MAX_NUMBER and not index.find(source):
                    index.reserve(source.number - 1)
                    index.enter(source)
            return [index.enter(source) for source in sources]

    def _list_readers(self) -> dict[int, str | None]:
        with _LOCK:
            return dict(self._current_index().readers)

    def _reserve(self, highest: int) -> None:
        with self._edit_index() as index:
            index.reserve(highest)

    @contextmanager
    def _edit_index(self) -> Iterator[_Index]:
        with _LOCK:
            index = self._current_index()
            yield index
            self.sources[:] = index.sources
            self._set_format()

    def _set_format(self) -> None:
        # Not an assignment, which would run the validators again.
        vars(self)["format"] = 2 if any(source.key for source in self.sources) else 1

    def _current_index(self) -> _Index:
        if self._index.sources != self.sources:
            index = _Index()
            for source in _validate_sources(self.sources):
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


def _renumber_fields(extraction: Extraction[Any], successors: Mapping[int, Source]) -> Extraction[Any]:
    groups: dict[tuple[str, int], list[FieldCitation]] = {}  # two sources of a value may have become one
    for citation in extraction.citations:
        source = successors[citation.number]
        moved = citation.model_copy(
            update={"number": source.number, "url": source.url, "title": source.title}
        )
        groups.setdefault((citation.field, source.number), []).append(moved)
    citations = [best_citation(group) for group in groups.values()]
    sources = sorted(merge_by_number(successors.values()), key=lambda source: source.number)
    return extraction.model_copy(update={"sources": sources, "citations": citations})
