"""Our markers and other people's, in texts of many forms."""

import json

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Send

from langchain_shannon import answer_from, cited_tool
from langchain_shannon.middleware import ShannonMiddleware
from tests.langchain.teams import (
    Copier,
    answer_searches,
    call,
    cited_facts,
    facts_of,
    make_team,
    plan,
    search,
)
from tests.langchain.test_middleware import THREAD, Scripted, calling

SEARCH = calling("search_web", query="a")
RUSSIAN = "Исследователи подтвердили существование пространственной ориентации медоносных насекомых [2]."


@pytest.fixture(autouse=True)
def _topics(emulator):
    answer_searches(emulator)


def scripted(*replies, tools=(), **options):
    model = Scripted(replies=[AIMessage(each) if isinstance(each, str | list) else each for each in replies])
    return create_agent(model, tools, middleware=[ShannonMiddleware()], **options)


def shown_after(written, returned):
    """Return a tool's result as the model is sent it, once a subagent has written something."""

    @tool
    def other(query: str):
        """Return it."""
        scripted(SEARCH, written, "Done.", tools=[save]).invoke({"messages": "Go."})
        return returned

    model = Copier()
    make_team(0, tools=[other], model=model).invoke({"messages": plan([call("other")])})
    return model.seen[-1][-1].content


@tool
def save(claim: str, source: str) -> str:
    """Keep a note."""
    return "Kept."


@pytest.mark.parametrize(
    ("written", "returned"),
    [
        ("Tesla leads the U.S. market [2].", "Nokia once led the phone market.[2]"),
        ("With trams:\n- Lisbon [2]", "The earthquake destroyed most of Lisbon.[2]"),
        ("Is it safe? Yes [2].", "Asked whether he lied, the minister said, yes.[2]"),
    ],
)
def test_a_short_phrase_of_ours_does_not_claim_a_sentence_that_ends_like_it(written, returned):
    assert shown_after(written, returned) == returned.replace("[2]", "[2?]")


@pytest.mark.parametrize(
    ("written", "returned"),
    [
        ("With trams:\n- Lisbon [2]", "     2\t- Lisbon [2]"),
        ("Bees dance to show food.\n[2]", "Report: Bees dance to show food.\n[2]"),
        ("Run:\n```\nbee --dance\n```\n[2]", "Run:\n```\nbee --dance\n```\n[2]"),
        (["Bees dance to show food", " [2]. Ants march."], "Bees dance to show food [2]. Ants march."),
        (json.dumps({"facts": ["It is long [2].", "It is red [3]."]}), "It is long [2].\nIt is red [3]."),
        ("<answer>It opened in 1966 [2].</answer>", "It opened in 1966 [2]."),
        (RUSSIAN, json.dumps({"report": RUSSIAN})),
        (calling("save", claim="Bees dance to show food", source="[2]"), "Bees dance to show food [2]."),
    ],
)
def test_our_marker_is_known_in_the_form_in_which_a_tool_returns_it(written, returned):
    assert shown_after(written, returned) == returned


@pytest.mark.parametrize(
    "block",
    [
        {"type": "json", "json": {"text": "It is red [2]."}},
        {
            "type": "document",
            "source": {"type": "text", "media_type": "text/plain", "data": "It is red [2]."},
        },
    ],
)
def test_a_footnote_in_any_block_of_text_is_disarmed(block):
    assert "It is red [2?]." in str(shown_after("Hello.", [block]))


def test_the_footnotes_of_a_text_that_the_user_pastes_never_come_to_name_a_page(run):
    state = run(make_team(0), [HumanMessage("Fact rumour holds [2]."), HumanMessage(plan([search("a")]))])
    assert "Fact rumour holds [2]." in state["messages"][-1].text
    assert cited_facts(state["messages"][-1]) == facts_of("a")


def test_a_page_that_a_tool_hands_to_a_subagent_has_no_marker_of_ours(run):
    @tool
    def summarize(query: str) -> str:
        """Have a page summarized."""
        return make_team(0).invoke({"messages": "Fact rumour holds [2]."})["messages"][-1].text

    state = run(make_team(0, tools=[summarize]), plan([search("a")], [call("summarize")]))
    assert cited_facts(state["messages"][-1]) == facts_of("a")


def test_a_workers_report_as_a_named_user_message_links_to_nothing_without_its_sources(run):
    agent = make_team(0, checkpointer=InMemorySaver())
    run(agent, plan([search("a")]), THREAD)
    state = run(agent, [HumanMessage("Fact b-2 holds [2].", name="worker"), HumanMessage(plan())], THREAD)
    assert cited_facts(state["messages"][-1]) == facts_of("a")


def test_the_same_line_of_two_parallel_workers_is_not_guessed_at(run):
    def work(state):
        return scripted(calling("search_web", query=state["topic"]), "It is open [2].").invoke(
            {"messages": "Go."}
        )

    graph = StateGraph(ShannonMiddleware.state_schema).add_node("work", work)
    graph.add_conditional_edges(START, lambda state: [Send("work", {"topic": topic}) for topic in "ab"])
    graph.add_node("brief", lambda state: {"messages": [HumanMessage("It is open [2].")]})
    model = Copier()
    graph.add_node("write", make_team(0, model=model)).add_edge("work", "brief").add_edge("brief", "write")
    run(graph.compile(), "Go.")
    assert model.seen[-1][-1].text == "It is open [2?]."


def test_a_summary_loses_the_numbers_that_moved_when_its_agent_joined_a_team(run):
    stored = make_team(0).invoke({"messages": plan([search("b")])})
    summary = HumanMessage("So: Fact b-2 holds. [2]", additional_kwargs={"lc_source": "summarization"})
    model = Copier()

    @tool
    def ask(query: str) -> str:
        """Ask an agent that has a thread of its own."""
        return make_team(0, model=model).invoke({**stored, "messages": [summary]})["messages"][-1].text

    run(make_team(0, tools=[ask]), plan([search("a")], [call("ask")]))
    assert model.seen[0][0].text.endswith(("holds. [2?]", "holds. [5]"))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda agent: agent.with_retry(),
        lambda agent: agent.bind(),
        lambda agent: agent.with_fallbacks([agent]),
    ],
)
def test_a_wrapped_agent_can_be_a_cited_tool(run, wrap):
    wrapped = cited_tool(wrap(make_team(0)), name="ask", description="Ask.")
    state = run(make_team(0, tools=[wrapped]), plan([call("ask", plan([search("a")]))]))
    assert len(answer_from(state["messages"][-1]).citations) == 2
