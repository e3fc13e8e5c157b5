"""`content_blocks` for our messages: one text block with standard citations, reasoning and tool calls."""

from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.block_translators import register_translator

from shannon_search.integration import restored, was_edited

PROVIDER = "shannon"


def _annotation(citation: dict[str, Any]) -> dict[str, Any]:
    extras = ("number", "claim", "claim_start", "claim_end", "verdict")
    return {
        "type": "citation",
        **{name: citation[name] for name in ("url", "title", "start_index", "end_index")},
        # `cited_text` means the source's own words, so a claim must not stand in for it.
        **({"cited_text": citation["quote"]} if citation.get("quote") else {}),
        "extras": {name: citation[name] for name in extras if citation.get(name) is not None},
    }


def text_in(message: AIMessage) -> str | None:
    """Return the text, or None for a stream's last chunk, whose citations are for the chunks before it."""
    return str(message.text) or (None if isinstance(message, AIMessageChunk) else "")


def _words(message: AIMessage) -> list[Any]:
    if not isinstance(message.content, str):
        raise NotImplementedError  # LangChain's cue to use its own translation
    blocks: list[Any] = []
    if reasoning := message.additional_kwargs.get("reasoning_content"):
        blocks.append({"type": "reasoning", "reasoning": reasoning})
    citations = message.response_metadata.get("citations")
    text = text_in(message)
    if (
        message.response_metadata.get("sources")
        and text is not None
        and was_edited(text, message.response_metadata)
    ):
        citations = restored(text, message.response_metadata).model_dump()["citations"]
    if citations:
        blocks.append(
            {"type": "text", "text": message.content, "annotations": list(map(_annotation, citations))}
        )
    elif message.content:
        blocks.append({"type": "text", "text": message.content})
    return blocks


def _translate(message: AIMessage) -> list[Any]:
    return _words(message) + [dict(call) for call in (*message.tool_calls, *message.invalid_tool_calls)]


def _translate_chunk(chunk: AIMessageChunk) -> list[Any]:
    # Fixed indexes put the last chunk's citations on the block that holds the text.
    blocks = [{**block, "index": f"lc_{block['type']}"} for block in _words(chunk)]
    if chunk.chunk_position == "last":
        return blocks + [dict(call) for call in (*chunk.tool_calls, *chunk.invalid_tool_calls)]
    return blocks + [{**call, "index": f"lc_tool_{call['index']}"} for call in chunk.tool_call_chunks]


register_translator(PROVIDER, _translate, _translate_chunk)
