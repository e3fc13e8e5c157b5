"""Subagents, handoffs, fan-outs and other tools' markers."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware, before_model, wrap_tool_call
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolRuntime
from langgraph.types import Command, Send, interrupt

from langchain_shannon import ChatShannon, ShannonCallbackHandler, ShannonSearchTool, answer_from, cited_tool
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search import SearchTool, ShannonClient
from shannon_search.testing import Reply
from tests.langchain.teams import (
    ALL_FACTS,
    Copier,
    answer_searches,
    call,
    check_one_numbering,
    cited_facts,
    copy_facts,
    delegate,
    facts_of,
    make_team,
    plan,
    search,
)
from tests.langchain.test_middleware import Scripted, calling
from tests.replies import DATA, status

THREAD = {"configurable": {"thread_id": "one"}}
WRITE_NOTE, READ_NOTES = call("write_note", ALL_FACTS), call("read_notes")


@pytest.fixture(autouse=True)
def _topics(emulator):
    answer_searches(emulator)


def cited(state):
    return cited_facts(state["messages"][-1])


def results(state):
    return [each for each in state["messages"] if isinstance(each, ToolMessage)]


def resume_all(state):
    return Command(resume={each.id: "Yes." for each in state["__interrupt__"]})


@before_model
def forget(state, runtime):
    start = max(n for n, each in enumerate(state["messages"]) if each.type == "human")
    return {"messages": [RemoveMessage(each.id) for each in state["messages"][:start]]}


@pytest.mark.parametrize("to", ["delegate", "cited"])
def test_subagents_share_the_numbering_at_any_depth_and_in_parallel(run, to):
    deep = delegate(
        [search("c"), delegate([search("d")], to=to), delegate([search("e"), search("a")], to=to)], to=to
    )
    state = run(make_team(2), plan([search("a")], [delegate([search("b")], to=to), deep, search("f")]))
    assert cited(state) == facts_of(*"abcdef")
    assert len(state["shannon_bibliography"]["sources"]) == 18
    assert cited_facts(results(state)[1]) == facts_of("b")
    check_one_numbering(state)


def test_the_notes_of_parallel_subagents_are_right_for_their_parent():
    @wrap_tool_call
    def withhold_reports(request, handler):
        result = handler(request)
        is_report = request.tool_call["name"] == "delegate"
        return ToolMessage("See the notes.", tool_call_id=result.tool_call_id) if is_report else result

    workers = [delegate([search(topic)], [WRITE_NOTE]) for topic in "abc"]
    state = make_team(middleware=[withhold_reports]).invoke({"messages": plan(workers, [READ_NOTES])})
    assert cited(state) == facts_of(*"abc")


def test_an_agents_own_notes_outlive_its_history_and_its_process(run, tmp_path):
    program = f"""
from tests.langchain.test_teams import *
notes = []
with SqliteSaver.from_conn_string({str(tmp_path / "threads.db")!r}) as saver:
    agent = make_team(0, notes=notes, checkpointer=saver, middleware=[forget])
    agent.invoke({{"messages": plan([search("a")], [WRITE_NOTE])}}, THREAD)
    agent.invoke({{"messages": plan([search("b")])}}, THREAD)
print(json.dumps(notes))
"""
    notes = json.loads(subprocess.check_output([sys.executable, "-c", program], cwd=DATA.parents[1]))
    with SqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
        agent = make_team(0, notes=notes, checkpointer=saver, middleware=[forget])
        state = agent.invoke({"messages": plan([READ_NOTES, call("encyclopedia", "x")])}, THREAD)
    assert cited(state) == facts_of("a")


def test_a_final_answer_that_a_tool_returns_later_is_still_ours(run):
    notes = []
    agent = make_team(0, notes=notes)
    state = run(agent, plan([call("handbook", "tea")]))
    notes.append(state["messages"][-1].text)
    assert cited(agent.invoke({**state, "messages": plan([READ_NOTES])})) == {"book-tea"}


@pytest.mark.parametrize("order", [1, -1])
def test_another_tools_markers_link_to_nothing_and_its_message_stays(run, order):
    state = run(make_team(0), plan(*[[search("a")], [call("encyclopedia", "x")]][::order]))
    assert cited(state) == facts_of("a")
    assert "Fact rumour-x-2 holds [2?]." in state["messages"][-1].text
    [stored] = [each for each in results(state) if each.name == "encyclopedia"]
    assert ("holds [2]." in stored.text, stored.artifact, stored.response_metadata) == (True, None, {})


@pytest.mark.parametrize(
    "content",
    [
        '{"ids": [2], "grid": [[1, 2], [3]]}',
        "```python\nprint(rows[2])\n```",
        "first = rows[2]\nprint(first[3])",
        [{"type": "image", "url": "https://a.example/[2].png"}],
    ],
)
def test_another_tools_code_and_data_reach_the_model_as_they_are(run, content):
    @tool
    def other(query: str):
        """Return it."""
        return content

    model = Copier()
    run(make_team(0, tools=[other], model=model), plan([search("a")], [call("other")]))
    assert model.seen[-1][-1].content == content


def test_a_result_with_both_kinds_of_marker_keeps_ours_alone(run):
    @tool
    def mixed(query: str) -> list:
        """Ask a subagent, and add a rumour."""
        report = make_team(0).invoke({"messages": plan([search("a")])})["messages"][-1].text
        return [{"type": "text", "text": f"Fact rumour holds [2]. Report: {report}"}]

    state = run(make_team(0, tools=[mixed]), plan([call("mixed")]))
    assert cited(state) == facts_of("a")


@pytest.mark.parametrize(
    "ask",
    [
        lambda topic: ShannonSearchTool().invoke(topic),
        lambda topic: SearchTool().search_web(topic),
    ],
)
def test_a_tool_that_passes_on_a_search_result_keeps_its_citations(run, ask):
    @tool
    def wrapped(query: str) -> str:
        """Search."""
        return ask(query)

    state = run(make_team(0, tools=[wrapped]), plan([search("a"), call("wrapped", "b")]))
    assert cited(state) == facts_of("a", "b")


def test_a_subagent_that_lost_the_context_is_disarmed_unless_it_returns_its_state(emulator):
    def ask_in_a_bare_thread(topic):
        with ThreadPoolExecutor() as pool:
            return pool.submit(make_team(0).invoke, {"messages": plan([search(topic)])}).result()

    @tool
    def text_only(query: str) -> str:
        """Ask."""
        return ask_in_a_bare_thread(query)["messages"][-1].text

    @tool
    def with_state(query: str, runtime: ToolRuntime) -> Command:
        """Ask."""
        state = ask_in_a_bare_thread(query)
        report = ToolMessage(state["messages"][-1].text, tool_call_id=runtime.tool_call_id)
        return Command(update={**state, "messages": [report]})

    calls = [call("text_only", "b"), call("with_state", "c"), call("with_state", "d"), search("e")]
    state = make_team(0, tools=[text_only, with_state]).invoke({"messages": plan([search("a")], calls)})
    assert cited(state) == facts_of(*"acde")


def test_an_invented_number_never_comes_to_name_a_page(run):
    class Inventor(Copier):
        def _generate(self, messages, *args, **kwargs):
            if len(messages) > 1:
                return super()._generate(messages)
            return ChatResult(generations=[ChatGeneration(message=AIMessage("Fact rumour holds [2]."))])

    agent = make_team(0, model=Inventor(), checkpointer=InMemorySaver())
    run(agent, "Hello.", THREAD)
    assert cited(run(agent, plan([search("a")]), THREAD)) == facts_of("a")


def test_a_summary_keeps_our_markers_but_not_a_number_that_another_tool_used(run):
    class Summarizer(Copier):
        def _generate(self, messages, *args, **kwargs):
            summary = copy_facts(messages).replace("Fact a-3 holds", "So: Fact a-3 holds")
            return ChatResult(generations=[ChatGeneration(message=AIMessage(summary))])

    summarize = SummarizationMiddleware(Summarizer(), trigger=("messages", 6), keep=("messages", 1))
    agent = make_team(0, middleware=[summarize], checkpointer=InMemorySaver())
    run(agent, plan([search("a"), call("encyclopedia", "x")]), THREAD)
    state = run(agent, plan([search("b")]), THREAD)
    assert "rumour-x-2 holds [2]" in state["messages"][0].text
    assert cited(state) == facts_of("a", "b")


def test_a_users_own_markers_reach_the_model_as_typed(run):
    model = Copier()
    agent = make_team(0, model=model, checkpointer=InMemorySaver())
    run(agent, plan([search("a"), call("encyclopedia", "x")]), THREAD)
    run(agent, "Say more about [2].", THREAD)
    assert model.seen[-1][-1].text == "Say more about [2]."


@tool
def hand_off(query: str, state: Annotated[dict, InjectedState], runtime: ToolRuntime) -> Command:
    """Let the other agent go on, with a new plan."""
    messages = [
        *state["messages"],
        ToolMessage("Done.", tool_call_id=runtime.tool_call_id),
        HumanMessage(query),
    ]
    return Command(goto="second", graph=Command.PARENT, update={"messages": messages})


@pytest.mark.parametrize("schema", [MessagesState, ShannonMiddleware.state_schema])
def test_a_handoff_keeps_the_numbering_and_the_notes(run, schema):
    notes = []
    graph = StateGraph(schema).add_edge(START, "first")
    graph.add_node("first", make_team(notes=notes, tools=[hand_off]))
    graph.add_node("second", make_team(notes=notes, middleware=[forget]))
    graph = graph.compile(InMemorySaver())
    for one, two, three in "abc", "def":
        second = call("hand_off", plan([search(three)], [READ_NOTES]))
        state = run(
            graph, plan([search(one), delegate([search(two)], [WRITE_NOTE])], [WRITE_NOTE], [second]), THREAD
        )
    assert cited(state) >= facts_of(*"def")


@pytest.mark.parametrize("passes", [slice(None), slice(-2, None)], ids=["all", "the last turn"])
def test_agents_with_their_own_checkpoints_under_a_router(run, passes):
    def node(agent):
        return lambda state: {"messages": agent.invoke({"messages": state["messages"][passes]})["messages"]}

    graph = StateGraph(MessagesState)
    for name in "even", "odd":
        graph.add_node(name, node(make_team(0, checkpointer=True)))
    graph.add_conditional_edges(
        START, lambda state: ("even", "odd")[sum(each.type == "human" for each in state["messages"]) % 2]
    )
    graph = graph.compile(InMemorySaver())
    for topic in "abcd":
        state = run(graph, plan([search(topic)]), THREAD)
    assert cited(state) == facts_of(*"abcd")


def test_messages_from_elsewhere_are_renumbered_or_disarmed(run):
    other = run(
        make_team(), plan([search("b"), call("handbook", "tea")], [delegate([search("c")])], [WRITE_NOTE])
    )
    searched = ChatShannon(web_search=True).invoke("d")
    bare = run(create_agent(Copier(), [ShannonSearchTool()]), plan([search("e"), search("f")]))
    rumour = AIMessage("Fact rumour holds [2].")

    agent = make_team(checkpointer=InMemorySaver())
    run(agent, plan([search("a")]), THREAD)
    state = run(
        agent, [*other["messages"], searched, *bare["messages"], rumour, HumanMessage(plan())], THREAD
    )
    assert cited(state) == facts_of(*"abcdef") | {"book-tea"}
    check_one_numbering(state)
    stored = {each.id: each for each in state["messages"]}
    assert cited_facts(stored[searched.id]) == facts_of("d")
    assert cited_facts(stored[other["messages"][-1].id]) == facts_of("b", "c") | {"book-tea"}
    assert stored[rumour.id] == rumour


@pytest.mark.parametrize("schema", [MessagesState, ShannonMiddleware.state_schema])
def test_a_writer_after_a_fan_out_reads_results_replies_and_notes_in_one_numbering(run, schema):
    notes, model = [], Copier()
    graph = StateGraph(schema).add_edge("worker", "ask").add_edge("ask", "writer")
    graph.add_node("worker", make_team(0, notes=notes))
    graph.add_node("ask", lambda state: {"messages": [HumanMessage(plan([READ_NOTES]))]})
    graph.add_node("writer", make_team(0, notes=notes, model=model))
    graph.add_conditional_edges(
        START,
        lambda state: [
            Send("worker", {"messages": [HumanMessage(plan([search(topic)], [WRITE_NOTE]))]})
            for topic in state["messages"][-1].text
        ],
    )
    graph = graph.compile(InMemorySaver())
    for topics in "abc", "da":
        state = run(graph, topics, THREAD)
    assert cited(state) == facts_of(*"abcd")
    assert "?]" not in "".join(each.text for each in model.seen[-1])
    assert all(cited_facts(each) for each in state["messages"] if each.type == "ai" and each.text)
    if "shannon_bibliography" in state:
        check_one_numbering(state)


def test_callbacks_and_streamed_results_show_the_threads_numbers(emulator):
    shown = {}

    class Listener(ShannonCallbackHandler):
        def on_sources(self, documents, **kwargs):
            shown.update((each.metadata["url"], each.metadata["number"]) for each in documents)

    steps = plan([search("a")], [search("b"), search("c"), delegate([search("d")])])
    config, modes = {"callbacks": [Listener()]}, ["messages", "values"]
    items = list(make_team().stream({"messages": steps}, config, stream_mode=modes))
    state = dict(items)["values"]
    assert shown == {each["url"]: each["number"] for each in state["shannon_bibliography"]["sources"]}
    streamed = [data[0].text for mode, data in items if mode == "messages" and data[0].type == "tool"]
    assert sorted(streamed) == sorted(each.text for each in results(state))


def test_a_team_that_is_killed_goes_on_in_a_new_process(emulator, tmp_path):
    waits = delegate([search("b")], [WRITE_NOTE], [call("pause")], [search("c")], [WRITE_NOTE])
    steps = plan([search("z")], [waits, delegate([search("a")], [WRITE_NOTE]), search("d")], [READ_NOTES])
    program = f"""
from tests.langchain.test_teams import *
notes = []
with SqliteSaver.from_conn_string({str(tmp_path / "threads.db")!r}) as saver:
    # One call at a time, so that the paused subagent never hears of the others' numbers.
    config = THREAD | {{"max_concurrency": 1}}
    make_team(notes=notes, checkpointer=saver).invoke({{"messages": {steps!r}}}, config)
print(json.dumps(notes))
"""
    notes = json.loads(subprocess.check_output([sys.executable, "-c", program], cwd=DATA.parents[1]))
    with SqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
        state = make_team(notes=notes, checkpointer=saver).invoke(Command(resume="Yes."), THREAD)
    assert cited(state) == facts_of(*"zabcd")
    assert "?]" not in state["messages"][-1].text
    assert emulator.searches == 5
    check_one_numbering(state)


def make_team_that_has_reports_approved(saver):
    @tool
    def approved(query: str) -> str:
        """Ask a subagent, and have a person approve its report."""
        report = make_team(0).invoke({"messages": query})["messages"][-1].text
        interrupt("Accept it?")
        return report

    return make_team(0, tools=[approved], checkpointer=saver, max_searches_per_team=2)


def test_a_subagent_that_had_finished_inside_a_paused_tool_counts_in_a_new_process(emulator, tmp_path):
    steps = plan([delegate([search("a"), search("b")], to="approved")], [search("c")])
    program = f"""
from tests.langchain.test_teams import *
with SqliteSaver.from_conn_string({str(tmp_path / "threads.db")!r}) as saver:
    make_team_that_has_reports_approved(saver).invoke({{"messages": {steps!r}}}, THREAD)
"""
    subprocess.check_call([sys.executable, "-c", program], cwd=DATA.parents[1])
    with SqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
        state = make_team_that_has_reports_approved(saver).invoke(Command(resume="Yes."), THREAD)
    assert cited(state) == facts_of("a", "b")
    assert emulator.searches == 2


def test_the_runs_limit_holds_when_earlier_middleware_drops_the_results(run, emulator):
    @before_model
    def compress(state, runtime):
        return {"messages": [RemoveMessage(each.id) for each in state["messages"][1:]]}

    model = Scripted(replies=[*(calling("search_web", query=topic) for topic in "abcd"), AIMessage("Done.")])
    run(create_agent(model, middleware=[compress, ShannonMiddleware(max_searches_per_run=2)]), "Go.")
    assert emulator.searches == 2


def test_a_tool_that_adds_a_reply_and_a_question_begins_no_new_run(run, emulator):
    @tool
    def chat(query: str, runtime: ToolRuntime) -> Command:
        """Talk."""
        result = ToolMessage("Done.", tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [result, AIMessage("Hello."), HumanMessage(query)]})

    steps = plan([search("a")], [call("chat", plan([search("b")]))])
    run(make_team(0, tools=[chat], max_searches_per_run=1), steps)
    assert emulator.searches == 1


def test_the_teams_limit_is_exact_over_all_agents_and_each_has_its_own(run, emulator):
    workers = [delegate([search(f"{n}a"), search(f"{n}b"), delegate([search(f"{n}c")])]) for n in range(4)]
    agent = make_team(2, max_searches_per_team=5, checkpointer=InMemorySaver())
    assert len(cited(run(agent, plan([search("a")], workers, [search("z")]), THREAD))) == 10
    assert emulator.searches == 5
    assert "max_searches_per_team" in results(agent.get_state(THREAD).values)[-1].text
    run(agent, plan(workers), THREAD)
    assert emulator.searches == 10

    agent = make_team(max_searches_per_run=1, inner={"max_searches_per_run": 2})
    three = [search(topic) for topic in "abc"]
    run(agent, plan([delegate(three), delegate(three)], three))
    assert emulator.searches == 10 + 2 + 2 + 1


def test_a_subagents_team_limit_covers_only_what_runs_inside_it(run, emulator):
    worker = delegate([search("a"), delegate([search("b"), search("c")])])
    run(make_team(2, inner={"max_searches_per_team": 2}), plan([worker, worker, search("d")]))
    assert emulator.searches == 2 + 2 + 1


def test_the_teams_limit_holds_over_a_pause(run, emulator):
    workers = [delegate([search(f"{n}a")], [call("pause")], [search(f"{n}b")]) for n in range(2)]
    agent = make_team(max_searches_per_team=4, checkpointer=InMemorySaver())
    state = run(agent, plan([*workers, search("c")], [search("d")]), THREAD)
    run(agent, resume_all(state), THREAD)
    assert emulator.searches == 4


def test_any_search_inside_a_tool_counts_for_the_team_and_the_model_is_told(run, emulator):
    @tool
    def own(query: str) -> str:
        """Search with a client of one's own."""
        return ShannonClient().search(query).text

    agent = make_team(0, tools=[own], max_searches_per_run=0, max_searches_per_team=1)
    state = run(agent, plan([call("own", "a")], [call("own", "b")]))
    assert (emulator.searches, results(state)[1].artifact["limit_reached"]) == (1, True)


def test_a_search_that_was_turned_away_is_not_counted(run, emulator):
    emulator.script(status(401))
    agent = make_team(max_searches_per_team=1, inner={"handle_tool_error": True})
    assert cited(run(agent, plan([delegate([search("a")])], [search("b")]))) == facts_of("b")


@pytest.mark.parametrize("to", ["delegate", "cited"])
def test_a_supervisor_whose_subagents_found_nothing_says_so(run, emulator, to):
    emulator.script(Reply("Made up."))
    agent = make_team(inner={"on_no_sources": "ignore"})
    answer = answer_from(
        run(agent, plan([delegate([search("a")], to=to), call("handbook", "tea")]))["messages"][-1]
    )
    assert (answer.search_status, [each.title for each in answer.citations]) == ("no_sources", ["book-tea"])


@pytest.mark.parametrize("node", ["model", "tools"])
def test_concurrent_replays_of_one_checkpoint_each_have_their_own_budget(emulator, node):
    both_have_searched = None

    @wrap_tool_call
    def overlap(request, handler):
        result = handler(request)
        if both_have_searched:
            both_have_searched.wait(30)
        return result

    agent = make_team(0, max_searches_per_run=1, checkpointer=InMemorySaver(), middleware=[overlap])
    agent.invoke({"messages": plan([search("a")], [search("b")])}, THREAD)
    *_, start = (each for each in agent.get_state_history(THREAD) if each.next == (node,))
    both_have_searched = threading.Barrier(2)
    with ThreadPoolExecutor(2) as pool:
        states = list(pool.map(lambda _: agent.invoke(None, start.config), range(2)))
    assert [cited(state) for state in states] == [facts_of("a")] * 2
    assert emulator.searches == 3


@pytest.mark.parametrize(
    ("task", "report"), [("Bees?", "Bees sing [1?]."), ("Is [1] true?", "Bees sing [1].")]
)
def test_a_subagent_cites_only_sources_that_it_was_shown(run, task, report):
    researcher = create_agent(
        Scripted(replies=[AIMessage("Bees sing [1].")]), middleware=[ShannonMiddleware()]
    )
    research = cited_tool(researcher, name="research", description="Research.")
    writer = Scripted(replies=[calling(query="a"), calling("research", query=task), AIMessage("Done.")])
    run(create_agent(writer, [research], middleware=[ShannonMiddleware()]), "Hello")
    assert writer.seen[-1][-1].text.partition("\n")[0] == report
