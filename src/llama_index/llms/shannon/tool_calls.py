"""A message's tool calls as agents read them."""

from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.llms.llm import ToolSelection
from pydantic_core import from_json

from llama_index.llms.shannon.history import tool_calls_of


def selections_in(message: ChatMessage) -> list[ToolSelection]:
    """Return the calls. Arguments that are not JSON are empty, so that the tool's error reaches the model."""
    # Half a string is progress in mid-stream; at the end it would be a wrong argument.
    finished = "search_status" in message.additional_kwargs
    selections = []
    for call in tool_calls_of(message):
        try:
            arguments = from_json(
                call["function"]["arguments"], allow_partial=False if finished else "trailing-strings"
            )
        except (TypeError, ValueError):
            arguments = {}
        selections.append(
            ToolSelection(tool_id=call["id"] or "", tool_name=call["function"]["name"], tool_kwargs=arguments)
        )
    return selections


def keep_first_call(message: ChatMessage) -> None:
    """Drop all calls but the first, for a caller that allows only one."""
    later = [block for block in message.blocks if isinstance(block, ToolCallBlock)][1:]
    if later:
        message.blocks = [block for block in message.blocks if block not in later]
        del message.additional_kwargs["tool_calls"][1:]
