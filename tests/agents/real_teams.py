# /// script
# dependencies = ["deepagents>=0.7.32", "langgraph-swarm>=0.1.0", "pytest", "pytest-asyncio"]
# ///
"""Teams in Deep Agents and langgraph-swarm. `test_teams.py` runs this file in an environment of its own."""

import pytest
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend, StateBackend
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from langgraph_swarm import create_handoff_tool, create_swarm

from langchain_shannon import cited_events, cited_tool
from langchain_shannon.middleware import ShannonMiddleware
from tests.langchain import conftest
from tests.langchain.teams import (
    ALL_FACTS,
    Copier,
    Handbook,
    answer_searches,
    call,
    check_one_numbering,
    cited_facts,
    encyclopedia,
    facts_of,
    pause,
    plan,
    search,
)

THREAD = {"configurable": {"thread_id": "one"}}
run = conftest.run  # pytest loads no conftest here, since the main one needs every extra


@pytest.fixture(autouse=True)
def emulator(shannon_emulator):
    answer_searches(shannon_emulator)
    return shannon_emulator


class NoteTaker(Copier):
    """Reports no facts, so that its parent has only the files to go by."""

    def _generate(self, messages, *args, **kwargs):
        result = super()._generate(messages, *args, **kwargs)
        if result.generations[0].message.tool_calls:
            return result
        return ChatResult(generations=[ChatGeneration(message=AIMessage("See my notes."))])


def task(*steps, to="researcher"):
    return ["task", {"subagent_type": to, "description": plan(*steps)}]


def write(name):
    return ["write_file", {"file_path": f"/{name}.md", "content": ALL_FACTS}]


def read(name):
    return ["read_file", {"file_path": f"/{name}.md"}]


def make_deep_agent(researchers_model, backend=None, **options):
    tools = [encyclopedia, pause, cited_tool(Handbook(), name="handbook", description="Search the handbook.")]
    researcher = {
        "name": "researcher",
        "description": "Researches a topic.",
        "system_prompt": "Research.",
        "model": researchers_model,
        "middleware": [ShannonMiddleware()],
    }
    return create_deep_agent(
        Copier(),
        tools,
        subagents=[researcher],
        middleware=[ShannonMiddleware(**options)],
        backend=backend,
        checkpointer=InMemorySaver(),
    )


def test_the_reports_of_parallel_subagents_are_in_the_parents_numbering(run):
    tasks = [task([search("b")], [call("encyclopedia", "x")]), task([search("c"), call("handbook", "tea")])]
    state = run(make_deep_agent(Copier()), plan([search("a")], tasks), THREAD)
    assert cited_facts(state["messages"][-1]) == facts_of(*"abc") | {"book-tea"}
    check_one_numbering(state)


@pytest.mark.parametrize("on_disk", [False, True], ids=["in the state", "on disk"])
def test_the_files_of_parallel_subagents_are_right_in_this_turn_and_the_next(run, on_disk, tmp_path):
    backend = FilesystemBackend(root_dir=tmp_path, virtual_mode=True) if on_disk else StateBackend()
    agent = make_deep_agent(NoteTaker(), backend)
    tasks = [task([search(topic), call("encyclopedia", topic)], [write(topic)]) for topic in "bcd"]
    state = run(agent, plan([search("a")], tasks, [read("b"), read("c")]), THREAD)
    assert cited_facts(state["messages"][-1]) == facts_of(*"abc")

    grep = ["grep", {"pattern": "Fact", "path": "/", "output_mode": "content"}]
    state = run(agent, plan([search("e")], [grep]), THREAD)
    assert cited_facts(state["messages"][-1]) == facts_of(*"abcde")


def test_a_subagent_that_paused_goes_on_in_the_same_numbering(run):
    agent = make_deep_agent(NoteTaker())
    tasks = [
        task([search("a")], [call("pause")], [search("b")], [write("a")]),
        task([search("c")], [write("c")]),
    ]
    assert run(agent, plan(tasks, [read("a"), read("c")]), THREAD)["__interrupt__"]
    assert cited_facts(run(agent, Command(resume="Yes."), THREAD)["messages"][-1]) == facts_of(*"abc")


def test_the_teams_limit_counts_all_subagents(run, emulator):
    tasks = [task([search(one), search(two)]) for one, two in ("ab", "cd", "ef")]
    state = run(make_deep_agent(Copier(), max_searches_per_team=4), plan(tasks), THREAD)
    assert emulator.searches == 4
    assert len(cited_facts(state["messages"][-1])) == 8


def test_the_built_in_subagent_has_no_middleware_and_its_markers_link_to_nothing(run):
    general = task([call("encyclopedia", "x")], to="general-purpose")
    state = run(make_deep_agent(Copier()), plan([search("a")], [general]), THREAD)
    assert "rumour" in state["messages"][-1].text
    assert cited_facts(state["messages"][-1]) == facts_of("a")


def test_events_show_the_subagents_searches_and_the_parents_text():
    tasks = [task([search(topic)], [write(topic)]) for topic in "ab"]
    given = {"messages": plan(tasks, [read("a"), read("b")])}
    *events, last = cited_events(make_deep_agent(NoteTaker()), given, THREAD)
    assert sorted(event.query for event in events if event.type == "search") == ["a", "b"]
    assert "".join(event.text for event in events if event.type == "text") == last.answer.text
    assert len(last.answer.citations) == 4


def make_swarm():
    agents = [
        create_agent(
            Copier(),
            [create_handoff_tool(agent_name=other), encyclopedia],
            middleware=[ShannonMiddleware()],
            name=name,
        )
        for name, other in (("first", "second"), ("second", "first"))
    ]
    return create_swarm(agents, default_active_agent="first").compile(InMemorySaver())


def test_a_swarm_keeps_one_numbering_over_its_handoffs_and_turns(run):
    swarm, to_first, to_second = make_swarm(), ["transfer_to_first", {}], ["transfer_to_second", {}]
    steps = [search("a"), search("b"), call("encyclopedia", "x")], [to_second], [search("c"), search("a")]
    assert cited_facts(run(swarm, plan(*steps), THREAD)["messages"][-1]) == facts_of(*"abc")

    steps = [search("d")], [to_first], [search("e")], [to_second], [search("f")]
    assert cited_facts(run(swarm, plan(*steps), THREAD)["messages"][-1]) == facts_of(*"abcdef")
