"""The manual's recipe for vcrpy: record from the emulator, stop it, and replay without a key."""

import asyncio
import gzip
from importlib.metadata import version
from pathlib import Path

import openai
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from packaging.version import Version
from vcr.errors import CannotOverwriteExistingCassetteException

from langchain_shannon import ChatShannon, acited_events, answer_from, cited_events, cited_tool
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search import ShannonClient
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import RawReply, Reply
from tests.recording import LINKS, enter_ci, find_block, list_links, load_recipe, run_code, search_in_parallel
from tests.replies import DATA, QUESTION, WAYS, collected

CASSETTE = Path("cassette.yaml")
ASKED = {"messages": "What holds?"}
MODES = ["messages", "values"]
RUNS = {
    "invoke": lambda agent, config: answer_from(agent.invoke(ASKED, config)["messages"][-1]),
    "ainvoke": lambda agent, config: answer_from(asyncio.run(agent.ainvoke(ASKED, config))["messages"][-1]),
    "events": lambda agent, config: list(cited_events(agent, ASKED, config))[-1].answer,
    "aevents": lambda agent, config: asyncio.run(collected(acited_events(agent, ASKED, config)))[-1].answer,
    "astream": lambda agent, config: answer_from(
        asyncio.run(collected(agent.astream(ASKED, config, stream_mode=MODES)))[-1][1]["messages"][-1]
    ),
    "stream": lambda agent, config: answer_from(
        list(agent.stream(ASKED, config, stream_mode=MODES))[-1][1]["messages"][-1]
    ),
}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def use_cassette():
    return load_recipe()["recorder"].use_cassette(str(CASSETTE))


def make_agent(**options):
    return create_agent(ChatShannon(**options), middleware=[ShannonMiddleware(**options)])


def test_the_recipe_records_and_replays_as_printed(emulator, monkeypatch):
    recorded = run_code(find_block("vcr.VCR"))["state"]["messages"][-1]
    enter_ci(emulator, monkeypatch)
    replayed = run_code(find_block("vcr.VCR"))["state"]["messages"][-1]
    assert answer_from(replayed) == answer_from(recorded)
    assert answer_from(replayed).citations[0].title == "The waggle dance"


@pytest.mark.parametrize("way", WAYS)
def test_each_question_gets_its_own_reply_and_the_cassette_no_key(emulator, monkeypatch, api, way):
    with use_cassette():
        bridge, bees = (WAYS[way](ShannonClient(api=api), each) for each in (QUESTION, "How do bees dance?"))
    assert emulator.api_key in emulator.requests[0].headers["authorization"]
    assert ("x-api-key" in emulator.requests[0].headers) == (api == "messages")
    assert emulator.api_key not in CASSETTE.read_text("utf-8")
    enter_ci(emulator, monkeypatch)
    with use_cassette():
        assert WAYS[way](ShannonClient(api=api), "How do bees dance?") == bees
        assert WAYS[way](ShannonClient(api=api), QUESTION) == bridge
        with pytest.raises(CannotOverwriteExistingCassetteException):
            WAYS[way](ShannonClient(api=api), "How is tea brewed?")
    assert "1966 [1]" in bridge.text


def test_a_compressed_reply_is_recorded_readably(emulator, monkeypatch):
    body = gzip.compress((DATA / "documented-reply.json").read_bytes())
    emulator.script(RawReply(body, headers={"Content-Encoding": "gzip", "Content-Type": "application/json"}))
    with use_cassette():
        recorded = ShannonClient().search(QUESTION)
    assert recorded.sources[0].url in CASSETTE.read_text("utf-8")
    enter_ci(emulator, monkeypatch)
    with use_cassette():
        assert ShannonClient().search(QUESTION) == recorded


def test_a_failed_run_leaves_no_cassette(emulator):
    emulator.script(RawReply({"error": f"Wrong key {emulator.api_key}"}, status=401))
    with pytest.raises(openai.AuthenticationError), use_cassette():
        ShannonClient().search(QUESTION)
    assert not CASSETTE.exists()


def test_without_a_key_a_missing_cassette_sends_nothing(emulator, monkeypatch):
    monkeypatch.delenv("SHANNON_API_KEY")
    for _ in range(2):  # the second time, the recipe finds its own placeholder
        with pytest.raises(CannotOverwriteExistingCassetteException), use_cassette():
            ShannonClient().search(QUESTION)
    assert emulator.requests == []


def test_the_pages_that_a_verifier_reads_are_replayed_too(emulator, monkeypatch):
    def verify():
        with use_cassette():
            answer = Verifier(reader=PageReader(allow_private=True)).verify(ShannonClient().search(QUESTION))
        return answer.citations[0].verdict

    assert verify() == "supported"
    enter_ci(emulator, monkeypatch)
    assert verify() == "supported"


@pytest.mark.parametrize("run", RUNS)
def test_an_agents_parallel_searches_replay_with_the_right_links(emulator, monkeypatch, api, run):
    if run == "stream" and Version(version("langgraph")) < Version("1.3.6"):
        pytest.skip("an older LangGraph waits for streamed messages in its only worker, and so hangs")
    emulator.responder = search_in_parallel
    config = load_recipe()["ONE_AT_A_TIME"]
    with use_cassette():
        recorded = RUNS[run](make_agent(api=api), config)
    assert list_links(recorded) == LINKS
    assert recorded.text == "Fact a holds [2]. Fact b holds [4]. Fact c holds [6]."
    enter_ci(emulator, monkeypatch)
    for _ in range(3):
        with use_cassette():
            assert RUNS[run](make_agent(api=api), config) == recorded


@pytest.mark.parametrize("run", ["invoke", "ainvoke"])
def test_a_subagent_inherits_the_fixed_order(emulator, monkeypatch, run):
    def make_supervisor():
        researcher = cited_tool(make_agent(), name="ask", description="Ask a researcher.")
        return create_agent(ChatShannon(), [researcher], middleware=[ShannonMiddleware()])

    emulator.script(Reply(tool_calls=[{"name": "ask", "arguments": {"query": "What holds?"}}]))
    emulator.responder = search_in_parallel
    config = load_recipe()["ONE_AT_A_TIME"]
    with use_cassette():
        recorded = RUNS[run](make_supervisor(), config)
    assert recorded.text == "Fact a holds [2]. Fact b holds [4]. Fact c holds [6]."
    enter_ci(emulator, monkeypatch)
    with use_cassette():
        assert list_links(RUNS[run](make_supervisor(), config)) == LINKS


def test_a_replay_in_another_order_raises(emulator, monkeypatch):
    emulator.responder = search_in_parallel
    config, last_is_numbered = load_recipe()["ONE_AT_A_TIME"], asyncio.Event()

    @wrap_tool_call
    async def finish_the_last_first(request, handler):
        if request.tool_call["args"]["query"] != "topic c":
            await last_is_numbered.wait()
        result = await handler(request)
        last_is_numbered.set()
        return result

    with use_cassette():
        RUNS["ainvoke"](make_agent(), config)
    enter_ci(emulator, monkeypatch)
    with pytest.raises(CannotOverwriteExistingCassetteException), use_cassette():
        RUNS["ainvoke"](
            create_agent(ChatShannon(), middleware=[finish_the_last_first, ShannonMiddleware()]), {}
        )
