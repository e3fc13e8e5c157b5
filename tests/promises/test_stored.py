"""Everything that users have stored keeps opening. Only ever add to `data/stored/`."""

import asyncio
import json
import pickle
import sys

import pytest
from langchain.agents import create_agent
from langchain_core.load import loads
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.workflow import Context
from pydantic import BaseModel

import langchain_shannon
import llama_index.llms.shannon
from langchain_shannon.middleware import ShannonMiddleware
from llama_index.tools.shannon import ShannonToolSpec, answer_from_run
from shannon_search import Answer, Bibliography, Cited
from shannon_search.integration import Run
from shannon_search.testing import Reply
from tests.langchain import teams
from tests.replies import DATA, QUESTION


def holds(opened, sample):
    """Whether all of the sample is there. What opens may have gained fields, at any depth."""
    if isinstance(sample, dict):
        return all(name in opened and holds(opened[name], value) for name, value in sample.items())
    if isinstance(sample, list):
        return len(opened) == len(sample) and all(map(holds, opened, sample))
    return opened == sample


def stored(name):
    return (DATA / "stored" / name).read_bytes()


def from_langchain(name):
    return langchain_shannon.answer_from(loads(stored(name).decode(), allowed_objects="messages"))


ANSWERS = {
    "json": lambda: Answer.model_validate_json(stored("answer-1.json")),
    "pickle": lambda: pickle.loads(stored("answer-1.pickle")),
    "pickled tool result": lambda: pickle.loads(stored("search-result-1.pickle")),
    "pickled tool result 2": lambda: pickle.loads(stored("search-result-2.pickle")),
    "langchain v0": lambda: from_langchain("langchain-message-v0-1.json"),
    "langchain v1": lambda: from_langchain("langchain-message-v1-1.json"),
    "langchain with a digest": lambda: from_langchain("langchain-message-v0-2.json"),
    "langchain tool": lambda: from_langchain("langchain-tool-message-1.json"),
    "llamaindex": lambda: llama_index.llms.shannon.answer_from(
        ChatMessage.model_validate_json(stored("llama-index-message-1.json"))
    ),
}


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")
@pytest.mark.parametrize("form", ANSWERS)
def test_a_stored_answer_opens_whole(form):
    assert holds(ANSWERS[form]().model_dump(), json.loads(stored("answer-1.json")))


def test_a_stored_bibliography_opens_whole():
    bibliography = Bibliography.model_validate_json(stored("bibliography-1.json"))
    assert bibliography.sources == ANSWERS["json"]().sources


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")
def test_what_was_stored_with_a_private_passage_opens_whole():
    answer = Answer.model_validate_json(stored("answer-2.json"))
    assert holds(answer.model_dump(), json.loads(stored("answer-2.json")))
    assert from_langchain("langchain-cited-message-1.json") == answer

    bibliography = Bibliography.model_validate_json(stored("bibliography-2.json"))
    assert holds(bibliography.model_dump(), json.loads(stored("bibliography-2.json")))
    assert bibliography.add(answer) == answer


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")
def test_stored_models_open_and_search(emulator):
    kinds = {"allowed_objects": [langchain_shannon.ChatShannon], "valid_namespaces": ["langchain_shannon"]}
    chat = loads(stored("langchain-model-1.json").decode(), secrets_map=emulator.env, **kinds)
    llm = llama_index.llms.shannon.Shannon.from_json(stored("llama-index-llm-1.json"))
    chat.base_url = llm.base_url = emulator.base_url
    assert "1966 [1]" in chat.invoke(QUESTION).text
    assert "where food is [1]" in llm.complete("How do bees dance?").text
    assert [(request.body["web_search"], request.body["temperature"]) for request in emulator.requests] == [
        (True, 0.5)
    ] * 2


def unpickled(name):
    return pickle.loads(stored(f"{name}.pickle" if name[-1].isdigit() else f"{name}-1.pickle"))


def models_in(value):
    if isinstance(value, BaseModel):
        yield value
    if isinstance(value, list):
        for each in value:
            yield from models_in(each)
    elif "shannon" in type(value).__module__:
        yield from models_in(list(vars(value).values()))


@pytest.mark.parametrize("path", sorted(DATA.glob("stored/*.pickle")), ids=lambda path: path.stem)
def test_a_pickle_gains_the_fields_that_were_added_since(path):
    for model in models_in(pickle.loads(path.read_bytes())):
        assert vars(model).keys() >= type(model).model_fields.keys()


USES = {
    "client": lambda client: client.search(QUESTION).text,
    "search-tool": lambda tool: tool.search_web(QUESTION),
    "async-search-tool": lambda tool: asyncio.run(tool.search_web(QUESTION)),
    "langchain-model": lambda model: model.invoke(QUESTION).text,
    "langchain-tool": lambda tool: tool.invoke(QUESTION),
    "langchain-tool-2": lambda tool: tool.invoke(QUESTION),
    "langchain-retriever": lambda retriever: retriever.invoke(QUESTION)[0].page_content,
    "langchain-passages-retriever": lambda retriever: retriever.invoke(QUESTION)[0].page_content,
    "llama-index-llm": lambda llm: llm.complete(QUESTION).text,
    "llama-index-retriever": lambda retriever: retriever.retrieve(QUESTION)[0].text,
    "llama-index-passages-retriever": lambda retriever: retriever.retrieve(QUESTION)[0].text,
    "llama-index-query-engine": lambda engine: str(engine.query(QUESTION)),
    "llama-index-tool": lambda spec: str(spec.to_tool_list()[0](query=QUESTION)),
}


@pytest.mark.parametrize("name", USES)
def test_a_pickled_object_keeps_its_options_and_searches(emulator, name):
    opened = unpickled(name)
    options = getattr(opened, "client", None) or opened
    assert (options.timeout, options.max_searches_per_day) == (30, 50)
    options.base_url, options.api_key = emulator.base_url, emulator.env["SHANNON_API_KEY"]
    assert "1966" in USES[name](opened)
    assert options.searches_today() == 1


def test_a_pickled_middleware_cites(emulator):
    middleware = unpickled("langchain-middleware")
    [tool] = middleware.tools
    tool.base_url, tool.api_key = emulator.base_url, emulator.env["SHANNON_API_KEY"]
    state = create_agent(langchain_shannon.ChatShannon(), middleware=[middleware]).invoke(
        {"messages": QUESTION}
    )
    assert langchain_shannon.answer_from(state["messages"][-1]).citations


def test_importing_the_package_adds_no_import_hook():
    assert [finder for finder in sys.meta_path if "shannon" in type(finder).__module__] == []


def test_a_pickled_bibliography_keeps_its_numbers():
    bibliography, answer = unpickled("bibliography"), ANSWERS["json"]()
    assert bibliography.add(answer).sources == bibliography.sources == answer.sources


@pytest.mark.parametrize("name", ["verifier-1", "verifier-2"])
def test_a_pickled_verifier_and_its_verdict_open(client, name):
    assert unpickled("check").verdict == "supported"
    assert unpickled(name).verify(client.search(QUESTION)).citations[0].verdict == "supported"


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")
def test_a_stored_agent_state_opens_and_goes_on(emulator):
    state = loads(stored("langchain-agent-state-1.json").decode(), allowed_objects="messages")
    final = state["messages"][-1]
    [citation] = langchain_shannon.answer_from(final).citations
    assert final.content_blocks[0]["annotations"][0]["url"] == citation.url == "https://site.example/1"
    assert Run(**state["shannon_run"]).searches == 1

    emulator.script(Reply("As I said [3]."))
    agent = create_agent(langchain_shannon.ChatShannon(), middleware=[ShannonMiddleware()])
    state = agent.invoke({**state, "messages": "Again."})
    assert langchain_shannon.answer_from(state["messages"][-1]).citations[0].url == "https://site.example/3"


def test_a_thread_that_was_paused_among_parallel_searches_keeps_its_numbers_notes_and_limit(
    emulator, tmp_path
):
    # It has searched for a and written a note. Its second turn has searched for b, c and d, and waits.
    # Then it will search for e and f, and read the note.
    (tmp_path / "threads.db").write_bytes(stored("langchain-thread-1.db"))
    teams.answer_searches(emulator)
    notes = ["Fact a-2 holds [2]. Fact a-3 holds [3]."]
    with SqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
        model = teams.Copier(seen=[])
        agent = teams.make_team(0, notes=notes, checkpointer=saver, model=model, max_searches_per_run=4)
        state = agent.invoke(Command(resume="Yes."), {"configurable": {"thread_id": "one"}})

    assert teams.cited_facts(state["messages"][-1]) == teams.facts_of(*"abcde")
    assert "Fact a-2 holds [2]." in model.seen[-1][-1].text
    assert emulator.searches == 1
    teams.check_one_numbering(state)


class Fact(BaseModel):
    holds: str


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")
def test_a_stored_team_keeps_its_passages_its_data_and_whose_markers_are_whose(emulator):
    state = loads(stored("langchain-agent-state-2.json").decode(), allowed_objects="messages")
    data = Cited[Fact].model_validate(state.pop("structured_response"))
    extraction = langchain_shannon.extraction_from({**state, "structured_response": data})
    assert [(each.field, each.title) for each in extraction.citations] == [("holds", "book-tea")]
    assert extraction.sources[0].text.startswith("Fact book-tea holds.")

    notes = ["Fact a-2 holds [3]. Fact book-milk holds [5]. Fact rumour-x-3 holds [3]."]
    agent = teams.make_team(0, notes=notes)
    state = agent.invoke({**state, "messages": teams.plan([teams.call("read_notes")])})
    assert teams.cited_facts(state["messages"][-1]) == {"a-2", "book-milk"}


async def test_a_stored_llama_index_context_goes_on(emulator):
    agent = FunctionAgent(tools=ShannonToolSpec().to_tool_list(), llm=llama_index.llms.shannon.Shannon())
    context = Context(agent)
    await context.store.set("shannon_bibliography", json.loads(stored("bibliography-1.json")))
    emulator.script(Reply("As I said [3]."))
    answer = await answer_from_run(agent.run("Again.", ctx=context))
    assert answer.citations[0].url == "https://site.example/3"
