"""A thread's numbering in an agent's state, and the tool results that it takes in."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware.types import AgentState, PrivateStateAttr
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langgraph.types import Command

from langchain_shannon.messages import answer_from, holds_answer
from langchain_shannon.middleware.turns import FinishCounter
from shannon_search import Answer, Bibliography
from shannon_search.integration import (
    TOOL_NAME,
    Run,
    SearchResult,
    bibliography_after,
    final_answer,
    result_for,
)

_BIBLIOGRAPHY = "shannon_bibliography"
_RUN = "shannon_run"
_FINISHES = "shannon_finishes"
_NUMBERED = "shannon_numbered"


class CitedState(AgentState[Any]):
    """An agent's state with its numbering, all of it plain data."""

    shannon_bibliography: NotRequired[dict[str, Any]]
    """The thread's sources, as `Bibliography.model_dump` gives them."""
    shannon_run: NotRequired[Annotated[dict[str, Any], PrivateStateAttr]]
    shannon_finishes: NotRequired[Annotated[int, FinishCounter, PrivateStateAttr]]


class Thread:
    """A working copy of the numbering in one state."""

    def __init__(self, state: Mapping[str, Any]) -> None:
        self._state = state
        self.run = Run.model_validate(state.get(_RUN) or {})

    @cached_property
    def bibliography(self) -> Bibliography:
        """The stored numbering, or else one that goes on from the messages. Most steps never need it."""
        if stored := self._state.get(_BIBLIOGRAPHY):
            return Bibliography.model_validate(stored)
        return bibliography_after(_answers_in(self._state["messages"]))

    def state_update(self) -> dict[str, Any]:
        """Return the fields of the state that have changed."""
        fields = {_RUN: self.run.model_dump(), _FINISHES: 0}
        if "bibliography" in vars(self) or not self._state.get(_BIBLIOGRAPHY):
            fields[_BIBLIOGRAPHY] = self.bibliography.model_dump(mode="json")
        return {name: value for name, value in fields.items() if value != self._state.get(name)}

    def answer(self, text: str) -> Answer:
        """Return a text that was written in this numbering, with its citations."""
        return final_answer(text, self.bibliography, self.run)

    def take_in(self, messages: Sequence[BaseMessage]) -> list[ToolMessage]:
        """Number the results that are new, in order, and return their replacements.

        Parallel calls cannot see each other, so each has numbered its sources as if it were the only one.
        """
        results = (each for each in messages if isinstance(each, ToolMessage))
        return [
            self._renumber(each) if holds_answer(each) else self._note_failure(each)
            for each in results
            if _NUMBERED not in each.response_metadata
            and (holds_answer(each) or (each.name == TOOL_NAME and each.status == "error"))
        ]

    def _note_failure(self, message: ToolMessage) -> ToolMessage:
        self.run.has_asked = True
        return _mark_numbered(message)

    def _renumber(self, message: ToolMessage) -> ToolMessage:
        before = SearchResult.model_validate(message.artifact)
        self.run.searches += message.name == TOOL_NAME and not (before.cached or before.limit_reached)
        after = result_for(before, self.bibliography) if before.sources else before
        self.run.note(after)
        content = message.content
        if after.sources != before.sources:
            if content == str(result_for(before, None)):
                content = str(after)
            else:  # a subagent's report, or a result that other middleware has redacted or cut
                content = self.bibliography.add(Answer.from_text(message.text, before.sources)).text
        return with_answer(message, after).model_copy(update={"content": content})


def _answers_in(messages: Sequence[BaseMessage]) -> Iterator[Answer]:
    for message in messages:
        if holds_answer(message):
            yield answer_from(message)
        if isinstance(message, AIMessage):
            yield Answer.from_text(str(message.text), [])  # for its markers, wherever they came from


def with_answer(message: ToolMessage, answer: Answer) -> ToolMessage:
    """Return the message with an answer that is in the thread's numbering."""
    return _mark_numbered(message, artifact=answer.model_dump(mode="json"))


def _mark_numbered(message: ToolMessage, **changes: Any) -> ToolMessage:
    metadata = {**message.response_metadata, _NUMBERED: True}
    return message.model_copy(update={"response_metadata": metadata, **changes})


def as_search_result(result: ToolMessage | Command[Any]) -> ToolMessage | Command[Any]:
    """Treat the report of a subagent that has a numbering of its own like the result of a search."""
    if not (
        isinstance(result, Command) and isinstance(result.update, dict) and _BIBLIOGRAPHY in result.update
    ):
        return result
    theirs = Bibliography.model_validate(result.update[_BIBLIOGRAPHY])
    update = {
        name: value for name, value in result.update.items() if name not in (_BIBLIOGRAPHY, _RUN, _FINISHES)
    }
    update["messages"] = [
        each.model_copy(update={"artifact": report.model_dump(mode="json")})
        if isinstance(each, ToolMessage) and (report := final_answer(each.text, theirs, Run())).sources
        else each
        for each in update.get("messages", ())
    ]
    return replace(result, update=update)
