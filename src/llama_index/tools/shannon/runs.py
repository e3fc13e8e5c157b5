"""An agent's numbering, kept in its `Context`, and the cited answer of a run."""

import asyncio
import inspect
from contextlib import suppress
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from llama_index.core.agent.workflow import AgentOutput, AgentWorkflow, BaseWorkflowAgent, ToolCallResult
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context

from shannon_search import Answer, Bibliography
from shannon_search.integration import (
    TOOL_NAME,
    Run,
    SearchResult,
    ToolBase,
    bibliography_after,
    final_answer,
    result_for,
)

if TYPE_CHECKING:
    from llama_index.core.memory import BaseMemory
    from workflows.handler import WorkflowHandler

_KEY = "shannon_bibliography"
_TWO_NUMBERINGS = "The answer's markers could name the wrong pages, since"

# Parallel calls take turns at the numbering. The store's own lock, `edit_state`, will not do: it commits a
# copy of the whole state, so the agent would go on writing to a copy of the user's memory.
_LOCKS: WeakValueDictionary[asyncio.AbstractEventLoop, asyncio.Lock] = WeakValueDictionary()


async def number_in_context(ctx: Context, result: SearchResult, given: Bibliography | None) -> SearchResult:
    """Return `result` in the run's numbering. That is `given`, if the tool has its own bibliography."""
    if given is not None:
        await ctx.store.set(_KEY, given.model_dump(mode="json"))
        return result
    if not result.sources:
        return result
    initial = await ctx.store.get(_KEY, default=None) or (await _bibliography_after_memory(ctx)).model_dump()
    async with _LOCKS.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
        bibliography = Bibliography(**await ctx.store.get(_KEY, default=None) or initial)
        result = result_for(result, bibliography)
        await ctx.store.set(_KEY, bibliography.model_dump(mode="json"))
    return result


async def _bibliography_after_memory(ctx: Context) -> Bibliography:
    """Reserve the numbers in a memory that came without its `Context`, since their sources are unknown."""
    memory: BaseMemory | None = await ctx.store.get("memory", default=None)
    if memory is None:
        return Bibliography()
    history = await memory.aget(input=await ctx.store.get("user_msg_str", default=None))
    with suppress(ValueError):  # a vector memory gives only the messages that match an input
        history = [*history, *await memory.aget_all()]
    return bibliography_after(
        Answer.from_text(each.content or "", []) for each in history if each.role != "user"
    )


async def answer_from_run(handler: "WorkflowHandler") -> Answer:
    """Wait for an agent's run, and return its final answer with the citations of `search_web`.

    Args:
        handler: What `agent.run` returned. Its events may have been streamed already.

    Raises:
        ValueError: The agent's LLM or a `ShannonQueryEngine` among its tools has searched. Each numbers
            its sources from 1, so nobody can tell which page a marker means.

    Example:
        ```python
        from llama_index.core.agent.workflow import FunctionAgent
        from llama_index.llms.shannon import Shannon
        from llama_index.tools.shannon import ShannonToolSpec, answer_from_run

        agent = FunctionAgent(tools=ShannonToolSpec().to_tool_list(), llm=Shannon())
        answer = await answer_from_run(agent.run("How do bees dance?"))
        print(answer.to_markdown())
        ```
    """
    if not hasattr(handler, "ctx"):
        raise TypeError(f"Pass what agent.run() returns, before any await, not {type(handler).__name__}.")
    output: object = await handler
    run = _summarize_searches(output) if isinstance(output, AgentOutput) else Run()
    bibliography = _find_given_bibliography(handler)
    if bibliography is None:
        bibliography = Bibliography(**await handler.ctx.store.get(_KEY, default={}))
    return final_answer(str(output), bibliography, run)


def _find_given_bibliography(handler: "WorkflowHandler") -> Bibliography | None:
    """Find the tool's own bibliography. A run without a search leaves no copy of it in the `Context`."""
    workflow = handler._workflow  # no public name leads to the agent
    agents = workflow.agents.values() if isinstance(workflow, AgentWorkflow) else [workflow]
    tools = [tool for agent in agents if isinstance(agent, BaseWorkflowAgent) for tool in agent.tools or ()]
    for tool in tools:
        if isinstance(tool, FunctionTool) and inspect.ismethod(tool.real_fn):
            spec = tool.real_fn.__self__
            if isinstance(spec, ToolBase) and spec.bibliography is not None:
                return spec.bibliography
    return None


def _summarize_searches(output: AgentOutput) -> Run:
    if output.response.additional_kwargs.get("search_status", "off") != "off":
        raise ValueError(f"{_TWO_NUMBERINGS} the agent's LLM searched too. Turn its web_search off.")
    run = Run(has_asked=any(call.tool_name == TOOL_NAME for call in output.tool_calls))
    for call in output.tool_calls:
        # A run that a `return_direct` tool ends keeps that tool's output alone.
        result = call.tool_output.raw_output if isinstance(call, ToolCallResult) else output.raw
        match result:
            case Answer():
                run.note(result)
            case {"search_status": _, "sources": _, "text": _}:  # a restored `Context` holds it as a dict
                run.note(Answer.model_validate(result))
            case object(metadata={"search_status": _}) | {"metadata": {"search_status": _}}:
                raise ValueError(
                    f"{_TWO_NUMBERINGS} the tool {call.tool_name!r} is a ShannonQueryEngine, which numbers "
                    "its sources from 1. Give the agent ShannonToolSpec in its place."
                )
    return run
