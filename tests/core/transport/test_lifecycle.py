import asyncio
import copy
import gc
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import openai
import psutil
import pytest

from shannon_search import ShannonClient
from shannon_search.testing import RawReply, Reply
from tests.replies import QUESTION, SOURCES, WAYS, EndlessStream, collected


@pytest.fixture
def echo(emulator):
    emulator.responder = lambda request: Reply(request.body["messages"][-1]["content"], sources=SOURCES)


@pytest.fixture
def sockets(emulator):
    port = urlsplit(emulator.base_url).port
    return lambda: sum(each.raddr[1:] == (port,) for each in psutil.Process().net_connections())


@pytest.mark.parametrize("way", WAYS)
def test_threads_and_event_loops_share_one_client(echo, client, way):
    questions = [f"question {n}" for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert [
            answer.text for answer in pool.map(lambda each: WAYS[way](client, each), questions)
        ] == questions


async def test_concurrent_streams_are_not_mixed(echo, client):
    questions = [f"a b c {n} d e f" for n in range(100)]
    streams = await asyncio.gather(*(collected(client.astream_search(each)) for each in questions))
    assert ["".join(items[:-1]) for items in streams] == questions


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_each_forked_child_gets_its_own_answer(echo, client):
    client.search("open a connection")
    fork = multiprocessing.get_context("fork")

    def ask(n):
        assert all(WAYS[way](client, f"child {n}").text == f"child {n}" for way in [*WAYS] * 2)

    children = [fork.Process(target=ask, args=(n,)) for n in range(8)]
    for child in children:
        child.start()
    for child in children:
        child.join(60)
    assert [child.exitcode for child in children] == [0] * 8
    assert client.search("parent").text == "parent"


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda client: pickle.loads(pickle.dumps(client))])
def test_a_used_client_can_be_copied(client, clone, monkeypatch):
    answer = client.search(QUESTION)
    WAYS["asearch"](client)
    monkeypatch.delenv("SHANNON_API_KEY")
    assert clone(client) == client
    assert clone(client).search(QUESTION) == answer


def test_an_abandoned_stream_closes_its_connection(emulator, client, sockets):
    emulator.script(RawReply(EndlessStream()))
    for _ in client.stream_search(QUESTION):
        assert sockets() == 1
        break
    assert sockets() == 0


async def test_an_abandoned_async_stream_closes_its_connection(emulator, client):
    emulator.script(RawReply(endless := EndlessStream()))
    async for _ in client.astream_search(QUESTION):
        break
    assert await asyncio.to_thread(endless.hung_up.wait, 30)


@pytest.mark.parametrize("silent", [False, True], ids=["in mid-stream", "during the search"])
async def test_a_cancelled_stream_closes_its_connection(emulator, client, sockets, silent):
    emulator.script(RawReply(EndlessStream(), delay=30 if silent else 0))
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(collected(client.astream_search(QUESTION)), 1)
    await asyncio.sleep(0)
    assert (len(emulator.requests), sockets()) == (1, 0)


def test_connections_are_reused_and_closed(emulator, sockets):
    with ShannonClient() as client:
        for _ in range(5):
            client.search(QUESTION)
            WAYS["asearch"](client)
        assert sockets() == 1
    assert sockets() == 0
    ShannonClient().search(QUESTION)
    gc.collect()
    assert sockets() == 0


async def test_async_connections_are_closed(emulator, sockets):
    async with ShannonClient() as client:
        await client.asearch(QUESTION)
        assert sockets() == 1
    assert sockets() == 0


async def test_the_users_http_clients_are_used_and_stay_theirs(emulator, caplog):
    plain = openai.DefaultHttpxClient(headers={"X-Mine": "sync"})
    awaited = openai.DefaultAsyncHttpxClient(headers={"X-Mine": "async"})
    async with ShannonClient(http_client=plain, http_async_client=awaited) as client:
        copy.deepcopy(client).search(QUESTION)
        await client.asearch(QUESTION)
    assert [request.headers["x-mine"] for request in emulator.requests] == ["sync", "async"]
    assert (plain.is_closed, awaited.is_closed) == (False, False)
    assert pickle.loads(pickle.dumps(client)).http_client is None
    assert client.http_client is plain
    assert "http_client cannot be pickled" in caplog.text
