"""An agent's numbering, kept in its `Context`, and the cited answer of a run."""

from typing import TYPE_CHECKING

from llama_index.core.agent.workflow import AgentOutput, AgentWorkflow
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


async def numbered_in(ctx: Context, result: SearchResult, given: Bibliography | None) -> SearchResult:
    """Return `result` in the run's numbering. That is `given`, if the tool has its own bibliography."""
    if not result.sources and given is None:
        return result
    async with ctx.store.edit_state() as state:  # a lock among parallel calls
        bibliography = given
        if bibliography is None:
            stored = state.get(_KEY)
            bibliography = Bibliography(**stored) if stored else await _after_memory(state.get("memory"))
            result = result_for(result, bibliography)
        state[_KEY] = bibliography.model_dump(mode="json")
    return result


async def _after_memory(memory: "BaseMemory | None") -> Bibliography:
    """A memory that is passed without its `Context` holds markers whose sources are not known."""
    history = await memory.aget_all() if memory else []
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
    run = _run_behind(output) if isinstance(output, AgentOutput) else Run()
    bibliography = _given_to_the_tool(handler)
    if bibliography is None:
        bibliography = Bibliography(**await handler.ctx.store.get(_KEY, default={}))
    return final_answer(str(output), bibliography, run)


def _given_to_the_tool(handler: "WorkflowHandler") -> Bibliography | None:
    """A run without a search leaves no copy in the `Context`, and no public name leads to the agent."""
    workflow = getattr(handler, "_workflow", None)
    for agent in workflow.agents.values() if isinstance(workflow, AgentWorkflow) else [workflow]:
        for tool in getattr(agent, "tools", None) or ():
            spec = getattr(getattr(tool, "real_fn", None), "__self__", None)
            if isinstance(spec, ToolBase) and spec.bibliography is not None:
                return spec.bibliography
    return None


def _run_behind(output: AgentOutput) -> Run:
    if output.response.additional_kwargs.get("search_status", "off") != "off":
        raise ValueError(f"{_TWO_NUMBERINGS} the agent's LLM searched too. Turn its web_search off.")
    run = Run()
    for call in output.tool_calls:
        run.has_asked |= call.tool_name == TOOL_NAME  # also if the search failed
        result = getattr(getattr(call, "tool_output", None), "raw_output", None)
        if isinstance(result, Answer):
            run.note(result)
        elif isinstance(metadata := getattr(result, "metadata", None), dict) and "search_status" in metadata:
            raise ValueError(
                f"{_TWO_NUMBERINGS} the tool {call.tool_name!r} is a ShannonQueryEngine, which numbers its "
                "sources from 1. Give the agent ShannonToolSpec in its place."
            )
    return run
