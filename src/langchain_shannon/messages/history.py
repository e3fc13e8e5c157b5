"""LangChain's messages as the API takes them. Citations, reasoning and foreign blocks stay behind."""

from collections.abc import Sequence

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

Content = str | Sequence[str | Json]


def wire_messages(messages: Sequence[BaseMessage]) -> list[Json]:
    """Translate a conversation."""
    return [sent for message in messages for sent in _translate(message)]


def _translate(message: BaseMessage) -> list[Json]:
    content = message.content
    # By `type` first: isinstance is slow on these classes, and a history can be long.
    if message.type == "human" and type(content) is str:
        sent: list[Json] = [{"role": "user", "content": content}]
    elif isinstance(message, AIMessage):
        sent = [_assistant(message)]
    elif isinstance(message, SystemMessage):
        sent = [{"role": "system", "content": _join_parts(_text_parts(content), "\n\n")}]
    elif isinstance(message, ToolMessage):
        sent = [_tool_result(message.tool_call_id, content, failed=message.status == "error")]
    elif isinstance(message, HumanMessage | ChatMessage):
        sent = _results_and_turn(getattr(message, "role", "user"), content)
    else:
        raise ValueError(f"Shannon takes no {type(message).__name__}.")
    if message.additional_kwargs:
        sent[-1] |= cache_control_of(message.additional_kwargs)
    return sent


def cache_control_of(fields: Json) -> Json:
    """Return the mark for the server's prompt cache, which LangChain keeps in `extras` or beside them."""
    extras = fields.get("extras")
    mark = fields.get("cache_control") or (isinstance(extras, dict) and extras.get("cache_control"))
    return {"cache_control": mark} if mark else {}


def _blocks(content: Content) -> list[Json]:
    listed = [content] if isinstance(content, str) else content
    return [{"type": "text", "text": block} if isinstance(block, str) else block for block in listed]


def _text_parts(content: Content) -> list[Json]:
    return _parts([block for block in _blocks(content) if block.get("type") == "text" and "text" in block])


def _parts(blocks: list[Json]) -> list[Json]:
    # One by one, since LangChain's converter drops the marks.
    return [part | cache_control_of(block) for block in blocks for part in _convert_block(block)]


def _convert_block(block: Json) -> list[Json]:
    if block.get("type") == "text" and "text" in block:
        return [{"type": "text", "text": block["text"]}]
    parts: list[Json] = convert_to_openai_messages(HumanMessage([block]), text_format="block")["content"]
    return parts


def _join_parts(parts: list[Json], between: str) -> str | list[Json]:
    """Return a string, which every server takes, unless the parts hold more than their text."""
    if all(part.keys() == {"type", "text"} and part["type"] == "text" for part in parts):
        return between.join(part["text"] for part in parts)
    return parts


def _tool_result(call_id: str, content: Content, *, failed: bool) -> Json:
    sent = {"role": "tool", "content": _join_parts(_parts(_blocks(content)), "\n"), "tool_call_id": call_id}
    return {**sent, "is_error": True} if failed else sent


def _results_and_turn(role: str, content: Content) -> list[Json]:
    """Another provider keeps tool results in the user's turn. Here each is a message, and they come first."""
    sent, own = [], []
    for block in _blocks(content):
        match block:
            case {"type": "tool_result", "tool_use_id": call_id}:
                result = _tool_result(call_id, block.get("content") or "", failed=bool(block.get("is_error")))
                sent.append(result | cache_control_of(block))
            case {"type": "tool_result"}:
                raise ValueError("A tool_result block has no tool_use_id.")
            case _:
                own.append(block)
    if own or not sent:
        sent.append({"role": role, "content": _join_parts(_parts(own), "\n")})
    return sent


def _assistant(message: AIMessage) -> Json:
    content = message.content
    # A provider cuts an answer into blocks in mid-sentence, so nothing goes between them.
    sent: Json = {
        "role": "assistant",
        "content": content if type(content) is str else _join_parts(_text_parts(content), ""),
    }
    if message.tool_calls or message.invalid_tool_calls:
        sent["tool_calls"] = [function_call(*call) for call in tool_calls_of(message)]
        sent["content"] = sent["content"] or None
        for block in _blocks(content):
            if block.get("type") in ("tool_use", "tool_call"):
                sent |= cache_control_of(block)
    return sent


def tool_calls_of(message: AIMessage) -> list[tuple[str, str, str]]:
    """Return the id, name and JSON arguments of each call, also of those whose arguments did not parse."""
    return [(call["id"] or "", call["name"], arguments_json(call["args"])) for call in message.tool_calls] + [
        (call["id"] or "", call["name"] or "", call["args"] or "") for call in message.invalid_tool_calls
    ]
