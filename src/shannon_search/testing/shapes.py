"""A `Reply` as each endpoint sends it. It shares no code, and so no mistake, with the parser."""

import base64
import hashlib
import json
import re
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shannon_search.testing.limits import CHARACTERS_PER_TOKEN, arguments_text, tokens_written
from shannon_search.testing.script import Reply

Json = dict[str, Any]

_STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use"}


def _tokens(text: str) -> list[str]:
    return re.findall(r"\s*\S+|\s+", text)


def _event(data: Json, name: str = "") -> bytes:
    return (f"event: {name}\n" * bool(name) + f"data: {json.dumps(data)}\n\n").encode()


def _signature(thinking: str) -> str:
    return base64.b64encode(hashlib.sha256(thinking.encode(errors="replace")).digest()).decode()


def _whole_block(block: Json, field: str, filling: str) -> Json:
    if block["type"] == "thinking":
        return {**block, field: filling, "signature": _signature(filling)}
    if block["type"] == "text":
        return {**block, field: filling}
    try:
        return {**block, "input": json.loads(filling)}
    except ValueError:  # as when `max_tokens` cut it off; a plain reply can hold only an object
        return block


@dataclass
class Shapes:
    """One reply to one request."""

    reply: Reply
    request: Json
    stop_sequence: str | None
    """The one that ended the reply."""

    @cached_property
    def _sources(self) -> Json:
        listed = [{"index": n, "title": "", **source} for n, source in enumerate(self.reply.sources, 1)]
        return {"sources": listed} if listed else {}

    @cached_property
    def _annotations(self) -> list[Any]:
        if self.reply.annotations is not None:
            return list(self.reply.annotations)
        named = {str(source["index"]): source for source in self._sources.get("sources", ())}
        return [
            {
                "type": "url_citation",
                "url_citation": {
                    "url": source["url"],
                    "title": source["title"],
                    "start_index": marker.start(),
                    "end_index": marker.end(),
                },
            }
            for marker in re.finditer(r"\[(\d+)\]", self.reply.text)
            if (source := named.get(marker[1]))
        ]

    @cached_property
    def _calls(self) -> list[tuple[str, str, str]]:
        return [
            (call.get("id") or f"call_{uuid.uuid4().hex[:12]}", call["name"], arguments_text(call))
            for call in self.reply.tool_calls
        ]

    @property
    def _finish_reason(self) -> str:
        return self.reply.finish_reason or ("tool_calls" if self._calls else "stop")

    @cached_property
    def _usage(self) -> tuple[int, int]:
        """Each search result counts as 500 tokens."""
        read = len(json.dumps(self.request["messages"])) // CHARACTERS_PER_TOKEN
        return read + 500 * len(self.reply.sources), tokens_written(self.reply)

    @property
    def _chat_field_and_finish(self) -> tuple[str, str]:
        """This endpoint has no finish reason for a refusal: it sends the words in a field of their own."""
        if self._finish_reason == "refusal" and self.reply.text:
            return "refusal", "stop"
        return "content", self._finish_reason

    def _chat_envelope(self, kind: str) -> Json:
        name = f"chatcmpl-{uuid.uuid4().hex}"
        return {"id": name, "object": kind, "created": int(time.time()), "model": self.request["model"]}

    def _chat_ending(self) -> Json:
        read, written = self._usage
        usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
        return {"usage": usage, **self._sources}

    def completion(self) -> Json:
        """Return the plain reply of `/chat/completions`."""
        field, finish = self._chat_field_and_finish
        message: Json = {
            "role": "assistant",
            "content": None,
            field: self.reply.text,
            "reasoning_content": self.reply.reasoning,
        }
        if self._annotations:
            message["annotations"] = self._annotations
        if self._calls:
            message[field] = self.reply.text or None
            message["tool_calls"] = [
                {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
                for call_id, name, arguments in self._calls
            ]
        choice = {"index": 0, "message": message, "finish_reason": finish}
        return {**self._chat_envelope("chat.completion"), "choices": [choice], **self._chat_ending()}

    def completion_stream(self) -> Iterator[bytes]:
        """Yield the events of `/chat/completions`."""
        envelope = self._chat_envelope("chat.completion.chunk")
        field, finish = self._chat_field_and_finish

        def chunk(delta: Json, finish_reason: str | None = None, **rest: Any) -> bytes:
            return _event(
                {
                    **envelope,
                    "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
                    **rest,
                }
            )

        yield chunk({"role": "assistant", "content": ""})
        yield from (chunk({"reasoning_content": token}) for token in _tokens(self.reply.reasoning or ""))
        yield from (chunk({field: token}) for token in _tokens(self.reply.text))
        for index, (call_id, name, arguments) in enumerate(self._calls):
            start = {
                "index": index,
                "id": call_id,
                "type": "function",
                "function": {"name": name, "arguments": ""},
            }
            yield chunk({"tool_calls": [start]})
            for token in _tokens(arguments):
                yield chunk({"tool_calls": [{"index": index, "function": {"arguments": token}}]})
        if self._annotations:
            yield chunk({"annotations": self._annotations})
        yield chunk({}, finish, **self._chat_ending())
        yield b"data: [DONE]\n\n"

    def _blocks(self) -> Iterator[tuple[Json, str, str, str]]:
        """Yield each content block's opening, its delta's type and field, and what fills it."""
        if self.reply.reasoning:
            opening = {"type": "thinking", "thinking": "", "signature": ""}
            yield opening, "thinking_delta", "thinking", self.reply.reasoning
        if self.reply.text:
            yield {"type": "text", "text": ""}, "text_delta", "text", self.reply.text
        for call_id, name, arguments in self._calls:
            yield (
                {"type": "tool_use", "id": call_id, "name": name, "input": {}},
                "input_json_delta",
                "partial_json",
                arguments,
            )

    def _message_envelope(self) -> Json:
        return {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": self.request["model"],
            "stop_reason": None,
            "stop_sequence": None,
        }

    def _message_ending(self) -> Json:
        reason = _STOP_REASONS.get(self._finish_reason, self._finish_reason)
        return {
            "stop_reason": "stop_sequence" if self.stop_sequence else reason,
            "stop_sequence": self.stop_sequence,
        }

    def message(self) -> Json:
        """Return the plain reply of `/messages`."""
        return {
            **self._message_envelope(),
            "content": [_whole_block(block, field, filling) for block, _, field, filling in self._blocks()],
            **self._message_ending(),
            "usage": {"input_tokens": self._usage[0], "output_tokens": self._usage[1]},
            **self._sources,
        }

    def message_stream(self) -> Iterator[bytes]:
        """Yield the events of `/messages`."""

        def event(name: str, **fields: Any) -> bytes:
            return _event({"type": name, **fields}, name)

        usage = {"input_tokens": self._usage[0], "output_tokens": 1}
        yield event("message_start", message={**self._message_envelope(), "content": [], "usage": usage})
        for index, (block, kind, field, filling) in enumerate(self._blocks()):
            yield event("content_block_start", index=index, content_block=block)
            for token in _tokens(filling):
                yield event("content_block_delta", index=index, delta={"type": kind, field: token})
            if "signature" in block:
                signed = {"type": "signature_delta", "signature": _signature(filling)}
                yield event("content_block_delta", index=index, delta=signed)
            yield event("content_block_stop", index=index)
        usage = {"output_tokens": self._usage[1]}
        yield event("message_delta", delta=self._message_ending(), usage=usage, **self._sources)
        yield event("message_stop")
