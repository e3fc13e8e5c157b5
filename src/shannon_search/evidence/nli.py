"""Where the pickles of an earlier release look for `NliModel`."""

from shannon_search.evidence.judges.nli import NliModel

__all__ = ["NliModel"]
