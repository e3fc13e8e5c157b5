"""An answer, or a stream that ends in one, as a query engine's response."""

import sys
import threading
import weakref
from collections import deque
from collections.abc import AsyncGenerator, Callable, Generator, Iterator
from contextlib import aclosing, closing
from typing import Any

from llama_index.core.base.response.schema import AsyncStreamingResponse, Response, StreamingResponse
from llama_index.core.schema import NodeWithScore

from llama_index.llms.shannon.responses import metadata_of
from llama_index.llms.shannon.searches import announce_search
from llama_index.retrievers.shannon.nodes import as_nodes
from shannon_search import Answer
from shannon_search.integration import ALL_FILTERED_OUT, documents_by_source, was_filtered_out


def whole_response(answer: Answer) -> Response:
    """Return the response. If the domain filter left nothing, its text says so."""
    if was_filtered_out(answer):
        answer = answer.model_copy(update={"text": ALL_FILTERED_OUT})
    return Response(answer.text, as_nodes(documents_by_source(answer)), metadata_of(answer))


def streaming_response(query: str, items: Generator[str | Answer]) -> StreamingResponse:
    """Return a response whose nodes and metadata fill when its tokens end."""
    ending = _Ending(query, nodes := _AwaitedNodes())
    stream = _ReadAhead(ending.tokens(items))
    nodes.read_to_the_end = weakref.WeakMethod(stream.read_to_the_end)
    response = StreamingResponse(stream.tokens(), nodes, ending.metadata)
    ending.response = weakref.ref(response)
    return response


def astreaming_response(query: str, items: AsyncGenerator[str | Answer]) -> AsyncStreamingResponse:
    """Like `streaming_response`, asynchronously."""
    ending = _Ending(query, [])
    response = AsyncStreamingResponse(ending.atokens(items), ending.nodes, ending.metadata)
    ending.response = weakref.ref(response)
    return response


class _Ending:
    """Completes a streaming response in place, since wrappers such as a router share its list and dict."""

    # Held weakly, so that dropping the response closes its connection at once.
    response: Callable[[], StreamingResponse | AsyncStreamingResponse | None]

    def __init__(self, query: str, nodes: list[NodeWithScore]) -> None:
        self._query = query
        self.nodes = nodes
        # Not empty, or a router would replace it.
        self.metadata: dict[str, Any] = {"sources": [], "citations": [], "search_status": None}

    def tokens(self, items: Generator[str | Answer]) -> Generator[str]:
        announce_search(self._query)  # it is sent when the first token is asked for
        with closing(items):
            for item in items:
                if token := self._token_for(item):
                    yield token

    async def atokens(self, items: AsyncGenerator[str | Answer]) -> AsyncGenerator[str]:
        announce_search(self._query)
        async with aclosing(items):
            async for item in items:
                if token := self._token_for(item):
                    yield token

    def _token_for(self, item: str | Answer) -> str | None:
        if isinstance(item, str):
            return item
        whole = whole_response(item)
        self.nodes += whole.source_nodes
        self.metadata |= whole.metadata or {}
        if response := self.response():
            response.response_txt = whole.response
        return whole.response if was_filtered_out(item) else None


class _ReadAhead:
    """Tokens that can be read to their end early, and are then still there for their reader."""

    def __init__(self, tokens: Generator[str]) -> None:
        self._tokens = tokens
        self._unread: deque[str] = deque()
        self._lock = threading.Lock()

    def read_to_the_end(self) -> None:
        with self._lock:
            self._unread.extend(self._tokens)

    def tokens(self) -> Generator[str]:
        with closing(self._tokens):
            while True:
                with self._lock:
                    token = self._unread.popleft() if self._unread else next(self._tokens, None)
                if token is None:
                    return
                yield token


class _AwaitedNodes(list[NodeWithScore]):
    """A loop over these waits for the stream's end: chat engines copy them before they read a token."""

    read_to_the_end: Callable[[], Callable[[], None] | None] | None = None

    def __iter__(self) -> Iterator[NodeWithScore]:
        # OpenInference serializes each response as it is returned. Waiting there would hold back every
        # token until the last, and OpenInference would swallow the search's errors.
        is_tracer = sys._getframe(1).f_globals.get("__name__", "").startswith("openinference.")
        if not self and not is_tracer and self.read_to_the_end and (read := self.read_to_the_end()):
            read()
        return super().__iter__()

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)
