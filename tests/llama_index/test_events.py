import asyncio
import gc
from contextlib import aclosing

import anyio
import openai
import pytest
from llama_index.core import SummaryIndex
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent
from llama_index.core.llms import ChatMessage, MockLLM
from llama_index.core.schema import TextNode
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent

from llama_index.llms.shannon import Shannon, acited_events, answer_from
from llama_index.query_engine.shannon import CitedQueryEngine, ShannonQueryEngine
from llama_index.retrievers.shannon import ShannonRetriever
from llama_index.tools.shannon import cited_tool
from shannon_search import IncompleteReplyError
from shannon_search.evidence import Verifier
from shannon_search.frontends import ai_sdk
from shannon_search.testing import RawReply, Reply
from tests.events import check, kinds, leave_at_the_first_text, of_type, text_of
from tests.llama_index.teams import (
    KINDS,
    Handbook,
    Thread,
    cited_facts,
    delegate,
    facts_of,
    make_team,
    respond,
    search,
)
from tests.replies import (
    CITED,
    QUESTION,
    TEXT,
    EndlessStream,
    GatedStream,
    chunk,
    collected,
    eventually,
    sse,
    status,
)


@pytest.fixture(autouse=True)
def _copier(emulator):
    emulator.responder = respond


async def now(value):
    return value


SEARCHES = {
    "astream_chat": lambda: Shannon(web_search=True).astream_chat([ChatMessage(QUESTION)]),
    "astream_complete": lambda: Shannon().astream_complete(QUESTION, web_search=True),
    "stream_chat": lambda: now(Shannon(web_search=True).stream_chat([ChatMessage(QUESTION)])),
    "stream_complete": lambda: now(Shannon(web_search=True).stream_complete(QUESTION)),
    "aquery": lambda: ShannonQueryEngine(streaming=True).aquery(QUESTION),
    "query": lambda: now(ShannonQueryEngine(streaming=True).query(QUESTION)),
}
STREAMS = SEARCHES | {
    "cited aquery": lambda: CitedQueryEngine(Handbook(), Shannon(), streaming=True).aquery(QUESTION),
    "cited query": lambda: now(CitedQueryEngine(Handbook(), Shannon(), streaming=True).query(QUESTION)),
    "agent": lambda: now(make_team().run(QUESTION)),
}


def stream_of(body):
    return RawReply(body, headers={"Content-Type": "text/event-stream"})


def call_of(name, query):
    return {"name": name, "arguments": {"query": query}}


def after_last_step(events):
    return events[max((n + 1 for n, each in enumerate(events) if each.type == "step"), default=0) :]


@pytest.mark.parametrize("name", SEARCHES)
async def test_a_search_has_its_citations_at_the_end(emulator, name):
    emulator.script(CITED)
    events = await collected(acited_events(await SEARCHES[name]()))
    answer = check(events)
    assert kinds(events) == "search text source citation answer"
    assert (events[0].query, answer.text, len(answer.citations)) == (QUESTION, TEXT, 3)


@pytest.mark.parametrize("name", STREAMS)
async def test_text_comes_before_the_reply_has_ended(emulator, name):
    emulator.script(stream_of(gate := GatedStream()))
    texts = []
    async with aclosing(acited_events(await STREAMS[name]())) as events:
        async for event in events:
            if event.type == "text":
                texts.append(event.text)
                gate.first_word_seen.set()
            if len(texts) == 2:
                break
    assert texts == ["Old", " [1]."]


@pytest.mark.parametrize("name", STREAMS)
async def test_closing_the_iterator_closes_the_connection(emulator, name):
    emulator.script(stream_of(endless := EndlessStream()))
    stream = await STREAMS[name]()
    gc.disable()
    try:
        async with aclosing(acited_events(stream)) as events:
            while (await anext(events)).type != "text":
                pass
        assert await asyncio.to_thread(endless.hung_up.wait, 30)
    finally:
        gc.enable()


@pytest.mark.parametrize("name", STREAMS)
async def test_a_reader_that_is_cancelled_again_and_again_hangs_up(emulator, name):
    emulator.script(stream_of(endless := EndlessStream()))
    await leave_at_the_first_text(acited_events(await STREAMS[name]()))
    assert await asyncio.to_thread(endless.hung_up.wait, 30)


@pytest.mark.parametrize("name", STREAMS)
async def test_an_error_is_raised_after_the_events_before_it(emulator, name):
    emulator.script(stream_of(sse(chunk({"content": "It is"}))))
    events = []

    async def read():
        async for event in acited_events(await STREAMS[name]()):
            events.append(event)

    with pytest.raises(IncompleteReplyError):
        await read()
    assert text_of(events) == "It is"


async def test_what_does_not_search_gives_text_alone():
    engine = SummaryIndex([TextNode(text="Tea [1].")]).as_query_engine(llm=MockLLM(), streaming=True)
    for stream in Shannon().stream_complete("Hi."), MockLLM().stream_complete("So [1]."), engine.query("Hi."):
        events = await collected(acited_events(stream))
        assert (kinds(events), check(events).search_status) == ("text answer", "off")


async def test_a_cited_engine_cites_as_it_writes_and_ends_with_its_verdicts(emulator):
    web = ShannonRetriever(cited_only=True)
    response = await CitedQueryEngine([Handbook(), web], Shannon(), streaming=True).aquery("a")
    events = await collected(acited_events(response))
    assert kinds(events).startswith("search source text citation text")
    assert cited_facts(check(events)) == cited_facts(answer_from(response)) == {"book-a", *facts_of("a")}

    engine = CitedQueryEngine(Handbook(), Shannon(), streaming=True, verifier=Verifier())
    events = await collected(acited_events(await engine.aquery("a")))
    assert (events[0].type, check(events).citations[0].verdict) == ("source", "supported")


@pytest.mark.parametrize("kind", KINDS)
async def test_an_agent_cites_as_it_writes_and_its_subagents_show_no_text(kind):
    run = Thread(make_team(kind, FunctionAgent, ReActAgent)).run(
        [search("a"), delegate([delegate([search("b")]), ["handbook", "c"]])]
    )
    events = await collected(acited_events(run))
    assert cited_facts(check(events)) == {*facts_of("a", "b"), "book-c"}
    assert sorted(event.query for event in of_type(events, "search")) == ["a", "b"]
    assert text_of(events).count("Fact b-2") == 1
    first_word = next(n for n, each in enumerate(events) if each.type == "text" and "Fact" in each.text)
    assert len(of_type(events[:first_word], "source")) == 7
    assert "citation text citation text" in kinds(after_last_step(events))
    assert len(of_type(events, "step")) == (3 if kind is ReActAgent else 0)


async def test_text_beside_a_tool_call_is_a_step_and_a_slow_reader_sees_the_same(emulator):
    emulator.script(Reply("Let me look.", tool_calls=[call_of("search_web", "a")]))
    run = make_team().run("Tell me.")
    await run
    events = await collected(acited_events(run))
    assert kinds(events).startswith("text step search source text citation text")
    assert (cited_facts(check(events)), len(of_type(events, "step"))) == (facts_of("a"), 1)


@pytest.mark.parametrize("size", [1, 3, 99])
@pytest.mark.parametrize(
    ("reply", "steps"),
    [("Thought: See [3].\nAnswer: \n It is [2], so.\n\nYes. \n", 1), ("It is [2], so. ", 0)],
)
async def test_a_react_agents_thought_is_a_step_wherever_its_text_is_cut(emulator, reply, steps, size):
    thread = Thread(make_team(ReActAgent))
    await thread.ask([search("a")])
    pieces = [chunk({"content": reply[n : n + size]}) for n in range(0, len(reply), size)]
    emulator.script(stream_of(sse(*pieces, chunk({}, "stop"), "[DONE]")))
    events = await collected(acited_events(thread.run()))
    assert [citation.number for citation in check(events).citations] == [2]
    assert len(of_type(events, "step")) == steps


async def test_an_earlier_turns_source_comes_just_before_its_first_citation():
    thread = Thread(make_team())
    await thread.ask([search("a")])
    thread.restart()
    events = await collected(acited_events(thread.run()))
    assert cited_facts(check(events)) == facts_of("a")
    assert kinds(events) == "text source citation text source citation answer"


@pytest.mark.parametrize("kind", KINDS)
async def test_a_number_that_a_footnote_also_used_is_never_cited(kind):
    with pytest.warns(UserWarning, match="cited_tool"):
        events = await collected(
            acited_events(Thread(make_team(kind)).run([search("a")], [["encyclopedia", "x"]]))
        )
    assert cited_facts(check(events)) == {"a-3"}
    assert [event.number for event in of_type(events, "citation")] == [3]


async def test_an_agent_that_does_not_stream_gives_its_text_at_once():
    agent = make_team()
    agent.streaming = False
    events = await collected(acited_events(Thread(agent).run([search("a")])))
    assert (kinds(events), cited_facts(check(events))) == (
        "search source text citation answer",
        facts_of("a"),
    )


async def test_a_retriever_that_searches_in_a_thread_shows_its_search():
    class Wrapper(Handbook):
        def _retrieve(self, query_bundle):
            return ShannonRetriever().retrieve(query_bundle)

    thread = Thread(make_team(tools=[cited_tool(Wrapper(), name="look", description="Look.")]))
    assert kinds(await collected(acited_events(thread.run([["look", "a"]])))).startswith("search source text")


async def test_closing_stops_a_subagent_in_its_search(emulator):
    endless, has_started = EndlessStream(), asyncio.Event()
    loop = asyncio.get_running_loop()

    def hang(request):
        if not request.body.get("web_search"):
            return respond(request)
        loop.call_soon_threadsafe(has_started.set)
        return stream_of(endless)

    emulator.responder = hang
    run = Thread(make_team(*KINDS)).run([delegate([delegate([search("a")])])])
    async with aclosing(acited_events(run)) as events:
        assert (await anext(events)).query == "a"
        await has_started.wait()
    assert run.is_done()
    assert await asyncio.to_thread(endless.hung_up.wait, 30)
    assert len(emulator.requests) == 4


async def test_closing_before_the_first_event_stops_the_run(emulator):
    run = Thread(make_team()).run([search("a")])
    await acited_events(run).aclose()
    assert run.is_done()
    assert [request for request in emulator.requests if request.body.get("web_search")] == []


async def test_closing_unread_events_in_a_cancelled_scope_hangs_up(emulator):
    emulator.script(stream_of(endless := EndlessStream()))
    events = acited_events(make_team().run(QUESTION))
    await asyncio.to_thread(eventually, lambda: emulator.requests)
    with anyio.CancelScope() as scope:
        scope.cancel()
        await events.aclose()
    assert await asyncio.to_thread(endless.hung_up.wait, 30)


async def test_a_subagents_tool_in_a_cancelled_scope_hangs_up(emulator):
    emulator.script(stream_of(endless := EndlessStream()))
    tool = cited_tool(make_team(), name="ask", description="Ask.")
    async with anyio.create_task_group() as group:
        group.start_soon(lambda: tool.acall(query=QUESTION, ctx=Context(make_team())))
        await asyncio.to_thread(eventually, lambda: emulator.requests)
        group.cancel_scope.cancel()
    assert await asyncio.to_thread(endless.hung_up.wait, 30)


async def test_an_iterator_that_is_dropped_stops_the_run(emulator):
    emulator.script(stream_of(endless := EndlessStream()))
    run = make_team().run(QUESTION)
    async for _ in acited_events(run):
        break
    assert await asyncio.to_thread(endless.hung_up.wait, 30)


async def test_cancelling_the_reader_stops_the_run(emulator):
    emulator.script(stream_of(endless := EndlessStream()))
    run, has_text = make_team().run(QUESTION), asyncio.Event()

    async def read():
        async for _ in acited_events(run):
            has_text.set()

    reader = asyncio.create_task(read())
    await has_text.wait()
    reader.cancel()
    assert await asyncio.to_thread(endless.hung_up.wait, 30)
    assert (reader.cancelled(), run.is_done()) == (True, True)


async def test_an_agents_error_keeps_its_type(emulator):
    emulator.script(status(400))
    with pytest.raises(openai.BadRequestError):
        await collected(acited_events(make_team().run(QUESTION)))


async def test_a_run_that_waits_for_a_person_ends_its_stream_and_can_go_on():
    async def confirm(ctx: Context, query: str) -> str:
        return (await ctx.wait_for_event(HumanResponseEvent, InputRequiredEvent())).response

    run = Thread(make_team(tools=[FunctionTool.from_defaults(confirm)])).run([search("a")], [["confirm", ""]])
    async with aclosing(acited_events(run)) as events:
        assert check(await collected(events)).finish_reason == "interrupt"
    run.ctx.send_event(HumanResponseEvent(response="Yes."))
    assert cited_facts(check(await collected(acited_events(run)))) == facts_of("a")


async def test_a_front_end_gets_an_agents_sources_and_no_private_text():
    run = Thread(make_team()).run([search("a"), ["handbook", "b"]])
    sent = "".join(map(str, await collected(ai_sdk.aencode(acited_events(run)))))
    assert (sent.count("source-url"), sent.count("source-document")) == (3, 1)
    assert "rumour-b holds [1]" not in sent


async def test_anything_else_is_refused_clearly():
    with pytest.raises(TypeError, match="streaming=True"):
        acited_events(await ShannonQueryEngine().aquery("a"))
    unawaited = Shannon().astream_complete("Hi.")
    with pytest.raises(TypeError, match="awaiting"):
        acited_events(unawaited)
    unawaited.close()
    with pytest.raises(TypeError, match="pass the whole"):
        await collected(acited_events(ShannonQueryEngine(streaming=True).query("a").response_gen))
