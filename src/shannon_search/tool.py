"""`search_web` for any framework that takes a function as a tool."""

# Released pickles look for `SearchInput` and `SearchResult` here.
from shannon_search.agents.search_web import SearchInput as SearchInput
from shannon_search.agents.search_web import SearchResult as SearchResult
from shannon_search.agents.search_web import asearch_result, search_result
from shannon_search.integration.shared_client import ToolBase


class SearchTool(ToolBase):
    """Holds `search_web`, a typed method for any framework that takes a function as a tool.

    Args:
        bibliography: Numbers the sources of all searches as one list, and keeps them. Use one for each run.
        client: A client to share with others, in place of the connection options.
        **options: The connection options of `ShannonClient`, request options such as `max_tokens`, and
            `include_domains` and `exclude_domains`.

    Example:
        ```python
        from shannon_search import Bibliography, SearchTool

        search_web = SearchTool(bibliography=Bibliography()).search_web
        print(search_web("How do bees dance?"))
        ```
    """

    def search_web(self, query: str) -> str:
        """Search the web and get an answer with numbered sources. Keep its [n] markers when you use it.

        Args:
            query: A complete question. Each call spends one of a few daily searches, so do not repeat it.
        """
        return str(search_result(self._searcher(), query, self.bibliography))


class AsyncSearchTool(ToolBase):
    """Like `SearchTool`, with an async `search_web`: a class of its own, so that the name is the same."""

    async def search_web(self, query: str) -> str:  # noqa: D102
        return str(await asearch_result(self._searcher(), query, self.bibliography))

    search_web.__doc__ = SearchTool.search_web.__doc__
