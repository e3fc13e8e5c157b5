"""`/messages`, which has Anthropic's shape."""

from shannon_search.wire.messages_request import translate as translate
from shannon_search.wire.reply import Reply, details, string
from shannon_search.wire.request import Json
from shannon_search.wire.tool_arguments import exact_json

PATH = "/messages"
EVENT_TYPES = frozenset(
    {
        "message_start",
        "content_block_start",
        "content_block_delta",
        "content_block_stop",
        "message_delta",
        "message_stop",
    }
)

_FINISH_REASONS = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "tool_use": "tool_calls",
}


def headers(api_key: str) -> dict[str, str]:
    """Return the headers that this endpoint needs."""
    return {"Authorization": f"Bearer {api_key}", "x-api-key": api_key, "anthropic-version": "2023-06-01"}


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
        arguments = exact_json(block["input"]) if block.get("input") else ""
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
    reply.add_names(fields)
    if reason := string(fields.get("stop_reason")):
        reply.finish_reason = reply.finish_reason or _FINISH_REASONS.get(reason, reason)
    if sources := fields.get("sources"):
        reply.add_sources(sources)
    if usage := fields.get("usage"):
        output = details(usage, "output_tokens_details")
        reply.add_usage(
            uncached_tokens=usage.get("input_tokens"),
            cache_read_tokens=usage.get("cache_read_input_tokens"),
            cache_creation_tokens=usage.get("cache_creation_input_tokens"),
            output_tokens=usage.get("output_tokens"),
            reasoning_tokens=output.get("thinking_tokens") or output.get("reasoning_tokens"),
        )
