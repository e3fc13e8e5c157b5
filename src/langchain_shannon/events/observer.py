"""A callback handler that turns what a run does into events."""

import threading
from asyncio import CancelledError
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from uuid import UUID

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, LLMResult

from langchain_shannon.callbacks import ShannonCallbackHandler, is_searching
from langchain_shannon.chains import SOURCES_EVENT, WRITER_TAG
from langchain_shannon.events import writing
from langchain_shannon.events.outcome import Outcome
from langchain_shannon.events.places import Place, Places
from langchain_shannon.unstreamed import NO_STREAM_TAG
from shannon_search import Source
from shannon_search.integration import EventStream, Relay

_T = TypeVar("_T")


class Observer(ShannonCallbackHandler):
    """Sends the events of one run. Callbacks come from any thread, and one at a time gets through."""

    run_inline = True  # in order, and in the context of their run
    raise_error = True

    def __init__(self, relay: Relay, *, is_one_model: bool) -> None:
        self._is_one_model = is_one_model
        self._relay = relay
        self._lock = threading.RLock()
        self._stream = EventStream()
        self._places = Places()
        self._outcome = Outcome()
        self._request: writing.Writing | None = None
        self._writer: UUID | None = None  # the running model call whose text is shown
        self._has_streamed = False

    def tap_output_iter(self, run_id: UUID, output: Iterator[_T]) -> Iterator[_T]:
        """For a handler with this method and the next, models stream under `invoke` too."""
        return output

    def tap_output_aiter(self, run_id: UUID, output: AsyncIterator[_T]) -> AsyncIterator[_T]:
        """See `tap_output_iter`."""
        return output

    def on_output(self, chunk: Any) -> None:
        """Take in what the runnable itself has yielded. A chain's text is its answer's."""
        if isinstance(chunk, dict) and "__interrupt__" in chunk:
            self._outcome.is_interrupted = True
        elif not self._request and isinstance(chunk, str | AIMessage):
            # A chain that is left here reads its model to the end. So let the model's next token stop it.
            with self._lock_or_stop(), suppress(CancelledError):
                self._relay.send(self._stream.add_text(str(chunk if isinstance(chunk, str) else chunk.text)))

    def on_finish(self) -> None:
        """Send the answer."""
        with self._lock_or_stop():
            self._relay.send(self._stream.finish(self._outcome.answer()))

    def on_chain_start(self, serialized: dict[str, Any], inputs: Any, **run: Any) -> None:
        """Note its place."""
        with self._lock_or_stop():
            self._places.start_chain(run)

    def on_chain_end(self, outputs: Any, **run: Any) -> None:
        """Note its output."""
        with self._lock_or_stop():
            self._places.end_chain(run)
            if not self._places.around(run).is_in_tool:
                self._outcome.note_output(outputs)

    def on_tool_start(self, serialized: dict[str, Any], input_str: str, **run: Any) -> None:
        """Note its place."""
        with self._lock_or_stop():
            self._places.start_tool(run)

    def on_retriever_start(self, serialized: dict[str, Any], query: str, **run: Any) -> None:
        """Note its place."""
        self.on_tool_start(serialized, query, **run)

    def on_tool_end(self, output: Any, **run: Any) -> None:
        """Send the sources that it has found."""
        with self._lock_or_stop():
            self._send_found_sources(self._places.of(run))

    def on_search_start(self, query: str, *, run_id: UUID, **run: Any) -> None:
        """Send the search."""
        with self._lock_or_stop():
            self._relay.send(self._stream.start_search(query))

    def on_custom_event(self, name: str, data: Any, **run: Any) -> None:
        """Send the sources of a cited chain."""
        with self._lock_or_stop():
            place = self._places.of(run)
            if name == SOURCES_EVENT and not (place.is_in_tool or place.is_parallel):
                sources = [Source.model_validate(each) for each in data["sources"]]
                self._places.note_chain_sources(run, sources)
                self._relay.send(self._stream.add_sources(sources))

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], **run: Any
    ) -> None:
        """Decide whether the model's text is shown."""
        with self._lock_or_stop():
            place, request = self._places.around(run), writing.CURRENT.get()
            if WRITER_TAG in (run.get("tags") or ()):
                request = writing.Writing(list_sources=lambda: place.chain_sources)
            elif self._is_one_model or (request is None and place.nodes and is_searching(run)):
                request = writing.Writing()
            if request and request.is_answered_by(messages[0]) and not place.is_in_tool:
                place.note_writer()
                if not place.is_parallel and "lc_source" not in (run.get("metadata") or {}):
                    self._start_writer(request, run)
            super().on_chat_model_start(serialized, messages, **run)

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, run_id: UUID, **run: Any) -> None:
        """Send the writer's text."""
        with self._lock:
            self._relay.raise_if_closed()
            if run_id == self._writer:
                self._has_streamed = True
                self._relay.send_ahead(self._stream.add_text(text_of(chunk.message) if chunk else token))

    def on_llm_end(self, response: LLMResult, **run: Any) -> None:
        """Send the sources of a tool's search, or note a reply."""
        with self._lock_or_stop():
            generation = response.generations[0][0]
            place = self._places.around(run)
            if place.is_in_tool:
                self._send_found_sources(place)
            elif isinstance(generation, ChatGeneration):
                self._outcome.note_reply(generation.message)
                if run["run_id"] == self._writer:
                    self._end_writer(generation.message, place)

    def on_llm_error(self, error: BaseException, **run: Any) -> None:
        """Note that a writer has failed."""
        with self._lock:
            if run["run_id"] == self._writer:
                self._writer = None

    def _start_writer(self, request: writing.Writing, run: dict[str, Any]) -> None:
        self._request, self._has_streamed = request, False
        # A gate and PIIMiddleware set this tag, since they may change the reply afterwards.
        self._writer = None if NO_STREAM_TAG in (run.get("tags") or ()) else run["run_id"]
        self._outcome.note_writer(sources := list(request.list_sources()))
        self._relay.send(self._stream.discard_text())
        self._stream.recall_sources(sources)

    def _end_writer(self, reply: BaseMessage, place: Place) -> None:
        assert self._request
        self._request.has_reply, self._writer = True, None
        self._relay.wait_for_reader()
        if place.nodes and isinstance(reply, AIMessage) and reply.tool_calls:
            if not self._has_streamed:
                self._relay.send(self._stream.add_text(str(reply.text)))
            self._relay.send(self._stream.discard_text())

    def _send_found_sources(self, place: Place) -> None:
        if place.scope and not place.is_parallel:
            self._relay.send(self._stream.add_sources(place.scope.findings.sources))

    @contextmanager
    def _lock_or_stop(self) -> Iterator[None]:
        with self._lock:
            # A writer is stopped at its next token. Stopping a step after it would leave its connection open.
            if self._writer is None:
                self._relay.raise_if_closed()
            yield


def text_of(chunk: BaseMessage) -> str:
    """Return a chunk's text. For plain content, this is quicker than `chunk.text`."""
    return chunk.content if isinstance(chunk.content, str) else str(chunk.text)
