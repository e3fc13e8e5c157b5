"""One model step of an agent. Under a gate, it may take several calls."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache
from langchain.agents.middleware.types import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langgraph.errors import GraphBubbleUp

from langchain_shannon.errors import as_model_errors
from langchain_shannon.events.writing import CURRENT, Writing
from langchain_shannon.messages.findings import with_passages
from langchain_shannon.messages.revising import with_text, with_tokens_of
from langchain_shannon.middleware.reconciling import prepare_for_model
from langchain_shannon.middleware.replies import Reply
from langchain_shannon.middleware.thread import Thread
from langchain_shannon.unstreamed import hide_tokens_in_block
from shannon_search import Answer, Source, UnsupportedAnswerError
from shannon_search.integration import TEAM_LOCK, Drafts, Feedback, set_for_block

if TYPE_CHECKING:
    from shannon_search.evidence import Gate

Handler = Callable[[ModelRequest[Any]], ModelResponse[Any]]
AsyncHandler = Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]

# A draft and its note, by the id of the reply that answered them with tool calls. The later steps of that run
# show them to the model again. They stay out of the state, which is streamed and stored. If they are lost,
# the model writes its answer without them.
_FEEDBACK: LRUCache[str | None, Feedback] = LRUCache(256)


class ModelStep:
    """Calls the model with the history in the thread's numbering, and reads its reply."""

    def __init__(self, request: ModelRequest[Any]) -> None:
        self._request = request
        self._thread = thread = Thread(request.state)
        history = thread.read_request(request.messages)
        self._messages = [prepare_for_model(message, thread.team) for message in history]
        # Middleware may have trimmed the request, so passages are looked for in the state too.
        self._history: list[BaseMessage] = [*request.state["messages"], *request.messages]

    def call(self, handler: Handler, feedback: Feedback = ()) -> Reply:
        """Call the model once."""
        with self._announce_writer():
            return self._read(handler(self._make_request(feedback)))

    async def acall(self, handler: AsyncHandler, feedback: Feedback = ()) -> Reply:
        """Like `call`, asynchronously."""
        with self._announce_writer():
            return self._read(await handler(self._make_request(feedback)))

    def write(self, handler: Handler, gate: "Gate") -> ModelResponse[Any]:
        """Call the model until it calls tools, or its answer is final for the gate."""

        def ask(feedback: Feedback) -> tuple[Reply, Answer | None]:
            with hide_tokens_in_block():
                return self._add_passages(self.call(handler, feedback))

        with self._open_drafts(gate) as drafts:
            return self._conclude(drafts, *drafts.write(ask))

    async def awrite(self, handler: AsyncHandler, gate: "Gate") -> ModelResponse[Any]:
        """Like `write`, asynchronously."""

        async def ask(feedback: Feedback) -> tuple[Reply, Answer | None]:
            with hide_tokens_in_block():
                return self._add_passages(await self.acall(handler, feedback))

        with self._open_drafts(gate) as drafts:
            return self._conclude(drafts, *await drafts.awrite(ask))

    def _announce_writer(self) -> AbstractContextManager[None]:
        return set_for_block(CURRENT, Writing(self._request.messages, lambda: self._find_citable().values()))

    def _read(self, response: ModelResponse[Any]) -> Reply:
        return Reply(response, self._thread, self._history, self._find_citable())

    def _find_citable(self) -> Mapping[int, Source]:
        system = self._request.system_message
        return self._thread.find_citable([system, *self._messages] if system else self._messages)

    def _make_request(self, feedback: Feedback) -> ModelRequest[Any]:
        messages: list[Any] = [*self._messages, *convert_to_messages(feedback)]
        if not feedback and (reply_id := self._thread.run.revising_since):
            with TEAM_LOCK:
                earlier = _FEEDBACK.get(reply_id, ())
            if reply_id in (ids := [message.id for message in messages]):
                position = ids.index(reply_id)
                messages[position:position] = convert_to_messages(earlier)
        return self._request.override(messages=messages)

    @contextmanager
    def _open_drafts(self, gate: "Gate") -> Iterator[Drafts[Reply]]:
        if self._request.response_format is not None:
            raise ValueError("A gate works on prose. With a response_format, use verifier= in its place.")
        try:
            yield Drafts(None, gate, revisions=self._thread.run.revisions, interrupts=(GraphBubbleUp,))
        except UnsupportedAnswerError:
            with as_model_errors():  # which tells retry middleware not to ask again
                raise

    def _add_passages(self, reply: Reply) -> tuple[Reply, Answer | None]:
        """An answer has the text of the passages that it cites. Repair needs that of the others too."""
        if not reply.answer:
            return reply, None
        sources = with_passages(reply.answer.sources, self._history)
        return reply, reply.answer.model_copy(update={"sources": sources})

    def _conclude(self, drafts: Drafts[Reply], reply: Reply, answer: Answer | None) -> ModelResponse[Any]:
        message, run = reply.message, self._thread.run
        if not isinstance(message, AIMessage):
            return reply.finish(None)
        if answer:
            message = with_text(message, answer.text)
        elif drafts.feedback:  # the revision goes on after the tools
            run.revisions, run.revising_since = drafts.revisions, message.id
            with TEAM_LOCK:
                _FEEDBACK[message.id] = drafts.feedback
        message = with_tokens_of(message, [each.message for each in drafts.replies if each is not reply])
        return reply.with_message(message).finish(answer)
