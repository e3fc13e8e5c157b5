"""What both endpoints' parsers fill in, and the one function that makes an `Answer` of it."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from shannon_search.answer import Answer, Source, ToolCall, Usage
from shannon_search.citations.read.annotations import Annotation
from shannon_search.citations.read.resolve import Cited, cite
from shannon_search.errors import MalformedReplyError
from shannon_search.pieces import PieceMender
from shannon_search.wire.request import Json
from shannon_search.wire.tool_arguments import TOO_DEEP, Nesting, exact_json, parse_arguments

logger = logging.getLogger(__name__)


class ReasoningDelta(NamedTuple):
    """More of the model's reasoning."""

    text: str


class ToolCallDelta(NamedTuple):
    """More of a tool call. Only a call's first delta has its `id` and `name`."""

    position: int
    id: str | None
    name: str | None
    arguments: str


Delta = str | ReasoningDelta | ToolCallDelta
"""A piece of a streamed reply. Text, by far the most frequent, is a bare string."""


def string(value: object) -> str:
    """Return a field that must be a string or null."""
    if value is not None and not isinstance(value, str):
        raise TypeError(f"expected a string, got {type(value).__name__}")
    return value or ""


def details(usage: Json, name: str) -> Json:
    """Return a breakdown of the token counts. One of another shape is not worth failing an answer for."""
    found = usage.get(name)
    return found if isinstance(found, dict) else {}


@dataclass(slots=True)
class Reply:
    """A reply as far as it has been read. Whatever the server repeats is counted once."""

    id: str | None = None
    model: str | None = None
    finish_reason: str | None = None
    refused: bool = False
    ended: bool = False
    """Whether the server has said that nothing follows."""
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)
    tool_calls: dict[object, list[ToolCallDelta]] = field(default_factory=dict)
    sources: dict[int, Source] = field(default_factory=dict)
    annotations: dict[Annotation, None] = field(default_factory=dict)
    annotated_urls: set[str] = field(default_factory=set)
    usage: dict[str, int] = field(default_factory=dict)
    deltas: list[Delta] = field(default_factory=list)
    """What has been read and not yet handed on."""
    _text_mender: PieceMender = field(default_factory=PieceMender)
    _reasoning_mender: PieceMender = field(default_factory=PieceMender)
    _argument_menders: dict[object, PieceMender] = field(default_factory=lambda: defaultdict(PieceMender))
    _nesting: dict[object, Nesting] = field(default_factory=lambda: defaultdict(Nesting))

    def add_names(self, fields: Json) -> None:
        """Take in the model's name and the reply's id. The first of each counts."""
        self.model = self.model or string(fields.get("model")) or None
        if not self.id and isinstance(found := fields.get("id"), str):
            self.id = found or None

    def add_text(self, text: str) -> None:
        """Append to the answer's text."""
        if text := self._text_mender.mend(text):
            self.text.append(text)
            self.deltas.append(text)

    def add_reasoning(self, text: str) -> None:
        """Append to the reasoning."""
        if text := self._reasoning_mender.mend(text):
            self.reasoning.append(text)
            self.deltas.append(ReasoningDelta(text))

    def end_text(self) -> None:
        """Hand on a stand-in for half a character whose other half never came."""
        self.add_reasoning(self._reasoning_mender.finish())
        self.add_text(self._text_mender.finish())

    def add_tool_call(self, key: object, call_id: str | None, name: str | None, arguments: str) -> None:
        """Start the tool call that the server knows by `key`, or append to its arguments."""
        arguments = self._argument_menders[key].mend(arguments)
        # Piece by piece, since the frameworks parse the arguments while they arrive.
        if not self._nesting[key].fits(arguments):
            raise MalformedReplyError(TOO_DEEP)
        if parts := self.tool_calls.get(key):
            delta = ToolCallDelta(
                parts[0].position, None, None if any(p.name for p in parts) else name, arguments
            )
            parts.append(delta)
        else:
            position = len(self.tool_calls)
            delta = ToolCallDelta(position, call_id or f"call_{position}", name, arguments)
            self.tool_calls[key] = [delta]
        self.deltas.append(delta)

    def add_sources(self, entries: Any) -> None:
        """Take in a `sources` list."""
        if not isinstance(entries, list):
            raise TypeError("`sources` is not a list")
        for entry in entries:
            try:
                url, title = entry["url"], str(entry.get("title") or "")
                # `cite` decides what is cited. A right guess saves it from building the source again.
                source = Source(number=entry["index"], title=title, url=url, cited=url in self.annotated_urls)
            except (KeyError, TypeError, ValueError):
                logger.warning(
                    "Skipped an entry of `sources` that has no usable index and URL: %.200r", entry
                )
            else:
                self.sources.setdefault(source.number, source)

    def add_usage(self, **counts: object) -> None:
        """Take in token counts, which are running totals when they come more than once."""
        self.usage.update((name, count) for name, count in counts.items() if isinstance(count, int) and count)


def build_answer(reply: Reply, *, searched: bool) -> Answer:
    """Build the `Answer`. Plain and streamed replies of both endpoints all end here."""
    text = "".join(reply.text)
    cited = Cited([], [], [])
    if searched or reply.sources or reply.annotations:
        cited = cite(text, list(reply.sources.values()), list(reply.annotations))
    return Answer(
        text=text,
        sources=cited.sources,
        citations=cited.citations,
        unresolved_numbers=cited.unresolved_numbers if searched else [],
        search_status="found" if cited.sources else "no_sources" if searched else "off",
        model=reply.model,
        usage=_usage(reply.usage) if reply.usage else None,
        reasoning="".join(reply.reasoning) or None,
        tool_calls=[_tool_call(parts) for parts in reply.tool_calls.values()],
        finish_reason="refusal" if reply.refused else reply.finish_reason,
        id=reply.id,
    )


def _usage(counts: dict[str, int]) -> Usage:
    # `/messages` reports the input in three parts, which may come in different events.
    read = counts.get("input_tokens") or sum(
        counts.get(part, 0) for part in ("uncached_tokens", "cache_read_tokens", "cache_creation_tokens")
    )
    total = read + counts.get("output_tokens", 0)
    return Usage.model_validate({"input_tokens": read, "total_tokens": total, **counts})


def _tool_call(parts: list[ToolCallDelta]) -> ToolCall:
    arguments = "".join(part.arguments for part in parts)
    try:
        # Normalize spaces and escapes, so that an answer is equal on each endpoint, streamed or not.
        arguments = exact_json(parse_arguments(arguments))
    except ValueError:
        logger.debug("A tool call's arguments are not JSON; they are kept as sent.")
    return ToolCall(
        id=parts[0].id or "", name="".join(part.name or "" for part in parts), arguments=arguments
    )


def deltas_of(answer: Answer) -> Iterator[Delta]:
    """Replay a finished answer as a stream."""
    if answer.reasoning:
        yield ReasoningDelta(answer.reasoning)
    if answer.text:
        yield answer.text
    for position, call in enumerate(answer.tool_calls):
        yield ToolCallDelta(position, call.id, call.name, call.arguments)
