"""Between an `Answer` and LlamaIndex's responses."""

import json
from contextlib import suppress
from typing import Any

from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    CompletionResponse,
    ThinkingBlock,
    ToolCallBlock,
)
from llama_index.core.base.response.schema import AsyncStreamingResponse, Response, StreamingResponse
from llama_index.core.tools import ToolOutput

from shannon_search import Answer
from shannon_search.integration import Delta, Json, ReasoningDelta, beside_text, function_call, restore_answer


def metadata_of(answer: Answer) -> Json:
    """Return all of an answer that is not its text, as plain data."""
    metadata = beside_text(answer, {"tool_calls"})
    if answer.tool_calls:
        metadata["tool_calls"] = [
            function_call(call.id, call.name, call.arguments) for call in answer.tool_calls
        ]
    return metadata


def _message(text: str, reasoning: str | None, additional_kwargs: Json) -> ChatMessage:
    # This runs for every token, and pydantic makes a block from a dict faster than its constructor does.
    blocks: list[Any] = [{"block_type": "text", "text": text}]
    if reasoning:
        blocks.insert(0, ThinkingBlock(content=reasoning))
    for call in additional_kwargs.get("tool_calls", ()):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        if "search_status" in additional_kwargs:  # the arguments are complete
            with suppress(ValueError):
                arguments = parsed if isinstance(parsed := json.loads(arguments), dict) else arguments
        blocks.append(ToolCallBlock(tool_call_id=call["id"], tool_name=name or "", tool_kwargs=arguments))
    return ChatMessage(role="assistant", blocks=blocks, additional_kwargs=additional_kwargs)


def chat_response(answer: Answer, delta: str | None = None) -> ChatResponse:
    """Return the response that holds everything."""
    raw: Json = {"id": answer.id, "model": answer.model}
    counts = {}
    if usage := answer.usage:
        counts = {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.total_tokens,
        }
        raw["usage"] = dict(counts)  # where token counting looks
    message = _message(answer.text, answer.reasoning, metadata_of(answer))
    return ChatResponse(message=message, delta=delta, raw=raw, additional_kwargs=counts)


class RunningResponse:
    """Turns a stream's items into responses that each hold the message so far, as the framework expects."""

    def __init__(self) -> None:
        self._text = ""
        self._reasoning = ""
        self._calls: dict[int, tuple[str | None, str | None, str]] = {}

    def after(self, item: Delta | Answer) -> ChatResponse:
        """Return the response once `item` has arrived."""
        delta, extra = "", {}
        if isinstance(item, str):
            self._text += item
            delta = item
        elif isinstance(item, Answer):
            return chat_response(item, delta="")
        elif isinstance(item, ReasoningDelta):
            self._reasoning += item.text
            extra = {"thinking_delta": item.text}
        else:
            call_id, name, arguments = self._calls.get(item.position, (item.id, None, ""))
            self._calls[item.position] = call_id, name or item.name, arguments + item.arguments
        so_far = (
            {"tool_calls": [function_call(*call) for call in self._calls.values()]} if self._calls else {}
        )
        return ChatResponse(
            message=_message(self._text, self._reasoning, so_far), delta=delta, additional_kwargs=extra
        )


def completion_response(response: ChatResponse) -> CompletionResponse:
    """Return a chat response as a completion."""
    return CompletionResponse(
        text=response.message.content or "",
        delta=response.delta,
        raw=response.raw,
        additional_kwargs=response.message.additional_kwargs | response.additional_kwargs,
    )


def answer_from(
    response: ChatResponse
    | CompletionResponse
    | ChatMessage
    | ToolOutput
    | Response
    | StreamingResponse
    | AsyncStreamingResponse,
) -> Answer:
    """Rebuild the `Answer` from what `Shannon`, the query engine or the tool gave, or from a message.

    Raises:
        ValueError: The response is from elsewhere, or from a stream that has not ended.
    """
    match response:
        case ToolOutput(raw_output=Answer() as answer):
            return answer
        case ChatResponse():
            return answer_from(response.message)
        case ChatMessage(content=text, additional_kwargs=metadata):
            pass
        case CompletionResponse(text=text, additional_kwargs=metadata):
            pass
        case Response():
            text, metadata = response.response, response.metadata or {}
        case StreamingResponse() | AsyncStreamingResponse():
            text, metadata = response.response_txt, response.metadata or {}
        case _:
            text, metadata = None, {}
    if not metadata.get("search_status"):
        raise ValueError(
            f"This {type(response).__name__} holds no Shannon answer. Pass a response of Shannon or "
            "ShannonQueryEngine; of a stream, only the end holds one."
        )
    calls = [{"id": call["id"], **call["function"]} for call in metadata.get("tool_calls", ())]
    return restore_answer(text or "", {**metadata, "tool_calls": calls})
