"""Private documents and cited fields in an agent."""

import json
import pickle
from zlib import crc32

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import before_model
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.load import dumps
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.vectorstores import InMemoryVectorStore
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from langchain_shannon import ChatShannon, ShannonRetriever, answer_from, cited_tool, extraction_from
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search import Bibliography, Cited, SearchLimitError
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import Reply
from tests.langchain.teams import (
    answer_searches,
    as_plain_tool,
    cited_facts,
    facts_of,
    make_team,
    plan,
    search,
)
from tests.langchain.teams import call as planned
from tests.langchain.test_middleware import BRIDGE, THREAD, Scripted, annotations, calling

BREWING = "We brew our green tea at 75 degrees for two minutes. The temperature is 75 at all times."
HOLIDAYS = "Staff have thirty days of holiday. Write to office@tea.example for more."


class WordEmbeddings(Embeddings):
    def embed_query(self, text):
        slots = {crc32(word.encode()) % 256 for word in text.lower().split()}
        return [float(slot in slots) for slot in range(256)]

    def embed_documents(self, texts):
        return list(map(self.embed_query, texts))


def handbook(k=1):
    pages = {"3": BREWING, "9": HOLIDAYS}
    documents = [
        Document(text, metadata={"source": "/srv/handbook.pdf", "page_label": n}) for n, text in pages.items()
    ]
    retriever = InMemoryVectorStore.from_documents(documents, WordEmbeddings()).as_retriever(
        search_kwargs={"k": k}
    )
    return cited_tool(retriever, name="handbook", description="Search the handbook.")


def agent_of(*replies, tools=None, others=(), checkpointer=None, response_format=None, **options):
    return create_agent(
        Scripted(replies=[AIMessage(each) if isinstance(each, str) else each for each in replies]),
        tools or [handbook()],
        middleware=[ShannonMiddleware(**options), *others],
        checkpointer=checkpointer,
        response_format=response_format,
    )


def verdicts(state):
    return [(each.title, each.verdict) for each in answer_from(state["messages"][-1]).citations]


def test_a_passage_is_cited_with_its_file_and_page_and_verified_by_its_own_text(run, emulator):
    written = "We brew our green tea at 75 degrees [1]. We brew our green tea at 95 degrees [1]."
    state = run(agent_of(calling("handbook", query="brew green tea"), written, verifier=Verifier()), "How?")
    assert verdicts(state) == [("handbook.pdf", "supported"), ("handbook.pdf", "not_found")]
    assert annotations(state["messages"][-1])[0]["extras"]["page"] == "3"
    assert state["messages"][-2].text == f"[1] handbook.pdf, p. 3\n{BREWING}"
    assert emulator.requests == []


@pytest.mark.parametrize(
    "wrap", [as_plain_tool, lambda agent: cited_tool(agent, name="delegate", description="Ask.")]
)
def test_a_subagents_passage_is_verified_in_later_turns_and_stored_once(run, wrap):
    claim = "We brew our green tea at 75 degrees [1]."
    subagent = agent_of(calling("handbook", query="brew green tea"), claim)
    replies = calling("delegate", query="How?"), claim, claim, claim
    agent = agent_of(*replies, tools=[wrap(subagent)], checkpointer=InMemorySaver(), verifier=Verifier())
    for _ in range(3):
        state = run(agent, "How?", THREAD)
        assert verdicts(state) == [("handbook.pdf", "supported")]
    for message in state["messages"]:
        for citation in message.response_metadata.get("citations", ()):
            del citation["quote"]
    assert dumps(state).count(BREWING) == 1


def test_a_passage_is_stored_once_and_can_be_read_back(run):
    state = run(agent_of(calling("handbook", query="brew green tea"), "It is hot [1]."), "How?")
    result, final = map(answer_from, state["messages"][-2:])
    assert (result.sources[0].text, final.sources[0].text, dumps(state).count(BREWING)) == (BREWING, None, 1)


def test_a_passage_with_footnotes_is_stored_once_and_read_back_with_them(run):
    passage = "We brew at 75 degrees.[4] It takes two minutes."
    book = cited_tool(RunnableLambda(lambda query: [Document(passage)]), name="handbook", description="Read.")
    state = run(agent_of(calling("handbook", query="tea"), "It is hot [1].", tools=[book]), "How?")
    assert answer_from(state["messages"][-2]).sources[0].text == passage
    assert dumps(state).count("two minutes") == 1


def test_a_passage_that_was_redacted_is_unchecked_and_the_others_are_checked(run):
    @before_model
    def redact(state, runtime):
        last = state["messages"][-1]
        return {"messages": [last.model_copy(update={"content": last.text.replace("office@", "")})]}

    written = "Staff have thirty days of holiday [1]. We brew our green tea at 75 degrees [2]."
    replies = calling("handbook", query="days of holiday"), written
    state = run(agent_of(*replies, tools=[handbook(2)], others=[redact], verifier=Verifier()), "How?")
    assert [verdict for _, verdict in verdicts(state)] == ["unchecked", "supported"]
    assert "office@tea.example" not in dumps(state)


def test_our_retriever_shares_its_pages_numbers_with_the_search_and_counts_for_the_run(run, emulator):
    answer_searches(emulator)
    pages = cited_tool(ShannonRetriever(), name="pages", description="Search.")
    steps = plan([search("a")], [planned("pages", "b"), planned("pages", "a")], [planned("pages", "c")])
    state = run(make_team(0, tools=[pages], max_searches_per_run=3), steps)
    assert cited_facts(state["messages"][-1]) == facts_of("a", "b")
    assert len(state["shannon_bibliography"]["sources"]) == 6
    assert "max_searches_per_run" in state["messages"][-2].text


def test_the_retrievers_own_options_decide_at_a_cap(run, emulator):
    def ask(**options):
        pages = cited_tool(
            ShannonRetriever(max_searches_per_day=0, **options), name="pages", description="Search."
        )
        return run(agent_of(calling("pages", query=BRIDGE), "I think so.", tools=[pages]), BRIDGE)["messages"]

    with pytest.raises(SearchLimitError):
        ask()
    with pytest.warns(UserWarning, match="No search was made"):
        *_, result, final = ask(on_search_limit="warn")
    assert ("Nothing was found" in result.text, answer_from(final).search_status) == (True, "no_sources")


def test_a_searching_model_can_be_a_tool(run, emulator):
    answer_searches(emulator)
    ask = cited_tool(ChatShannon(web_search=True), name="ask", description="Ask.")
    state = run(make_team(0, tools=[ask]), plan([search("a"), planned("ask", "b")]))
    assert cited_facts(state["messages"][-1]) == facts_of("a", "b")


def test_without_the_middleware_the_configs_bibliography_numbers_the_passages():
    tool, bibliography = handbook(), Bibliography()
    for query in "brew green tea", "days of holiday":
        shown = tool.invoke(query, {"configurable": {"bibliography": bibliography}})
    assert shown.startswith("[2] handbook.pdf, p. 9\n")
    assert tool.invoke("days of holiday").startswith("[1] ")


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: cited_tool([], name="a", description="A."), TypeError, "not list"),
        (lambda: cited_tool(RunnableLambda(str), name="my docs", description="A."), ValueError, "'my docs'"),
        (lambda: cited_tool(RunnableLambda(str), name="a", description=" "), ValueError, "description"),
        (
            lambda: cited_tool(RunnableLambda(len), name="a", description="A.").invoke("Hi"),
            TypeError,
            "got int",
        ),
    ],
)
def test_a_wrong_argument_is_named(make, error, cause):
    with pytest.raises(error, match=cause):
        make()


class Facts(BaseModel):
    opened: int
    temperature: int
    note: str


def structured_agent(strategy, **options):
    fields = {
        "data": {"opened": 1966, "temperature": 75, "note": "Our green tea [1]"},
        "citations": [{"field": "opened", "sources": [2, 99]}, {"field": "temperature", "sources": [1]}],
    }
    last = calling("CitedFacts", **fields) if strategy is ToolStrategy else json.dumps(fields)
    replies = calling("handbook", query="brew green tea"), calling(query=BRIDGE), last, last
    return agent_of(*replies, response_format=strategy(Cited[Facts]), **options)


@pytest.mark.parametrize("strategy", [ToolStrategy, ProviderStrategy])
def test_fields_are_cited_from_the_web_and_from_passages(run, strategy):
    agent = structured_agent(strategy, checkpointer=InMemorySaver())
    extraction = extraction_from(run(agent, BRIDGE, THREAD))
    assert extraction.data == Facts(opened=1966, temperature=75, note="Our green tea")
    assert [(each.field, each.number) for each in extraction.citations] == [
        ("opened", 2),
        ("temperature", 1),
        ("note", 1),
    ]
    assert (extraction.search_status, extraction.citations[0].url.endswith("lisbon-bridge.md")) == (
        "found",
        True,
    )
    assert (
        extraction
        == extraction_from(agent.get_state(THREAD).values)
        == pickle.loads(pickle.dumps(extraction))
    )
    verified = Verifier(reader=PageReader(allow_private=True)).verify(extraction)
    assert [each.verdict for each in verified.citations[:2]] == ["supported", "supported"]


def test_the_emulator_plays_an_agent_that_cites_its_fields(emulator):
    class Opening(BaseModel):
        year: int

    agent = create_agent(ChatShannon(), middleware=[ShannonMiddleware()], response_format=Cited[Opening])
    result = extraction_from(agent.invoke({"messages": BRIDGE}))
    assert result.data.year in (1966, 1998)
    assert [(each.field, each.number) for each in result.citations] == [("year", 1)]


def test_the_middlewares_verifier_checks_the_fields(run):
    verifier = Verifier(reader=PageReader(allow_private=True))
    extraction = extraction_from(run(structured_agent(ToolStrategy, verifier=verifier), BRIDGE))
    assert [(each.verdict, bool(each.quote)) for each in extraction.citations[:2]] == [
        ("supported", True)
    ] * 2


def test_a_field_may_cite_a_source_that_is_far_back_in_the_thread(run, emulator):
    emulator.script(Reply("So [1].", sources=[{"url": f"https://a.example/{n}"} for n in range(1, 21)]))
    state = run(agent_of(calling(query=BRIDGE), "Done."), BRIDGE)
    fields = {"data": {"opened": 1966}, "citations": [{"field": "opened", "sources": [2]}]}
    agent = agent_of(json.dumps(fields), response_format=ProviderStrategy(Cited[dict[str, int]]))
    [citation] = extraction_from(agent.invoke({**state, "messages": "When?"})).citations
    assert citation.url == "https://a.example/2"


def test_a_state_without_cited_data_is_refused(run):
    with pytest.raises(ValueError, match="response_format=Cited"):
        extraction_from(run(agent_of("Hello."), "Hello."))
