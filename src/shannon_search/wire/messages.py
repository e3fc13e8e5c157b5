"""`/messages`, which has Anthropic's shape."""

import json
import re
from typing import Any

from shannon_search.wire.reply import Reply, arguments_json, string
from shannon_search.wire.request import Json, text_of

PATH = "/messages"

_NO_EQUIVALENT = frozenset(
    {
        "frequency_penalty",
        "logit_bias",
        "logprobs",
        "presence_penalty",
        "reasoning_effort",
        "response_format",
        "seed",
        "stream_options",
        "top_logprobs",
        "user",
    }
)
_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "tool_use": "tool_calls",
}
_DATA_URL = re.compile(r"data:([^;,]+);base64,")


def headers(api_key: str) -> dict[str, str]:
    """Return the headers that this endpoint needs."""
    return {"Authorization": f"Bearer {api_key}", "x-api-key": api_key, "anthropic-version": "2023-06-01"}


def _cannot_carry(what: str) -> ValueError:
    return ValueError(f'api="messages" cannot carry {what}. Leave it out, or use api="chat_completions".')


def translate(body: Json) -> Json:
    """Return `body` in this endpoint's shape. Fields that we do not know pass as they are."""
    if refused := sorted(_NO_EQUIVALENT & body.keys()):
        raise _cannot_carry(", ".join(refused))
    body = {name: value for name, value in body.items() if name != "n"}
    system = [
        text_of(each["content"]) for each in body["messages"] if each["role"] in ("system", "developer")
    ]
    if system:
        body["system"] = "\n\n".join([text_of(body["system"]), *system] if "system" in body else system)
    body["messages"] = _turns(
        [each for each in body["messages"] if each["role"] not in ("system", "developer")]
    )
    if "stop" in body:
        body["stop_sequences"] = body.pop("stop")
    if "tools" in body:
        body["tools"] = [_tool(tool) for tool in body["tools"]]
    if "tool_choice" in body:
        body["tool_choice"] = _tool_choice(body["tool_choice"])
    if body.pop("parallel_tool_calls", True) is False and body.get("tool_choice") != {"type": "none"}:
        body["tool_choice"] = {
            "type": "auto",
            **body.get("tool_choice", {}),
            "disable_parallel_tool_use": True,
        }
    return body


def _turns(messages: list[Json]) -> list[Json]:
    turns: list[Json] = []
    results: list[Json] = []  # of the tools that one assistant turn called; they share a user turn
    for message in messages:
        role, content = message["role"], message.get("content") or ""
        if isinstance(content, list):
            content = [_part(part) for part in content]
        if role == "tool":
            if not results:
                turns.append({"role": "user", "content": results})
            results.append(
                {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}
            )
            continue
        if role not in ("user", "assistant"):
            raise _cannot_carry(f"a message with the role {role!r}")
        if calls := message.get("tool_calls"):
            said = [{"type": "text", "text": content}] if content and isinstance(content, str) else content
            content = [*said, *map(_tool_use, calls)]
        turns.append({"role": role, "content": content})
        results = []
    return turns


def _part(part: Json) -> Json:
    if part.get("type") in ("input_audio", "file"):
        raise _cannot_carry(f"content of the type {part['type']!r}")
    if part.get("type") != "image_url":
        return part
    url = part["image_url"]["url"]
    if inline := _DATA_URL.match(url):
        return {
            "type": "image",
            "source": {"type": "base64", "media_type": inline[1], "data": url[inline.end() :]},
        }
    return {"type": "image", "source": {"type": "url", "url": url}}


def _tool_use(call: Json) -> Json:
    function = call["function"]
    try:
        arguments = json.loads(function["arguments"] or "{}")
    except ValueError:
        raise _cannot_carry(f"the call to {function['name']!r}, whose arguments are not JSON") from None
    return {"type": "tool_use", "id": call["id"], "name": function["name"], "input": arguments}


def _tool(tool: Json) -> Json:
    if "function" not in tool:
        return tool
    function = dict(tool["function"])
    if function.pop("strict", None):
        raise _cannot_carry("strict=True on a tool")
    schema = function.pop("parameters", None) or {"type": "object", "properties": {}}
    return {**function, "input_schema": schema}


def _tool_choice(choice: Any) -> Any:
    if isinstance(choice, str):
        return {"type": "any" if choice == "required" else choice}
    return {"type": "tool", "name": choice["function"]["name"]} if "function" in choice else choice


def read_whole(reply: Reply, body: Json) -> None:
    """Read a plain reply."""
    if not isinstance(body.get("content"), list):
        raise ValueError("it has no list of content blocks")
    if not body["content"] and not body.get("stop_reason"):
        raise ValueError("it has no content")
    for index, block in enumerate(body["content"]):
        _read_block(reply, index, block)
    _read_envelope(reply, body)


def read_event(reply: Reply, event: Json) -> None:
    """Read one event of a stream."""
    match event.get("type"):
        case "content_block_delta":
            delta = event["delta"]
            if arguments := delta.get("partial_json"):
                if event.get("index") in reply.tool_calls:
                    reply.add_tool_call(event.get("index"), None, None, string(arguments))
            else:
                _read_words(reply, delta)
        case "content_block_start":
            _read_block(reply, event.get("index"), event["content_block"])
        case "message_start":
            _read_envelope(reply, event["message"])
        case "message_delta":
            _read_envelope(reply, event.get("delta") or {})
            _read_envelope(reply, event)
        case "message_stop":
            _read_envelope(reply, event)
            reply.ended = True


def _read_block(reply: Reply, index: object, block: Json) -> None:
    if block.get("type") == "tool_use":
        arguments = arguments_json(block["input"]) if block.get("input") else ""
        reply.add_tool_call(index, string(block.get("id")), string(block["name"]), arguments)
    else:
        _read_words(reply, block)


def _read_words(reply: Reply, block: Json) -> None:
    match block.get("type"):
        case "text_delta" | "text" if text := string(block.get("text")):
            reply.add_text(text)
        case "thinking_delta" | "thinking" if text := string(block.get("thinking")):
            reply.add_reasoning(text)


def _read_envelope(reply: Reply, fields: Json) -> None:
    reply.model = reply.model or string(fields.get("model")) or None
    if reason := string(fields.get("stop_reason")):
        reply.finish_reason = reply.finish_reason or _FINISH_REASONS.get(reason, reason)
    if sources := fields.get("sources"):
        reply.add_sources(sources)
    if usage := fields.get("usage"):
        reply.add_usage(input_tokens=usage.get("input_tokens"), output_tokens=usage.get("output_tokens"))
