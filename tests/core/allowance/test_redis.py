import asyncio
import contextlib
import json
import multiprocessing
import signal

import pytest

from shannon_search import Answer, SearchLimitError, ShannonClient, ShannonError
from shannon_search.testing import RawReply
from tests.replies import CITED, DATA, QUESTION, WAYS, eventually

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def started(count, work):
    workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(count)]
    for worker in workers:
        worker.start()
    return workers


def run_in_processes(count, work):
    for worker in started(count, work):
        worker.join(60)
        assert worker.exitcode == 0


def test_eight_processes_racing_against_a_cap_of_fifty_make_fifty_searches(emulator, redis_server):
    client = ShannonClient(store_url=redis_server.url, max_searches_per_day=50)

    def work():
        for _ in range(20):
            with contextlib.suppress(SearchLimitError):
                client.search(QUESTION)

    run_in_processes(8, work)
    assert len(emulator.requests) == client.searches_today() == 50


def test_processes_share_a_search_that_outlasts_the_lease(emulator, redis_server):
    emulator.search_delay = 7
    run_in_processes(4, lambda: ShannonClient(store_url=redis_server.url, cache_ttl=60).search(QUESTION))
    assert len(emulator.requests) == 1


def test_a_worker_killed_in_mid_search_does_not_block_the_others(emulator, redis_server):
    emulator.script(RawReply(delay=60))
    client = ShannonClient(store_url=redis_server.url, cache_ttl=60, timeout=None)
    [worker] = started(1, lambda: client.search(QUESTION))
    eventually(lambda: emulator.requests)
    worker.kill()
    assert client.search(QUESTION).sources


def test_nothing_stored_holds_the_key_or_stays_for_good(emulator, redis_server):
    ShannonClient(store_url=redis_server.url, cache_ttl=60).search(QUESTION)
    keys = redis_server.redis.keys()
    assert len(keys) == 2
    assert emulator.api_key not in str([keys, redis_server.redis.mget(keys)])
    assert all(redis_server.redis.ttl(key) > 0 for key in keys)


@pytest.fixture
def cached(emulator, redis_server):
    client = ShannonClient(store_url=redis_server.url, cache_ttl=10**10)
    client.search(QUESTION)
    return client, *redis_server.redis.keys("*:answer:*")


@pytest.mark.parametrize(
    "entry", [b"\xff", b"[]", b'{"format": 2, "stored_at": 9e9, "answer": {"text": ""}}']
)
def test_an_unreadable_entry_is_a_miss(redis_server, cached, entry):
    client, key = cached
    redis_server.redis.set(key, entry)
    assert [client.search(QUESTION).cached for _ in range(2)] == [False, True]


def test_a_stored_entry_of_format_1_opens_whole(redis_server, cached):
    client, key = cached
    entry = (DATA / "stored" / "redis-entry-1.json").read_bytes()
    redis_server.redis.set(key, entry)
    free = {"cached": True, "usage": {}}
    assert client.search(QUESTION) == Answer.model_validate(json.loads(entry)["answer"] | free)


@pytest.mark.parametrize("way", ["search", "astream"])
def test_with_redis_down_a_cap_fails_before_searching_and_a_cache_goes_on(
    emulator, redis_server, way, caplog
):
    redis_server.stop()
    with pytest.raises(ShannonError, match=r"max_searches_per_day cannot be checked.*Redis"):
        WAYS[way](ShannonClient(store_url=redis_server.url, max_searches_per_day=5, cache_ttl=60))
    assert emulator.requests == []
    assert WAYS[way](ShannonClient(store_url=redis_server.url, cache_ttl=60)).sources
    assert "searching without the cache" in caplog.text


@pytest.mark.parametrize("way", ["search", "astream"])
def test_a_paid_answer_outlives_redis(emulator, redis_server, way):
    emulator.responder = lambda _: redis_server.stop() or CITED
    client = ShannonClient(store_url=redis_server.url, max_searches_per_day=5, cache_ttl=60)
    assert WAYS[way](client).text == CITED.text


async def test_the_event_loop_runs_while_redis_is_slow(emulator, redis_server):
    client = ShannonClient(store_url=redis_server.url + "?socket_timeout=30", max_searches_per_day=5)
    redis_server.process.send_signal(signal.SIGSTOP)
    asyncio.get_running_loop().call_later(0.3, redis_server.process.send_signal, signal.SIGCONT)
    assert (await client.asearch(QUESTION)).sources
