"""`acited_events`."""

import asyncio
from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, closing, suppress
from functools import partial
from typing import Any

from llama_index.core.base.llms.types import ChatResponse, CompletionResponse
from llama_index.core.base.response.schema import AsyncStreamingResponse, Response, StreamingResponse
from workflows.handler import WorkflowHandler

from llama_index.llms.shannon.responses import answer_from
from llama_index.llms.shannon.searches import listen_for_searches
from shannon_search import Answer, Event, Source
from shannon_search.integration import EventStream, Relay, arelay_events

_EngineStream = StreamingResponse | AsyncStreamingResponse
_Items = Generator[Any] | AsyncGenerator[Any]


def acited_events(stream: WorkflowHandler | _EngineStream | _Items) -> AsyncGenerator[Event]:
    """Yield an `Event` for each search, source, piece of text and citation. The last holds the answer.

    Closing the iterator stops the run and closes its connections. An error of the run is raised after the
    events before it.

    The citations of an agent or a `CitedQueryEngine` come as it writes. A subagent in `cited_tool` shows its
    searches and sources, but not its text. A `ReActAgent`'s thoughts come as text, and then a `"step"`. If a
    tool waits for a person, the last answer's `finish_reason` is `"interrupt"`, and the run goes on waiting:
    send it its event, and call this again.

    Args:
        stream: What `agent.run` returned, a query engine's streaming response, or an LLM's chat or
            completion stream. Nothing else may read it. A sync stream is read in a thread.

    Example:
        ```python
        from llama_index.llms.shannon import acited_events
        from llama_index.query_engine.shannon import ShannonQueryEngine

        response = await ShannonQueryEngine(streaming=True).aquery("How do bees dance?")
        async for event in acited_events(response):
            print(event.model_dump_json())
        ```
    """
    if isinstance(stream, WorkflowHandler):
        from llama_index.llms.shannon.agents.events import RunEvents  # the agents are slow to load

        return RunEvents(stream)
    if isinstance(stream, _EngineStream):
        return arelay_events(partial(_relay_items, stream.response_gen, stream))
    if isinstance(stream, Generator | AsyncGenerator):
        return arelay_events(partial(_relay_items, stream, None))
    hint = " Make the engine with streaming=True." if isinstance(stream, Response) else ""
    raise TypeError(
        "acited_events takes what agent.run() returns, or what awaiting aquery, astream_chat or "
        f"astream_complete gives, not {type(stream).__name__}.{hint}"
    )


async def _relay_items(items: _Items, response: _EngineStream | None, relay: Relay) -> None:
    """Send the events of an engine's tokens and its `response`, or else of an LLM's items."""
    reader = _Reader(relay, response)
    with listen_for_searches(reader.start_search):
        if isinstance(items, Generator):
            await asyncio.to_thread(reader.read_all, items)
        else:
            async with aclosing(items):
                async for item in items:
                    reader.read(item)
    reader.finish()


class _Reader:
    """Turns the items of one stream into events."""

    def __init__(self, relay: Relay, response: _EngineStream | None) -> None:
        self._relay = relay
        self._stream = EventStream()
        self._pieces: list[str] = []
        self._last: _EngineStream | ChatResponse | CompletionResponse | None = response
        # `CitedQueryEngine` has its sources before it writes.
        metadata = (response.metadata or {}) if response else {}
        self._sources = metadata.get("sources", []) if "search_status" in metadata else []

    def start_search(self, query: str) -> None:
        self._relay.send(self._stream.start_search(query))

    def read_all(self, items: Generator[Any]) -> None:
        with closing(items):
            for item in items:
                self.read(item)

    def read(self, item: object) -> None:
        if isinstance(item, ChatResponse | CompletionResponse):
            self._last, item = item, item.delta or ""
        elif not (isinstance(item, str) and isinstance(self._last, _EngineStream)):
            raise TypeError(
                f"acited_events needs a chat or completion stream, not one of {type(item).__name__}. "
                "Of a query engine's response, pass the whole and not its response_gen."
            )
        if not self._pieces:
            self._relay.send(self._stream.add_sources(map(Source.model_validate, self._sources)))
        self._pieces.append(item)
        self._relay.send(self._stream.add_text(item))

    def finish(self) -> None:
        self._relay.send(self._stream.finish(self._find_answer()))

    def _find_answer(self) -> Answer:
        if self._last:
            with suppress(ValueError):  # another vendor's LLM or engine has only text
                return answer_from(self._last)
        return Answer(text="".join(self._pieces))
