"""`ShannonMiddleware`."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Unpack

from langchain.agents.middleware.types import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.messages import ToolMessage
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import ToolException
from langgraph.runtime import Runtime
from langgraph.types import Command

from langchain_shannon.cited_tools import CitedTool
from langchain_shannon.middleware.finished_subagents import admit_finished_subagents
from langchain_shannon.middleware.model_step import ModelStep
from langchain_shannon.middleware.results import limit_message, with_scope_findings
from langchain_shannon.middleware.second_numbering import refuse_second_numbering
from langchain_shannon.middleware.state import CitedState
from langchain_shannon.middleware.steps import end_step, team_for_tools
from langchain_shannon.middleware.thread import Thread
from langchain_shannon.middleware.turns import has_turn_ended
from langchain_shannon.run_client import keep_client
from langchain_shannon.tools import ShannonSearchTool
from shannon_search import Bibliography, ShannonClient
from shannon_search.integration import (
    RunLimitError,
    SearchKwargs,
    ToolScope,
    check_verifier_and_gate,
    current_scope,
)

if TYPE_CHECKING:
    from shannon_search.evidence import Gate, Verifier

_ToolResult = ToolMessage | Command[Any]


class _ThreadTool(ShannonSearchTool):
    """The middleware's own tool."""

    def _bibliography(self, config: RunnableConfig | None) -> Bibliography | None:
        if super()._bibliography(config) is not None:
            raise ValueError("ShannonMiddleware keeps the numbering in the state. Pass no `bibliography`.")
        return None


class ShannonMiddleware(AgentMiddleware[CitedState, Any, Any]):
    """Gives an agent `search_web`, one numbering for each thread, and citations on each final message.

    The numbering is plain data in the agent's state, so it is checkpointed, and one agent can serve many
    users. The agent's model can be any, with its own search off. Agents with this middleware that run
    inside its tools share the numbering, and the `shannon_client` of the run's config.

    The final message lists the sources that it cites, those that its run found, and the thread's ten newest.
    Its status is `"no_sources"` if the run's searches brought nothing and it cites no page. If a call limit
    or a `return_direct` tool ends the run without one, `Bibliography(**state["shannon_bibliography"])` has
    every source, and its `resolve` cites any text. A search that is asked for beside a structured response
    is not made. A summary of the history keeps only the numbers that have had one meaning in the thread.

    Only a finished step is stored. So if a run resumes in another process amid its tools, those that go on do
    not see the searches of those that had finished. Two resumes of one pause at the same time share a limit,
    and so does a turn that skips to the model after one that raised an error.

    Args:
        max_searches_per_run: The most searches by this agent for one user turn. Cache hits are free.
            Past it, the model is told so.
        max_searches_per_team: The same for this agent and everything that runs inside its tools.
        verifier: Checks the final citations against their pages and passages.
        gate: In place of `verifier`: also repairs the citations, and has the model revise what fails. It may
            search again for that. No text is streamed before it has passed.
        handle_tool_error: As on any tool: tell the model of a failed search, instead of raising.
        client: A client to share with others, in place of the connection options.
        **options: The connection options of `shannon_search.ShannonClient`, request options such as
            `max_tokens`, and `include_domains` and `exclude_domains`.

    Example:
        ```python
        from langchain.agents import create_agent
        from langchain_shannon import ChatShannon, answer_from
        from langchain_shannon.middleware import ShannonMiddleware

        agent = create_agent(ChatShannon(), middleware=[ShannonMiddleware(max_searches_per_run=5)])
        state = agent.invoke({"messages": "How do bees dance?"})
        print(answer_from(state["messages"][-1]).to_markdown())
        ```
    """

    state_schema = CitedState

    # For pickles from before these options.
    _team_limit: int | None = None
    _gate: "Gate | None" = None

    def __init__(
        self,
        *,
        max_searches_per_run: int | None = None,
        max_searches_per_team: int | None = None,
        verifier: "Verifier | None" = None,
        gate: "Gate | None" = None,
        handle_tool_error: bool | str | Callable[[ToolException], str] = False,
        client: ShannonClient | None = None,
        **options: Unpack[SearchKwargs],
    ) -> None:
        _check_limit("max_searches_per_run", max_searches_per_run)
        _check_limit("max_searches_per_team", max_searches_per_team)
        if verifier is not None and not (hasattr(verifier, "verify") and hasattr(verifier, "averify")):
            raise ValueError("verifier must be a shannon_search.evidence.Verifier.")
        check_verifier_and_gate(verifier, gate)
        if unknown := sorted(options.keys() - SearchKwargs.__optional_keys__):
            raise ValueError(f"ShannonMiddleware takes no {', '.join(unknown)}.")
        self._limit = max_searches_per_run
        self._team_limit = max_searches_per_team
        self._verifier, self._gate = verifier, gate
        self.tools = [_ThreadTool(client=client, handle_tool_error=handle_tool_error, **options)]

    def before_agent(self, state: CitedState, runtime: Runtime[Any]) -> dict[str, Any] | None:
        """Begin a run, and bring the history into one numbering."""
        thread = Thread(state, is_new_run=True)
        return thread.state_update(thread.read(state["messages"]))

    def before_model(self, state: CitedState, runtime: Runtime[Any]) -> dict[str, Any] | None:
        """Store what the tools have found."""
        last_read = state.get("shannon_run", {}).get("last_read")
        if has_turn_ended(state.get("shannon_finishes", 0), state["messages"], last_read):
            return self.before_agent(state, runtime)
        thread = Thread(state)
        if last_team := end_step(state):
            thread.team.absorb(last_team)
        messages = thread.read(state["messages"])
        thread.note_results(messages)
        return thread.state_update(messages) or None

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        """Send the history with other people's markers disarmed, and put citations on a final reply."""
        refuse_second_numbering(request, _ThreadTool)
        if self._gate:
            return ModelStep(request).write(handler, self._gate)
        reply = ModelStep(request).call(handler)
        if self._verifier and reply.answer:
            return reply.finish(self._verifier.verify(reply.extraction() or reply.answer))
        return reply.finish(None)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        """Like `wrap_model_call`, asynchronously."""
        refuse_second_numbering(request, _ThreadTool)
        if self._gate:
            return await ModelStep(request).awrite(handler, self._gate)
        reply = await ModelStep(request).acall(handler)
        if self._verifier and reply.answer:
            return reply.finish(await self._verifier.averify(reply.extraction() or reply.answer))
        return reply.finish(None)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolResult]
    ) -> _ToolResult:
        """Give the searches and the agents inside a tool the thread's numbering and the run's limits."""
        scope = self._scope_for(request)
        with scope.enter(), admit_finished_subagents(), keep_client(_config_of(request)):
            try:
                result = handler(request)
            except RunLimitError as error:
                result = limit_message(request.tool_call, error)
        return with_scope_findings(result, request.tool_call, scope)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolResult]]
    ) -> _ToolResult:
        """Like `wrap_tool_call`, asynchronously."""
        scope = self._scope_for(request)
        with scope.enter(), admit_finished_subagents(), keep_client(_config_of(request)):
            try:
                result = await handler(request)
            except RunLimitError as error:
                result = limit_message(request.tool_call, error)
        return with_scope_findings(result, request.tool_call, scope)

    def _scope_for(self, request: ToolCallRequest) -> ToolScope:
        config = _config_of(request)
        thread = Thread(
            request.state, team=None if current_scope() else team_for_tools(request.state, config)
        )
        tool = request.tool
        is_own_search = isinstance(tool, _ThreadTool) or (
            isinstance(tool, CitedTool) and not tool.takes_messages
        )
        return ToolScope(thread.team, thread.run.id, is_own_search, self._limit, self._team_limit)


def _config_of(request: ToolCallRequest) -> RunnableConfig:
    return request.runtime.config if request.runtime else ensure_config()


def _check_limit(name: str, limit: int | None) -> None:
    if limit is not None and (type(limit) is not int or limit < 0):
        raise ValueError(f"{name} must be a whole number from 0, not {limit!r}.")
