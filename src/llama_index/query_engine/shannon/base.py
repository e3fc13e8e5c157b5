"""`ShannonQueryEngine`."""

from typing import Any, Unpack

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.response.schema import RESPONSE_TYPE
from llama_index.core.callbacks import CallbackManager, CBEventType, EventPayload
from llama_index.core.schema import QueryBundle

from llama_index.llms.shannon.counting import CountedSearcher
from llama_index.query_engine.shannon.responses import astreaming_response, streaming_response, whole_response
from shannon_search import ShannonClient
from shannon_search.integration import HoldsClient, Searcher, SearchKwargs


class ShannonQueryEngine(HoldsClient, BaseQueryEngine):
    """Sends the bare question once and returns Shannon's own answer, with one node for each source.

    `source_nodes` is in number order, and `metadata` has `sources`, `citations` and `search_status`.
    Tokens reach a `TokenCountingHandler` in `callback_manager`, or else in `Settings`.

    In a sync stream, a loop over `source_nodes` waits for the end. `CondenseQuestionChatEngine.stream_chat`
    makes one at once, so its tokens come together. Its `astream_chat` takes no nodes from any engine; read
    `sources[0].raw_output.source_nodes`.

    Args:
        streaming: Return the tokens as they arrive. The nodes and metadata fill when the stream ends.
        callback_manager: LlamaIndex's callbacks.
        client: A client to share with others, in place of the connection options.
        **options: The connection options of `shannon_search.ShannonClient`, request options such as
            `max_tokens`, and `include_domains` and `exclude_domains`.

    Example:
        ```python
        from llama_index.query_engine.shannon import ShannonQueryEngine

        response = ShannonQueryEngine().query("When did the Lisbon bridge open?")
        print(response, [node.metadata["url"] for node in response.source_nodes])
        ```
    """

    def __init__(
        self,
        *,
        streaming: bool = False,
        callback_manager: CallbackManager | None = None,
        client: ShannonClient | None = None,
        **options: Unpack[SearchKwargs],
    ) -> None:
        super().__init__(callback_manager)
        self._streaming = streaming
        self._connect(client, options)

    def _get_prompt_modules(self) -> dict[str, Any]:
        return {}

    def _searcher(self) -> Searcher:
        return CountedSearcher(self.client, self._search_options, callbacks=self.callback_manager)

    def _query(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        query = query_bundle.query_str
        with self.callback_manager.event(CBEventType.QUERY, payload={EventPayload.QUERY_STR: query}) as event:
            response: RESPONSE_TYPE
            if self._streaming:
                response = streaming_response(query, self._searcher().stream(query))
            else:
                response = whole_response(self._searcher().search(query))
            event.on_end(payload={EventPayload.RESPONSE: response})
        return response

    async def _aquery(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        query = query_bundle.query_str
        with self.callback_manager.event(CBEventType.QUERY, payload={EventPayload.QUERY_STR: query}) as event:
            response: RESPONSE_TYPE
            if self._streaming:
                response = astreaming_response(query, self._searcher().astream(query))
            else:
                response = whole_response(await self._searcher().asearch(query))
            event.on_end(payload={EventPayload.RESPONSE: response})
        return response
