"""LangChain's messages as the API takes them. Citations, reasoning and foreign blocks stay behind."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    ChatMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    convert_to_openai_messages,
)

from shannon_search.integration import Json, arguments_json, function_call


def wire_messages(messages: Sequence[BaseMessage]) -> list[Json]:
    """Translate a conversation."""
    return [sent for message in messages for sent in _translated(message)]


def _translated(message: BaseMessage) -> list[Json]:
    content = message.content
    # By `type` first: isinstance is slow on these classes, and a history can be long.
    if message.type == "human" and type(content) is str:
        return [{"role": "user", "content": content}]
    if isinstance(message, AIMessage):
        return [_assistant(message)]
    if isinstance(message, SystemMessage):
        return [{"role": "system", "content": str(message.text)}]
    if not isinstance(message, HumanMessage | ToolMessage | ChatMessage):
        raise ValueError(f"Shannon takes no {type(message).__name__}.")
    # One message can become several, as when it holds another provider's tool results.
    return [
        {"role": each["role"], "content": _parts(each["content"])}
        | ({"tool_call_id": each["tool_call_id"]} if "tool_call_id" in each else {})
        for each in convert_to_openai_messages([message])
    ]


def _parts(content: Any) -> Any:
    if isinstance(content, str):
        return content
    return [
        {"type": "text", "text": part["text"]} if part.get("type") == "text" else part for part in content
    ]


def _assistant(message: AIMessage) -> Json:
    sent: Json = {
        "role": "assistant",
        "content": message.content if type(message.content) is str else str(message.text),
    }
    if calls := tool_calls_of(message):
        sent["tool_calls"] = [function_call(*call) for call in calls]
        sent["content"] = sent["content"] or None
    return sent


def tool_calls_of(message: AIMessage) -> list[tuple[str, str, str]]:
    """Return the id, name and JSON arguments of each call, also of those whose arguments did not parse."""
    return [(call["id"] or "", call["name"], arguments_json(call["args"])) for call in message.tool_calls] + [
        (call["id"] or "", call["name"] or "", call["args"] or "") for call in message.invalid_tool_calls
    ]
