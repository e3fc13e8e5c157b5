"""`ShannonRetriever`."""

from typing import Any

from langchain_core.callbacks import (
    AsyncCallbackManagerForRetrieverRun,
    CallbackManagerForRetrieverRun,
    Callbacks,
)
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig

from langchain_shannon.errors import as_model_errors
from langchain_shannon.messages import as_documents
from langchain_shannon.run_client import keep_client, kept_client
from langchain_shannon.tracing import TracedSearcher
from shannon_search.integration import (
    CheckedOptions,
    RetrievalOptions,
    Searcher,
    SearchFields,
    SearchOptions,
    aretrieve,
    borrow_account,
    retrieve,
)


class ShannonRetriever(SearchFields, RetrievalOptions, BaseRetriever):
    """Searches the web for the bare query, once, and returns one Document for each URL, cited ones first.

    By default `page_content` holds the model's claims about a page, not the page's words; see `content`.
    `k`, `cited_only`, `content`, `on_search_limit` and the domain filter can also be given for one call.
    A Document's `id` is made from its URL and its text, so a title never overwrites a stored page.

    Example:
        ```python
        from langchain_shannon import ShannonRetriever

        for document in ShannonRetriever(k=3).invoke("When did the Lisbon bridge open?"):
            print(document.metadata["url"], document.page_content)
        ```
    """

    model_config = CheckedOptions.model_config

    def invoke(self, input: str, config: RunnableConfig | None = None, **kwargs: Any) -> list[Document]:
        """Search, for the config's `shannon_client` if it names one."""
        with keep_client(config):
            return super().invoke(input, config, **kwargs)

    async def ainvoke(
        self, input: str, config: RunnableConfig | None = None, **kwargs: Any
    ) -> list[Document]:
        """Like `invoke`, asynchronously."""
        with keep_client(config):
            return await super().ainvoke(input, config, **kwargs)

    def _for_call(self, callbacks: Callbacks, kwargs: dict[str, Any]) -> tuple[Searcher, RetrievalOptions]:
        kwargs.pop("verbose", None)  # LangChain's own
        for_search = {name: kwargs.pop(name, getattr(self, name)) for name in SearchOptions.model_fields}
        own = {name: getattr(self, name) for name in RetrievalOptions.model_fields}
        connection = borrow_account(self._connection, kept_client(), searching=True)
        searcher = TracedSearcher(connection, SearchOptions(**for_search), callbacks=callbacks)
        return searcher, RetrievalOptions(**own | kwargs)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        with as_model_errors():
            return as_documents(retrieve(*self._for_call(run_manager.get_child(), kwargs), query))

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **kwargs: Any
    ) -> list[Document]:
        with as_model_errors():
            return as_documents(await aretrieve(*self._for_call(run_manager.get_child(), kwargs), query))
