"""`CitedQueryEngine`."""

import asyncio
import weakref
from collections.abc import AsyncGenerator, Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing
from contextvars import copy_context
from copy import copy
from typing import TYPE_CHECKING, Any

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.base.llms.types import ChatMessage, ChatResponse, ChatResponseAsyncGen, ChatResponseGen
from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.callbacks import CBEventType, EventPayload
from llama_index.core.constants import DEFAULT_NUM_OUTPUTS
from llama_index.core.llms import LLM
from llama_index.core.prompts import BasePromptTemplate, ChatPromptTemplate
from llama_index.core.schema import NodeWithScore, QueryBundle
from llama_index.core.settings import Settings

from llama_index.llms.shannon.responses import answer_from, metadata_of
from llama_index.llms.shannon.searches import announce_search
from llama_index.llms.shannon.sources import passages_from
from llama_index.llms.shannon.writers import will_search
from shannon_search import Answer
from shannon_search.integration import (
    HOW_TO_CITE,
    SEARCHING_WRITER,
    Context,
    Drafts,
    Feedback,
    Json,
    Window,
    build_context,
    check_question,
    check_verifier_and_gate,
    count_web_documents,
    disarm_markers,
)

if TYPE_CHECKING:
    from shannon_search.evidence import Gate, Verifier

_Nodes = list[NodeWithScore]

_PROMPT_NAME = "text_qa_template"
# The API searches for the last user message, so private text stays out of that.
_MESSAGES = [("system", HOW_TO_CITE + "\n\n{context_str}"), ("user", "{query_str}")]
_WRITERS_FIELDS = ("model", "usage", "reasoning", "finish_reason", "id")


class CitedQueryEngine(BaseQueryEngine):
    """Answers from your documents and the web, with citations in one numbering.

    The retrievers run side by side, and get only the question. `answer_from` reads the response, whose
    `source_nodes[n - 1]` is source `n`. The lowest-ranked passages are cut to fit the LLM's
    `context_window`, with a warning; `metadata["passages_cut"]` counts them. To change the prompt, give
    `update_prompts` a `text_qa_template` with `context_str` and `query_str`.

    Args:
        retrievers: One or several, such as an index's and `ShannonRetriever`.
        llm: Any LLM, with search off. By default, that of `Settings`.
        streaming: Return the tokens as they arrive. The nodes and `metadata["sources"]` are there at once,
            and the rest of the metadata when the stream ends.
        verifier: Checks each citation before the answer is complete.
        gate: In its place: also repairs the citations, and has the LLM revise what fails. A stream is then
            one piece.

    Raises:
        ValueError: The LLM searches, or there is no retriever.

    Example:
        ```python
        from llama_index.llms.shannon import Shannon, answer_from
        from llama_index.query_engine.shannon import CitedQueryEngine
        from llama_index.retrievers.shannon import ShannonRetriever

        engine = CitedQueryEngine([ShannonRetriever()], llm=Shannon())
        print(answer_from(engine.query("How is green tea brewed?")).to_markdown())
        ```
    """

    def __init__(
        self,
        retrievers: BaseRetriever | Sequence[BaseRetriever],
        llm: LLM | None = None,
        *,
        streaming: bool = False,
        verifier: "Verifier | None" = None,
        gate: "Gate | None" = None,
    ) -> None:
        super().__init__(Settings.callback_manager)
        self._retrievers = list(retrievers) if isinstance(retrievers, Sequence) else [retrievers]
        if not self._retrievers:
            raise ValueError("retrievers is empty. Give at least one.")
        for each in self._retrievers:
            if not isinstance(each, BaseRetriever):
                raise TypeError(f"{type(each).__name__} is no retriever. For an index, call as_retriever().")
        self._llm = llm or Settings.llm
        if not isinstance(self._llm, LLM):
            raise TypeError(f"llm must be an LLM, not {type(self._llm).__name__}.")
        _refuse_searching(self._llm)
        check_verifier_and_gate(verifier, gate)
        self._streaming = streaming
        self._verifier, self._gate = verifier, gate
        self._template: BasePromptTemplate = ChatPromptTemplate.from_messages(_MESSAGES)

    def _get_prompt_modules(self) -> dict[str, Any]:
        return {}

    def _get_prompts(self) -> dict[str, Any]:
        return {_PROMPT_NAME: self._template}

    def _update_prompts(self, prompts: dict[str, BasePromptTemplate]) -> None:
        template = prompts.get(_PROMPT_NAME, self._template)
        if not {"context_str", "query_str"} <= set(template.template_vars):
            raise ValueError(f"The {_PROMPT_NAME} must have the variables `context_str` and `query_str`.")
        self._template = template

    def _query(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        question = query_bundle.query_str
        with self.callback_manager.event(CBEventType.QUERY, {EventPayload.QUERY_STR: question}) as event:
            window = self._prepare(question)
            with count_web_documents() as counts:
                found = _retrieve(self._retrievers, query_bundle)
            context, nodes = _select(found, counts, window)
            messages = self._make_messages(question, context.text)
            response: RESPONSE_TYPE
            if self._streaming:
                ending = _Ending(question, context)
                tokens = (
                    self._hold(messages, context, ending)
                    if self._gate
                    else self._stream(self._llm.stream_chat(messages), ending)
                )
                response = StreamingResponse(tokens, nodes, ending.metadata)
                ending.response = weakref.ref(response)
            else:
                answer = self._write(messages, context)
                response = Response(answer.text, nodes, _make_metadata(answer, context))
            event.on_end(payload={EventPayload.RESPONSE: response})
        return response

    async def _aquery(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        question = query_bundle.query_str
        with self.callback_manager.event(CBEventType.QUERY, {EventPayload.QUERY_STR: question}) as event:
            window = self._prepare(question)
            with count_web_documents() as counts:
                found = await asyncio.gather(
                    *(aretrieve_from(each, query_bundle) for each in self._retrievers)
                )
            context, nodes = _select(found, counts, window)
            messages = self._make_messages(question, context.text)
            response: RESPONSE_TYPE
            if self._streaming:
                ending = _Ending(question, context)
                tokens = (
                    self._ahold(messages, context, ending)
                    if self._gate
                    else self._astream(await self._llm.astream_chat(messages), ending)
                )
                response = AsyncStreamingResponse(tokens, nodes, ending.metadata)
                ending.response = weakref.ref(response)
            else:
                answer = await self._awrite(messages, context)
                response = Response(answer.text, nodes, _make_metadata(answer, context))
            event.on_end(payload={EventPayload.RESPONSE: response})
        return response

    def _prepare(self, question: str) -> Window:
        """Do all that can fail before a search is spent."""
        _refuse_searching(self._llm)
        prompt = "\n".join(map(str, self._make_messages(check_question(question), "")))
        # Some LLMs give -1 for a limit that they do not know.
        total, output = self._llm.metadata.context_window, self._llm.metadata.num_output
        size = total - (output if 0 < output < total else DEFAULT_NUM_OUTPUTS) if total > 0 else None
        return Window(size, prompt, lambda text: len(Settings.tokenizer(text)))

    def _make_messages(self, question: str, context: str) -> list[ChatMessage]:
        messages = self._template.format_messages(
            self._llm, context_str=context, query_str=disarm_markers(question)
        )
        system = [ChatMessage(self._llm.system_prompt, role="system")] if self._llm.system_prompt else []
        return [*system, *messages]

    def _write(self, messages: list[ChatMessage], context: Context) -> Answer:
        def ask(feedback: Feedback) -> tuple[None, Answer]:
            return None, _cite(self._llm.chat(_add_feedback(messages, feedback)), context)

        _, answer = Drafts[None](self._verifier, self._gate).write(ask)
        assert answer, "an engine's writer calls no tools"
        return answer

    async def _awrite(self, messages: list[ChatMessage], context: Context) -> Answer:
        async def ask(feedback: Feedback) -> tuple[None, Answer]:
            return None, _cite(await self._llm.achat(_add_feedback(messages, feedback)), context)

        _, answer = await Drafts[None](self._verifier, self._gate).awrite(ask)
        assert answer, "an engine's writer calls no tools"
        return answer

    def _hold(self, messages: list[ChatMessage], context: Context, ending: "_Ending") -> Generator[str]:
        ending.start()
        answer = self._write(messages, context)
        yield answer.text
        ending.finish(answer)

    async def _ahold(
        self, messages: list[ChatMessage], context: Context, ending: "_Ending"
    ) -> AsyncGenerator[str]:
        ending.start()
        answer = await self._awrite(messages, context)
        yield answer.text
        ending.finish(answer)

    def _stream(self, replies: ChatResponseGen, ending: "_Ending") -> Generator[str]:
        ending.start()
        with closing(replies):
            yield from filter(None, map(ending.take, replies))
        ending.finish(self._verify(ending.cite()))

    async def _astream(self, replies: ChatResponseAsyncGen, ending: "_Ending") -> AsyncGenerator[str]:
        ending.start()
        async with aclosing(replies):
            async for reply in replies:
                if token := ending.take(reply):
                    yield token
        ending.finish(await self._averify(ending.cite()))

    def _verify(self, answer: Answer) -> Answer:
        return self._verifier.verify(answer) if self._verifier else answer

    async def _averify(self, answer: Answer) -> Answer:
        return await self._verifier.averify(answer) if self._verifier else answer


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


def _refuse_searching(llm: LLM) -> None:
    if will_search(llm):
        raise ValueError(SEARCHING_WRITER)


def _add_feedback(messages: list[ChatMessage], feedback: Feedback) -> list[ChatMessage]:
    return [*messages, *(ChatMessage(text, role=role) for role, text in feedback)]


def _retrieve(retrievers: list[BaseRetriever], query: QueryBundle) -> list[_Nodes]:
    """Each gets a copy of the query, since an index stores its own model's embedding on it."""
    first, *others = retrievers
    with ThreadPoolExecutor(len(retrievers)) as threads:
        pending = [threads.submit(copy_context().run, each.retrieve, copy(query)) for each in others]
        return [first.retrieve(copy(query)), *(each.result() for each in pending)]


async def aretrieve_from(retriever: BaseRetriever, query: QueryBundle) -> _Nodes:
    """Retrieve with a copy of the query; in a thread, if the retriever has no async form."""
    if type(retriever)._aretrieve is BaseRetriever._aretrieve:  # that default would block the event loop
        return await asyncio.to_thread(retriever.retrieve, copy(query))
    return await retriever.aretrieve(copy(query))


def _select(found: list[_Nodes], web_counts: list[int], window: Window) -> tuple[Context, _Nodes]:
    context = build_context(list(map(passages_from, found)), web_counts, window)
    return context, [found[retriever][rank] for retriever, rank in context.origins]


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
