"""`ShannonMiddleware`."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack
from uuid import uuid4

from langchain.agents.middleware.types import AgentMiddleware, ModelRequest, ModelResponse, ToolCallRequest
from langchain_core.callbacks import Callbacks
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import ToolException
from langgraph.runtime import Runtime
from langgraph.types import Command

from langchain_shannon.messages import with_citations, without_citations
from langchain_shannon.middleware.second_numbering import refuse_searched, refuse_second_numbering
from langchain_shannon.middleware.thread import (
    CitedState,
    Thread,
    as_search_result,
    with_answer,
)
from langchain_shannon.middleware.turns import has_turn_ended
from langchain_shannon.tools import ShannonSearchTool
from shannon_search import Answer, Bibliography, ShannonClient
from shannon_search.integration import (
    TOOL_NAME,
    Run,
    RunBudget,
    Searcher,
    SearchKwargs,
    budget_of,
    end_step,
    for_text,
)

if TYPE_CHECKING:
    from shannon_search.evidence import Verifier

_ToolResult = ToolMessage | Command[Any]

_TOO_LATE = "No search was made, since the final answer came in the same reply."


class _ThreadTool(ShannonSearchTool):
    """The middleware's tool. Each call gets a copy, with its thread's numbering and its run's budget."""

    _thread: Thread | None = None
    _budget: RunBudget | None = None

    def _bibliography(self, config: RunnableConfig | None) -> Bibliography | None:
        if super()._bibliography(config) is not None:
            raise ValueError("ShannonMiddleware keeps the numbering in the state. Pass no `bibliography`.")
        return self._thread.bibliography if self._thread else None

    def _searcher(self, callbacks: Callbacks) -> Searcher:
        return replace(super()._searcher(callbacks), budget=self._budget)


class ShannonMiddleware(AgentMiddleware[CitedState, Any, Any]):
    """Gives an agent `search_web`, one numbering for each thread, and citations on each final message.

    The numbering is plain data in the agent's state, so it is checkpointed, and one agent can serve many
    users. The agent's model can be any, with its own search off.

    Args:
        max_searches_per_run: The most searches for one user turn. Cache hits are free. Past it, the
            model is told so.
        verifier: Checks the final citations against their pages.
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

    def __init__(
        self,
        *,
        max_searches_per_run: int | None = None,
        verifier: "Verifier | None" = None,
        handle_tool_error: bool | str | Callable[[ToolException], str] = False,
        client: ShannonClient | None = None,
        **options: Unpack[SearchKwargs],
    ) -> None:
        if max_searches_per_run is not None and (
            type(max_searches_per_run) is not int or max_searches_per_run < 0
        ):
            raise ValueError(
                f"max_searches_per_run must be a whole number from 0, not {max_searches_per_run!r}."
            )
        if verifier is not None and not (hasattr(verifier, "verify") and hasattr(verifier, "averify")):
            raise ValueError("verifier must be a shannon_search.evidence.Verifier.")
        if unknown := sorted(options.keys() - SearchKwargs.__optional_keys__):
            raise ValueError(f"ShannonMiddleware takes no {', '.join(unknown)}.")
        self._limit = max_searches_per_run
        self._verifier = verifier
        self.tools = [_ThreadTool(client=client, handle_tool_error=handle_tool_error, **options)]

    def before_agent(self, state: CitedState, runtime: Runtime[Any]) -> dict[str, Any] | None:
        """Begin a run."""
        thread = Thread(state)
        earlier = thread.take_in(state["messages"])
        thread.run = Run(id=uuid4().hex)
        return thread.state_update() | ({"messages": earlier} if earlier else {})

    def before_model(self, state: CitedState, runtime: Runtime[Any]) -> dict[str, Any] | None:
        """Bring the new search results into the thread's numbering."""
        if has_turn_ended(state.get("shannon_finishes", 0), state["messages"]):
            return self.before_agent(state, runtime)
        thread = Thread(state)
        results = thread.take_in(state["messages"])
        thread.run.id = thread.run.id or uuid4().hex  # for a thread that was under way without the middleware
        end_step(thread.run)
        return thread.state_update() | ({"messages": results} if results else {}) or None

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        """Send the history as it was written, and put citations on a final reply."""
        response = handler(_prepare_request(request))
        answer = _read_final_answer(request, response)
        if answer and self._verifier:
            answer = self._verifier.verify(answer)
        return _add_answer(response, answer) if answer else response

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ModelResponse[Any]:
        """Like `wrap_model_call`, asynchronously."""
        response = await handler(_prepare_request(request))
        answer = _read_final_answer(request, response)
        if answer and self._verifier:
            answer = await self._verifier.averify(answer)
        return _add_answer(response, answer) if answer else response

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _ToolResult]
    ) -> _ToolResult:
        """Give a search its thread's numbering and its run's budget."""
        return as_search_result(handler(self._bind_to_thread(request)))

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_ToolResult]]
    ) -> _ToolResult:
        """Like `wrap_tool_call`, asynchronously."""
        return as_search_result(await handler(self._bind_to_thread(request)))

    def _bind_to_thread(self, request: ToolCallRequest) -> ToolCallRequest:
        if not isinstance(request.tool, _ThreadTool):
            return request
        tool = request.tool.model_copy()
        tool._thread = Thread(request.state)
        tool._budget = self._budget_for(tool._thread)
        return request.override(tool=tool)

    def _budget_for(self, thread: Thread) -> RunBudget | None:
        if self._limit is None:
            return None
        return budget_of(thread.run, self._limit) if thread.run.id else RunBudget(self._limit, 0)


def _prepare_request(request: ModelRequest[Any]) -> ModelRequest[Any]:
    refuse_second_numbering(request, _ThreadTool)
    return request.override(
        messages=[
            without_citations(each) if isinstance(each, AIMessage) else each for each in request.messages
        ]
    )


def _read_final_answer(request: ModelRequest[Any], response: ModelResponse[Any]) -> Answer | None:
    """Return the reply with its citations, unless the agent has further steps to take."""
    reply, *results = response.result
    if not isinstance(reply, AIMessage):
        return None
    refuse_searched(reply)
    if not reply.tool_calls:
        return Thread(request.state).answer(str(reply.text))
    if response.structured_response is None:
        return None
    answered = {each.tool_call_id for each in results if isinstance(each, ToolMessage)}
    data = next((call["args"] for call in reply.tool_calls if call["id"] in answered), {})
    return Thread(request.state).answer(json.dumps(data, ensure_ascii=False, default=str))


def _add_answer(response: ModelResponse[Any], answer: Answer) -> ModelResponse[Any]:
    """Put the answer on the reply. Structured output comes as a call and its result; both get the sources."""
    reply, *results = response.result
    assert isinstance(reply, AIMessage)
    # The agent ends after this reply, so nobody would read a search that it asks for. A call that has a
    # result is not run, and the answer stays the last message.
    declined = [
        ToolMessage(_TOO_LATE, name=TOOL_NAME, tool_call_id=call["id"])
        for call in reply.tool_calls
        if call["name"] == TOOL_NAME
    ]
    reply = with_citations(reply, answer if reply.text == answer.text else for_text(answer, str(reply.text)))
    results = [with_answer(each, answer) if isinstance(each, ToolMessage) else each for each in results]
    return replace(response, result=[reply, *declined, *results])
