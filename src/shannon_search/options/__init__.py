"""Every option, declared once for all the classes that take it."""

from shannon_search.options.checked import CheckedOptions
from shannon_search.options.connection import ConnectionOptions, reveal
from shannon_search.options.generation import ChatOptions
from shannon_search.options.keywords import CallKwargs, ConnectionKwargs, SearchKwargs
from shannon_search.options.search import SearchOptions

__all__ = [
    "CallKwargs",
    "ChatOptions",
    "CheckedOptions",
    "ConnectionKwargs",
    "ConnectionOptions",
    "SearchKwargs",
    "SearchOptions",
    "reveal",
]
