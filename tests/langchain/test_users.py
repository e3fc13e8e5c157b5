"""`shannon_client` in a run's config."""

import asyncio
import pickle

import pytest
from langchain.agents import create_agent
from langchain_core.caches import InMemoryCache
from langchain_core.exceptions import ModelError
from langchain_core.messages import HumanMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import ConfigurableField, RunnableLambda
from langchain_core.tools import tool
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from langchain_shannon import (
    ChatShannon,
    ModelJudge,
    ShannonRetriever,
    ShannonSearchTool,
    acited_events,
    cited_events,
    create_cited_chain,
)
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search import SearchLimitError, ShannonClient
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import ShannonEmulator
from tests.langchain import teams
from tests.replies import QUESTION, collected

pytestmark = pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")

KEY = "the-other-key"


class Bridge(BaseModel):
    opened: int


@pytest.fixture
def account(emulator, tmp_path):
    """It has a store of its own, since a later test's emulator may get the same port."""
    return ShannonClient(api_key=KEY, store_url=f"sqlite:///{tmp_path}/account.db")


@pytest.fixture
def alice(account):
    return account.for_user("alice", max_searches_per_day=1)


def config_for(client, **more):
    return {"configurable": {"shannon_client": client, **more}}


def keys_sent(emulator):
    return {request.headers["authorization"].removeprefix("Bearer ") for request in emulator.requests}


def searching():
    return ChatShannon(web_search=True)


async def read_v3(model, config):
    return await (await model.astream_events(QUESTION, config, version="v3"))


def inside(function):
    return RunnableLambda(lambda _: function())


WAYS = {
    "invoke": lambda each, config: each.invoke(QUESTION, config),
    "ainvoke": lambda each, config: asyncio.run(each.ainvoke(QUESTION, config)),
    "stream": lambda each, config: list(each.stream(QUESTION, config)),
    "astream": lambda each, config: asyncio.run(collected(each.astream(QUESTION, config))),
    "batch": lambda each, config: each.batch([QUESTION], config),
    "abatch": lambda each, config: asyncio.run(each.abatch([QUESTION], config)),
    "v2": lambda each, config: asyncio.run(collected(each.astream_events(QUESTION, config, version="v2"))),
    "with_config": lambda each, config: each.with_config(config).invoke(QUESTION),
    "inherited": lambda each, config: inside(lambda: each.invoke(QUESTION)).invoke("", config),
    "under another configurable": lambda each, config: inside(
        lambda: each.invoke(QUESTION, {"configurable": {"other": 1}})
    ).invoke("", config),
}
MODEL_WAYS = {
    "v3": lambda model, config: model.stream_events(QUESTION, config, version="v3").output,
    "async v3": lambda model, config: asyncio.run(read_v3(model, config)),
    "bound v3": lambda model, config: model.bind(seed=1).stream_events(QUESTION, config, version="v3").output,
    "generate": lambda model, config: inside(lambda: model.generate([[HumanMessage(QUESTION)]])).invoke(
        "", config
    ),
    "structured": lambda model, config: model.with_structured_output(Bridge).invoke(QUESTION, config),
    "cited": lambda model, config: model.with_cited_output(Bridge).invoke(QUESTION, config),
    "cited stream": lambda model, config: list(model.with_cited_output(Bridge).stream(QUESTION, config)),
    "configurable": lambda model, config: model.configurable_fields(seed=ConfigurableField("seed")).invoke(
        QUESTION, {"configurable": {**config["configurable"], "seed": 1}}
    ),
    "cited_events": lambda model, config: list(cited_events(model, QUESTION, config)),
    "acited_events": lambda model, config: asyncio.run(collected(acited_events(model, QUESTION, config))),
}
COMPONENTS = {"model": searching, "retriever": ShannonRetriever, "tool": ShannonSearchTool}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", COMPONENTS)
def test_a_component_searches_for_the_runs_user_and_then_for_itself(emulator, alice, name, way):
    component = COMPONENTS[name]()
    WAYS[way](component, config_for(alice))
    assert (keys_sent(emulator), alice.searches_today(), component.searches_today()) == ({KEY}, 1, 0)
    component.invoke(QUESTION)
    assert (alice.searches_today(), component.searches_today()) == (1, 1)


@pytest.mark.parametrize("way", MODEL_WAYS)
def test_each_way_of_calling_the_model_keeps_to_the_users_cap(emulator, alice, way):
    MODEL_WAYS[way](searching(), config_for(alice))
    with pytest.raises(SearchLimitError, match="for this user") as caught:
        MODEL_WAYS[way](searching(), config_for(alice))
    error = pickle.loads(pickle.dumps(caught.value))
    assert (isinstance(error, ModelError), error.limit) == (True, "user")
    assert (keys_sent(emulator), len(emulator.requests)) == ({KEY}, 1)


@pytest.mark.parametrize("way", ["invoke", "ainvoke", "stream", "astream", "cited_events", "acited_events"])
def test_a_cited_chain_retrieves_writes_and_judges_with_the_runs_key(emulator, alice, way):
    verifier = Verifier(reader=PageReader(allow_private=True), judge=ModelJudge(ChatShannon()))
    chain = create_cited_chain(ChatShannon(), ShannonRetriever(), verifier)
    (WAYS | MODEL_WAYS)[way](chain, config_for(alice))
    assert (keys_sent(emulator), alice.searches_today()) == ({KEY}, 1)
    assert len(emulator.requests) > 2


@pytest.mark.parametrize("name", ["model", "retriever"])
async def test_each_item_of_a_batch_has_its_own_user(account, name):
    users = [account.for_user(f"user {n}", max_searches_per_day=n % 2) for n in range(8)]
    results = await COMPONENTS[name]().abatch(
        [QUESTION] * 8, list(map(config_for, users)), return_exceptions=True
    )
    assert [isinstance(each, SearchLimitError) for each in results] == [True, False] * 4
    assert [user.searches_today() for user in users] == [0, 1] * 4


def test_streams_that_are_read_in_turn_keep_their_users(account):
    model, users = searching(), [account.for_user(name) for name in ("alice", "bob")]
    streams = [model.stream(QUESTION, config_for(user)) for user in users]
    list(zip(*streams, model.stream(QUESTION), strict=True))
    assert [each.searches_today() for each in (*users, model)] == [1, 1, 1]


def test_a_wrapper_that_drops_the_config_can_be_made_to_fail_or_to_pass_it_on(alice):
    class Wrapper(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            inner = ShannonRetriever(max_searches_per_day=0)
            return inner.invoke(query, {"callbacks": run_manager.get_child()})

    with pytest.raises(SearchLimitError):
        Wrapper().invoke(QUESTION, config_for(alice))
    assert RunnableLambda(lambda query: Wrapper().invoke(query)).invoke(QUESTION, config_for(alice))
    assert alice.searches_today() == 1


def test_the_tool_tells_the_model_whose_cap_it_was(alice):
    told = [ShannonSearchTool().invoke(QUESTION, config_for(alice)) for _ in range(2)]
    assert told[1].startswith("No search was made. The limit of 1 searches a day")
    assert "reached for this user" in told[1]


def test_agents_inside_tools_search_for_the_runs_user(emulator, account, run):
    teams.answer_searches(emulator)
    own_thread = teams.make_team(0, checkpointer=InMemorySaver())

    @tool
    def apart(query: str) -> str:
        """Ask a subagent that has a config of its own."""
        state = own_thread.invoke({"messages": query}, {"configurable": {"thread_id": "its own"}})
        return state["messages"][-1].text

    steps = [[teams.delegate([teams.search(to)], to=to)] for to in ("delegate", "cited", "apart")]
    plan = teams.plan([teams.search("a")], *steps, [teams.delegate([teams.search("late")])])
    alice = account.for_user("alice", max_searches_per_day=4)
    state = run(teams.make_team(tools=[apart]), plan, config_for(alice))
    assert teams.cited_facts(state["messages"][-1]) == teams.facts_of("a", "delegate", "cited", "apart")
    assert (keys_sent(emulator), alice.searches_today()) == ({KEY}, 4)


def test_no_key_or_name_reaches_a_checkpoint_a_trace_or_the_api(emulator, alice, run):
    saver, traces = InMemorySaver(), RunCollectorCallbackHandler()
    agent = create_agent(ChatShannon(), middleware=[ShannonMiddleware()], checkpointer=saver)
    run(agent, QUESTION, {**config_for(alice, thread_id="one"), "callbacks": [traces]})
    assert (keys_sent(emulator), alice.searches_today()) == ({KEY}, 1)

    def flatten(runs):
        return [[vars(each), flatten(each.child_runs)] for each in runs]

    traced, saved = str(flatten(traces.traced_runs)), str([saver.storage, saver.writes, saver.blobs])
    for text in traced, saved:
        assert "1966" in text
        assert KEY not in text
        assert "alice" not in text
    assert "alice" not in str([(each.headers, each.body) for each in emulator.requests])


def test_the_client_lends_its_store_caps_and_headers_but_no_request_option(emulator, tmp_path):
    own_headers = {"X-Own": "1", "x-tenant": "own", "Authorization": "Bearer own"}
    options = {"model": "own", "max_tokens": 99, "max_searches_per_day": 0, "default_headers": own_headers}
    model = ChatShannon(web_search=True, **options)
    client = ShannonClient(
        api_key=KEY,
        model="lent",
        api="messages",
        store_url=f"sqlite:///{tmp_path}/store.db",
        cache_ttl=60,
        max_searches_per_day=1,
        default_headers={"X-Tenant": "lent"},
    )
    replies = [model.invoke(QUESTION, config_for(client)) for _ in range(2)]
    assert [each.response_metadata["cached"] for each in replies] == [False, True]
    with pytest.raises(SearchLimitError, match=r"limit of 1 .* for this account"):
        model.invoke("How do bees dance?", config_for(client))
    [request] = emulator.requests
    assert (request.path, request.body["model"], request.body["max_tokens"]) == (
        "/v1/chat/completions",
        "own",
        99,
    )
    assert (request.headers["x-own"], request.headers["x-tenant"], keys_sent(emulator)) == (
        "1",
        "lent",
        {KEY},
    )
    assert client.searches_today() == 1


def test_a_components_cache_stays_on_under_a_client_without_one(emulator, alice):
    retriever = ShannonRetriever(cache_ttl=60)
    assert all(retriever.invoke(QUESTION, config_for(alice)) for _ in range(2))
    assert len(emulator.requests) == 1


@pytest.mark.parametrize("way", ["invoke", "ainvoke"])
def test_the_llm_cache_is_shared_by_users_and_apart_for_keys_stores_and_headers(account, way):
    cache = InMemoryCache()
    model = ChatShannon(web_search=True, cache=cache)

    def is_cached(client):
        return WAYS[way](model, config_for(client)).response_metadata["cached"]

    apart = [
        None,
        account.for_user("alice"),
        account.model_copy(update={"api_key": "a-third-key"}),
        account.model_copy(update={"default_headers": {"X-Tenant": "b"}}),
        account.model_copy(update={"store_url": None}),
    ]
    assert list(map(is_cached, apart * 2)) == [False] * 5 + [True] * 5
    assert is_cached(account.for_user("bob", max_searches_per_day=0))
    assert KEY not in str(vars(cache))


def test_a_component_for_another_server_ignores_the_client_or_refuses_to_search(emulator, alice):
    with ShannonEmulator() as other:
        elsewhere = {"base_url": other.base_url, "api_key": other.api_key}
        ChatShannon(**elsewhere).invoke("A private prompt.", config_for(alice))
        for component in (
            ChatShannon(**elsewhere).bind(web_search=True),
            ShannonRetriever(**elsewhere),
            ShannonSearchTool(**elsewhere),
        ):
            with pytest.raises(ValueError, match="same base_url"):
                component.invoke(QUESTION, config_for(alice))
        assert (keys_sent(other), len(other.requests), emulator.requests) == ({other.api_key}, 1, [])


@pytest.mark.parametrize("way", ["invoke", "astream"])
@pytest.mark.parametrize("name", COMPONENTS)
def test_a_wrong_type_is_named_but_not_shown(emulator, name, way):
    with pytest.raises(ValueError, match="`shannon_client` must be a ShannonClient, not str") as caught:
        WAYS[way](COMPONENTS[name](), config_for(KEY))
    assert KEY not in str(caught.value)
    assert emulator.requests == []


def test_a_wrong_type_stops_an_agent_with_any_model(emulator, run):
    with pytest.raises(ValueError, match="must be a ShannonClient, not dict"):
        run(teams.make_team(0), teams.plan([teams.search("a")]), config_for({"user": "alice"}))
