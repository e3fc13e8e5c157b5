"""What an agent's parallel tool calls share with each other, and with the agents that run inside them."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

from shannon_search.agents.marker_memory import MarkerMemory, digest_of, may_hold_markers
from shannon_search.answer import Source
from shannon_search.bibliography import RESERVED, Bibliography
from shannon_search.citations.read.markers import Marker
from shannon_search.citations.rewrite.disarming import translate_markers
from shannon_search.forks import ProcessLock

LOCK = ProcessLock()
"""Guards every team. It is never held during a request."""


class _StoredSources(Mapping[int, Source]):
    """The sources of a stored numbering. Each is opened when it is asked for, since a reply cites few."""

    def __init__(self, bibliography: Mapping[str, Any]) -> None:
        self._dumps = {each["number"]: each for each in list_sources(bibliography)}

    def __getitem__(self, number: int) -> Source:
        return Source.model_validate(self._dumps[number])

    def __contains__(self, number: object) -> bool:
        return number in self._dumps

    def __iter__(self) -> Iterator[int]:
        return iter(self._dumps)

    def __len__(self) -> int:
        return len(self._dumps)


def _validate_stored(bibliography: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return a stored numbering as `Bibliography` dumps it. It is opened only if a glance leaves doubt."""
    is_as_dumped = bibliography.get("format", 1) in (1, 2) and all(
        isinstance(source, dict) and source.get("number") == number and not source.get("text")
        for number, source in enumerate(bibliography.get("sources", ()), 1)
    )
    return bibliography if is_as_dumped else Bibliography.model_validate(bibliography).model_dump(mode="json")


class Team:
    """One numbering, the memory of its markers, and the searches made so far.

    It lives only as long as a step of the outermost agent. It starts from that agent's stored state.
    """

    def __init__(self, bibliography: Mapping[str, Any] | None, markers: Mapping[str, Any] | None) -> None:
        self._stored = _validate_stored(bibliography or {})
        self._bibliography: Bibliography | None = None
        self._opened: list[Source] = []
        self._markers = MarkerMemory.model_validate(markers or {})
        self._numbers_by_digest: dict[str, int] = {}
        self._searches: set[str] = set()

    @property
    def bibliography(self) -> Bibliography:
        """The numbering. Opening a long one takes time, and most steps never need it."""
        with LOCK:
            if self._bibliography is None:
                self._bibliography = Bibliography.model_validate(self._stored)
                self._opened = list(self._bibliography.sources)
            return self._bibliography

    def dump_bibliography(self) -> Mapping[str, Any]:
        """Return the numbering as it is stored."""
        if self._stored and self._bibliography is None:
            return self._stored
        # Dumping takes time too, so a source that has not changed keeps the dump that it was opened from.
        dumps = list(self._stored.get("sources", ()))
        sources = list(self.bibliography.sources)
        for position, (source, opened) in enumerate(zip(sources, self._opened, strict=False)):
            if source is not opened:
                dumps[position] = source.model_dump(mode="json")
        dumps += (source.model_dump(mode="json") for source in sources[len(dumps) :])
        return {"format": self.bibliography.format, "sources": dumps}

    @property
    def searches(self) -> list[str]:
        """The id of each search. It begins with the id of the run that made it."""
        with LOCK:
            return list(self._searches)

    @property
    def foreign_numbers(self) -> list[int]:
        """The numbers that a model has also been shown for something else than their source."""
        return self._markers.foreign

    def sources(self) -> Mapping[int, Source]:
        """Return the sources by number."""
        if self._bibliography is None:
            return _StoredSources(self._stored)
        return self.bibliography._by_number()

    def adopt(self, sources: Sequence[Mapping[str, Any]]) -> list[int]:
        """Take in dumped sources that were numbered elsewhere, and return the number of each here.

        A source keeps its number if that is free, so a text that cites it seldom has to change.
        """
        numbers = [source["number"] for source in sources]
        if strangers := _find_unlisted(sources, self._stored.get("sources", ())):
            adopted = self.bibliography._adopt([Source.model_validate(sources[each]) for each in strangers])
            for position, source in zip(strangers, adopted, strict=True):
                numbers[position] = source.number
            # A summary may still use the old numbers in their old sense.
            moved = [old["number"] for old, new in zip(sources, numbers, strict=True) if old["number"] != new]
            self.remember(MarkerMemory(foreign=moved))
        return numbers

    def reserve(self, numbers: Iterable[int]) -> None:
        """Never give out these numbers, which a history uses for sources that nobody knows any more."""
        if highest := max(numbers, default=0):
            self.bibliography._reserve(highest)

    def note_searches(self, search_ids: Iterable[str]) -> None:
        """Count searches, each only once."""
        with LOCK:
            self._searches.update(search_ids)

    def forget_search(self, search_id: str) -> None:
        """Stop counting a search that was not made after all."""
        with LOCK:
            self._searches.discard(search_id)

    def remember(self, markers: MarkerMemory) -> None:
        """Take in what is known of some markers."""
        with LOCK:
            self._markers.merge(markers)

    def unknown_markers(self, stored: Mapping[str, Any] | None) -> MarkerMemory:
        """Return what a stored memory knows and the team does not."""
        with LOCK:
            return MarkerMemory.model_validate(stored or {}).without(self._markers)

    def markers_unknown_to(self, stored: Mapping[str, Any] | None) -> MarkerMemory:
        """Return what a stored memory lacks."""
        with LOCK:
            return self._markers.without(MarkerMemory.model_validate(stored or {}))

    def absorb(self, other: "Team") -> None:
        """Take in what the team of an earlier step has added to the state that it started from."""
        with LOCK:
            self._searches |= other._searches
            self._markers.merge(other._markers)
            if self._bibliography is None and self._stored == other._stored:
                self._bibliography, self._opened = other._bibliography, other._opened  # saves opening it
            elif other._bibliography is not None:
                added = other._bibliography.sources[len(other._stored.get("sources", ())) :]
                self.bibliography._adopt([each for each in added if not each.url.startswith(RESERVED)])

    def disarm_result(self, text: str, cited: Container[int] = ()) -> str:
        """Return a tool's result with our markers under today's numbers, and all others as `[7?]`.

        `cited` are numbers that are known to be ours wherever they stand in it.
        """
        return self._translate(text, cited, may_stay=lambda number: False)

    def disarm_reply(self, text: str, cited: Container[int] = ()) -> str:
        """Like `disarm_result`, for a model's earlier reply. A number that still names nothing may stay."""
        return self._translate(text, cited, may_stay=lambda number: self._source(number) is None)

    def disarm_summary(self, text: str) -> str:
        """Like `disarm_result`, for a text in other words. A number may stay if it has had one meaning."""
        return self._translate(text, (), may_stay=self._has_one_meaning)

    def update_quoted(self, text: str) -> str:
        """Return a user's text with any sentence that it quotes from our models under today's numbers."""
        return self._translate(text, (), may_stay=lambda number: True)

    def _translate(self, text: str, cited: Container[int], may_stay: Callable[[int], bool]) -> str:
        if not may_hold_markers(text):
            return text
        foreign = set()

        def translate(marker: Marker, number: int) -> int | None:
            if number in cited:
                return number
            if (digest := self._markers.recall(text, marker, number)) is not None:
                new = self._find_number(digest, number)
            else:
                new = number if may_stay(number) else None
            if new != number:
                foreign.add(number)
            return new

        translated = translate_markers(text, translate, self.bibliography.sources)
        self.remember(MarkerMemory(foreign=sorted(foreign)))
        return translated

    def _find_number(self, digest: str, number: int) -> int | None:
        """Return today's number of the source with this digest, which most likely is still `number`."""
        if (source := self._source(number)) and digest_of(source) == digest:
            return number
        if digest not in self._numbers_by_digest:
            self._numbers_by_digest = {digest_of(each): each.number for each in self.sources().values()}
        return self._numbers_by_digest.get(digest)

    def _has_one_meaning(self, number: int) -> bool:
        return self._source(number) is not None and number not in self.foreign_numbers

    def _source(self, number: int) -> Source | None:
        sources = self.bibliography.sources
        if 0 < number <= len(sources) and not sources[number - 1].url.startswith(RESERVED):
            return sources[number - 1]
        return None


def merge_bibliographies(first: Mapping[str, Any], second: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return the stored numbering `first`, with the sources that `second` adds to it."""
    if not first or not second:
        return second or first
    if not _find_unlisted(first.get("sources", ()), second.get("sources", ())):
        return second
    team = Team(first, None)
    team.adopt(list_sources(second))
    return team.dump_bibliography()


def list_sources(bibliography: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Return the sources of a stored numbering, without the placeholders of reserved numbers."""
    return [each for each in bibliography.get("sources", ()) if not each.get("url", "").startswith(RESERVED)]


def merge_markers(first: Mapping[str, Any], second: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return one stored memory for two."""
    if not first or not second:
        return second or first
    memory = MarkerMemory.model_validate(first)
    memory.merge(MarkerMemory.model_validate(second))
    return memory.model_dump()


def _find_unlisted(sources: Iterable[Mapping[str, Any]], listed: Sequence[Mapping[str, Any]]) -> list[int]:
    """Return the position of each source that a stored numbering does not list under the same number.

    Comparing the dumps is far quicker than opening them.
    """
    return [
        position
        for position, source in enumerate(sources)
        if not 0 < (number := source["number"]) <= len(listed)
        or source.get("url") != listed[number - 1].get("url")
        or source.get("key") != listed[number - 1].get("key")
    ]
