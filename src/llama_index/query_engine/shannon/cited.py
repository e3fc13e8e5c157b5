"""`CitedQueryEngine`."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from copy import copy
from typing import TYPE_CHECKING, Any

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
)
from llama_index.core.callbacks import CBEventType, EventPayload
from llama_index.core.constants import DEFAULT_NUM_OUTPUTS
from llama_index.core.llms import LLM
from llama_index.core.prompts import BasePromptTemplate, ChatPromptTemplate
from llama_index.core.schema import NodeWithScore, QueryBundle
from llama_index.core.settings import Settings

from llama_index.llms.shannon.sources import passages_from
from llama_index.llms.shannon.writers import will_search
from llama_index.query_engine.shannon.writer import Writer
from shannon_search.integration import (
    HOW_TO_CITE,
    SEARCHING_WRITER,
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
            writer = self._make_writer(question, found, counts, window)
            response = writer.stream() if self._streaming else writer.respond()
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
            writer = self._make_writer(question, found, counts, window)
            response = await writer.astream() if self._streaming else await writer.arespond()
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

    def _make_writer(
        self, question: str, found: list[_Nodes], web_counts: list[int], window: Window
    ) -> Writer:
        context = build_context(list(map(passages_from, found)), web_counts, window)
        nodes = [found[retriever][rank] for retriever, rank in context.origins]
        messages = self._make_messages(question, context.text)
        return Writer(self._llm, self._verifier, self._gate, question, messages, context, nodes)

    def _make_messages(self, question: str, context: str) -> list[ChatMessage]:
        messages = self._template.format_messages(
            self._llm, context_str=context, query_str=disarm_markers(question)
        )
        system = [ChatMessage(self._llm.system_prompt, role="system")] if self._llm.system_prompt else []
        return [*system, *messages]


def _refuse_searching(llm: LLM) -> None:
    if will_search(llm):
        raise ValueError(SEARCHING_WRITER)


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
