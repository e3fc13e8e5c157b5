"""Where the pickles of an earlier release look for `RetrievalOptions`."""

from shannon_search.integration.retrieval import RetrievalOptions

__all__ = ["RetrievalOptions"]
