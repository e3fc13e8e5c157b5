"""One model step of an agent. Under a gate, it may take several calls."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from langchain.agents.middleware.types import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages

from langchain_shannon.errors import as_model_errors
from langchain_shannon.events.writing import Writing
from langchain_shannon.messages.findings import with_passages
from langchain_shannon.messages.revising import with_text, with_tokens_of
from langchain_shannon.middleware.reconciling import prepare_for_model
from langchain_shannon.middleware.replies import Reply
from langchain_shannon.middleware.thread import Thread
from langchain_shannon.unstreamed import unstreamed_calls
from shannon_search import Answer
from shannon_search.integration import Drafts, Feedback

if TYPE_CHECKING:
    from shannon_search.evidence import Gate, Verifier


class Drafting:
    """Prepares each call of the step, and decides whether its response ends the step."""

    def __init__(self, request: ModelRequest[Any], verifier: "Verifier | None", gate: "Gate | None") -> None:
        if gate and request.response_format is not None:
            raise ValueError("A gate works on prose. With a response_format, use verifier= in its place.")
        self._request, self._verifier, self._gate = request, verifier, gate
        self._thread = thread = Thread(request.state)
        self._messages = [
            prepare_for_model(each, thread.team) for each in thread.read_request(request.messages)
        ]
        # Middleware may have trimmed the request, so passages are looked for in the state too.
        self._history: list[BaseMessage] = [*request.state["messages"], *request.messages]
        self._drafts = Drafts(verifier, gate, thread.run.revisions)
        self._rejected: list[AIMessage] = []

    @contextmanager
    def next_call(self) -> Iterator[ModelRequest[Any]]:
        """Give the request to the block that calls the model."""
        writing = Writing(self._request.messages, lambda: self._thread.team.sources().values())
        with writing.entered(), unstreamed_calls() if self._gate else nullcontext():
            messages: list[Any] = self._add_feedback(self._messages)
            yield self._request.override(messages=messages)

    def review(self, response: ModelResponse[Any]) -> ModelResponse[Any] | None:
        """Return the step's cited response, or None if the model is to write again."""
        reply = Reply(response, self._thread, self._history)
        if self._verifier and (extraction := reply.extraction()):
            return reply.finish(self._verifier.verify(extraction))
        with as_model_errors() if self._gate else nullcontext():  # so that no middleware retries a refusal
            answer = reply.answer and self._drafts.submit(self._add_passages(reply.answer))
        return self._conclude(response, reply, answer)

    async def areview(self, response: ModelResponse[Any]) -> ModelResponse[Any] | None:
        """Like `review`, asynchronously."""
        reply = Reply(response, self._thread, self._history)
        if self._verifier and (extraction := reply.extraction()):
            return reply.finish(await self._verifier.averify(extraction))
        with as_model_errors() if self._gate else nullcontext():
            answer = reply.answer and await self._drafts.asubmit(self._add_passages(reply.answer))
        return self._conclude(response, reply, answer)

    def _add_passages(self, answer: Answer) -> Answer:
        """A reply has the text of the passages that it cites. Repair needs that of the others too."""
        if not self._gate:
            return answer
        return answer.model_copy(update={"sources": with_passages(answer.sources, self._history)})

    def _add_feedback(self, messages: list[BaseMessage]) -> list[BaseMessage]:
        if self._drafts.feedback:
            return [*messages, *convert_to_messages(self._drafts.feedback)]
        if earlier := self._thread.run.feedback:
            for position, message in enumerate(messages):
                if message.id == earlier.reply_id:
                    return [
                        *messages[:position],
                        *convert_to_messages(earlier.messages),
                        *messages[position:],
                    ]
        return messages

    def _conclude(
        self, response: ModelResponse[Any], reply: Reply, answer: Answer | None
    ) -> ModelResponse[Any] | None:
        message, *results = response.result
        if not self._gate or not isinstance(message, AIMessage):
            return reply.finish(answer)
        if reply.answer and not answer:
            self._rejected.append(message)
            return None
        run = self._thread.run
        if answer:
            message, run.feedback = with_text(message, answer.text), None
        elif self._rejected:  # the model calls tools first, so the revision goes on in a later step
            run.feedback = Feedback(messages=self._drafts.feedback, reply_id=message.id)
        run.revisions = self._drafts.revisions
        response = replace(response, result=[with_tokens_of(message, self._rejected), *results])
        return Reply(response, self._thread, self._history).finish(answer)
