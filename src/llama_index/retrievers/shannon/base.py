"""`ShannonRetriever`."""

from typing import Unpack

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.callbacks import CallbackManager
from llama_index.core.schema import NodeWithScore, QueryBundle

from llama_index.llms.shannon.counting import CountedSearcher
from llama_index.retrievers.shannon.nodes import as_nodes
from shannon_search import ShannonClient
from shannon_search.integration import (
    Content,
    HoldsClient,
    OnSearchLimit,
    Reader,
    RetrievalOptions,
    Searcher,
    SearchKwargs,
    aretrieve,
    retrieve,
)


class ShannonRetriever(HoldsClient, BaseRetriever):
    """Searches the web for the bare query, once, and returns one node for each URL, cited ones first.

    Scores fall evenly from 1 by rank, and are no measure of relevance. Of a node's metadata, an LLM or an
    embedding is shown only the title and the URL, and neither if it is longer than 500 characters. Tokens
    reach a `TokenCountingHandler` in `callback_manager`, or else in `Settings`.

    Args:
        similarity_top_k: The most nodes to return; by default, all.
        cited_only: Leave out the sources that the answer does not cite.
        content: `"claims"` are the model's statements, not the page's words. `"passages"` and `"page"`
            are, and need the `pages` extra.
        reader: For those two: a `PageReader`, which is the default, or anything with its methods.
        on_search_limit: At a limit such as `max_searches_per_day`, `"warn"` returns no nodes instead of
            raising, so that a query over other retrievers too goes on.
        callback_manager: LlamaIndex's callbacks.
        client: A client to share with others, in place of the connection options.
        **options: The connection options of `shannon_search.ShannonClient`, request options such as
            `max_tokens`, and `include_domains` and `exclude_domains`.

    Example:
        ```python
        from llama_index.retrievers.shannon import ShannonRetriever

        for node in ShannonRetriever(similarity_top_k=3).retrieve("When did the Lisbon bridge open?"):
            print(node.metadata["url"], node.text)
        ```
    """

    def __init__(
        self,
        *,
        similarity_top_k: int | None = None,
        cited_only: bool = False,
        content: Content = "claims",
        reader: Reader | None = None,
        on_search_limit: OnSearchLimit = "raise",
        callback_manager: CallbackManager | None = None,
        client: ShannonClient | None = None,
        **options: Unpack[SearchKwargs],
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self._options = RetrievalOptions(
            cited_only=cited_only, content=content, reader=reader, on_search_limit=on_search_limit
        )
        self.similarity_top_k = similarity_top_k
        self._connect(client, options)

    @property
    def similarity_top_k(self) -> int | None:
        """The most nodes to return."""
        return self._options.k

    @similarity_top_k.setter
    def similarity_top_k(self, k: int | None) -> None:
        if k is not None and not (isinstance(k, int) and k >= 1):
            raise ValueError(f"similarity_top_k must be a whole number of at least 1, not {k!r}.")
        self._options.k = k

    def _searcher(self) -> Searcher:
        return CountedSearcher(self.client, self._search_options, callbacks=self.callback_manager)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return as_nodes(retrieve(self._searcher(), self._options, query_bundle.query_str))

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return as_nodes(await aretrieve(self._searcher(), self._options, query_bundle.query_str))
