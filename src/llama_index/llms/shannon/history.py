"""LlamaIndex's messages as the API takes them. Sources, citations and reasoning stay behind."""

import base64
from collections.abc import Sequence

from llama_index.core.base.llms.types import (
    CachePoint,
    ChatMessage,
    CitableBlock,
    CitationBlock,
    ImageBlock,
    MessageRole,
    TextBlock,
    ThinkingBlock,
    ToolCallBlock,
)

from shannon_search.integration import Json, arguments_json, function_call

_OTHER_NAMES = {"chatbot": "assistant", "model": "assistant", "function": "tool"}
_ROLES = {role: _OTHER_NAMES.get(role.value, role.value) for role in MessageRole}


def wire_messages(messages: Sequence[ChatMessage]) -> list[Json]:
    """Translate a conversation."""
    return [_translate(message) for message in messages]


def _translate(message: ChatMessage) -> Json:
    role = _ROLES[message.role]
    blocks = message.blocks
    if len(blocks) == 1 and type(blocks[0]) is TextBlock:
        sent: Json = {"role": role, "content": blocks[0].text}
        if not message.additional_kwargs:
            return sent
    else:
        sent = {"role": role, **_content(message)}
    if mark := message.additional_kwargs.get("cache_control"):
        sent["cache_control"] = mark
    if role == "tool":
        sent["tool_call_id"] = message.additional_kwargs.get("tool_call_id")
        if message.additional_kwargs.get("is_error"):
            sent["is_error"] = True
    elif calls := tool_calls_of(message):
        sent["tool_calls"] = calls
        sent["content"] = sent["content"] or None
    return sent


def _content(message: ChatMessage) -> Json:
    """Return the content. A cache point marks the part before it; after a tool call, the whole message."""
    parts: list[Json] = []
    fields: Json = {}
    latest = fields
    for block in message.blocks:
        if isinstance(block, CachePoint):
            latest["cache_control"] = block.cache_control.model_dump(exclude_defaults=True)
        elif isinstance(block, ToolCallBlock):
            latest = fields
        elif not isinstance(block, ThinkingBlock) and (more := _parts(block)):
            parts += more
            latest = more[-1]
    only_text = all(part.keys() == {"type", "text"} for part in parts)
    return {"content": "\n".join(part["text"] for part in parts) if only_text else parts, **fields}


def _parts(block: object) -> list[Json]:
    match block:
        case TextBlock():
            return [{"type": "text", "text": block.text}]
        case ImageBlock(url=url) if url:
            return [{"type": "image_url", "image_url": {"url": str(url)}}]
        case ImageBlock():
            data = base64.b64encode(block.resolve_image().read()).decode()
            return [{"type": "image_url", "image_url": {"url": f"data:{block.image_mimetype};base64,{data}"}}]
        case CitationBlock():
            return _parts(block.cited_content)
        case CitableBlock():
            return [part for inner in block.content for part in _parts(inner)]
    raise ValueError(f"Shannon takes no {type(block).__name__}.")


def tool_calls_of(message: ChatMessage) -> list[Json]:
    """Return a message's calls: from its blocks, or else from `additional_kwargs`."""
    return [
        function_call(
            block.tool_call_id,
            block.tool_name,
            block.tool_kwargs if isinstance(block.tool_kwargs, str) else arguments_json(block.tool_kwargs),
        )
        for block in message.blocks
        if isinstance(block, ToolCallBlock)
    ] or [
        function_call(call["id"], call["function"]["name"], call["function"]["arguments"])
        for call in (
            each if isinstance(each, dict) else each.model_dump()
            for each in message.additional_kwargs.get("tool_calls") or ()
        )
    ]
