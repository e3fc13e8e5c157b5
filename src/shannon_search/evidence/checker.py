"""Where the pickles of an earlier release look for `Check`."""

from shannon_search.evidence.judges.check import Check

__all__ = ["Check"]
