"""A thread's numbering in a framework that gives no way to disarm a marker before the model reads it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from pydantic import BaseModel, Field

from shannon_search.agents.marker_memory import (
    MarkerMemory,
    digest_of,
    digest_of_text,
    may_hold_markers,
    numbers_in,
)
from shannon_search.agents.numbering import Run, final_answer, new_run_id, search_status_of
from shannon_search.agents.search_web import SearchResult
from shannon_search.answer import Answer, Source
from shannon_search.bibliography import READER, Bibliography
from shannon_search.citations.read.markers import Marker
from shannon_search.citations.rewrite.disarming import translate_markers
from shannon_search.context_variables import set_for_block

_SOURCE_LINE = re.compile(r"^\[(\d{1,6})\] (?:.* - )?(\S+)$", re.MULTILINE)


class _Records(BaseModel):
    """What a ledger stores beside its bibliography."""

    format: Literal[1] = 1
    markers: MarkerMemory = MarkerMemory()
    read: list[str] = []
    """The digest of each text with markers that has been taken in, so that a history is read only once."""
    passages: dict[str, str] = {}
    """The text of each private source, by its key."""
    thread: str = Field(default_factory=new_run_id)
    is_shared: dict[int, bool] = {}
    """For each number of a user's own bibliography, whether code outside this thread has been given it."""


class Ledger:
    """Learns from what the models wrote and read which numbers have two meanings, and never links those.

    Give it each agent's texts in the order in which they came. A reply that is read before the tool result
    that it copies would pass that result's markers off as ours.

    Other code may number its sources in a user's own bibliography, and we do not see what it then writes.
    So any tool may rightly cite a number that such code was given.

    Args:
        bibliography: The numbering.
        records: What `dump_records` returned.
        is_given: Whether the bibliography is the user's own, so that no number may be reserved in it.
    """

    def __init__(
        self, bibliography: Bibliography, records: Mapping[str, Any] | None = None, *, is_given: bool = False
    ) -> None:
        self.bibliography = bibliography
        self._records = _Records.model_validate(records or {})
        self._is_given = is_given
        self.reserve(self.foreign_numbers)
        self._find_shared_numbers()  # before this thread is given any of them again

    @contextmanager
    def number_privately(self) -> Iterator[None]:
        """Count the numbers that a block is given as known to this thread alone."""
        try:
            with set_for_block(READER, self._records.thread):
                yield
        finally:
            self._find_shared_numbers()

    def dump_records(self) -> dict[str, Any]:
        """Return all that is known beside the bibliography, as plain data."""
        return self._records.model_dump(mode="json")

    @property
    def foreign_numbers(self) -> list[int]:
        """The numbers that a model has been shown for something else than their source."""
        return self._records.markers.foreign

    def sources(self) -> dict[int, Source]:
        """Return the sources by number."""
        return self.bibliography._by_number()

    def citable_sources(self) -> list[Source]:
        """Return the sources whose number has no other meaning."""
        foreign = set(self.foreign_numbers)
        return [source for number, source in self.sources().items() if number not in foreign]

    def reserve(self, numbers: Iterable[int]) -> None:
        """Number new sources above these numbers, which stand for something else."""
        if not self._is_given and (highest := max(numbers, default=0)) > len(self.bibliography.sources):
            self.bibliography._reserve(highest)

    def note_own_result(self, result: SearchResult) -> None:
        """Take in a result of our own tools, which is in this numbering."""
        self.read_reply([str(result)])  # another tool may wrap ours, and pass on a part of it
        self._records.passages |= {each.key: each.text for each in result.sources if each.key and each.text}

    def read_reply(self, texts: Iterable[str]) -> None:
        """Take in what our side has written: a model's reply, a tool's arguments or our own result."""
        if unread := [text for text in texts if self._mark_as_read(text)]:
            self._records.markers.merge(MarkerMemory.of(unread, self.sources()))

    def read_result(self, text: str, arguments: Iterable[str] = ()) -> None:
        """Take in any tool's result. A marker in it is foreign, unless our models or tools wrote it."""
        if not self._mark_as_read(text):
            return
        sources, foreign = self.sources(), set()
        # A search result that this ledger has not seen may still be in its numbering. Its URLs show that.
        listed = self.find_listed_pages(text)

        def is_ours(marker: Marker, source: Source) -> bool:
            recalled = self._records.markers.recall(text, marker, source.number)
            return recalled == digest_of(source) or source.number in listed

        def check(marker: Marker, number: int) -> int:
            if number not in sources or not is_ours(marker, sources[number]):
                foreign.add(number)
            return number

        translate_markers(text, check, self.bibliography.sources)  # visits each marker that could be copied
        shared = self._find_shared_numbers()
        if self._records.is_shared:  # the bibliography is the user's own
            known_outside = {*shared, *numbers_in(arguments, sources)}
            # One number that the tool cannot have been told shows that all of its markers are its own.
            if foreign & sources.keys() <= known_outside:
                foreign -= sources.keys()
        self._records.markers.merge(MarkerMemory(foreign=sorted(foreign)))
        self.reserve(foreign)

    def find_listed_pages(self, text: str) -> set[int]:
        """Return the numbers that a text lists with their own URL, as a search result does."""
        urls = {number: source.url for number, source in self.sources().items() if not source.key}
        return {int(number) for number, url in _SOURCE_LINE.findall(text) if urls.get(int(number)) == url}

    def cite(self, text: str, run: Run, shown: Iterable[str] | None = None) -> Answer:
        """Return a final reply with its citations, and each private source with its `text`.

        `shown` is all that a subagent has read. It cannot cite its team's other sources.
        """
        passages, known = self._records.passages, self.sources()
        citable = known.keys() - set(self.foreign_numbers)
        if shown is not None:
            citable &= {*run.found, *numbers_in(shown, known)}
        answer = final_answer(text, {number: known[number] for number in sorted(citable)}, run)
        sources = [each.model_copy(update={"text": passages.get(each.key or "")}) for each in answer.sources]
        # The search has found its pages even if all their numbers are left out.
        has_found = search_status_of(known[number] for number in run.found if number in known) == "found"
        status = "found" if has_found else answer.search_status
        return answer.model_copy(update={"sources": sources, "search_status": status})

    def _find_shared_numbers(self) -> set[int]:
        """Update and return the numbers that code outside this thread has been given."""
        is_shared, thread = self._records.is_shared, self._records.thread
        if self._is_given:
            readers = self.bibliography._list_readers()
            for number in self.sources():
                was_shared = is_shared.get(number, number not in readers)
                is_shared[number] = was_shared or readers.get(number, thread) != thread
        return {number for number in is_shared if is_shared[number]}

    def _mark_as_read(self, text: str) -> bool:
        """Return whether the text may hold markers and was unread until now."""
        if not may_hold_markers(text) or (digest := digest_of_text(text)) in self._records.read:
            return False
        self._records.read.append(digest)
        return True
