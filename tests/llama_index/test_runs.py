import json

import pytest
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.tools import QueryEngineTool
from llama_index.core.workflow import Context

from llama_index.llms.shannon import Shannon
from llama_index.query_engine.shannon import ShannonQueryEngine
from llama_index.tools.shannon import ShannonToolSpec, answer_from_run
from shannon_search import Bibliography
from shannon_search.testing import Reply, ShannonEmulator
from tests.replies import CITED, QUESTION, status

BEES = "How do bees dance?"


@pytest.fixture
def writer(emulator):
    with ShannonEmulator() as writer:
        yield writer


def make(kind, writer, **options):
    llm = Shannon(base_url=writer.base_url)
    tools = ShannonToolSpec(**options).to_tool_list()
    if kind is AgentWorkflow:
        return AgentWorkflow([FunctionAgent(tools=tools, llm=llm)])
    return kind(tools=tools, llm=llm)


def script(kind, writer, queries, text):
    if kind is ReActAgent:
        for query in queries:
            writer.script(
                Reply(f"Thought: Hm.\nAction: search_web\nAction Input: {json.dumps({'query': query})}")
            )
        text = f"Thought: I know [2].\nAnswer: {text}"
    elif queries:
        writer.script(
            Reply(tool_calls=[{"name": "search_web", "arguments": {"query": each}} for each in queries])
        )
    writer.script(Reply(text))


def pages(answer):
    return [citation.url.rpartition("/")[2] for citation in answer.citations]


@pytest.mark.parametrize("kind", [FunctionAgent, ReActAgent, AgentWorkflow])
async def test_a_resumed_context_goes_on_with_its_numbering(client, writer, kind):
    bees = len(client.search(QUESTION).sources) + 1
    script(kind, writer, [QUESTION], "It is old [1].")
    agent = make(kind, writer)
    context = Context(agent)
    first = await answer_from_run(agent.run(QUESTION, ctx=context))
    assert (first.text, pages(first), first.search_status) == (
        "It is old [1].",
        ["lisbon-bridge.md"],
        "found",
    )

    script(kind, writer, [BEES], f"They dance [{bees}]. It is old [1]. It is blue [77].")
    agent = make(kind, writer)
    run = agent.run(BEES, ctx=Context.from_dict(agent, json.loads(json.dumps(context.to_dict()))))
    async for _ in run.stream_events():
        pass
    second = await answer_from_run(run)
    assert (pages(second), second.unresolved_numbers) == (["waggle-dance.md", "lisbon-bridge.md"], [77])
    assert f"[{bees}] The waggle dance" in json.dumps(writer.requests[-1].body)


async def test_parallel_searches_get_distinct_numbers_and_runs_share_none(writer):
    agent = make(FunctionAgent, writer)
    script(FunctionAgent, writer, [QUESTION, BEES], "So [1].")
    sources = (await answer_from_run(agent.run("Both."))).sources
    shown = json.dumps(writer.requests[-1].body)
    for title in "The 25 de Abril Bridge", "The waggle dance":
        assert f"[{next(each.number for each in sources if each.title == title)}] {title}" in shown
    script(FunctionAgent, writer, [], "So [1].")
    answer = await answer_from_run(agent.run("Hello."))
    assert (answer.search_status, answer.unresolved_numbers) == ("off", [1])


async def test_the_tools_own_bibliography_wins(client, writer):
    bibliography = Bibliography()
    bees = len(bibliography.add(client.search(QUESTION)).sources) + 1
    script(FunctionAgent, writer, [BEES], f"They dance [{bees}]. It is old [1].")
    answer = await answer_from_run(make(FunctionAgent, writer, bibliography=bibliography).run(BEES))
    assert pages(answer) == ["waggle-dance.md", "lisbon-bridge.md"]
    assert answer.sources == bibliography.resolve(answer.text).sources


async def test_a_number_from_history_without_its_context_never_names_a_new_page(writer):
    script(FunctionAgent, writer, [BEES], "It is old [1]. They dance [2].")
    history = [ChatMessage(QUESTION), ChatMessage("It is old [1].", role="assistant")]
    answer = await answer_from_run(make(FunctionAgent, writer).run(BEES, chat_history=history))
    assert (pages(answer), answer.unresolved_numbers) == (["waggle-dance.md"], [1])


async def test_a_run_whose_search_was_refused_says_so(writer):
    script(FunctionAgent, writer, [BEES], "From memory.")
    run = make(FunctionAgent, writer, max_searches_per_day=0).run(BEES)
    assert (await answer_from_run(run)).search_status == "no_sources"
    assert (await run).tool_calls[0].tool_output.raw_output.limit_reached
    with pytest.raises(TypeError, match="before any await"):
        await answer_from_run(await run)


@pytest.mark.parametrize("kind", [FunctionAgent, ReActAgent])
async def test_a_run_whose_search_failed_says_so(emulator, writer, kind):
    emulator.script(status(500))
    script(kind, writer, [BEES], "From memory.")
    assert (await answer_from_run(make(kind, writer).run(BEES))).search_status == "no_sources"


async def test_markers_of_a_searching_llm_are_not_taken_for_the_tools(emulator, writer):
    writer.script(Reply(tool_calls=[{"name": "search_web", "arguments": {"query": BEES}}]), CITED)
    llm = Shannon(base_url=writer.base_url, web_search=True, on_no_sources="ignore")
    with pytest.raises(ValueError, match="Turn its web_search off"):
        await answer_from_run(FunctionAgent(tools=ShannonToolSpec().to_tool_list(), llm=llm).run(BEES))


async def test_markers_of_a_query_engine_are_not_taken_for_the_tools(emulator, writer):
    writer.script(Reply(tool_calls=[{"name": "web", "arguments": {"input": QUESTION}}]))
    script(FunctionAgent, writer, [BEES], "It is old [1].")
    tools = [*ShannonToolSpec().to_tool_list(), QueryEngineTool.from_defaults(ShannonQueryEngine(), "web")]
    with pytest.raises(ValueError, match="'web' is a ShannonQueryEngine"):
        await answer_from_run(FunctionAgent(tools=tools, llm=Shannon(base_url=writer.base_url)).run(BEES))


@pytest.mark.parametrize("kind", [FunctionAgent, ReActAgent, AgentWorkflow])
async def test_the_tools_own_bibliography_wins_in_a_run_without_a_search(client, writer, kind):
    script(kind, writer, [BEES], "They dance [1].")
    context = Context(earlier := make(kind, writer))
    await earlier.run(BEES, ctx=context)

    bibliography = Bibliography()
    bibliography.add(client.search(QUESTION))
    script(kind, writer, [], "It is old [1].")
    agent = make(kind, writer, bibliography=bibliography)
    run = agent.run("Say it again.", ctx=Context.from_dict(agent, context.to_dict()))
    assert pages(await answer_from_run(run)) == ["lisbon-bridge.md"]
