"""The LLM's part in a cited query: from a prompt with numbered passages to a checked response."""

import weakref
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import aclosing, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from llama_index.core.base.llms.types import ChatMessage, ChatResponse, ChatResponseAsyncGen, ChatResponseGen
from llama_index.core.base.response.schema import AsyncStreamingResponse, Response, StreamingResponse
from llama_index.core.llms import LLM
from llama_index.core.schema import NodeWithScore

from llama_index.llms.shannon.responses import answer_from, metadata_of
from llama_index.llms.shannon.searches import announce_search
from shannon_search import Answer
from shannon_search.integration import SEARCHING_WRITER, Context, Drafts, Feedback, Json

if TYPE_CHECKING:
    from shannon_search.evidence import Gate, Verifier

_WRITERS_FIELDS = ("model", "usage", "reasoning", "finish_reason", "id")


@dataclass(frozen=True)
class Writer:
    """Answers one question."""

    llm: LLM
    verifier: "Verifier | None"
    gate: "Gate | None"
    question: str
    messages: list[ChatMessage]
    context: Context
    nodes: list[NodeWithScore]

    def respond(self) -> Response:
        """Return the whole response."""
        answer = self._write()
        return Response(answer.text, self.nodes, _make_metadata(answer, self.context))

    async def arespond(self) -> Response:
        """Like `respond`, asynchronously."""
        answer = await self._awrite()
        return Response(answer.text, self.nodes, _make_metadata(answer, self.context))

    def stream(self) -> StreamingResponse:
        """Return a response that gives its tokens as they arrive; behind a gate, all at the end."""
        ending = _Ending(self.question, self.context)
        tokens = (
            self._hold(ending) if self.gate else self._pass_on(self.llm.stream_chat(self.messages), ending)
        )
        response = StreamingResponse(tokens, self.nodes, ending.metadata)
        ending.response = weakref.ref(response)
        return response

    async def astream(self) -> AsyncStreamingResponse:
        """Like `stream`, asynchronously."""
        ending = _Ending(self.question, self.context)
        if self.gate:
            tokens = self._ahold(ending)
        else:
            tokens = self._apass_on(await self.llm.astream_chat(self.messages), ending)
        response = AsyncStreamingResponse(tokens, self.nodes, ending.metadata)
        ending.response = weakref.ref(response)
        return response

    def _write(self) -> Answer:
        def ask(feedback: Feedback) -> tuple[None, Answer]:
            return None, _cite(self.llm.chat(self._add_feedback(feedback)), self.context)

        _, answer = Drafts[None](self.verifier, self.gate).write(ask)
        assert answer, "an engine's writer calls no tools"
        return answer

    async def _awrite(self) -> Answer:
        async def ask(feedback: Feedback) -> tuple[None, Answer]:
            return None, _cite(await self.llm.achat(self._add_feedback(feedback)), self.context)

        _, answer = await Drafts[None](self.verifier, self.gate).awrite(ask)
        assert answer, "an engine's writer calls no tools"
        return answer

    def _add_feedback(self, feedback: Feedback) -> list[ChatMessage]:
        return [*self.messages, *(ChatMessage(text, role=role) for role, text in feedback)]

    def _hold(self, ending: "_Ending") -> Generator[str]:
        ending.start()
        answer = self._write()
        yield answer.text
        ending.finish(answer)

    async def _ahold(self, ending: "_Ending") -> AsyncGenerator[str]:
        ending.start()
        answer = await self._awrite()
        yield answer.text
        ending.finish(answer)

    def _pass_on(self, replies: ChatResponseGen, ending: "_Ending") -> Generator[str]:
        ending.start()
        with closing(replies):
            yield from filter(None, map(ending.take, replies))
        ending.finish(self.verifier.verify(ending.cite()) if self.verifier else ending.cite())

    async def _apass_on(self, replies: ChatResponseAsyncGen, ending: "_Ending") -> AsyncGenerator[str]:
        ending.start()
        async with aclosing(replies):
            async for reply in replies:
                if token := ending.take(reply):
                    yield token
        ending.finish(await self.verifier.averify(ending.cite()) if self.verifier else ending.cite())


class _Ending:
    """Completes a streaming response in place, since wrappers such as a router share its metadata."""

    # Held weakly, so that dropping the response closes its connection at once.
    response: Callable[[], StreamingResponse | AsyncStreamingResponse | None]

    def __init__(self, question: str, context: Context) -> None:
        self._question = question
        self._context = context
        self._tokens: list[str] = []
        self._last = ChatResponse(message=ChatMessage())
        # `answer_from` refuses a response without a status, as it must until the text is complete.
        self.metadata: Json = {**_make_metadata(context.cite(""), context), "search_status": None}

    def start(self) -> None:
        """The search is over by now, but the reader of the stream has not heard of it."""
        if self._context.search_status != "off":
            announce_search(self._question)

    def take(self, reply: ChatResponse) -> str:
        self._last = reply
        self._tokens.append(reply.delta or "")
        return self._tokens[-1]

    def cite(self) -> Answer:
        return _cite(self._last, self._context, "".join(self._tokens))

    def finish(self, answer: Answer) -> None:
        self.metadata |= _make_metadata(answer, self._context)
        if response := self.response():
            response.response_txt = answer.text


def _cite(reply: ChatResponse, context: Context, streamed: str | None = None) -> Answer:
    answer = context.cite((reply.message.content or "") if streamed is None else streamed)
    if not reply.message.additional_kwargs.get("search_status"):
        return answer
    own = answer_from(reply)  # the writer is `Shannon`, or wraps it
    if own.search_status != "off":
        raise ValueError(SEARCHING_WRITER)
    return answer.model_copy(update={name: getattr(own, name) for name in _WRITERS_FIELDS})


def _make_metadata(answer: Answer, context: Context) -> Json:
    return {**metadata_of(answer), "passages_cut": context.passages_cut}
