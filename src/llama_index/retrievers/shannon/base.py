"""`ShannonRetriever`."""

from typing import TYPE_CHECKING, Any

from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.callbacks import CallbackManager
from llama_index.core.schema import NodeWithScore, QueryBundle

from llama_index.retrievers.shannon.nodes import as_nodes
from shannon_search import ShannonClient
from shannon_search.integration import Content, RetrievalOptions, aretrieve, retrieve

if TYPE_CHECKING:
    from shannon_search.evidence import PageReader


class ShannonRetriever(BaseRetriever):
    """Searches the web for the bare query, once, and returns one node for each URL, cited ones first.

    Args:
        similarity_top_k: The most nodes to return; by default, all.
        cited_only: Leave out the sources that the answer does not cite.
        content: `"claims"` are the model's statements, not the page's words. `"passages"` and `"page"`
            are, and need the `pages` extra.
        reader: The `PageReader` for those two.
        callback_manager: LlamaIndex's callbacks.
        **options: Those of `shannon_search.ShannonClient`.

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
        reader: "PageReader | None" = None,
        callback_manager: CallbackManager | None = None,
        **options: Any,
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        self._options = RetrievalOptions(cited_only=cited_only, content=content, reader=reader)
        self.similarity_top_k = similarity_top_k
        self.client = ShannonClient(**options)
        """The client that searches, for `searches_today` and `close`."""

    @property
    def similarity_top_k(self) -> int | None:
        """The most nodes to return."""
        return self._options.k

    @similarity_top_k.setter
    def similarity_top_k(self, k: int | None) -> None:
        if k is not None and not (isinstance(k, int) and k >= 1):
            raise ValueError(f"similarity_top_k must be a whole number of at least 1, not {k!r}.")
        self._options.k = k

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return as_nodes(retrieve(self.client, self._options, query_bundle.query_str))

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return as_nodes(await aretrieve(self.client, self._options, query_bundle.query_str))
