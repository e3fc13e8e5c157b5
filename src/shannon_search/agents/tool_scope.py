"""One tool call of an agent, as the searches and the subagents inside it see it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel

from shannon_search.agents.marker_memory import MarkerMemory
from shannon_search.agents.numbering import Run, count_own_searches, count_team_searches, new_search_id
from shannon_search.agents.team import LOCK, Team, list_sources
from shannon_search.answer import Source
from shannon_search.call import NEW_BUDGET
from shannon_search.citations.sources import drop_text
from shannon_search.context_variables import set_for_block
from shannon_search.errors import SearchLimitError


class RunLimitError(SearchLimitError):
    """`max_searches_per_run` or `max_searches_per_team` is reached. The agent's model is told so."""


class Findings(BaseModel):
    """What happened inside a tool call, or what a reply cites. It is stored on the message, as a dict.

    So it outlives a restart before the next step, and a handoff that leaves the state behind.
    """

    format: Literal[1] = 1
    has_asked: bool = False
    """Whether anything asked for a search of the web."""
    searches: list[str] = []
    sources: list[Source] = []
    """Those that a model was shown. A private one has its `text` if a subagent cited it."""
    markers: MarkerMemory = MarkerMemory()

    def merge(self, other: "Findings") -> None:
        """Take in all that `other` tells."""
        self.has_asked = self.has_asked or other.has_asked
        self.searches = sorted({*self.searches, *other.searches})
        by_number = {source.number: source for source in self.sources}
        by_number |= {
            each.number: each for each in other.sources if each.text or each.number not in by_number
        }
        self.sources = list(by_number.values())
        self.markers.merge(other.markers)


_CURRENT: ContextVar["ToolScope | None"] = ContextVar("shannon_tool_scope", default=None)


def current_scope() -> "ToolScope | None":
    """Return the innermost tool call that this code runs in, if that is a cited agent's."""
    return _CURRENT.get()


@dataclass(eq=False)
class ToolScope:
    """Gives everything inside a tool call the team's numbering and limits, and collects what it finds."""

    team: Team
    run_id: str = ""
    """Of the agent that called the tool."""
    is_own_search: bool = False
    """Whether the tool is the agent's own way to search, so that `max_searches_per_run` applies."""
    max_searches_per_run: int | None = None
    max_searches_per_team: int | None = None
    outer: "ToolScope | None" = field(default_factory=current_scope)
    """The call in which that agent itself runs."""
    findings: Findings = field(default_factory=Findings)
    subagents: set[str] = field(default_factory=set)
    """The ids of the runs directly inside this call."""

    @property
    def has_limit(self) -> bool:
        """Whether any limit counts the searches in this call."""
        scopes = self._with_outer_scopes()
        return self.max_searches_per_run is not None or any(
            each.max_searches_per_team is not None for each in scopes
        )

    @contextmanager
    def enter(self) -> Iterator[None]:
        """Be the `current_scope` of a block, and of the tasks and threads that copy its context."""
        with set_for_block(_CURRENT, self), set_for_block(NEW_BUDGET, partial(_SearchBudget, self)):
            yield

    def admit(
        self, run: Run, bibliography: Mapping[str, Any] | None, markers: Mapping[str, Any] | None
    ) -> None:
        """Let a subagent's run join the team, with all that it has stored: it may be resuming."""
        with LOCK:
            if run.id in self.subagents:
                return
            self.subagents.add(run.id)
            stored = list_sources(bibliography or {})
            numbers = dict(zip((each["number"] for each in stored), self.team.adopt(stored), strict=True))
            known = self.team.sources() if run.found else {}
            found = [known[numbers[number]] for number in run.found if number in numbers]
            news = self.team.unknown_markers(markers)
            self.note(Findings(has_asked=run.has_asked, searches=run.search_ids, sources=found, markers=news))

    def note(self, findings: Findings) -> None:
        """Tell the team, this call and the calls around it."""
        with LOCK:
            self.team.note_searches(findings.searches)
            self.team.remember(findings.markers)
            for scope in self._with_outer_scopes():
                scope.findings.merge(findings)

    def note_shown(self, text: str, sources: Iterable[Source]) -> None:
        """Note a result of ours, whose markers stay ours if another tool passes it on."""
        by_number = {source.number: source for source in sources}
        self.note(Findings(markers=MarkerMemory.of([text], by_number)))

    def note_sources(self, sources: Iterable[Source]) -> None:
        """Note sources that are in the team's numbering."""
        self.note(Findings(sources=list(map(drop_text, sources))))

    def _with_outer_scopes(self) -> Iterator["ToolScope"]:
        yield self
        if self.outer:
            yield from self.outer._with_outer_scopes()


@dataclass
class _SearchBudget:
    """Counts one search against its agent's limits, and those of the agents around it."""

    scope: ToolScope
    _search_id: str = ""

    def take(self) -> None:
        """Count a search that is about to be sent, or refuse it."""
        with LOCK:
            scope, searches = self.scope, self.scope.team.searches
            if scope.is_own_search:
                _check_limit(count_own_searches(searches, scope.run_id), scope.max_searches_per_run, "run")
            for each in scope._with_outer_scopes():
                _check_limit(count_team_searches(searches, each.run_id), each.max_searches_per_team, "team")
            self._search_id = new_search_id(scope.run_id, is_own=scope.is_own_search)
            scope.note(Findings(searches=[self._search_id]))

    def give_back(self) -> None:
        """Undo `take`."""
        with LOCK:
            self.scope.team.forget_search(self._search_id)
            for scope in self.scope._with_outer_scopes():
                scope.findings.searches.remove(self._search_id)


def _check_limit(used: int, limit: int | None, unit: Literal["run", "team"]) -> None:
    if limit is not None and used >= limit:
        raise RunLimitError(
            f"The limit of {limit} searches for one {unit} (max_searches_per_{unit}) is reached.",
            resets_at=datetime.now(UTC),
            limit=unit,
        )
