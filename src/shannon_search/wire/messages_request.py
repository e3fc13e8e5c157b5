"""A request in the shape of `/messages`."""

import json
import re
from typing import Any

from shannon_search.wire.request import Json
from shannon_search.wire.tool_arguments import parse_arguments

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
_SYSTEM_ROLES = ("system", "developer")
_DATA_URL = re.compile(r"data:([^;,]+);base64,")


def _cannot_carry(what: str) -> ValueError:
    return ValueError(f'api="messages" cannot carry {what}. Leave it out, or use api="chat_completions".')


def translate(body: Json) -> Json:
    """Return `body` in this endpoint's shape. Fields that we do not know pass as they are."""
    if refused := sorted(_NO_EQUIVALENT & body.keys()):
        raise _cannot_carry(", ".join(refused))
    body = {name: value for name, value in body.items() if name != "n"}
    if instructions := [each for each in body["messages"] if each["role"] in _SYSTEM_ROLES]:
        given = {"content": body.pop("system", None)}
        if system := _system([given, *instructions]):
            body["system"] = system
    body["messages"] = _turns([each for each in body["messages"] if each["role"] not in _SYSTEM_ROLES])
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


def _system(messages: list[Json]) -> str | list[Json]:
    blocks = [block for message in messages for block in _blocks(message) if "text" in block]
    if any("cache_control" in block for block in blocks):
        return blocks
    return "\n\n".join(block["text"] for block in blocks)


def _turns(messages: list[Json]) -> list[Json]:
    """Return the conversation without its empty turns, for which the endpoint refuses a request."""
    turns: list[Json] = []
    results: list[Json] = []  # of the tools that one assistant turn called; they share a user turn
    for message in messages:
        role = message["role"]
        if role == "tool":
            if not results:
                turns.append({"role": "user", "content": results})
            results.append(_tool_result(message))
        elif role not in ("user", "assistant"):
            raise _cannot_carry(f"a message with the role {role!r}")
        elif content := _content(message):
            turns.append({"role": role, "content": content})
            results = []
    # Without its empty last question, a conversation would ask the model to go on with its last answer.
    if not turns or (turns[-1]["role"], messages[-1]["role"]) == ("assistant", "user"):
        raise ValueError('api="messages" needs a last user message that is not blank.')
    return turns


def _content(message: Json) -> str | list[Json]:
    content = message.get("content")
    if isinstance(content, str) and not (message.get("tool_calls") or message.get("cache_control")):
        return content if content.strip() else ""
    return _blocks(message)


def _blocks(message: Json) -> list[Json]:
    content = message.get("content") or []
    parts = map(_block, content if isinstance(content, list | tuple) else [content])
    blocks = [block for block in parts if block.get("type") != "text" or block["text"].strip()]
    blocks += map(_tool_use, message.get("tool_calls") or ())
    if blocks:
        blocks[-1] = blocks[-1] | _cache_control(message)  # this endpoint marks blocks, not messages
    return blocks


def _cache_control(holder: Json) -> Json:
    return {"cache_control": holder["cache_control"]} if holder.get("cache_control") else {}


def _block(part: Json | str) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if part.get("type") in ("input_audio", "file"):
        raise _cannot_carry(f"content of the type {part['type']!r}")
    if part.get("type") != "image_url":
        return part
    url = part["image_url"]["url"]
    source = {"type": "url", "url": url}
    if inline := _DATA_URL.match(url):
        source = {"type": "base64", "media_type": inline[1], "data": url[inline.end() :]}
    return {"type": "image", "source": source, **_cache_control(part)}


def _tool_use(call: Json) -> Json:
    name = call["function"]["name"]
    try:
        arguments = parse_arguments(call["function"]["arguments"])
    except json.JSONDecodeError:
        raise _cannot_carry(f"the call to {name!r}, whose arguments are not JSON") from None
    return {"type": "tool_use", "id": call["id"], "name": name, "input": arguments, **_cache_control(call)}


def _tool_result(message: Json) -> Json:
    content = _content({"content": message.get("content")}) or ""
    result = {"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}
    if isinstance(content, list):
        # The cache is marked on the blocks of a turn, not on the blocks inside those.
        result["content"] = [{k: v for k, v in block.items() if k != "cache_control"} for block in content]
        for block in content:
            result |= _cache_control(block)
    if message.get("is_error"):
        result["is_error"] = True
    return result | _cache_control(message)


def _tool(tool: Json) -> Json:
    if "function" not in tool:
        return tool
    function = dict(tool["function"])
    if function.pop("strict", None):
        raise _cannot_carry("strict=True on a tool")
    schema = function.pop("parameters", None) or {"type": "object", "properties": {}}
    return {**function, "input_schema": schema, **_cache_control(tool)}


def _tool_choice(choice: Any) -> Any:
    if isinstance(choice, str):
        return {"type": "any" if choice == "required" else choice}
    return {"type": "tool", "name": choice["function"]["name"]} if "function" in choice else choice
