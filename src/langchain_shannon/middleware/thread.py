"""One agent's state at one step: read from plain data, brought up to date, and written back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from langchain_shannon.messages.answers import answer_fields
from langchain_shannon.messages.findings import findings_of, sources_on
from langchain_shannon.messages.texts import texts_of
from langchain_shannon.middleware.reconciling import (
    is_ours,
    is_summary,
    is_typed,
    markers_written_in,
    prepare_for_model,
    reconcile,
)
from langchain_shannon.middleware.state import BIBLIOGRAPHY, FINISHES, MARKERS, RUN
from shannon_search import Answer, Source
from shannon_search.integration import (
    TOOL_NAME,
    Findings,
    MarkerMemory,
    Run,
    Team,
    current_scope,
    may_hold_markers,
    new_run_id,
    new_search_id,
    numbers_in,
)


class Thread:
    """An agent's run and its team. The team is its own, unless it runs inside another agent's tool."""

    def __init__(
        self, state: Mapping[str, Any], *, is_new_run: bool = False, team: Team | None = None
    ) -> None:
        self._state = state
        self._scope = scope = current_scope()
        self.team = scope.team if scope else team or Team(state.get(BIBLIOGRAPHY), state.get(MARKERS))
        self.run = Run.model_validate(state.get(RUN) or {})
        if is_new_run or not self.run.id:  # the thread may have been under way without the middleware
            self.run = Run(id=new_run_id(scope.run_id if scope else None), last_read=self.run.last_read)
        if scope:
            scope.admit(self.run, state.get(BIBLIOGRAPHY), state.get(MARKERS))
        else:
            self.team.note_searches(self.run.search_ids)

    def read(self, messages: Sequence[BaseMessage], done: Sequence[BaseMessage] = ()) -> list[BaseMessage]:
        """Return the messages in the team's numbering, and learn whose markers the new ones hold."""
        start = _position_after(self._state.get(MARKERS, {}).get("last_read"), messages)
        reconciled = reconcile(messages, self.team, done)
        unread = reconciled[start:]
        if not self._state.get(BIBLIOGRAPHY):
            self._set_aside_unknown_numbers(unread)
        elif not self._state.get(MARKERS):
            self._trust_replies(unread)
        self.team.reserve(_numbers_in(filter(is_typed, unread)))  # such as a pasted article's footnotes
        for message in unread:
            self.team.remember(markers_written_in(message))
        for message in unread:
            if not is_ours(message):
                prepare_for_model(message, self.team)  # notes foreign numbers before a summary can copy them
        return reconciled

    def read_request(self, messages: Sequence[BaseMessage]) -> list[BaseMessage]:
        """Like `read`, for the messages of a model call. Other middleware may have added to the state's."""
        if self._scope:  # after a restart, the team may number otherwise than when `before_model` ran
            return self.read(messages)
        stored = self._state["messages"]
        return self.read(messages, done=stored[: _position_after(self.run.last_read, stored)])

    def find_citable(self, prompt: Sequence[BaseMessage]) -> Mapping[int, Source]:
        """Return the sources that a reply may cite. A subagent has been shown only some of its team's."""
        known = self.team.sources()
        if not self._scope:
            return known
        texts = (text for message in prompt for text in texts_of(message))
        shown = {*self.run.found, *numbers_in(texts, known)}
        return {number: known[number] for number in known if number in shown}

    def note_results(self, messages: Sequence[BaseMessage]) -> None:
        """Add what the tools have done since the last step to the run."""
        for message in messages[_position_after(self.run.last_read, messages) :]:
            if isinstance(message, ToolMessage):
                findings = findings_of(message)
                is_search = message.name == TOOL_NAME and (is_ours(message) or message.status == "error")
                self.run.has_asked = self.run.has_asked or findings.has_asked or is_search
                self.run.note_sources(source["number"] for source in sources_on(message))
                self.team.note_searches(findings.searches)
        if self._state.get(RUN, {}).get("format") == 1:
            self._count_searches_without_ids(messages)
        self.run.note_searches(self.team.searches)
        if self._scope:
            self._scope.note(Findings(has_asked=self.run.has_asked, searches=self.run.search_ids))

    def note_reply(self, findings: Findings) -> None:
        """Tell the team, and the call that this agent runs in, what its model has cited."""
        if self._scope:
            self._scope.note(findings)
        else:
            self.team.remember(findings.markers)

    def update_after_reply(self) -> dict[str, Any]:
        """Return what a model step has changed in the state: its markers, and a gate's revisions."""
        return self._new_markers() | ({RUN: self.run.model_dump()} if self.run.revisions else {})

    def _new_markers(self, last_read: str | None = None) -> dict[str, Any]:
        """Return the update that brings the stored memory of markers up to date."""
        news = self.team.markers_unknown_to(self._state.get(MARKERS))
        news.last_read = last_read
        return {MARKERS: news.model_dump()} if news != MarkerMemory() else {}

    def state_update(self, messages: Sequence[BaseMessage]) -> dict[str, Any]:
        """Return what has changed in the state. `messages` are its own, as `read` returned them."""
        self.run.last_read = messages[-1].id if messages else None
        fields = {
            RUN: self.run.model_dump(),
            FINISHES: 0,
            BIBLIOGRAPHY: self.team.dump_bibliography(),
        }
        update = {name: value for name, value in fields.items() if value != self._state.get(name)}
        pairs = zip(messages, self._state["messages"], strict=True)
        if renumbered := [new for new, old in pairs if new is not old]:
            update["messages"] = renumbered
        return update | self._new_markers(self.run.last_read)

    def _count_searches_without_ids(self, messages: Sequence[BaseMessage]) -> None:
        """Go on from a run of format 1 that stopped among its tools. Its count lacks that step's searches."""
        for message in takewhile(lambda each: isinstance(each, ToolMessage), reversed(messages)):
            result = answer_fields(message)
            has_searched = result and not result.get("cached") and not result.get("limit_reached")
            if message.name == TOOL_NAME and has_searched and not findings_of(message).searches:
                self.team.note_searches([new_search_id(self.run.id, is_own=True)])

    def _trust_replies(self, history: Sequence[BaseMessage]) -> None:
        """Go on from a numbering that was stored without its markers. Its replies were written in it."""
        replies = (each for each in history if isinstance(each, AIMessage) and not is_ours(each))
        texts = [text for reply in replies for text in texts_of(reply)]
        self.team.remember(MarkerMemory.of(texts, self.team.sources()))

    def _set_aside_unknown_numbers(self, history: Sequence[BaseMessage]) -> None:
        """Go on from a history whose numbering was not kept, with no new meaning for a number in it."""
        replies = (each for each in history if isinstance(each, AIMessage))
        self.team.reserve(_numbers_in(each for each in replies if not answer_fields(each).get("sources")))
        summaries = [text for message in history if is_summary(message) for text in texts_of(message)]
        self.team.remember(MarkerMemory(foreign=list(numbers_in(summaries, {}))))


def _position_after(message_id: str | None, messages: Sequence[BaseMessage]) -> int:
    """Return where the messages after this one begin; 0 if it has been trimmed away."""
    positions = reversed(range(len(messages))) if message_id else ()
    return next((position + 1 for position in positions if messages[position].id == message_id), 0)


def _numbers_in(messages: Iterable[BaseMessage]) -> Iterator[int]:
    for text in filter(may_hold_markers, (str(message.text) for message in messages)):
        yield from Answer.from_text(text, []).unresolved_numbers
