"""`ShannonQueryEngine`."""

import weakref
from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, closing
from typing import Any

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.callbacks import CallbackManager, CBEventType, EventPayload
from llama_index.core.schema import NodeWithScore, QueryBundle

from llama_index.llms.shannon.responses import metadata_of
from llama_index.retrievers.shannon.nodes import as_nodes
from shannon_search import Answer, ShannonClient
from shannon_search.integration import documents_by_source


class ShannonQueryEngine(BaseQueryEngine):
    """Sends the bare question once and returns Shannon's own answer, with one node for each source.

    `source_nodes` is in number order, and `metadata` has `sources`, `citations` and `search_status`.

    Args:
        streaming: Return the tokens as they arrive. The nodes and metadata fill when the stream ends.
        callback_manager: LlamaIndex's callbacks.
        **options: Those of `shannon_search.ShannonClient`.

    Example:
        ```python
        from llama_index.query_engine.shannon import ShannonQueryEngine

        response = ShannonQueryEngine().query("When did the Lisbon bridge open?")
        print(response, [node.metadata["url"] for node in response.source_nodes])
        ```
    """

    def __init__(
        self, *, streaming: bool = False, callback_manager: CallbackManager | None = None, **options: Any
    ) -> None:
        super().__init__(callback_manager)
        self._streaming = streaming
        self.client = ShannonClient(**options)
        """The client that searches, for `searches_today` and `close`."""

    def _get_prompt_modules(self) -> dict[str, Any]:
        return {}

    def _query(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        query = query_bundle.query_str
        with self.callback_manager.event(CBEventType.QUERY, payload={EventPayload.QUERY_STR: query}) as event:
            response: RESPONSE_TYPE
            if self._streaming:
                ending = _Ending()
                tokens = ending.tokens(self.client.stream_search(query))
                response = ending.attach(StreamingResponse(tokens, ending.nodes, ending.metadata))
            else:
                response = _response(self.client.search(query))
            event.on_end(payload={EventPayload.RESPONSE: response})
        return response

    async def _aquery(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        query = query_bundle.query_str
        with self.callback_manager.event(CBEventType.QUERY, payload={EventPayload.QUERY_STR: query}) as event:
            response: RESPONSE_TYPE
            if self._streaming:
                ending = _Ending()
                tokens = ending.atokens(self.client.astream_search(query))
                response = ending.attach(AsyncStreamingResponse(tokens, ending.nodes, ending.metadata))
            else:
                response = _response(await self.client.asearch(query))
            event.on_end(payload={EventPayload.RESPONSE: response})
        return response


def _response(answer: Answer) -> Response:
    return Response(answer.text, as_nodes(documents_by_source(answer)), metadata_of(answer))


class _Ending:
    """Completes a streaming response in place, since wrappers such as a router share its list and dict."""

    def __init__(self) -> None:
        self.nodes: list[NodeWithScore] = []
        # Not empty, or a router would replace it.
        self.metadata: dict[str, Any] = {"sources": [], "citations": [], "search_status": None}

    def attach(
        self, response: StreamingResponse | AsyncStreamingResponse
    ) -> StreamingResponse | AsyncStreamingResponse:
        # Weakly, so that dropping the response closes its connection at once.
        self._response = weakref.ref(response)
        return response

    def tokens(self, items: Generator[str | Answer]) -> Generator[str]:
        with closing(items):
            for item in items:
                if isinstance(item, str):
                    yield item
                else:
                    self._complete(item)

    async def atokens(self, items: AsyncGenerator[str | Answer]) -> AsyncGenerator[str]:
        async with aclosing(items):
            async for item in items:
                if isinstance(item, str):
                    yield item
                else:
                    self._complete(item)

    def _complete(self, answer: Answer) -> None:
        self.nodes += as_nodes(documents_by_source(answer))
        self.metadata |= metadata_of(answer)
        if response := self._response():
            response.response_txt = answer.text
