"""`cited_tool`."""

from dataclasses import dataclass
from typing import cast

from llama_index.core.agent.workflow import AgentOutput, AgentWorkflow, BaseWorkflowAgent
from llama_index.core.async_utils import asyncio_run
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.schema import NodeWithScore, QueryBundle
from llama_index.core.tools import FunctionTool, ToolMetadata
from llama_index.core.workflow import Context, InputRequiredEvent
from workflows.handler import WorkflowHandler

from llama_index.llms.shannon.agents.answers import cite_reply, summarize_searches
from llama_index.llms.shannon.agents.calls import AgentCall, Progress, lend_ledger, open_call
from llama_index.llms.shannon.agents.stopping import stop_run
from llama_index.llms.shannon.agents.transcript import list_shown_texts, read_event
from llama_index.llms.shannon.responses import answer_from
from llama_index.llms.shannon.searches import listen_for_searches
from llama_index.llms.shannon.sources import passages_from
from llama_index.query_engine.shannon import CitedQueryEngine, ShannonQueryEngine
from llama_index.query_engine.shannon.cited import aretrieve_from
from shannon_search import Answer, Bibliography, SearchLimitError, Source
from shannon_search.integration import (
    SearchInput,
    SearchResult,
    check_tool_naming,
    disarm_markers,
    passages_result,
    report_limit,
    report_result,
    result_for,
    search_status_of,
)

_Agent = BaseWorkflowAgent | AgentWorkflow
_Engine = ShannonQueryEngine | CitedQueryEngine
_Target = BaseRetriever | _Agent | _Engine


def cited_tool(retriever_or_agent: _Target, *, name: str, description: str) -> FunctionTool:
    """Return a tool whose sources share one numbering with the rest of an agent, for `answer_from_run`.

    The tool output's `raw_output` is an `Answer`. Outside an agent, each call numbers its sources from 1.

    Args:
        retriever_or_agent: Any retriever, whose passages the model is shown after their markers. Or an
            agent, an `AgentWorkflow`, a `CitedQueryEngine` or a `ShannonQueryEngine`, whose answer the model
            is shown. An agent starts afresh at each call, and can cite only what it is shown in that call.
        name: The tool's name.
        description: Tells the model when to call the tool. It passes one `query`.

    Example:
        ```python
        from llama_index.core.agent.workflow import FunctionAgent
        from llama_index.llms.shannon import Shannon
        from llama_index.tools.shannon import ShannonToolSpec, cited_tool

        researcher = FunctionAgent(tools=ShannonToolSpec().to_tool_list(), llm=Shannon())
        tool = cited_tool(researcher, name="research", description="Have one question researched.")
        supervisor = FunctionAgent(tools=[tool], llm=Shannon())
        ```
    """
    if not isinstance(retriever_or_agent, _Target):
        raise TypeError(
            "cited_tool takes a retriever, an agent, a CitedQueryEngine or a ShannonQueryEngine, not "
            f"{type(retriever_or_agent).__name__}. For an index, call as_retriever()."
        )
    check_tool_naming(name, description)
    functions = _Functions(retriever_or_agent)
    metadata = ToolMetadata(description, name, SearchInput)
    return FunctionTool(functions.call, metadata, functions.acall, partial_params={"ctx": None})


@dataclass
class _Functions:
    """The tool's two forms. An agent passes its context only for this exact annotation, and calls `acall`."""

    target: _Target

    def call(self, query: str, *, ctx: Context) -> Answer:
        target, query = self.target, SearchInput(query=query).query
        if isinstance(target, _Agent):
            return cast(Answer, asyncio_run(self.acall(query, ctx=cast(Context, None))))
        queries: list[str] = []
        try:
            with listen_for_searches(queries.append):
                if isinstance(target, BaseRetriever):
                    return _show_nodes(target.retrieve(query), Bibliography(), has_asked=bool(queries))
                response = target.query(query)
                whole = response.get_response() if isinstance(response, StreamingResponse) else response
                return _show_response(target, whole, Bibliography())
        except SearchLimitError as error:
            return report_limit(error)

    async def acall(self, query: str, *, ctx: Context) -> Answer:
        query = SearchInput(query=query).query
        async with open_call(ctx) as call:
            try:
                return call.finish(await _ask(self.target, query, call))
            except SearchLimitError as error:
                return report_limit(error)


async def _ask(target: _Target, query: str, call: AgentCall) -> SearchResult:
    if isinstance(target, _Agent):
        return await _delegate(target, query, call)
    if isinstance(target, BaseRetriever):
        nodes = await aretrieve_from(target, QueryBundle(query))
        return _show_nodes(nodes, call.ledger.bibliography, has_asked=call.has_asked)
    response = await target.aquery(query)
    whole = await response.get_response() if isinstance(response, AsyncStreamingResponse) else response
    return _show_response(target, whole, call.ledger.bibliography)


def _show_nodes(nodes: list[NodeWithScore], bibliography: Bibliography, *, has_asked: bool) -> SearchResult:
    result = passages_result(passages_from(nodes), bibliography)
    return _with_findings(result, result.sources, has_asked=has_asked)


def _show_response(engine: _Engine, response: RESPONSE_TYPE, bibliography: Bibliography) -> SearchResult:
    assert isinstance(response, Response)
    show = result_for if isinstance(engine, ShannonQueryEngine) else _show_report
    return show(answer_from(response), bibliography)


async def _delegate(agent: _Agent, query: str, call: AgentCall) -> SearchResult:
    handler = agent.run(user_msg=query)
    output, shown = await _follow_subagent(handler, call)
    run = await summarize_searches(handler.ctx, call.ledger, output)
    answer = cite_reply(str(output), run, call.ledger, shown)
    result = _show_report(answer, call.ledger.bibliography)
    found = [source for source in answer.sources if source.cited or source.number in run.found]
    return _with_findings(result, found, has_asked=run.has_asked)


async def _follow_subagent(handler: WorkflowHandler, call: AgentCall) -> tuple[AgentOutput, list[str]]:
    """Return the subagent's output, and the texts that it was shown.

    Its events are read as they come, since a parallel subagent may read its notes before it ends.
    """
    shown: list[str] = []
    with lend_ledger(call.ledger, handler.ctx):
        try:
            async for event in handler.stream_events(expose_internal=True):
                if isinstance(event, InputRequiredEvent):
                    raise RuntimeError("An agent inside cited_tool cannot wait for a person's input.")
                if isinstance(event, Progress):
                    call.report(event)
                read_event(event, call.ledger)
                shown += list_shown_texts(event)
            output: AgentOutput = await handler
        except BaseException:
            await stop_run(handler)
            raise
    return output, shown


def _show_report(answer: Answer, bibliography: Bibliography) -> SearchResult:
    if not answer.citations:  # otherwise numbering the answer disarms the markers that name no source
        answer = answer.model_copy(update={"text": disarm_markers(answer.text)})
    return report_result(answer, bibliography)


def _with_findings(result: SearchResult, sources: list[Source], *, has_asked: bool) -> SearchResult:
    """Return the result with all that its call has found, and a status that speaks of the web alone."""
    status = search_status_of(sources)
    status = "no_sources" if has_asked and status == "off" else status
    return result.model_copy(update={"sources": sources, "search_status": status})
