"""Putting citations on what an agent's model has written."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from langchain.agents.middleware.types import ExtendedModelResponse, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langgraph.types import Command

from langchain_shannon.messages import with_citations
from langchain_shannon.messages.findings import with_findings, with_passages
from langchain_shannon.messages.texts import written_in
from langchain_shannon.middleware.second_numbering import refuse_searched
from langchain_shannon.middleware.thread import Thread
from langchain_shannon.structured_output.agents import with_extraction
from shannon_search import Answer, Cited, Extraction, ExtractionError, Source
from shannon_search.integration import (
    TOOL_NAME,
    Findings,
    MarkerMemory,
    drop_text,
    final_answer,
    for_text,
    may_hold_markers,
    numbers_in,
    resolve_cited,
)

_TOO_LATE = "No search was made, since the final answer came in the same reply."


class _ResponseWithUpdate(ModelResponse[Any], ExtendedModelResponse[Any]):
    """`create_agent` applies its `command`. A hand-built graph reads it as any response, and needs none."""

    @property
    def model_response(self) -> ModelResponse[Any]:  # type: ignore[override]
        return ModelResponse(self.result, self.structured_response)


class Reply:
    """A model's response, read in its thread's numbering."""

    def __init__(
        self,
        response: ModelResponse[Any],
        thread: Thread,
        history: list[BaseMessage],
        citable: Mapping[int, Source],
    ) -> None:
        self._response, self._thread, self._history, self._citable = response, thread, history, citable
        self._cited: list[Source] = []
        self.answer: Answer | None = None
        """The reply with its citations; None if the agent has further steps to take."""
        self.message = message = response.result[0]
        if not isinstance(message, AIMessage):
            return
        refuse_searched(message)
        self._cited = with_passages(self._find_cited(message), history)
        if (text := self._final_text(message)) is not None:
            self.answer = final_answer(text, citable, thread.run, self._cited)

    def with_message(self, message: AIMessage) -> "Reply":
        """Return the reply with an edited message, which is read anew."""
        response = replace(self._response, result=[message, *self._response.result[1:]])
        return Reply(response, self._thread, self._history, self._citable)

    def extraction(self) -> Extraction[Any] | None:
        """Return the data with its citations, if the response is a `Cited`."""
        if self.answer and isinstance(cited := self._response.structured_response, Cited):
            with suppress(ExtractionError):  # `extraction_from` raises it, once the thread is stored
                return resolve_cited(cited, self.answer.sources)
        return None

    def finish(self, verified: Answer | Extraction[Any] | None) -> ModelResponse[Any]:
        """Return the response with its sources, and with the verdicts of `verified`."""
        message, *results = self._response.result
        markers = MarkerMemory.of(written_in(message), {source.number: source for source in self._cited})
        self._thread.note_reply(Findings(sources=self._cited, markers=markers))
        if self.answer:
            answer = verified if isinstance(verified, Answer) else self.answer
            answer = answer.model_copy(update={"sources": list(map(drop_text, answer.sources))})
            message, *results = _add_answer(self._response, answer)
            if isinstance(self._response.structured_response, Cited) and isinstance(message, AIMessage):
                message = with_extraction(
                    message, answer, verified if isinstance(verified, Extraction) else None
                )
        else:
            message = with_findings(message, Findings(sources=list(map(drop_text, self._cited))))
        if not (update := self._thread.update_after_reply()):
            return replace(self._response, result=[message, *results])
        response = _ResponseWithUpdate([message, *results], self._response.structured_response)
        response.command = Command(update=update)
        return response

    def _find_cited(self, message: AIMessage) -> list[Source]:
        texts = written_in(message)
        structured = self._response.structured_response
        fields = structured.citations if isinstance(structured, Cited) else []
        if not fields and not any(map(may_hold_markers, texts)):
            return []
        known = self._citable
        numbers = {*numbers_in(texts, known), *(number for field in fields for number in field.sources)}
        return [known[number] for number in sorted(numbers.intersection(known))]

    def _final_text(self, message: AIMessage) -> str | None:
        if not message.tool_calls:
            return str(message.text)
        if self._response.structured_response is None:
            return None
        answered = {each.tool_call_id for each in self._response.result if isinstance(each, ToolMessage)}
        data = next((call["args"] for call in message.tool_calls if call["id"] in answered), {})
        return json.dumps(data, ensure_ascii=False, default=str)


def _add_answer(response: ModelResponse[Any], answer: Answer) -> list[BaseMessage]:
    """Put the answer on the reply. Structured output comes as a call and its result; both get the sources."""
    reply, *results = response.result
    assert isinstance(reply, AIMessage)
    # The agent ends after this reply, so nobody would read a search that it asks for. A call that has a
    # result is not run, and the answer stays the last message.
    declined = [
        ToolMessage(_TOO_LATE, name=TOOL_NAME, tool_call_id=call["id"])
        for call in reply.tool_calls
        if call["name"] == TOOL_NAME
    ]
    reply = with_citations(reply, answer if reply.text == answer.text else for_text(answer, str(reply.text)))
    artifact = {"artifact": answer.model_dump(mode="json")} if results else {}
    results = [
        each.model_copy(update=artifact) if isinstance(each, ToolMessage) else each for each in results
    ]
    return [reply, *declined, *results]
