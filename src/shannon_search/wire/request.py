"""A request in the form that adapters build: that of `/chat/completions`, whichever endpoint carries it.

It has two marks more: `is_error` on a tool's result, and `cache_control` on a message, a part or a tool.
"""

from collections.abc import Mapping, Sequence
from typing import Any

Json = dict[str, Any]


_HOLDERS = ("model_kwargs", "additional_kwargs", "extra_body")
"""The frameworks' and the SDK's names for a dict of further parameters."""


def flatten_params(params: Mapping[str, Any]) -> Json:
    """Return one layer of parameters without unset values. What a holder says wins, as in the SDK."""
    flat = {
        # The API is not known to read the newer name.
        "max_tokens" if name == "max_completion_tokens" else name: value
        for name, value in params.items()
        if value is not None and name not in _HOLDERS
    }
    for name in _HOLDERS:
        if held := params.get(name):
            if not isinstance(held, Mapping):
                raise ValueError(f"{name} must be a dict of request fields, not {type(held).__name__}.")
            flat |= flatten_params(held)
    return flat


def hoist_web_search(values: Mapping[str, Any]) -> Json:
    """Move `web_search` out of the holders among a constructor's `values`, so that one field decides."""
    values = {name: value for name, value in values.items() if value is not None or name not in _HOLDERS}
    for name in _HOLDERS:
        if isinstance(values.get(name), Mapping):
            values[name] = flatten_params(values[name])
            if "web_search" in values[name]:
                values["web_search"] = values[name].pop("web_search")
    return values


def text_of(content: object) -> str:
    """Return the text of a message's content, be it a string or a list of parts."""
    if isinstance(content, list):
        return "".join(part.get("text") or "" if isinstance(part, dict) else str(part) for part in content)
    return content if isinstance(content, str) else ""


def query_of(messages: Sequence[Mapping[str, Any]]) -> str:
    """Return what the API searches for: the last user message."""
    return next(
        (text_of(each.get("content")) for each in reversed(messages) if each.get("role") == "user"), ""
    )


def function_call(call_id: str | None, name: str | None, arguments: str) -> Json:
    """Return an entry for an assistant message's `tool_calls`."""
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def function_choice(choice: Json | str | bool | None) -> Json | str | None:
    """Return `tool_choice` for one of the frameworks' ways to spell it."""
    if choice is True or choice == "any":
        return "required"
    if isinstance(choice, str) and choice not in ("auto", "none", "required"):
        return {"type": "function", "function": {"name": choice}}
    return choice or None


def refuse_search_tool(tool: object) -> None:
    """Raise for another vendor's search tool, which the API would accept and not act on."""
    if isinstance(tool, Mapping) and str(tool.get("type")).startswith("web_search"):
        raise ValueError(
            f"The tool type {tool['type']!r} belongs to another vendor and starts no search on Shannon. "
            "Use web_search=True."
        )


def request_body(messages: Sequence[Json], params: Json, *, stream: bool) -> Json:
    """Return the checked body. Whatever is wrong with it raises before a search is spent."""
    if not messages:
        raise ValueError("There are no messages to send.")
    body = {**params, "messages": messages, "stream": stream}
    searching = body.get("web_search", False)
    if not isinstance(searching, bool):
        raise ValueError(f"web_search must be True or False, not {searching!r}.")
    if searching and not query_of(messages).strip():
        raise ValueError(
            "The query is blank: the API searches for the last user message, and it has no text."
        )
    if body.get("n", 1) != 1:
        raise ValueError("n must be 1: the API numbers its sources for one answer.")
    for tool in body.get("tools", ()):
        refuse_search_tool(tool)
    if isinstance(body.get("stop"), str):
        body["stop"] = [body["stop"]]
    for name in ("web_search", "stream", "tools", "stop"):
        if not body.get(name):
            body.pop(name, None)
    if "tools" not in body:  # servers refuse a request with settings for tools that it lacks
        body.pop("tool_choice", None)
        body.pop("parallel_tool_calls", None)
    return body
