import inspect
import json

import llama_index.core.memory
import pytest
from llama_index.core import MockEmbedding
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import (
    BaseMemory,
    ChatMemoryBuffer,
    ChatSummaryMemoryBuffer,
    Memory,
    SimpleComposableMemory,
    VectorMemory,
)
from llama_index.core.tools import FunctionTool, QueryEngineTool
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent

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


def make(kind, writer, tools=None, **options):
    llm = Shannon(base_url=writer.base_url)
    tools = tools or ShannonToolSpec(**options).to_tool_list()
    # With a vector memory, the system prompt is all that the first step sends.
    settings = {"tools": tools, "llm": llm, "system_prompt": "Be brief."}
    if kind is AgentWorkflow:
        return AgentWorkflow([FunctionAgent(**settings)])
    return kind(**settings)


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


def vector_memory():
    return VectorMemory.from_defaults(embed_model=MockEmbedding(embed_dim=2))


MEMORIES = {
    "Memory": Memory.from_defaults,
    "ChatMemoryBuffer": ChatMemoryBuffer.from_defaults,
    "ChatSummaryMemoryBuffer": ChatSummaryMemoryBuffer.from_defaults,
    "SimpleComposableMemory": lambda: SimpleComposableMemory.from_defaults(None, [vector_memory()]),
    "VectorMemory": vector_memory,
}


async def remembered(memory):
    return [message.role.value for message in await memory.aget(input=BEES)]


def test_every_memory_class_is_tested():
    classes = dict(inspect.getmembers(llama_index.core.memory, inspect.isclass))
    memories = {name for name, each in classes.items() if issubclass(each, BaseMemory)}
    assert memories == {"BaseMemory", *MEMORIES}


@pytest.mark.parametrize("kind", [FunctionAgent, ReActAgent, AgentWorkflow])
@pytest.mark.parametrize("name", MEMORIES)
async def test_a_search_leaves_in_the_users_memory_what_a_plain_tool_does(writer, kind, name):
    plain, searched = MEMORIES[name](), MEMORIES[name]()
    tool = FunctionTool.from_defaults(lambda query: "They dance.", "search_web")
    script(kind, writer, [BEES], "They dance [1].")
    await make(kind, writer, tools=[tool]).run(BEES, memory=plain)

    script(kind, writer, [BEES], "They dance [1].")
    answer = await answer_from_run(make(kind, writer).run(BEES, memory=searched))

    assert pages(answer) == ["waggle-dance.md"]
    assert "assistant" in await remembered(plain)
    assert await remembered(searched) == await remembered(plain)


@pytest.mark.parametrize("name", MEMORIES)
async def test_a_number_in_any_memory_never_names_a_new_page(writer, name):
    memory = MEMORIES[name]()
    await memory.aput_messages([ChatMessage(QUESTION), ChatMessage("It is old [1].", role="assistant")])
    script(FunctionAgent, writer, [BEES], "It is old [1]. They dance [2].")
    answer = await answer_from_run(make(FunctionAgent, writer).run(BEES, memory=memory))
    assert (pages(answer), answer.unresolved_numbers) == (["waggle-dance.md"], [1])


async def confirm(ctx: Context) -> str:
    """Ask the user."""
    reply = await ctx.wait_for_event(HumanResponseEvent, InputRequiredEvent(), waiter_id="confirm")
    return reply.response


async def pause_and_resume(writer, tools, call):
    """Make `call`, pause at a question to the user, and go on from the stored `Context`."""
    writer.script(Reply(tool_calls=[call]), Reply(tool_calls=[{"name": "confirm", "arguments": {}}]))
    writer.script(Reply("They dance."))
    agent = make(FunctionAgent, writer, tools=[*tools, confirm])
    memory = Memory.from_defaults()
    run = agent.run(BEES, memory=memory)
    async for event in run.stream_events():
        if isinstance(event, InputRequiredEvent):
            break
    stored = json.dumps(run.ctx.to_dict())
    await run.cancel_run()

    run = agent.run(ctx=Context.from_dict(agent, json.loads(stored)))
    await run.ctx.store.set("memory", memory)
    run.ctx.send_event(HumanResponseEvent(response="Yes."))
    return await answer_from_run(run)


async def test_a_run_that_was_paused_and_restored_knows_its_searches(writer):
    call = {"name": "search_web", "arguments": {"query": BEES}}
    answer = await pause_and_resume(writer, ShannonToolSpec().to_tool_list(), call)
    assert (answer.search_status, answer.sources[0].title) == ("found", "The waggle dance")


async def test_a_run_that_was_paused_and_restored_knows_of_its_query_engine(writer):
    engine = QueryEngineTool.from_defaults(ShannonQueryEngine(), "web")
    with pytest.raises(ValueError, match="'web' is a ShannonQueryEngine"):
        await pause_and_resume(writer, [engine], {"name": "web", "arguments": {"input": BEES}})


async def test_a_search_that_is_returned_directly_keeps_its_sources(emulator, writer):
    [tool] = ShannonToolSpec().to_tool_list()
    tool.metadata.return_direct = True
    script(FunctionAgent, writer, [BEES], "Never asked for.")
    answer = await answer_from_run(make(FunctionAgent, writer, tools=[tool]).run(BEES))
    assert (answer.search_status, pages(answer)[0]) == ("found", "waggle-dance.md")
