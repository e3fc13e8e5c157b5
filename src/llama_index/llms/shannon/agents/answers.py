"""The cited answer of an agent's run."""

from typing import TYPE_CHECKING

from llama_index.core.agent.workflow import AgentOutput, ToolCallResult
from llama_index.core.workflow import Context

from llama_index.llms.shannon.agents.calls import SEARCH_WAS_ASKED
from llama_index.llms.shannon.agents.storage import load_ledger, save_records
from llama_index.llms.shannon.agents.transcript import find_unlisted_pages, read_thread
from shannon_search import Answer
from shannon_search.integration import TOOL_NAME, Ledger, Run, warn_the_caller

if TYPE_CHECKING:
    from workflows.handler import WorkflowHandler

_TWO_NUMBERINGS = "The answer's markers could name the wrong pages, since"


async def answer_from_run(handler: "WorkflowHandler") -> Answer:
    """Wait for an agent's run, and return its final answer with citations.

    The sources are those of `search_web` and `cited_tool`; a private one has its `text`. A number that
    another tool's own markers have used stays in `unresolved_numbers`, with a warning. The answer lists
    the sources that it cites, those that its run found, and the thread's ten newest. If a history comes
    without its `Context`, the numbers in it stay unresolved.

    Args:
        handler: What `agent.run` returned. Its events may have been streamed already.

    Raises:
        ValueError: The agent's LLM has searched, or one of our query engines is a tool without `cited_tool`.
            Each numbers its sources from 1, so nobody can tell which page a marker means.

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
    ledger = await load_ledger(handler.ctx)
    if not isinstance(output, AgentOutput):
        return cite_reply(str(output), Run(), ledger)
    before = ledger.dump_records()
    await read_thread(handler.ctx, ledger, output)
    if ledger.dump_records() != before:
        await save_records(handler.ctx, ledger)
    return cite_reply(str(output), await summarize_searches(handler.ctx, ledger, output), ledger)


def cite_reply(text: str, run: Run, ledger: Ledger, shown: list[str] | None = None) -> Answer:
    """Return a run's last reply with its citations, and warn of those that foreign markers have cost."""
    answer = ledger.cite(text, run, shown)
    if ambiguous := [f"[{each}]" for each in answer.unresolved_numbers if each in ledger.foreign_numbers]:
        warn_the_caller(
            f"The answer's {', '.join(ambiguous)} cannot be linked, since a tool has shown the model such "
            "markers in a numbering of its own. Give the agent each retriever and subagent through "
            "cited_tool, remove footnote markers from the results of other tools, and pass a thread's "
            "Context along with its memory.",
            UserWarning,
        )
    return answer


async def summarize_searches(ctx: Context, ledger: Ledger, output: AgentOutput) -> Run:
    """Return what the run's tools have asked for and found."""
    if output.response.additional_kwargs.get("search_status", "off") != "off":
        raise ValueError(f"{_TWO_NUMBERINGS} the agent's LLM searched too. Turn its web_search off.")
    run = Run(has_asked=any(map(_is_search, output.tool_calls)))
    run.note_sources(await find_unlisted_pages(ctx, ledger, output))
    for call in output.tool_calls:
        # A run that a `return_direct` tool ends keeps that tool's output alone.
        match call.tool_output.raw_output if isinstance(call, ToolCallResult) else output.raw:
            case Answer() as result:
                _note_result(result, run)
            case {"search_status": _, "sources": _, "text": _} as fields:  # from a restored `Context`
                _note_result(Answer.model_validate(fields), run)
            case object(metadata={"search_status": _}) | {"metadata": {"search_status": _}}:
                raise ValueError(
                    f"{_TWO_NUMBERINGS} the tool {call.tool_name!r} is a ShannonQueryEngine or a "
                    "CitedQueryEngine, which numbers its sources from 1. Give the engine to cited_tool."
                )
    return run


def _is_search(call: object) -> bool:
    """Whether the call is known to have asked the web even if it has no result."""
    error = call.tool_output.exception if isinstance(call, ToolCallResult) else None
    return getattr(call, "tool_name", "") == TOOL_NAME or SEARCH_WAS_ASKED in getattr(error, "__notes__", ())


def _note_result(result: Answer, run: Run) -> None:
    run.has_asked = run.has_asked or result.search_status != "off"
    run.note_sources(source.number for source in result.sources)
