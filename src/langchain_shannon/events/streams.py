"""`cited_events` and `acited_events`."""

from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, closing
from typing import Any, cast

from langchain_core.globals import get_llm_cache
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, convert_to_messages
from langchain_core.runnables import (
    Runnable,
    RunnableAssign,
    RunnableConfig,
    RunnableParallel,
    RunnableSequence,
    RunnableWithFallbacks,
    ensure_config,
)
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.config import merge_configs

from langchain_shannon.binding import ShannonBinding
from langchain_shannon.chains import CitedChain
from langchain_shannon.chat_models import ChatShannon
from langchain_shannon.events.observer import Observer, text_of
from langchain_shannon.messages import answer_from
from langchain_shannon.messages.history import wire_messages
from langchain_shannon.writers import will_search
from shannon_search import Event
from shannon_search.integration import EventStream, Relay, arelay_events, query_of, relay_events

_Runnable = Runnable[Any, Any]


def cited_events(runnable: _Runnable, input: Any, config: RunnableConfig | None = None) -> Generator[Event]:
    """Run a model, a chain or an agent, and yield its searches, sources, text and citations, then its answer.

    Closing the iterator stops the run. An error of the run is raised after the events before it. A sync
    run that waits for a server or a tool ends when that call returns; closing waits two seconds for it.

    - For a runtime context, pass `agent.bind(context=...)`.
    - A reply that middleware edits or redacts comes again in one piece, after a step.
    - Parallel nodes show only their searches. Their sources come when a later node cites them.
    - A judge is taken for the writer if it searches, or if middleware listed after `ShannonMiddleware` sends
      it the conversation before the reply. To hide its text, give its model `tags=["nostream"]`.
    - If the process has restarted since an interrupt, a source may have a new number.
    - With `response_format`, the answer's text is the JSON. For the citations of a `Cited`, use a
      checkpointer and `extraction_from(agent.get_state(config).values)`.

    Args:
        runnable: A chat model, a chain, or an agent with `ShannonMiddleware`, alone or in a larger graph.
        input: What its `invoke` takes.
        config: As for `invoke`. Its callbacks work as ever.

    Example:
        ```python
        from langchain.agents import create_agent
        from langchain_shannon import ChatShannon, cited_events
        from langchain_shannon.middleware import ShannonMiddleware

        agent = create_agent(ChatShannon(), middleware=[ShannonMiddleware()])
        for event in cited_events(agent, {"messages": "How do bees dance?"}):
            if event.type == "text":
                print(event.text, end="")
        ```
    """
    _check_runnable(runnable)
    if _needs_no_callbacks(runnable):
        return _model_events(runnable, input, config)

    def run(relay: Relay) -> None:
        observer = Observer(relay, is_one_model=_is_model(runnable))
        if _is_better_invoked(runnable):
            observer.on_output(runnable.invoke(input, _with_observer(config, observer)))
        else:
            for chunk in runnable.stream(input, _with_observer(config, observer)):
                observer.on_output(chunk)
        observer.on_finish()

    return relay_events(run)


def acited_events(
    runnable: _Runnable, input: Any, config: RunnableConfig | None = None
) -> AsyncGenerator[Event]:
    """Like `cited_events`, asynchronously."""
    _check_runnable(runnable)
    if _needs_no_callbacks(runnable):
        return _amodel_events(runnable, input, config)

    async def run(relay: Relay) -> None:
        observer = Observer(relay, is_one_model=_is_model(runnable))
        if _is_better_invoked(runnable):
            observer.on_output(await runnable.ainvoke(input, _with_observer(config, observer)))
        else:
            async for chunk in runnable.astream(input, _with_observer(config, observer)):
                observer.on_output(chunk)
        observer.on_finish()

    return arelay_events(run)


def _check_runnable(runnable: object) -> None:
    if not isinstance(runnable, Runnable):
        raise TypeError(
            f"cited_events takes a model, a chain or a compiled graph, not {type(runnable).__name__}."
        )


def _with_observer(config: RunnableConfig | None, observer: Observer) -> RunnableConfig:
    return merge_configs(ensure_config(config), {"callbacks": [observer]})


def _is_better_invoked(runnable: _Runnable) -> bool:
    """Whether to use `invoke`, under which the observer hears the writer's tokens too.

    A model's `stream` skips its cache and its retries. In a chain, a graph's passes on no final state.
    """
    is_chain = isinstance(runnable, RunnableSequence | CitedChain)
    return _is_model(runnable) or (is_chain and _holds_graph_or_cited_chain(runnable))


def _holds_graph_or_cited_chain(runnable: _Runnable) -> bool:
    match runnable:
        case RunnableSequence(steps=parts):
            return any(map(_holds_graph_or_cited_chain, parts))
        case RunnableParallel(steps__=named) | RunnableAssign(mapper=RunnableParallel(steps__=named)):
            return any(map(_holds_graph_or_cited_chain, named.values()))
    return isinstance(runnable, CitedChain) or hasattr(runnable, "stream_mode")


def _is_model(runnable: _Runnable) -> bool:
    if isinstance(runnable, RunnableBindingBase):
        return _is_model(runnable.bound)
    if isinstance(runnable, RunnableWithFallbacks):
        return all(map(_is_model, runnable.runnables))
    return isinstance(runnable, BaseChatModel)


def _needs_no_callbacks(runnable: _Runnable) -> bool:
    """The chunks of our own model tell everything, at a fraction of the cost."""
    model = runnable.bound if isinstance(runnable, ShannonBinding) else runnable
    return isinstance(model, ChatShannon) and (
        model.cache is False or (model.cache, get_llm_cache()) == (None, None)
    )


def _model_events(model: _Runnable, input: Any, config: RunnableConfig | None) -> Generator[Event]:
    stream, chunks = EventStream(), []
    yield from _start_search(stream, model, input)
    with closing(cast(Generator[AIMessage], model.stream(input, config))) as items:
        for chunk in items:
            chunks.append(chunk)
            yield from stream.add_text(text_of(chunk))
    yield from _finish(stream, chunks)


async def _amodel_events(
    model: _Runnable, input: Any, config: RunnableConfig | None
) -> AsyncGenerator[Event]:
    stream, chunks = EventStream(), []
    for event in _start_search(stream, model, input):
        yield event
    async with aclosing(cast(AsyncGenerator[AIMessage], model.astream(input, config))) as items:
        async for chunk in items:
            chunks.append(chunk)
            for event in stream.add_text(text_of(chunk)):
                yield event
    for event in _finish(stream, chunks):
        yield event


def _start_search(stream: EventStream, model: _Runnable, input: Any) -> list[Event]:
    if not will_search(model):
        return []
    return stream.start_search(
        input if isinstance(input, str) else query_of(wire_messages(convert_to_messages(input)))
    )


def _finish(stream: EventStream, chunks: list[Any]) -> list[Event]:
    first, *rest = chunks
    return stream.finish(answer_from(first + rest if rest else first))
