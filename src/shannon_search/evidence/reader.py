"""Where the pickles of an earlier release look for `PageReader`."""

from shannon_search.evidence.pages.reader import PageReader

__all__ = ["PageReader"]
