"""Translates events into the chunks from which the AI SDK's client builds a message."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from io import StringIO
from typing import Any

from shannon_search.answer import Answer, Citation, Source
from shannon_search.citations.read.markers import find_locators
from shannon_search.citations.sources import identity
from shannon_search.events import (
    AnswerEvent,
    CitationEvent,
    Event,
    SearchEvent,
    SourceEvent,
    StepEvent,
    TextEvent,
)
from shannon_search.frontends.failures import UNFINISHED
from shannon_search.render.safe_text import is_web_url
from shannon_search.render.wording import describe_source

Chunk = dict[str, Any]

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_FINISH_REASONS = {
    None: "stop",
    "stop": "stop",
    "length": "length",
    "tool_calls": "tool-calls",
    "content_filter": "content-filter",
    "refusal": "content-filter",
}


class _TextPart:
    """The text of one step."""

    def __init__(self, id: str) -> None:
        self.id = id
        self.citations: dict[str, Chunk] = {}
        self.length = 0
        self._buffer = StringIO()
        self._astral_indexes: list[int] = []

    def append(self, piece: str) -> None:
        self._buffer.seek(self.length)
        self._buffer.write(piece)
        self._astral_indexes += (self.length + found.start() for found in _ASTRAL.finditer(piece))
        self.length += len(piece)

    def read(self, start: int, end: int) -> str:
        self._buffer.seek(start)
        return self._buffer.read(end - start)

    def to_utf16(self, index: int) -> int:
        """Convert a Python index to JavaScript's, in which a character beyond U+FFFF counts twice."""
        return index + bisect_left(self._astral_indexes, index)


class MessageWriter:
    """Writes one assistant message. Each method yields the chunks to send."""

    def __init__(self, citations_on_text_end: bool) -> None:
        self._citations_on_text_end = citations_on_text_end
        self._sources: dict[int, Chunk] = {}
        self._identities: dict[int, tuple[str, str]] = {}
        self._open_searches: list[str] = []
        self._ids = 0
        self._text = _TextPart(self._make_id("text"))
        self._answer: Answer | None = None

    def start(self) -> Iterator[Chunk]:
        """Begin the message."""
        yield {"type": "start"}
        yield {"type": "start-step"}

    def write(self, event: Event) -> Iterator[Chunk]:
        """Translate one event."""
        match event:
            case TextEvent():
                yield from self._write_text(event.text)
            case CitationEvent():
                yield self._write_citation(event)
            case SourceEvent():
                yield from self._write_source(event.source)
            case SearchEvent():
                yield self._start_search(event.query)
            case StepEvent():
                yield from self._start_next_step()
            case AnswerEvent():
                yield from self._write_answer(event.answer)
            case _:
                raise TypeError(f"Expected an event of a cited answer, not {type(event).__name__}.")

    def finish(self) -> Iterator[Chunk]:
        """End the message after the last event."""
        if self._answer is None:  # the client would take a cut stream for a whole one
            yield from self.fail(UNFINISHED)
            return
        yield from self._end_step()
        yield {
            "type": "finish",
            "finishReason": _FINISH_REASONS.get(self._answer.finish_reason, "other"),
            "messageMetadata": {"search_status": self._answer.search_status},
        }

    def fail(self, reason: str) -> Iterator[Chunk]:
        """End the message with an error. The client reads nothing after it, so open parts end first."""
        yield from self._end_searches(type="tool-output-error", errorText=reason)
        yield from self._end_step()
        yield {"type": "error", "errorText": reason}

    def _make_id(self, kind: str) -> str:
        self._ids += 1
        return f"{kind}-{self._ids}"

    def _start_search(self, query: str) -> Chunk:
        self._open_searches.append(self._make_id("search"))
        return {
            "type": "tool-input-available",
            "toolCallId": self._open_searches[-1],
            "toolName": "search_web",
            "input": {"query": query},
            "providerExecuted": True,  # or the client would try to run the tool
        }

    def _end_searches(self, **outcome: Any) -> Iterator[Chunk]:
        while self._open_searches:
            yield {**outcome, "toolCallId": self._open_searches.pop(0), "providerExecuted": True}

    def _complete_searches(self) -> Iterator[Chunk]:
        """No event ends a search or ties sources to it. It is over when the writer goes on."""
        return self._end_searches(type="tool-output-available", output={})

    def _write_source(self, source: Source) -> Iterator[Chunk]:
        """Write a source unless its number names it already. Agents that number apart reuse numbers."""
        if self._identities.get(source.number) != identity(source):
            self._identities[source.number] = identity(source)
            kind, fields = _describe(source)
            number = str(source.number)
            self._sources[source.number] = {"type": "source", "sourceType": kind, "id": number, **fields}
            yield {"type": f"source-{kind}", "sourceId": number, **fields}

    def _write_text(self, piece: str) -> Iterator[Chunk]:
        if not piece:
            return
        yield from self._complete_searches()
        if not self._text.length:
            yield {"type": "text-start", "id": self._text.id}
        self._text.append(piece)
        yield {"type": "text-delta", "id": self._text.id, "delta": piece}

    def _write_citation(self, citation: CitationEvent | Citation) -> Chunk:
        """Write a data part, since `text-end` comes too late for live links. One with its id replaces it."""
        id = f"{self._text.id}-{citation.start_index}-{citation.number}"
        data = self._text.citations[id] = {
            "source": self._sources[citation.number],
            "startIndex": self._text.to_utf16(citation.start_index),
            "endIndex": self._text.to_utf16(citation.end_index),
        }
        if isinstance(citation, Citation):
            if citation.quote:
                data["citedText"] = citation.quote
            link = citation.quote_url if citation.quote and is_web_url(citation.url) else None
            data = data | _drop_empty(verdict=citation.verdict, reason=citation.reason, quote_url=link)
        locators = find_locators(self._text.read(citation.start_index, citation.end_index))
        data = data | _drop_empty(locator=locators.get(citation.number, "")[1:].lstrip())
        return {"type": "data-citation", "id": id, "data": data}

    def _write_answer(self, answer: Answer) -> Iterator[Chunk]:
        for source in answer.sources:
            if source.cited:  # of the others, an event has brought all but those of earlier turns
                yield from self._write_source(source)
        if self._text.read(0, self._text.length) != answer.text:  # its spans would point into another text
            yield from self._start_next_step()
            yield from self._write_text(answer.text)
        sent, self._text.citations = self._text.citations, {}
        for citation in answer.citations:
            chunk = self._write_citation(citation)
            if citation.verdict or self._text.citations[chunk["id"]] != sent.get(chunk["id"]):
                yield chunk
        self._answer = answer

    def _start_next_step(self) -> Iterator[Chunk]:
        yield from self._end_step()
        self._text = _TextPart(self._make_id("text"))
        yield {"type": "start-step"}

    def _end_step(self) -> Iterator[Chunk]:
        yield from self._complete_searches()
        if self._text.length:
            citations = [*self._text.citations.values()] if self._citations_on_text_end else None
            yield {"type": "text-end", "id": self._text.id, **_drop_empty(citations=citations)}
        yield {"type": "finish-step"}


def _describe(source: Source) -> tuple[str, Chunk]:
    """Return the kind of a source and its fields. The client would link any URL, `javascript:` too."""
    page = {"shannon": {"page": source.page}} if source.page else None
    if is_web_url(source.url):
        return "url", _drop_empty(url=source.url.strip(), title=source.title, providerMetadata=page)
    name = describe_source(source.model_copy(update={"page": None}), url_as_name=False) or "Untitled source"
    return "document", _drop_empty(mediaType="text/plain", title=name, providerMetadata=page)


def _drop_empty(**fields: Any) -> Chunk:
    """The client refuses null for an optional field."""
    return {name: value for name, value in fields.items() if value}
