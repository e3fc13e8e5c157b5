"""A user for each request: LlamaIndex has no config for a run, so each class takes the user's `client`."""

import asyncio
import pickle

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.callbacks import CallbackManager, LlamaDebugHandler
from llama_index.core.workflow import Context

from llama_index.llms.shannon import Shannon
from llama_index.query_engine.shannon import CitedQueryEngine, ShannonQueryEngine
from llama_index.retrievers.shannon import ShannonRetriever
from llama_index.tools.shannon import ShannonToolSpec, answer_from_run
from shannon_search import SearchLimitError, ShannonClient
from tests.replies import QUESTION


def pickled(value):
    return pickle.loads(pickle.dumps(value))


USES = {
    "llm": lambda user: Shannon(client=user, web_search=True).complete(QUESTION).text,
    "async llm": lambda user: asyncio.run(Shannon(client=user).acomplete(QUESTION, web_search=True)).text,
    "streamed llm": lambda user: (
        list(Shannon(client=user, web_search=True).stream_complete(QUESTION))[-1].text
    ),
    "copied llm": lambda user: (
        Shannon(web_search=True).model_copy(update={"client": user}).complete(QUESTION).text
    ),
    "pickled llm": lambda user: pickled(Shannon(client=user, web_search=True)).complete(QUESTION).text,
    "retriever": lambda user: ShannonRetriever(client=user).retrieve(QUESTION)[0].text,
    "query engine": lambda user: str(ShannonQueryEngine(client=user).query(QUESTION)),
    "cited engine": lambda user: str(
        CitedQueryEngine([ShannonRetriever(client=user)], llm=Shannon(client=user)).query(QUESTION)
    ),
}


@pytest.mark.parametrize("name", USES)
def test_each_class_keeps_to_its_users_cap(client, name):
    alice, bob = (client.for_user(each, max_searches_per_day=1) for each in ("alice", "bob"))
    assert "1966" in USES[name](alice)
    with pytest.raises(SearchLimitError, match="for this user"):
        USES[name](alice)
    assert "1966" in USES[name](bob)
    assert [each.searches_today() for each in (client, alice, bob)] == [2, 1, 1]


async def test_an_agent_for_each_request_goes_on_with_a_stored_context(emulator, client):
    def make_agent():
        alice = client.for_user("alice", max_searches_per_day=1)
        return FunctionAgent(tools=ShannonToolSpec(client=alice).to_tool_list(), llm=Shannon(client=alice))

    agent = make_agent()
    context = Context(agent)
    assert (await answer_from_run(agent.run(QUESTION, ctx=context))).citations
    stored = context.to_dict()
    assert emulator.api_key not in str(stored)

    agent = make_agent()
    await agent.run("How do bees dance?", ctx=Context.from_dict(agent, stored))
    assert "reached for this user" in emulator.requests[-1].body["messages"][-1]["content"]
    assert emulator.searches == 1


def test_the_llm_takes_its_connection_from_the_client_and_shows_no_key(emulator):
    debug = LlamaDebugHandler(print_trace_on_end=False)
    alice = ShannonClient(api_key=f"other-{emulator.api_key}", model="theirs").for_user("alice")
    llm = Shannon(web_search=True, callback_manager=CallbackManager([debug]))
    llm.client = alice
    llm.complete(QUESTION)
    [request] = emulator.requests
    assert (request.headers["authorization"], request.body["model"]) == (
        f"Bearer other-{emulator.api_key}",
        "theirs",
    )
    assert llm.searches_today() == 1
    assert emulator.api_key not in str([llm, llm.to_dict(), debug.get_llm_inputs_outputs()])
    with pytest.raises(ValueError, match="either client or api_key"):
        Shannon(client=alice, api_key="key")
