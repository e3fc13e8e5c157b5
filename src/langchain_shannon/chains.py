"""`create_cited_chain`."""

from collections.abc import AsyncIterator, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from langchain_core.callbacks import adispatch_custom_event, dispatch_custom_event
from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.retrievers import RetrieverLike
from langchain_core.runnables import Runnable, RunnableConfig, RunnableParallel
from langchain_core.runnables.config import merge_configs

from langchain_shannon.cited_prompt import Conversation, Prompt, check_prompt
from langchain_shannon.cited_stream import as_only_chunk, closing_chunk, join_chunks, without_ending
from langchain_shannon.documents import passages_from
from langchain_shannon.messages import with_citations
from langchain_shannon.messages.revising import with_text, with_tokens_of
from langchain_shannon.unstreamed import hide_tokens
from langchain_shannon.writers import find_models, has_searched, will_search
from shannon_search import Answer
from shannon_search.integration import (
    SEARCHING_WRITER,
    Context,
    Drafts,
    Feedback,
    Json,
    Window,
    build_context,
    check_verifier_and_gate,
    count_web_documents,
)

if TYPE_CHECKING:
    from langchain_core.prompts import BasePromptTemplate

    from shannon_search.evidence import Gate, Verifier

SOURCES_EVENT = "shannon_sources"
"""The custom event that lists the numbered sources, without their text, before the writer starts."""
WRITER_TAG = "shannon:writer"
"""Marks the writer's run, as opposed to that of a retriever's model or a judge."""


def create_cited_chain(
    model: Runnable[LanguageModelInput, AIMessage],
    retrievers: RetrieverLike | Sequence[RetrieverLike],
    verifier: "Verifier | None" = None,
    gate: "Gate | None" = None,
    prompt: "str | BasePromptTemplate[Any] | None" = None,
) -> Runnable[LanguageModelInput, AIMessage]:
    """Return a chain that answers from your documents and the web, with citations in one numbering.

    It takes a question or messages. The retrievers run side by side, and get only the last user message.
    `answer_from` reads the result, or the sum of a stream's chunks. Its sources hold the passages' text.

    If the model's `profile` has `max_input_tokens`, the lowest-ranked passages are cut to fit, with a
    warning. `response_metadata["passages_cut"]` counts them. A token is taken for three bytes.

    Args:
        model: Any chat model, with search off.
        retrievers: One or several, such as a vector store's and `ShannonRetriever`.
        verifier: Checks each citation before the answer is returned.
        gate: In its place: also repairs the citations, and has the model revise what fails. A stream is
            then one chunk.
        prompt: Instructions to add to ours; or, in their place, a template with `context` and `question`.

    Raises:
        ValueError: The model searches, there is no retriever, or the template has other variables.

    Example:
        ```python
        from langchain_shannon import ChatShannon, ShannonRetriever, answer_from, create_cited_chain

        chain = create_cited_chain(ChatShannon(), [ShannonRetriever()])
        print(answer_from(chain.invoke("How is green tea brewed?")).to_markdown())
        ```
    """
    from langchain_core.language_models import BaseLLM  # slow to load

    if not isinstance(model, Runnable) or isinstance(model, BaseLLM):
        raise TypeError(f"model must be a chat model, not {type(model).__name__}.")
    if will_search(model):
        raise ValueError(SEARCHING_WRITER)
    listed = list(retrievers) if isinstance(retrievers, Sequence) else [retrievers]
    if not listed:
        raise ValueError("retrievers is empty. Give at least one.")
    for each in listed:
        if not isinstance(each, Runnable):
            raise TypeError(
                f"{type(each).__name__} is no retriever. For a vector store, call as_retriever()."
            )
    check_verifier_and_gate(verifier, gate)
    check_prompt(prompt)
    return CitedChain(model, listed, verifier, gate, prompt)


class CitedChain(Runnable[LanguageModelInput, AIMessage]):
    """Retrieves, writes, cites and verifies, as one run."""

    def __init__(
        self,
        model: Runnable[LanguageModelInput, AIMessage],
        retrievers: Sequence[RetrieverLike],
        verifier: "Verifier | None",
        gate: "Gate | None",
        prompt: Prompt,
    ) -> None:
        self._model = model
        self._retrievers: Runnable[str, Json] = RunnableParallel(
            {str(position): each for position, each in enumerate(retrievers)}
        )
        self._verifier, self._gate = verifier, gate
        self._prompt = prompt

    def invoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        """Return the cited reply. `kwargs` go to the writer."""

        def run(given: LanguageModelInput, run_manager: object, config: RunnableConfig) -> AIMessage:
            context, messages = self._retrieve(given, config, kwargs)

            def ask(feedback: Feedback) -> tuple[AIMessage, Answer]:
                reply = self._model.invoke([*messages, *feedback], self._for_writer(config), **kwargs)
                return reply, context.cite(str(_check_reply(reply).text))

            drafts = Drafts[AIMessage](self._verifier, self._gate)
            return _finish(*drafts.write(ask), context, drafts.replies)

        return self._call_with_config(run, input, config)

    async def ainvoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        """Like `invoke`, asynchronously."""

        async def run(given: LanguageModelInput, run_manager: object, config: RunnableConfig) -> AIMessage:
            context, messages = await self._aretrieve(given, config, kwargs)

            async def ask(feedback: Feedback) -> tuple[AIMessage, Answer]:
                reply = await self._model.ainvoke([*messages, *feedback], self._for_writer(config), **kwargs)
                return reply, context.cite(str(_check_reply(reply).text))

            drafts = Drafts[AIMessage](self._verifier, self._gate)
            return _finish(*await drafts.awrite(ask), context, drafts.replies)

        return await self._acall_with_config(run, input, config)

    def stream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[AIMessage]:
        """Yield the writer's chunks, and then one with the citations."""
        if self._gate:
            yield as_only_chunk(self.invoke(input, config, **kwargs))
            return

        def run(_: object, run_manager: object, config: RunnableConfig) -> Iterator[AIMessage]:
            context, messages = self._retrieve(input, config, kwargs)
            chunks = []
            for chunk in self._model.stream(messages, self._for_writer(config), **kwargs):
                chunks.append(_check_reply(chunk))
                yield without_ending(chunk)
            reply = join_chunks(chunks)
            yield closing_chunk(reply, self._cite(reply, context))

        yield from self._transform_stream_with_config(iter([input]), run, config)

    async def astream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[AIMessage]:
        """Like `stream`, asynchronously."""
        if self._gate:
            yield as_only_chunk(await self.ainvoke(input, config, **kwargs))
            return

        async def inputs() -> AsyncIterator[LanguageModelInput]:
            yield input

        async def run(_: object, run_manager: object, config: RunnableConfig) -> AsyncIterator[AIMessage]:
            context, messages = await self._aretrieve(input, config, kwargs)
            chunks = []
            async for chunk in self._model.astream(messages, self._for_writer(config), **kwargs):
                chunks.append(_check_reply(chunk))
                yield without_ending(chunk)
            reply = join_chunks(chunks)
            yield closing_chunk(reply, await self._acite(reply, context))

        async for chunk in self._atransform_stream_with_config(inputs(), run, config):
            yield chunk

    def _retrieve(
        self, given: object, config: RunnableConfig, kwargs: Json
    ) -> tuple[Context, list[BaseMessage]]:
        conversation, window = self._prepare(given, config, kwargs)
        with count_web_documents() as counts:
            found = self._retrievers.invoke(conversation.question, config)
        context = build_context(list(map(passages_from, found.values())), counts, window)
        dispatch_custom_event(SOURCES_EVENT, _describe_sources(context), config=config)
        return context, conversation.to_messages(self._prompt, context.text)

    async def _aretrieve(
        self, given: object, config: RunnableConfig, kwargs: Json
    ) -> tuple[Context, list[BaseMessage]]:
        conversation, window = self._prepare(given, config, kwargs)
        with count_web_documents() as counts:
            found = await self._retrievers.ainvoke(conversation.question, config)
        context = build_context(list(map(passages_from, found.values())), counts, window)
        await adispatch_custom_event(SOURCES_EVENT, _describe_sources(context), config=config)
        return context, conversation.to_messages(self._prompt, context.text)

    def _prepare(self, given: object, config: RunnableConfig, kwargs: Json) -> tuple[Conversation, Window]:
        """Do all that can fail before a search is spent."""
        if will_search(self._model, kwargs, config):
            raise ValueError(SEARCHING_WRITER)
        conversation = Conversation.read(given)
        profiles = (
            getattr(model, "profile", None) or {} for model, _ in find_models(self._model, {}, config)
        )
        size = min(filter(None, (profile.get("max_input_tokens") for profile in profiles)), default=None)
        bare = conversation.to_messages(self._prompt, "")
        return conversation, Window(size, "\n".join(f"{each.type}: {each.text}" for each in bare))

    def _cite(self, reply: AIMessage, context: Context) -> AIMessage:
        answer = context.cite(str(_check_reply(reply).text))
        return _finish(reply, self._verifier.verify(answer) if self._verifier else answer, context)

    async def _acite(self, reply: AIMessage, context: Context) -> AIMessage:
        answer = context.cite(str(_check_reply(reply).text))
        return _finish(reply, await self._verifier.averify(answer) if self._verifier else answer, context)

    def _for_writer(self, config: RunnableConfig) -> RunnableConfig:
        return merge_configs(hide_tokens(config) if self._gate else config, {"tags": [WRITER_TAG]})


def _describe_sources(context: Context) -> Json:
    sources = [passage.source.model_dump(exclude={"text"}) for passage in context.passages]
    return {"sources": sources, "search_status": context.search_status}


def _check_reply(reply: object) -> AIMessage:
    if not isinstance(reply, AIMessage):
        raise TypeError(f"model must be a chat model, but it gave a {type(reply).__name__}.")
    if has_searched(reply):
        raise ValueError(SEARCHING_WRITER)
    return reply


def _finish(
    reply: AIMessage, answer: Answer | None, context: Context, billed: Sequence[AIMessage] = ()
) -> AIMessage:
    assert answer, "a chain's writer calls no tools"
    drafts = [each for each in billed if each is not reply]
    cited = with_citations(with_tokens_of(with_text(reply, answer.text), drafts), answer)
    metadata = {**cited.response_metadata, "passages_cut": context.passages_cut}
    return cited.model_copy(update={"response_metadata": metadata})
