"""Any writer's stream, ended by one chunk of ours, so that the sum of the chunks is the cited message.

LangChain concatenates the strings and adds up the numbers in the chunks' metadata. So the writer's metadata
is held back, and sent once with ours.
"""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.ai import add_ai_message_chunks

_ON_EVERY_CHUNK = ("model_provider", "output_version")
"""They say how to read the content, and LangChain does not concatenate them."""


def without_ending(chunk: AIMessage) -> AIMessageChunk:
    """Return the writer's chunk as one that more will follow."""
    metadata = {name: value for name, value in chunk.response_metadata.items() if name in _ON_EVERY_CHUNK}
    return _as_chunk(chunk).model_copy(update={"response_metadata": metadata, "chunk_position": None})


def join_chunks(chunks: Sequence[AIMessage]) -> AIMessageChunk:
    """Return the writer's whole reply."""
    return add_ai_message_chunks(*map(_as_chunk, chunks)) if chunks else AIMessageChunk(content="")


def closing_chunk(reply: AIMessage, cited: AIMessage) -> AIMessageChunk:
    """Return what `cited` has beyond the content of `reply`."""
    content: str | list[Any] = ""
    if cited.content != reply.content:  # standard blocks carry their annotations, and merge by `index`
        content = [
            {
                "type": "text",
                "text": "",
                "index": after["index"],
                "annotations": after["annotations"][len(before.get("annotations") or ()) :],
            }
            for before, after in zip(reply.content, cited.content, strict=True)
            if isinstance(before, dict) and isinstance(after, dict) and before != after and "index" in after
        ]
    return AIMessageChunk(
        content=content, id=reply.id, response_metadata=cited.response_metadata, chunk_position="last"
    )


def as_only_chunk(message: AIMessage) -> AIMessageChunk:
    """Return a cited message as a whole stream."""
    return _as_chunk(message).model_copy(update={"chunk_position": "last"})


def _as_chunk(message: AIMessage) -> AIMessageChunk:
    """A model that cannot stream gives its whole message, to which no chunk can be added."""
    if isinstance(message, AIMessageChunk):
        return message
    content = message.content
    if isinstance(content, list) and message.response_metadata.get("output_version") == "v1":
        content = [
            {"index": n, **block} if isinstance(block, dict) else block for n, block in enumerate(content)
        ]
    return AIMessageChunk(**{**dict(message), "type": "AIMessageChunk", "content": content})
