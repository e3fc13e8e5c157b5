"""`content_blocks` with standard citations: for our own messages, and for cited ones of any other writer."""

from collections.abc import Callable
from functools import partial
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk, block_translators

from langchain_shannon.messages.annotations import (
    PROVIDER,
    WRITER,
    annotate_blocks,
    annotation_for,
    with_pages,
    without_citations,
)
from shannon_search.integration import Json, restore_answer, was_edited

_Translator = Callable[..., list[Any]]

_get_registered_translators = block_translators.get_translator


def text_in(message: AIMessage) -> str | None:
    """Return the text, or None for a stream's last chunk, whose citations are for the chunks before it."""
    return str(message.text) or (None if isinstance(message, AIMessageChunk) else "")


def _read_citations(message: AIMessage) -> list[Json]:
    fields = message.response_metadata
    if not fields.get("sources"):
        return []
    if (text := text_in(message)) is not None and was_edited(text, fields):
        fields = restore_answer(text, fields).model_dump()
    return with_pages(fields)


def _translate_text(message: AIMessage) -> list[Any]:
    if not isinstance(message.content, str):
        raise NotImplementedError  # LangChain's cue to use its own translation
    blocks: list[Any] = []
    if reasoning := message.additional_kwargs.get("reasoning_content"):
        blocks.append({"type": "reasoning", "reasoning": reasoning})
    if annotations := [annotation_for(citation) for citation in _read_citations(message)]:
        blocks.append({"type": "text", "text": message.content, "annotations": annotations})
    elif message.content:
        blocks.append({"type": "text", "text": message.content})
    return blocks


def _translate(message: AIMessage) -> list[Any]:
    calls = [dict(call) for call in (*message.tool_calls, *message.invalid_tool_calls)]
    return _translate_text(message) + calls


def _translate_chunk(chunk: AIMessageChunk) -> list[Any]:
    # Fixed indexes put the last chunk's citations on the block that holds the text.
    blocks = [{**block, "index": f"lc_{block['type']}"} for block in _translate_text(chunk)]
    if chunk.chunk_position == "last":
        return blocks + [dict(call) for call in (*chunk.tool_calls, *chunk.invalid_tool_calls)]
    return blocks + [{**call, "index": f"lc_tool_{call['index']}"} for call in chunk.tool_call_chunks]


def _translate_with_citations(translate: _Translator | None, message: AIMessage) -> list[Any]:
    """Add the middleware's citations to the writer's own blocks. Any other message is left to `translate`."""
    if WRITER in message.response_metadata:
        return annotate_blocks(without_citations(message).content_blocks, _read_citations(message))
    if translate is None:
        raise NotImplementedError
    return translate(message)


def _get_translators(provider: str) -> dict[str, _Translator]:
    registered = _get_registered_translators(provider) or {}
    return {
        name: partial(_translate_with_citations, registered.get(name))
        for name in ("translate_content", "translate_content_chunk")
    }


block_translators.register_translator(PROVIDER, _translate, _translate_chunk)
# A cited message keeps its writer's `model_provider`, since summarization and token counting go by it. So we
# wrap every provider's translator. We do that where it is looked up: most providers register none, some
# register theirs after this import, and a stored message may name any of them.
block_translators.get_translator = _get_translators
