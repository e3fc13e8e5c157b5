"""Where the pickles of an earlier release look for these classes."""

from shannon_search.agents.search_web import SearchInput, SearchResult

__all__ = ["SearchInput", "SearchResult"]
