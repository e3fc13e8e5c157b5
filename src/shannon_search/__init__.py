"""Cited web answers from the Shannon AI API."""

from importlib import import_module
from typing import TYPE_CHECKING

_HOMES = {
    "Answer": "answer",
    "AsyncSearchTool": "tool",
    "Bibliography": "bibliography",
    "Citation": "answer",
    "Cited": "extraction",
    "Claim": "answer",
    "Event": "events",
    "Extraction": "extraction",
    "ExtractionError": "extraction",
    "FieldCitation": "extraction",
    "IncompleteReplyError": "errors",
    "MalformedReplyError": "errors",
    "NoSourcesError": "errors",
    "NoSourcesWarning": "errors",
    "Scores": "answer",
    "SearchLimitError": "errors",
    "SearchStatus": "answer",
    "SearchTool": "tool",
    "ShannonClient": "client",
    "ShannonError": "errors",
    "Source": "answer",
    "ToolCall": "answer",
    "UnsupportedAnswerError": "errors",
    "Usage": "answer",
    "Verdict": "answer",
}

if TYPE_CHECKING:
    from shannon_search.answer import (
        Answer,
        Citation,
        Claim,
        Scores,
        SearchStatus,
        Source,
        ToolCall,
        Usage,
        Verdict,
    )
    from shannon_search.bibliography import Bibliography
    from shannon_search.client import ShannonClient
    from shannon_search.errors import (
        IncompleteReplyError,
        MalformedReplyError,
        NoSourcesError,
        NoSourcesWarning,
        SearchLimitError,
        ShannonError,
        UnsupportedAnswerError,
    )
    from shannon_search.events import Event
    from shannon_search.extraction import Cited, Extraction, ExtractionError, FieldCitation
    from shannon_search.tool import AsyncSearchTool, SearchTool
else:
    # pytest imports this package for its fixture in every run, and the command must catch Ctrl-C from
    # its first moment. Neither should wait for the SDK to load.
    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals().setdefault(name, getattr(import_module(f"{__name__}.{_HOMES[name]}"), name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})


__all__ = [
    "Answer",
    "AsyncSearchTool",
    "Bibliography",
    "Citation",
    "Cited",
    "Claim",
    "Event",
    "Extraction",
    "ExtractionError",
    "FieldCitation",
    "IncompleteReplyError",
    "MalformedReplyError",
    "NoSourcesError",
    "NoSourcesWarning",
    "Scores",
    "SearchLimitError",
    "SearchStatus",
    "SearchTool",
    "ShannonClient",
    "ShannonError",
    "Source",
    "ToolCall",
    "UnsupportedAnswerError",
    "Usage",
    "Verdict",
]
