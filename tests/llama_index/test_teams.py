"""Subagents and other people's markers."""

import asyncio
import json

import pytest
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.llms import MockLLM
from llama_index.core.memory import ChatSummaryMemoryBuffer
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import (
    Context,
    HumanResponseEvent,
    InputRequiredEvent,
    StartEvent,
    StopEvent,
    Workflow,
    step,
)

from llama_index.llms.shannon import Shannon
from llama_index.tools.shannon import ShannonToolSpec, answer_from_run, cited_tool
from shannon_search import Bibliography, SearchTool
from shannon_search.testing import Reply
from tests.llama_index.teams import (
    KINDS,
    READ_NOTES,
    WRITE_NOTE,
    Thread,
    cited_facts,
    delegate,
    encyclopedia,
    facts_of,
    make_team,
    note_tools,
    plan,
    respond,
    search,
)
from tests.replies import CITED, DATA

pytestmark = pytest.mark.filterwarnings("error:The answer's")
LOOK_UP = ["encyclopedia", "x"]


@pytest.fixture(autouse=True)
def _copier(emulator):
    emulator.responder = respond


def warns_of_lost_links():
    return pytest.warns(UserWarning, match="cited_tool")


@pytest.mark.parametrize("kind", KINDS)
async def test_subagents_at_any_depth_and_in_parallel_share_one_numbering(kind):
    deep = delegate([delegate([search("c"), ["handbook", "d"]]), search("e")])
    answer = await Thread(make_team(FunctionAgent, kind, kind)).ask(
        [search("a"), delegate([search("b")]), deep]
    )
    assert cited_facts(answer) == {*facts_of(*"abce"), "book-d"}
    assert [source.number for source in answer.sources] == list(range(1, 14))
    assert [source.text[:12] for source in answer.sources if source.text] == ["Fact book-d "]
    assert answer.search_status == "found"


async def test_runs_side_by_side_share_nothing():
    agent = make_team(FunctionAgent, FunctionAgent)
    answers = await asyncio.gather(*(Thread(agent).ask([delegate([search(each)])]) for each in "ab"))
    assert [cited_facts(each) for each in answers] == [facts_of("a"), facts_of("b")]
    assert [len(each.sources) for each in answers] == [3, 3]


async def test_a_given_bibliography_numbers_the_whole_team_and_goes_on_without_a_context():
    bibliography = Bibliography()
    subagent = make_team(bibliography=Bibliography())
    tool = cited_tool(subagent, name="cited", description="Ask.")
    thread = Thread(make_team(tools=[tool], bibliography=bibliography))
    await thread.ask([search("a")])
    thread.context = Context(thread.agent)
    answer = await thread.ask([["handbook", "b"]], [delegate([search("c")])])
    assert cited_facts(answer) == {*facts_of("a", "c"), "book-b"}
    assert answer.citations == bibliography.resolve(answer.text).citations


async def test_a_plain_tool_may_search_with_the_given_bibliography():
    bibliography = Bibliography()
    tool = FunctionTool.from_defaults(SearchTool(bibliography=bibliography).search_web, "plain")
    answer = await Thread(make_team(tools=[tool], bibliography=bibliography)).ask(
        [search("a"), ["plain", "b"]]
    )
    assert cited_facts(answer) == facts_of("a", "b")


@pytest.mark.parametrize("kind", KINDS)
async def test_a_number_that_a_footnote_also_used_stays_unresolved_for_good(kind):
    thread = Thread(make_team(kind))
    with warns_of_lost_links():
        first = await thread.ask([search("a")], [LOOK_UP])
    thread.trim()
    thread.restart()
    with warns_of_lost_links():
        second = await thread.ask([search("b")])
    assert (cited_facts(first), cited_facts(second)) == ({"a-3"}, {"a-3", *facts_of("b")})
    assert first.unresolved_numbers == second.unresolved_numbers == [1, 2, 5]
    assert cited_facts(second.compact()) == cited_facts(second)


@pytest.mark.parametrize("kind", KINDS)
async def test_new_sources_are_numbered_above_the_footnotes_so_far(kind):
    with warns_of_lost_links():
        assert cited_facts(await Thread(make_team(kind)).ask([LOOK_UP], [search("a")])) == facts_of("a")


@pytest.mark.parametrize("kind", KINDS)
async def test_footnotes_and_notes_are_told_apart_in_a_turn_whose_answer_was_not_read(kind):
    thread = Thread(make_team(kind))
    await thread.run([search("a")], [LOOK_UP], [WRITE_NOTE])
    with warns_of_lost_links():
        assert cited_facts(await thread.ask([READ_NOTES])) == {"a-3"}


async def test_footnotes_count_even_if_the_memory_has_summarized_them_away():
    thread = Thread(make_team())
    thread.memory = ChatSummaryMemoryBuffer.from_defaults(llm=MockLLM(), token_limit=70)
    with warns_of_lost_links():
        assert cited_facts(await thread.ask([search("a")], [LOOK_UP])) == {"a-3"}


@pytest.mark.parametrize("kind", [FunctionAgent, ReActAgent])
async def test_footnotes_that_are_returned_directly_link_to_nothing(kind):
    tool = FunctionTool.from_defaults(encyclopedia, "direct", return_direct=True)
    with warns_of_lost_links():
        assert (
            await Thread(make_team(kind, tools=[tool])).ask([search("a")], [["direct", "x"]])
        ).citations == []


async def test_a_subagent_that_is_wrapped_by_hand_gives_no_wrong_link():
    thread = Thread(make_team(FunctionAgent, FunctionAgent))
    with warns_of_lost_links():
        answer = await thread.ask([search("a")], [delegate([search("b")], to="by_hand")])
    assert (answer.citations, answer.unresolved_numbers) == ([], [2, 3])


async def test_a_search_whose_numbers_are_all_lost_has_still_found_its_pages():
    tool = FunctionTool.from_defaults(lambda query: "Fact rumour holds [1][2][3].", "footnotes")
    with warns_of_lost_links():
        answer = await Thread(make_team(tools=[tool])).ask([search("a")], [["footnotes", ""]])
    assert (answer.sources, answer.search_status) == ([], "found")


@pytest.mark.parametrize("result", [{"ids": [2, 3]}, '{"ids": [2, 3]}', "x = rows[2]", "`rows[2]`", [2, 3]])
async def test_data_and_code_hold_no_markers(result):
    tool = FunctionTool.from_defaults(lambda query: result, "data")
    assert cited_facts(await Thread(make_team(tools=[tool])).ask([search("a")], [["data", ""]])) == facts_of(
        "a"
    )


@pytest.mark.parametrize("kind", KINDS)
async def test_notes_keep_their_citations_after_a_restart_without_any_history(kind):
    thread = Thread(make_team(kind, kind))
    await thread.ask([search("a")], [WRITE_NOTE], [delegate([["handbook", "b"]], [WRITE_NOTE])])
    thread.restart(thread.dump() | {"history": []})
    assert cited_facts(await thread.ask([READ_NOTES])) == {*facts_of("a"), "book-b"}


async def test_a_subagent_reads_the_notes_of_its_parent_and_of_a_sibling_that_still_runs():
    notes, written, read = [], asyncio.Event(), asyncio.Event()

    async def meet(query: str) -> str:
        if query != "wait":
            (written if query == "written" else read).set()
        await (read if query == "written" else written).wait()
        return "Met."

    subagent = make_team(notes=notes, tools=[meet])
    thread = Thread(make_team(notes=notes, tools=[cited_tool(subagent, name="cited", description="Ask.")]))
    writer = delegate([search("b")], [WRITE_NOTE], [["meet", "written"]])
    reader = delegate([["meet", "wait"]], [READ_NOTES], [["meet", "read"]])
    assert cited_facts(await thread.ask([search("a")], [WRITE_NOTE, writer, reader])) == facts_of("a", "b")


async def test_a_handoff_may_quote_citations(emulator):
    reason = {"to_agent": "writer", "reason": "Fact a-2 holds [2]."}
    first = FunctionAgent("finder", "Finds.", tools=ShannonToolSpec().to_tool_list(), llm=Shannon())
    second = FunctionAgent("writer", "Writes.", tools=note_tools([]), llm=Shannon())
    thread = Thread(AgentWorkflow([first, second], root_agent="finder"))
    await thread.ask([search("a")])
    emulator.script(Reply(tool_calls=[{"name": "handoff", "arguments": reason}]))
    assert cited_facts(await thread.ask()) == facts_of("a")
    assert "reason: Fact a-2 holds [2]" in str(emulator.requests[-1].body)


async def test_a_subagent_whose_search_was_refused_says_so(emulator):
    tool = cited_tool(make_team(max_searches_per_day=0), name="cited", description="Ask.")
    answer = await Thread(make_team(tools=[tool])).ask([delegate([search("a")])])
    assert answer.search_status == "no_sources"
    assert "returned no sources" in emulator.requests[-1].body["messages"][-1]["content"]


async def test_a_number_that_a_subagent_invents_costs_no_link(emulator):
    thread = Thread(make_team(FunctionAgent, FunctionAgent))
    emulator.script(Reply(tool_calls=[{"name": "cited", "arguments": {"query": "Guess."}}]))
    emulator.script(Reply("Fact guess holds [2]."))
    await thread.ask()
    answer = await thread.ask([search("a")])
    assert (cited_facts(answer), answer.text[:22]) == (facts_of("a"), "Fact guess holds [2?].")


async def test_a_subagent_that_waits_for_a_person_is_an_error_and_does_not_hang():
    async def confirm(ctx: Context, query: str) -> str:
        return str(await ctx.wait_for_event(HumanResponseEvent, InputRequiredEvent()))

    tool = cited_tool(make_team(tools=[confirm]), name="cited", description="Ask.")
    with pytest.raises(RuntimeError, match="cannot wait for a person"):
        await tool.acall(query=plan([["confirm", ""]]))


async def test_a_run_that_is_paused_and_restored_keeps_its_numbers_passages_and_footnotes():
    async def confirm(ctx: Context, query: str) -> str:
        return (await ctx.wait_for_event(HumanResponseEvent, InputRequiredEvent(), "confirm")).response

    thread = Thread(make_team(FunctionAgent, FunctionAgent, tools=[confirm]))
    before = [[search("a")], [delegate([["handbook", "b"]])], [LOOK_UP]]
    run = thread.run(*before, [["confirm", ""]], [delegate([search("c")])])
    async for event in run.stream_events():
        if isinstance(event, InputRequiredEvent):
            break
    stored = thread.dump()
    await run.cancel_run()

    thread.restart(stored)
    run = thread.agent.run(ctx=thread.context)
    await run.ctx.store.set("memory", thread.memory)
    run.ctx.send_event(HumanResponseEvent(response="Yes."))
    with warns_of_lost_links():
        answer = await answer_from_run(run)
    assert cited_facts(answer) == {"a-3", "book-b", *facts_of("c")}
    assert [source.text[:12] for source in answer.sources if source.text] == ["Fact book-b "]


async def test_a_subagents_report_that_is_returned_directly_keeps_its_citations():
    tool = cited_tool(make_team(), name="cited", description="Ask.")
    tool.metadata.return_direct = True
    answer = await Thread(make_team(tools=[tool])).ask(
        [search("a")], [delegate([search("b"), ["handbook", "c"]])]
    )
    assert cited_facts(answer) == {*facts_of("b"), "book-c"}


async def test_a_users_stream_has_only_the_frameworks_events():
    run = Thread(make_team(FunctionAgent, FunctionAgent)).run([search("a"), delegate([search("b")])])
    assert [event async for event in run.stream_events() if "shannon" in type(event).__module__] == []
    assert cited_facts(await answer_from_run(run)) == facts_of("a", "b")


def open_sample(name, kind):
    thread = Thread(make_team(kind))
    thread.restart(json.loads((DATA / "stored" / name).read_text("utf-8")))
    return thread


@pytest.mark.parametrize(
    ("name", "kind"),
    [("llama-index-thread-1.json", FunctionAgent), ("llama-index-react-thread-1.json", ReActAgent)],
)
async def test_a_thread_that_was_stored_without_a_ledger_goes_on(name, kind):
    assert cited_facts(await open_sample(name, kind).ask([search("c")])) == facts_of(*"abc")


async def test_a_stored_thread_keeps_its_passages_and_its_foreign_numbers():
    with warns_of_lost_links():
        answer = await open_sample("llama-index-thread-2.json", FunctionAgent).ask([search("c")])
    assert cited_facts(answer) == {"a-3", "book-b", *facts_of("c")}
    assert [source.text[:12] for source in answer.sources if source.text] == ["Fact book-b "]


@pytest.mark.parametrize("shape", [lambda text: text, lambda text: {"answer": text}, json.dumps])
async def test_a_tool_that_wraps_ours_may_pass_on_a_part_of_its_result(shape):
    [inner] = ShannonToolSpec().to_tool_list()

    async def brief(ctx: Context, query: str) -> object:
        return shape((await inner.acall(query=query, ctx=ctx)).raw_output.text)

    answer = await Thread(make_team(tools=[brief])).ask([search("a")], [["brief", "b"]])
    assert cited_facts(answer) == facts_of("a", "b")


@pytest.mark.parametrize("kind", KINDS)
async def test_notes_that_are_returned_directly_keep_their_citations(kind):
    notes = []
    tool = FunctionTool.from_defaults(lambda query: f"# Report\n\n{notes[0]}", "publish", return_direct=True)
    thread = Thread(make_team(kind, notes=notes, tools=[tool]))
    assert cited_facts(await thread.ask([search("a")], [WRITE_NOTE], [["publish", ""]])) == facts_of("a")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_subagent", [False, True])
async def test_a_run_that_another_tool_ends_directly_has_still_found_its_pages(kind, is_subagent):
    agent = make_team(
        kind, tools=[FunctionTool.from_defaults(lambda query: "Sent.", "send", return_direct=True)]
    )
    steps = [search("a")], [["send", ""]]
    if is_subagent:
        agent, steps = (
            make_team(tools=[cited_tool(agent, name="cited", description="Ask.")]),
            [[delegate(*steps)]],
        )
    answer = await Thread(agent).ask(*steps)
    assert (answer.search_status, len(answer.sources)) == ("found", 3)


@pytest.mark.parametrize("shape", [lambda note: {"note": note}, lambda note: [note], json.dumps])
@pytest.mark.parametrize(
    "note", ["It's brewed at 75\u00a0°C [2-3].", "## 发现\n\n- **蜜蜂**跳舞【2】，茶很好[2, 3]。"]
)
async def test_a_note_that_comes_back_as_data_keeps_its_citations(shape, note):
    tool = FunctionTool.from_defaults(lambda query: shape(note), "data")
    answer = await Thread(make_team(tools=[tool])).ask([search("a")], [["write_note", note]], [["data", ""]])
    assert cited_facts(answer) == facts_of("a")


async def test_a_workflow_of_ones_own_may_keep_anything_under_an_agents_names():
    [tool] = ShannonToolSpec().to_tool_list()

    class Research(Workflow):
        @step
        async def research(self, ctx: Context, event: StartEvent) -> StopEvent:
            for name in "memory", "scratchpad":
                await ctx.store.set(name, ["A note."])
            return StopEvent(
                " ".join([(await tool.acall(query=each, ctx=ctx)).raw_output.text for each in "ab"])
            )

    assert cited_facts(await answer_from_run(Research().run())) == facts_of("a", "b")


@pytest.mark.parametrize(
    ("task", "report"), [("Bees?", "Bees sing [1?]."), ("Is [1] true?", "Bees sing [1].")]
)
async def test_a_subagent_cites_only_sources_that_it_was_shown(emulator, task, report):
    def calling(name, query):
        return Reply(tool_calls=[{"name": name, "arguments": {"query": query}}])

    research = cited_tool(FunctionAgent(llm=Shannon()), name="research", description="Research.")
    supervisor = FunctionAgent(tools=[*ShannonToolSpec().to_tool_list(), research], llm=Shannon())
    emulator.script(calling("search_web", "Tea?"), CITED, calling("research", task))
    emulator.script(Reply("Bees sing [1]."), Reply("Done."))
    await answer_from_run(supervisor.run("Hello"))
    assert emulator.requests[-1].body["messages"][-1]["content"].partition("\n")[0] == report
