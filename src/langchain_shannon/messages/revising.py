"""A reply as it is after a gate."""

from collections.abc import Iterable
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.ai import add_usage


def with_text(reply: AIMessage, text: str) -> AIMessage:
    """Return the reply with another text. In a list of blocks, the first text block takes all of it."""
    if reply.text == text:
        return reply
    if isinstance(reply.content, str):
        return reply.model_copy(update={"content": text})
    first = next(position for position, block in enumerate(reply.content) if _is_text(block))
    content = [block for block in reply.content if not _is_text(block)]
    block = reply.content[first]
    # The writer's own annotations point into the old text.
    kept = {name: block[name] for name in ("id", "index") if name in block} if isinstance(block, dict) else {}
    content.insert(first, {"type": "text", "text": text, **kept})
    return reply.model_copy(update={"content": content})


def with_tokens_of(reply: AIMessage, drafts: Iterable[BaseMessage]) -> AIMessage:
    """Return the reply with the tokens of the drafts that it replaces added to its own."""
    for draft in drafts:
        if isinstance(draft, AIMessage) and draft.usage_metadata:
            usage = add_usage(reply.usage_metadata, draft.usage_metadata)
            reply = reply.model_copy(update={"usage_metadata": usage})
    return reply


def _is_text(block: str | dict[str, Any]) -> bool:
    return isinstance(block, str) or block.get("type") == "text"
