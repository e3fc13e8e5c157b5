"""From the items of a stream to LangChain's chunks."""

from langchain_core.messages import AIMessageChunk
from langchain_core.messages.tool import tool_call_chunk
from langchain_core.outputs import ChatGenerationChunk

from langchain_shannon.messages.annotations import PROVIDER
from langchain_shannon.messages.answers import final_fields
from shannon_search import Answer
from shannon_search.integration import Delta, ReasoningDelta


def chunk_from(item: Delta | Answer) -> AIMessageChunk:
    """Return the chunk for one item of a stream."""
    # Without an explicit id, each chunk would make itself a UUID.
    metadata = {"model_provider": PROVIDER}
    if isinstance(item, str):
        return AIMessageChunk(content=item, id=None, response_metadata=metadata)
    if isinstance(item, Answer):
        return AIMessageChunk(content="", id=None, chunk_position="last", **final_fields(item))
    if isinstance(item, ReasoningDelta):
        return AIMessageChunk(
            content="",
            id=None,
            response_metadata=metadata,
            additional_kwargs={"reasoning_content": item.text},
        )
    call = tool_call_chunk(name=item.name, args=item.arguments, id=item.id, index=item.position)
    return AIMessageChunk(content="", id=None, response_metadata=metadata, tool_call_chunks=[call])


_BLANK = ChatGenerationChunk(message=chunk_from(""))


def generation_from_text(text: str) -> ChatGenerationChunk:
    """Return `ChatGenerationChunk(message=chunk_from(text))`, as a filled-in copy of a blank one.

    Text needs none of LangChain's validators, and they take an eighth of a stream's CPU. The copy gets
    lists and dicts of its own, since callers edit them.
    """
    message, generation = _BLANK.message.model_copy(), _BLANK.model_copy()
    vars(message).update(
        content=text,
        response_metadata={"model_provider": PROVIDER},
        additional_kwargs={},
        tool_calls=[],
        invalid_tool_calls=[],
        tool_call_chunks=[],
    )
    vars(generation).update(text=text, message=message)
    return generation
