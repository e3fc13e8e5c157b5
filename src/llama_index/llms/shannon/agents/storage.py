"""A thread's ledger, kept as plain data in the agent's `Context`."""

import inspect

from llama_index.core.agent.workflow import AgentWorkflow, BaseWorkflowAgent
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context

from shannon_search import Bibliography
from shannon_search.integration import Ledger, ToolBase

_BIBLIOGRAPHY = "shannon_bibliography"
_RECORDS = "shannon_ledger"


async def load_ledger(ctx: Context, given: Bibliography | None = None) -> Ledger:
    """Return the ledger. A bibliography that the user gave to a tool takes the place of the stored one."""
    given = _find_given_bibliography(ctx) or given  # of several, always the same one
    bibliography = given or Bibliography(**await ctx.store.get(_BIBLIOGRAPHY, default=None) or {})
    return Ledger(bibliography, await ctx.store.get(_RECORDS, default=None), is_given=given is not None)


# Both use `store.set`. `edit_state` commits a copy of the whole state, so the agent would go on writing to
# a copy of the user's memory.
async def save_ledger(ctx: Context, ledger: Ledger) -> None:
    """Store the numbering and the records."""
    await ctx.store.set(_BIBLIOGRAPHY, ledger.bibliography.model_dump(mode="json"))
    await save_records(ctx, ledger)


async def save_records(ctx: Context, ledger: Ledger) -> None:
    """Store what has been learned of the markers, and leave the numbering as it is."""
    await ctx.store.set(_RECORDS, ledger.dump_records())


def list_agents(ctx: Context) -> list[BaseWorkflowAgent]:
    """Return the agents that take turns in this `Context`."""
    workflow = ctx._face._workflow  # no public name leads to the agent
    agents = workflow.agents.values() if isinstance(workflow, AgentWorkflow) else [workflow]
    return [agent for agent in agents if isinstance(agent, BaseWorkflowAgent)]


def _find_given_bibliography(ctx: Context) -> Bibliography | None:
    for tool in (tool for agent in list_agents(ctx) for tool in agent.tools or ()):
        if isinstance(tool, FunctionTool) and inspect.ismethod(tool.real_fn):
            spec = tool.real_fn.__self__
            if isinstance(spec, ToolBase) and spec.bibliography is not None:
                return spec.bibliography
    return None
