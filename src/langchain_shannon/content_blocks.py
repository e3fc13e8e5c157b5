"""`content_blocks` for our messages: one text block with standard citations, reasoning and tool calls."""

from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.block_translators import register_translator

from langchain_shannon.standard_citations import annotated, annotation
from langchain_shannon.writers import PROVIDER, WRITER, as_written
from shannon_search.integration import restored, was_edited


def text_in(message: AIMessage) -> str | None:
    """Return the text, or None for a stream's last chunk, whose citations are for the chunks before it."""
    return str(message.text) or (None if isinstance(message, AIMessageChunk) else "")


def _citations(message: AIMessage) -> list[dict[str, Any]]:
    metadata = message.response_metadata
    if metadata.get("sources") and (text := text_in(message)) is not None and was_edited(text, metadata):
        return [citation.model_dump() for citation in restored(text, metadata).citations]
    return metadata.get("citations") or []


def _words(message: AIMessage) -> list[Any]:
    if not isinstance(message.content, str):
        raise NotImplementedError  # LangChain's cue to use its own translation
    blocks: list[Any] = []
    if reasoning := message.additional_kwargs.get("reasoning_content"):
        blocks.append({"type": "reasoning", "reasoning": reasoning})
    if citations := _citations(message):
        blocks.append(
            {"type": "text", "text": message.content, "annotations": list(map(annotation, citations))}
        )
    elif message.content:
        blocks.append({"type": "text", "text": message.content})
    return blocks


def _translate(message: AIMessage) -> list[Any]:
    if WRITER in message.response_metadata:
        return annotated(as_written(message).content_blocks, _citations(message))
    return _words(message) + [dict(call) for call in (*message.tool_calls, *message.invalid_tool_calls)]


def _translate_chunk(chunk: AIMessageChunk) -> list[Any]:
    if WRITER in chunk.response_metadata:
        return _translate(chunk)
    # Fixed indexes put the last chunk's citations on the block that holds the text.
    blocks = [{**block, "index": f"lc_{block['type']}"} for block in _words(chunk)]
    if chunk.chunk_position == "last":
        return blocks + [dict(call) for call in (*chunk.tool_calls, *chunk.invalid_tool_calls)]
    return blocks + [{**call, "index": f"lc_tool_{call['index']}"} for call in chunk.tool_call_chunks]


register_translator(PROVIDER, _translate, _translate_chunk)
