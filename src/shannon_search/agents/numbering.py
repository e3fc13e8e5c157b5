"""An agent's numbering, which lasts for a thread, and what one run of the agent adds to it."""

from collections.abc import Iterable, Mapping, Sequence
from operator import not_
from secrets import token_urlsafe
from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from shannon_search.agents.marker_memory import numbers_in
from shannon_search.answer import Answer, SearchStatus, Source

RECENT_SOURCES = 10
"""How many of the thread's newest sources an answer lists, beside those that it cites or its run found.

If every answer listed them all, a thread would grow with the square of its turns.
"""


class Run(BaseModel):
    """What the searches for one user turn came to, its subagents' too. Stored in the state, as a dict."""

    format: Literal[2] = 2
    id: str = ""
    """A subagent's begins with that of the run around it."""
    search_ids: list[str] = []
    """One for each search that was made, not counting cache hits.

    Unlike counts, ids add up rightly however often a restarted step reports the same search.
    """
    has_asked: bool = False
    """Whether anything has asked for a search of the web."""
    found: list[int] = []
    """The numbers of the sources that were shown."""
    last_read: str | None = None
    """The id of the last message whose findings are in the fields above."""
    revisions: int = Field(default=0, exclude_if=not_)
    """How many a gate has asked for."""
    revising_since: str | None = Field(default=None, exclude_if=not_)
    """The id of the reply that answered the gate's last note with tool calls."""

    @model_validator(mode="before")
    @classmethod
    def _migrate_format_1(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or fields.get("format", 1) != 1:
            return fields
        ids = [f"{fields.get('id', '')}#{count}" for count in range(fields.get("searches", 0))]
        return {"search_ids": ids, **fields, "format": 2}

    @property
    def searches(self) -> int:
        """How many searches the agent has made itself."""
        return count_own_searches(self.search_ids, self.id)

    def note(self, result: Answer) -> None:
        """Take in a search's result, in the thread's numbering."""
        self.has_asked = True
        self.note_sources(source.number for source in result.sources)

    def note_sources(self, numbers: Iterable[int]) -> None:
        """Take in the numbers of sources that a model was shown."""
        self.found = sorted({*self.found, *numbers})

    def note_searches(self, search_ids: Iterable[str]) -> None:
        """Take in those of the searches that were made in this run."""
        self.search_ids = sorted(
            {*self.search_ids, *(each for each in search_ids if each.startswith(self.id))}
        )


def new_run_id(outer_run_id: str | None = None) -> str:
    """Return an id for a run, which may lie inside another."""
    return f"{outer_run_id}/{token_urlsafe(6)}" if outer_run_id else token_urlsafe(9)


def new_search_id(run_id: str, *, is_own: bool) -> str:
    """Return an id for a search by the run's own search tool, or else by something inside another tool."""
    return f"{run_id}{'#' if is_own else '/'}{token_urlsafe(6)}"


def count_own_searches(search_ids: Iterable[str], run_id: str) -> int:
    """Count for `max_searches_per_run`."""
    return sum(each.startswith(f"{run_id}#") for each in search_ids)


def count_team_searches(search_ids: Iterable[str], run_id: str) -> int:
    """Count for `max_searches_per_team`."""
    return sum(each.startswith(run_id) for each in search_ids)


def final_answer(text: str, known: Mapping[int, Source], run: Run, cited: Sequence[Source] = ()) -> Answer:
    """Return what the agent wrote, with its citations.

    `known` are the thread's sources, oldest first. `cited` are some of them to list in any case. They may
    have their `text`, which a bibliography lacks.
    """
    with_text = {source.number: source for source in cited}
    recent = list(known)[-RECENT_SOURCES:]
    listed = {*run.found, *with_text}
    candidates = sorted({*listed, *recent, *numbers_in([text], known)}.intersection(known))
    answer = Answer.from_text(text, [with_text.get(number) or known[number] for number in candidates])
    listed.update(citation.number for citation in answer.citations)
    at_hand = [source for source in answer.sources if source.number in listed]
    if run.has_asked and search_status_of(at_hand) == "off":
        return answer.model_copy(update={"sources": at_hand, "search_status": "no_sources"})
    sources = [source for source in answer.sources if source.number in listed or source.number in recent]
    return answer.model_copy(update={"sources": sources, "search_status": search_status_of(sources)})


def search_status_of(sources: Iterable[Source]) -> SearchStatus:
    """Return whether a search of the web stands behind the sources. What it finds has no key."""
    return "off" if all(source.key for source in sources) else "found"
