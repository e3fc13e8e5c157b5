"""Between an `Answer` and LangChain's messages and Documents."""

from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.messages.tool import default_tool_parser

from langchain_shannon.messages.annotations import PROVIDER
from langchain_shannon.messages.content_blocks import text_in
from langchain_shannon.messages.history import tool_calls_of
from langchain_shannon.messages.usage import usage_from, usage_metadata
from shannon_search import Answer, ToolCall
from shannon_search.integration import (
    SourceDocument,
    beside_text,
    documents_by_source,
    function_call,
    restore_answer,
    restore_result,
)

_NORMALIZED = {
    "stop": "stop",
    "length": "length",
    "tool_calls": "tool_call",
    "content_filter": "content_filter",
    "refusal": "refusal",
}


def final_fields(answer: Answer) -> dict[str, Any]:
    """Return the fields for a stream's last chunk alone. LangChain would add up repeated ones."""
    return {
        "response_metadata": {
            "model_provider": PROVIDER,
            "model_name": answer.model,
            "normalized_finish_reason": _NORMALIZED.get(answer.finish_reason or "", "other"),
            **beside_text(answer, {"model", "usage", "reasoning", "tool_calls"}),
        },
        "usage_metadata": answer.usage and usage_metadata(answer.usage),
    }


def message_from(answer: Answer, *, id: str | None = None) -> AIMessage:
    """Return the message that `ChatShannon` gives for `answer`: the inverse of `answer_from`.

    Args:
        answer: Any answer.
        id: The message's id. In a graph, a message replaces the one that has the same id.

    Example:
        ```python
        from langchain_shannon import ChatShannon, answer_from, message_from
        from shannon_search import Bibliography

        chain = ChatShannon(web_search=True) | answer_from | Bibliography().add | message_from
        print(chain.invoke("How do bees dance?").text)
        ```
    """
    calls, invalid = default_tool_parser(
        [function_call(call.id, call.name, call.arguments) for call in answer.tool_calls]
    )
    return AIMessage(
        answer.text,
        id=id,
        additional_kwargs={"reasoning_content": answer.reasoning} if answer.reasoning else {},
        tool_calls=calls,
        invalid_tool_calls=invalid,
        **final_fields(answer),
    )


def answer_fields(message: BaseMessage) -> dict[str, Any]:
    """Return the stored form of the message's answer; empty if it has none."""
    fields = message.artifact if isinstance(message, ToolMessage) else message.response_metadata
    return fields if isinstance(fields, dict) and "search_status" in fields else {}


def holds_answer(message: BaseMessage) -> bool:
    """Whether `answer_from` can read the message."""
    return bool(answer_fields(message))


def answer_from(message: BaseMessage) -> Answer:
    """Rebuild the `Answer` from a message of `ChatShannon`, `ShannonSearchTool` or `ShannonMiddleware`.

    Raises:
        ValueError: The message is from elsewhere, or is a chunk that lacks the end of its stream.
    """
    if isinstance(message, ToolMessage) and holds_answer(message):
        return restore_result(str(message.text), message.artifact)
    if not isinstance(message, AIMessage) or not holds_answer(message):
        raise ValueError(
            f"This {type(message).__name__} holds no Shannon answer. Pass a message from ChatShannon, "
            "ShannonSearchTool or the model's final one in an agent with ShannonMiddleware, or the sum of "
            "all the chunks of a stream."
        )
    metadata = message.response_metadata
    elsewhere = {
        "model": metadata.get("model_name"),
        "finish_reason": _finish_reason_of(metadata),
        "usage": usage_from(message.usage_metadata),
        "reasoning": message.additional_kwargs.get("reasoning_content"),
        "tool_calls": [
            ToolCall(id=id_, name=name, arguments=text) for id_, name, text in tool_calls_of(message)
        ],
    }
    return restore_answer(text_in(message), metadata | elsewhere)


def _finish_reason_of(metadata: dict[str, Any]) -> str | None:
    """Return it in our words if it is another vendor's, such as `end_turn` or `max_tokens`."""
    reason: str | None = metadata.get("finish_reason")
    if reason in _NORMALIZED:
        return reason
    normalized = metadata.get("normalized_finish_reason")
    return next((ours for ours, theirs in _NORMALIZED.items() if theirs == normalized), reason)


def documents_from(message: BaseMessage) -> list[Document]:
    """Return one Document for each source of a message, in number order.

    A cited source's `page_content` is the model's claims that cite it, not the page's words.
    """
    return as_documents(documents_by_source(answer_from(message)))


def as_documents(documents: list[SourceDocument]) -> list[Document]:
    """Translate the core's documents."""
    return [Document(each.text, id=each.id, metadata=each.metadata) for each in documents]
