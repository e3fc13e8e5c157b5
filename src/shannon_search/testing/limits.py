"""A request's `stop` and `max_tokens`, applied to the reply."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from shannon_search.testing.script import Reply

CHARACTERS_PER_TOKEN = 4


def arguments_text(call: Mapping[str, Any]) -> str:
    """Return a scripted call's arguments as the model would have written them."""
    arguments = call.get("arguments", {})
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def tokens_written(reply: Reply) -> int:
    """Count the tokens of the text and the tool calls."""
    characters = len(reply.text) + sum(len(arguments_text(call)) for call in reply.tool_calls)
    return 1 + characters // CHARACTERS_PER_TOKEN


@dataclass(frozen=True)
class Limits:
    """Where a request wants its reply to end."""

    max_tokens: int | None
    stops: list[str]

    @classmethod
    def of(cls, body: Mapping[str, Any]) -> Self:
        """Read them from a request to either endpoint, or raise `ValueError`."""
        most = body.get("max_completion_tokens") or body.get("max_tokens")
        if most is not None and (type(most) is not int or most < 1):
            raise ValueError("`max_tokens` must be a whole number of at least 1.")
        stops = body.get("stop") or body.get("stop_sequences") or []
        stops = stops if isinstance(stops, list) else [stops]
        if not all(isinstance(stop, str) for stop in stops):
            raise ValueError("Each stop sequence must be a string.")
        return cls(most, list(filter(None, stops)))

    def apply(self, reply: Reply) -> tuple[Reply, str | None]:
        """Return what a model would have written of `reply`, and the stop sequence that it met."""
        if reply.finish_reason:  # the script has said how it ends
            return reply, None
        # A model meets the sequence that ends first.
        met = (stop for stop in self.stops if stop in reply.text)
        stop = min(met, key=lambda stop: reply.text.index(stop) + len(stop), default=None)
        if stop:
            reply = replace(reply, text=reply.text.partition(stop)[0], tool_calls=())
        if self.max_tokens and tokens_written(reply) > self.max_tokens:
            return _cut(reply, self.max_tokens * CHARACTERS_PER_TOKEN - 1), None
        return reply, stop


def _cut(reply: Reply, characters: int) -> Reply:
    calls = []
    left = characters - len(reply.text)
    for call in reply.tool_calls:
        if left > 0:
            calls.append({**call, "arguments": arguments_text(call)[:left]})
        left -= len(arguments_text(call))
    return replace(reply, text=reply.text[:characters], tool_calls=calls, finish_reason="length")
