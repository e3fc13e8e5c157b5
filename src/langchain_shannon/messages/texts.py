"""Every text in a message where a marker can stand: its content, and the arguments of its tool calls."""

from collections.abc import Callable
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage

_Message = TypeVar("_Message", bound=BaseMessage)


def texts_of(message: BaseMessage) -> list[str]:
    """Return the texts."""
    texts: list[str] = []

    def collect(text: str) -> str:
        texts.append(text)
        return text

    edit_texts(message, collect)
    return texts


def written_in(reply: BaseMessage) -> list[str]:
    """Return its texts, also joined as a tool may return them: all its blocks, and each call's arguments."""
    made = reply.tool_calls if isinstance(reply, AIMessage) else []
    calls = [AIMessage("", tool_calls=[call]) for call in made if len(call["args"]) > 1]
    return list(
        dict.fromkeys([*texts_of(reply), str(reply.text), *(" ".join(texts_of(each)) for each in calls)])
    )


def edit_texts(message: _Message, edit: Callable[[str], str]) -> _Message:
    """Return the message with each text edited; the message itself if none changes."""
    old = message.content
    content = edit(old) if isinstance(old, str) else [_edit_block(each, edit) for each in old]
    update: dict[str, Any] = {} if content == old else {"content": content}
    if isinstance(message, AIMessage) and message.tool_calls:
        calls = [{**call, "args": _edit_data(call["args"], edit)} for call in message.tool_calls]
        if calls != message.tool_calls:
            update["tool_calls"] = calls
    return message.model_copy(update=update) if update else message


def _edit_block(block: Any, edit: Callable[[str], str]) -> Any:
    match block:
        case str():
            return edit(block)
        case {"text": str(text)} if block.get("type") not in ("reasoning", "thinking"):  # those may be signed
            return {**block, "text": edit(text)}
        case {"type": "search_result" | "tool_result", "content": list(parts)}:
            return {**block, "content": [_edit_block(each, edit) for each in parts]}
        case {"type": "json", "json": data}:
            return {**block, "json": _edit_data(data, edit)}
        case {"type": "document", "source": {"type": "text", "data": str(text)} as source}:
            return {**block, "source": {**source, "data": edit(text)}}
    return block


def _edit_data(data: Any, edit: Callable[[str], str]) -> Any:
    match data:
        case str():
            return edit(data)
        case dict():
            return {name: _edit_data(value, edit) for name, value in data.items()}
        case list():
            return [_edit_data(each, edit) for each in data]
    return data
