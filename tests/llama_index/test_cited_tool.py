"""`cited_tool` with retrievers and query engines."""

import json

import pytest
from llama_index.core import Document, VectorStoreIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import MockLLM

from examples.stand_ins import HANDBOOK
from llama_index.llms.shannon import Shannon, answer_from
from llama_index.query_engine.shannon import CitedQueryEngine, ShannonQueryEngine
from llama_index.retrievers.shannon import ShannonRetriever
from llama_index.tools.shannon import cited_tool
from shannon_search.evidence import Verifier
from shannon_search.testing import Reply
from tests.llama_index.teams import Handbook, Thread, cited_facts, facts_of, make_team, plan, respond, search
from tests.llama_index.test_cited_engine import HashedWords
from tests.replies import UNSOURCED, status

pytestmark = pytest.mark.filterwarnings("error:The answer's")


@pytest.fixture(autouse=True)
def _copier(emulator):
    emulator.responder = respond


def wrap(target):
    return cited_tool(target, name="look", description="Look something up.")


def index_of(metadata):
    pages = [Document(text=text, metadata=metadata(page)) for page, text in HANDBOOK.items()]
    return VectorStoreIndex.from_documents(pages, embed_model=HashedWords(embed_dim=2))


async def test_a_passage_of_a_vector_store_is_cited_and_verified_turns_later_and_stored_once(emulator):
    index = index_of(lambda page: {"file_name": "handbook.pdf", "page_label": str(page)})
    thread = Thread(make_team(tools=[wrap(index.as_retriever(similarity_top_k=1))]))
    await thread.ask([search("a")], [["look", HANDBOOK[3]]], [["look", HANDBOOK[3]]])
    assert emulator.requests[-1].body["messages"][-1]["content"] == f"[4] handbook.pdf, p. 3\n{HANDBOOK[3]}"
    thread.restart(thread.dump() | {"history": []})

    emulator.script(Reply("Our café brews green tea at 75 °C [4]."))
    answer = await thread.ask()
    [source] = [each for each in answer.sources if each.cited]
    assert (source.title, source.page, source.text) == ("handbook.pdf", "3", HANDBOOK[3])
    assert Verifier().verify(answer).citations[0].verdict == "supported"
    await thread.context.store.set("memory", None)  # older releases of LlamaIndex store the chat here too
    assert json.dumps(thread.context.to_dict()).count("brews green tea") == 1


async def test_passages_without_any_metadata_are_cited(emulator):
    thread = Thread(make_team(tools=[wrap(index_of(lambda page: {}).as_retriever(similarity_top_k=2))]))
    await thread.ask([["look", "tea"]])
    emulator.script(Reply("So [1][2]."))
    assert [citation.number for citation in (await thread.ask()).citations] == [1, 2]


async def test_private_passages_alone_say_nothing_of_the_web():
    class Empty(Handbook):
        def _retrieve(self, query_bundle):
            return []

    answer = await Thread(make_team(tools=[wrap(Empty())])).ask([["handbook", "a"], ["look", "b"]])
    assert (cited_facts(answer), answer.search_status) == ({"book-a"}, "off")


TARGETS = {
    "retriever": lambda **options: ShannonRetriever(**options),
    "engine": lambda **options: ShannonQueryEngine(**options),
    "streaming engine": lambda **options: ShannonQueryEngine(streaming=True, **options),
    "cited engine": lambda **options: CitedQueryEngine(ShannonRetriever(**options), Shannon()),
    "streaming cited engine": lambda **options: CitedQueryEngine(
        ShannonRetriever(**options), Shannon(), streaming=True
    ),
}


@pytest.mark.parametrize("name", TARGETS)
async def test_our_retriever_and_engines_join_the_numbering_with_one_search_each(emulator, name):
    answer = await Thread(make_team(tools=[wrap(TARGETS[name]())])).ask([search("a")], [["look", "b"]])
    assert (cited_facts(answer), answer.search_status) == (facts_of("a", "b"), "found")
    assert [source.text for source in answer.sources if source.text] == []
    assert sum("web_search" in request.body for request in emulator.requests) == 2


@pytest.mark.parametrize("name", TARGETS)
@pytest.mark.parametrize("outcome", ["empty", "failed", "refused"])
async def test_a_search_that_brings_nothing_shows_in_the_status(emulator, name, outcome):
    reply = UNSOURCED if outcome == "empty" else status(400)
    emulator.responder = lambda request: reply if request.body.get("web_search") else respond(request)
    target = TARGETS[name](on_no_sources="ignore", max_searches_per_day=0 if outcome == "refused" else None)
    answer = await Thread(make_team(tools=[wrap(target)])).ask([["look", "a"]])
    assert answer.search_status == "no_sources"
    assert "made up" not in str(emulator.requests[-1].body)


@pytest.mark.parametrize("name", TARGETS)
def test_outside_an_agent_each_call_numbers_from_one(name):
    tool = wrap(TARGETS[name]())
    outputs = [tool(query=topic) for topic in "ab"]
    assert [min(source.number for source in answer_from(each).sources) for each in outputs] in (
        [1, 1],
        [2, 2],
    )
    assert "https://site.example/b-3" in outputs[1].content
    assert answer_from(wrap(TARGETS[name](max_searches_per_day=0))(query="a")).limit_reached


def test_an_agent_can_be_called_without_an_event_loop():
    output = wrap(make_team())(query=plan([search("a"), ["handbook", "b"]]))
    assert cited_facts(answer_from(output)) == {*facts_of("a"), "book-b"}


async def test_an_engines_private_passages_keep_their_text():
    engine = CitedQueryEngine(Handbook(), Shannon())
    answer = await Thread(make_team(tools=[wrap(engine)])).ask([search("a")], [["look", "b"]])
    assert cited_facts(answer) == {*facts_of("a"), "book-b"}
    assert answer.sources[-1].text.startswith("Fact book-b holds.")


async def test_bad_input_is_refused_clearly():
    index = index_of(lambda page: {})
    for target in index, index.as_query_engine(llm=MockLLM()), FunctionAgent:
        with pytest.raises(TypeError, match="as_retriever"):
            wrap(target)
    with pytest.raises(ValueError, match="name"):
        cited_tool(Handbook(), name="the handbook", description="Search it.")
    with pytest.raises(ValueError, match="blank"):
        wrap(Handbook())(query=" ")
    with pytest.raises(ValueError, match="blank"):
        await wrap(Handbook()).acall(query=" ")
    assert list(wrap(Handbook()).metadata.get_parameters_dict()["properties"]) == ["query"]
