"""Reading what an agent's model wrote and was shown into its ledger, in the order in which it happened."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from llama_index.core.agent.workflow import AgentInput, AgentOutput, ToolCallResult
from llama_index.core.base.llms.types import ChatMessage, ToolCallBlock
from llama_index.core.memory import BaseMemory
from llama_index.core.workflow import Context

from llama_index.llms.shannon.agents.storage import list_agents
from shannon_search import Answer
from shannon_search.integration import Ledger, may_hold_markers

# A ReAct agent stores a whole run as one message, with these lines for each tool call.
_REACT_CALL = re.compile(
    r"^Action Input: ([^\n]*)\nObservation: (.*?)(?=\nThought: |\Z)", re.DOTALL | re.MULTILINE
)


async def read_thread(ctx: Context, ledger: Ledger, output: AgentOutput | None = None) -> None:
    """Read the earlier turns and the present run. `output` is that run's, if it has ended."""
    earlier, messages = await _split_history(ctx)
    _read_messages(earlier, ledger)
    # The run's own list of calls is whole even where the memory has dropped or summarized them.
    for call in output.tool_calls if output else await ctx.store.get("current_tool_calls", default=[]):
        if isinstance(call, ToolCallResult):
            _read_call(call.tool_kwargs, call.tool_output.content, ledger)
    if output and _was_returned_directly(output):  # that result is stored as if the model had written it
        _read_messages((each for each in messages if each.content != str(output)), ledger)
        ledger.read_result(str(output), _find_strings([call.tool_kwargs for call in output.tool_calls]))
    else:
        _read_messages(messages, ledger)


async def find_unlisted_pages(ctx: Context, ledger: Ledger, output: AgentOutput) -> set[int]:
    """Return the pages that a run has found, if a `return_direct` tool has left them out of its output."""
    _, messages = await _split_history(ctx) if _was_returned_directly(output) else ([], [])
    return ledger.find_listed_pages("\n".join(each.content or "" for each in messages))


def read_event(event: object, ledger: Ledger) -> None:
    """Read one event of a run's stream."""
    if isinstance(event, AgentOutput):
        ledger.read_reply(_find_strings([str(event), *(call.tool_kwargs for call in event.tool_calls)]))
    elif isinstance(event, ToolCallResult):
        _read_call(event.tool_kwargs, event.tool_output.content, ledger)


def list_shown_texts(event: object) -> list[str]:
    """Return what an event of a run's stream shows its model."""
    if isinstance(event, AgentInput):
        return [message.content or "" for message in event.input]
    return [event.tool_output.content] if isinstance(event, ToolCallResult) else []


async def find_numbers_in_memory(ctx: Context) -> list[int]:
    """Return the numbers of all markers that the model may be sent from its memory."""
    memory = await ctx.store.get("memory", default=None)
    if not isinstance(memory, BaseMemory):
        return []
    recalled = await memory.aget(input=await ctx.store.get("user_msg_str", default=None))
    texts = [each.content or "" for each in (*recalled, *await _list_history(ctx)) if each.role != "user"]
    return [number for text in texts for number in Answer.from_text(text, []).unresolved_numbers]


def _was_returned_directly(output: AgentOutput) -> bool:
    return not all(isinstance(call, ToolCallResult) for call in output.tool_calls)


async def _split_history(ctx: Context) -> tuple[list[ChatMessage], list[ChatMessage]]:
    """Return the messages of the earlier turns, and those of the present run."""
    history = await _list_history(ctx)
    start = max((position for position, each in enumerate(history) if each.role == "user"), default=0)
    # A workflow that is no agent may keep anything under this name.
    scratchpad = await ctx.store.get("scratchpad", default=[]) if list_agents(ctx) else []
    return history[:start], [*history[start:], *scratchpad]


async def _list_history(ctx: Context) -> list[ChatMessage]:
    memory = await ctx.store.get("memory", default=None)
    with suppress(ValueError):  # a vector memory gives only the messages that match an input
        return await memory.aget_all() if isinstance(memory, BaseMemory) else []
    return []


def _read_messages(messages: Iterable[ChatMessage], ledger: Ledger) -> None:
    arguments: dict[str | None, object] = {}
    for message in messages:
        if message.role in ("tool", "function"):
            _read_call(
                arguments.get(message.additional_kwargs.get("tool_call_id")), message.content or "", ledger
            )
        elif message.role == "assistant":
            _read_assistant_text(message.content or "", ledger)
            for block in message.blocks:
                if isinstance(block, ToolCallBlock):
                    arguments[block.tool_call_id] = _parse_arguments(block.tool_kwargs)
                    ledger.read_reply(_find_strings(arguments[block.tool_call_id]))


def _read_call(arguments: object, result: str, ledger: Ledger) -> None:
    ledger.read_reply(_find_strings(arguments))
    ledger.read_result(result, _find_strings(arguments))


def _read_assistant_text(text: str, ledger: Ledger) -> None:
    position = 0
    for call in _REACT_CALL.finditer(text):
        ledger.read_reply([text[position : call.start()]])
        _read_call(_parse_arguments(call[1]), call[2], ledger)
        position = call.end()
    ledger.read_reply([text[position:]])


def _parse_arguments(arguments: object) -> object:
    """A message may hold a call's arguments as data, as JSON, or as Python prints them."""
    if isinstance(arguments, str) and may_hold_markers(arguments):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError):
                return parse(arguments)
    return arguments


def _find_strings(data: object) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, Mapping | Sequence):
        for each in data.values() if isinstance(data, Mapping) else data:
            yield from _find_strings(each)
