import asyncio
import json
import time

import pytest
import time_machine

from shannon_search import Answer, ShannonClient, ShannonError
from shannon_search.testing import Reply
from tests.core.allowance.servers import frozen
from tests.replies import CITED, DATA, QUESTION, SOURCES, UNSOURCED, WAYS, eventually, status, unused_port


def test_nothing_stored_holds_the_key_or_stays_for_good(emulator, redis_server):
    emulator.script(CITED, UNSOURCED)
    client = ShannonClient(store_url=redis_server.url, cache_ttl=60, on_no_sources="ignore")
    client.search(QUESTION)
    client.search("xylophone")
    keys = redis_server.redis.keys()
    assert len(keys) == 3
    assert emulator.api_key not in str([keys, redis_server.redis.mget(keys)])
    assert all(redis_server.redis.ttl(key) > 0 for key in keys)


@pytest.fixture
def cached(emulator, redis_server):
    client = ShannonClient(store_url=redis_server.url, cache_ttl=10**10)
    client.search(QUESTION)
    return client, *redis_server.redis.keys("*:answer:*")


@pytest.mark.parametrize(
    "entry",
    [
        b"\xff",
        b"[]",
        b'{"format": 3, "stored_at": 9e9, "answer": {"text": ""}}',
        b'{"format": 2, "stored_at": 9e9, "answer": {"text": ""}, "citations": "AAAA"}',
    ],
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


def test_a_stored_entry_of_format_2_opens_whole(emulator, redis_server, cached):
    client, key = cached
    redis_server.redis.set(key, (DATA / "stored" / "redis-entry-2.json").read_bytes())
    emulator.script(Reply("It is old 😀 [1][2]" * 20 + ". It is tall [2].", sources=SOURCES))
    opened, fresh = client.search(QUESTION), client.search("another")
    assert (opened.cached, opened.id, len(opened.citations)) == (True, "reply-1", 41)
    assert (opened.text, opened.sources, opened.citations) == (fresh.text, fresh.sources, fresh.citations)


def test_an_ordinary_answer_is_stored_so_that_released_workers_can_read_it(redis_server, cached):
    assert json.loads(redis_server.redis.get(cached[1]))["format"] == 1


@time_machine.travel("2031-05-01 12:00 +0000")
def test_the_count_and_the_answers_are_found_under_the_released_keys(redis_server):
    account = "23f3308a7f38a8964dee94c42e8d76638946b317059844edc217bafba830c6f3"
    request = "7b5e4c55837845647374c7e69486750bb3d21fe8522b891af5e82bdf595a5447"
    redis_server.redis.set(f"shannon-search:searches:{account}:2031-05-01", 7)
    entry = (DATA / "stored" / "redis-entry-1.json").read_bytes()
    redis_server.redis.set(f"shannon-search:answer:{request}", entry)
    options = {"api_key": "key", "base_url": "http://127.0.0.1:1/v1", "max_searches_per_day": 0}
    client = ShannonClient(store_url=redis_server.url, cache_ttl=10**10, **options)
    assert (client.searches_today(), client.search(QUESTION).cached) == (7, True)


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("a[1]" * 25_000, SOURCES),
        ("語[1]" * 3000, [{"url": "https://site.example/" + "x" * 40_000, "title": "Long"}]),
        ("[1-40] " * 500, [{"url": f"https://site.example/{n}"} for n in range(40)]),
        ("Half \ud83d a[1]" * 50, SOURCES),
    ],
    ids=["one sentence", "long address", "ranges", "half a character"],
)
def test_an_entry_is_within_ten_times_its_reply(emulator, redis_server, text, sources):
    emulator.script(Reply(text, sources=sources, annotations=()))
    client = ShannonClient(store_url=redis_server.url, cache_ttl=60)
    paid, free = client.search(QUESTION), client.search(QUESTION)
    [key] = redis_server.redis.keys("*:answer:*")
    assert redis_server.redis.strlen(key) < 10 * len(text + json.dumps(sources))
    assert free.cached
    assert free.model_dump_json(include={"citations"}) == paid.model_dump_json(include={"citations"})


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
    redis_server.freeze()
    asyncio.get_running_loop().call_later(0.3, redis_server.thaw)
    assert (await client.asearch(QUESTION)).sources


@pytest.fixture(params=["redis_server", "redis_cluster"])
def server(request):
    return request.getfixturevalue(request.param)


def impatient(server, emulator, **options):
    """A client with an open connection, and a store of its own as far as outages go."""
    url = f"{server.url}?socket_timeout=1.5&client_name={emulator.api_key}"
    client = ShannonClient(store_url=url, **options)
    client.search("How do bees dance?")
    return client


def test_a_call_that_failed_on_a_frozen_server_spends_nothing(emulator, server):
    client = impatient(server, emulator, max_searches_per_day=2)
    with frozen(server), pytest.raises(ShannonError, match="cannot be checked"):
        client.search(QUESTION)
    assert client.searches_today() == len(emulator.requests) == 1
    assert client.search(QUESTION).sources


def test_a_reservation_that_the_server_gets_to_too_late_is_dropped(emulator, redis_server, monkeypatch):
    client = impatient(redis_server, emulator, max_searches_per_day=2)
    send = type(redis_server.redis).eval

    def freeze_at_the_reservation(self, script, *arguments):
        if "INCR" in script:
            redis_server.freeze()
        return send(self, script, *arguments)

    monkeypatch.setattr(type(redis_server.redis), "eval", freeze_at_the_reservation)
    with pytest.raises(ShannonError, match="cannot be checked"):
        client.search(QUESTION)
    redis_server.thaw()
    assert client.searches_today() == 1


def test_an_empty_search_is_given_back_by_a_server_that_froze_in_mid_call(emulator, redis_server):
    client = impatient(redis_server, emulator, max_searches_per_day=2, on_no_sources="ignore")
    emulator.responder = lambda _: redis_server.freeze() or UNSOURCED
    client.search(QUESTION)
    redis_server.thaw()
    eventually(lambda: client.searches_today() == 1)


def test_a_retry_does_not_wait_for_its_own_lease(emulator, redis_server):
    client = impatient(redis_server, emulator, max_searches_per_day=5, cache_ttl=60, max_retries=0)
    held = {}

    def freeze_in_mid_call(_):
        held.update((key, redis_server.redis.get(key)) for key in redis_server.redis.keys("*:searching:*"))
        redis_server.freeze()
        return status(503)

    emulator.responder = freeze_in_mid_call
    with pytest.raises(Exception, match="503"):
        client.search(QUESTION)
    emulator.responder = None
    redis_server.thaw()
    time.sleep(0.1)  # for the release that is tried again in the background
    assert redis_server.redis.mset(held)  # as if no release had got through, and for good
    assert client.search(QUESTION, total_timeout=20).sources


async def test_a_frozen_server_is_waited_for_once_and_then_left_alone(emulator, redis_server):
    client = impatient(redis_server, emulator, cache_ttl=60)
    before = redis_server.redis.info()["total_connections_received"]
    with frozen(redis_server):
        await client.asearch(QUESTION)
        answers = await asyncio.gather(*(client.asearch(f"{QUESTION} {n}") for n in range(30)))
    assert all(answer.sources for answer in answers)
    assert redis_server.redis.info()["total_connections_received"] == before


def test_a_server_that_was_left_alone_is_used_again(emulator, redis_server, monkeypatch):
    monkeypatch.setattr("shannon_search.allowance.outages.REST_SECONDS", 0.1)
    client = impatient(redis_server, emulator, cache_ttl=60)
    with frozen(redis_server):
        client.search(QUESTION)
    time.sleep(0.1)
    assert client.search("How do bees dance?").cached


def test_a_cluster_caches_on_all_its_nodes(emulator, redis_cluster):
    client = ShannonClient(store_url=redis_cluster.url, cache_ttl=60)
    questions = [f"{QUESTION} {n}" for n in range(40)]
    assert [client.search(each).cached for each in questions * 2] == [False] * 40 + [True] * 40
    assert all(node.redis.keys("*:answer:*") for node in redis_cluster.nodes)


@pytest.mark.parametrize("database", ["0", "1"])
def test_a_node_of_a_cluster_under_a_plain_url_names_the_right_one(emulator, redis_cluster, database):
    def ask_each_node():
        for node in redis_cluster.nodes:
            ShannonClient(store_url=node.url[:-1] + database, max_searches_per_day=5).search(QUESTION)

    with pytest.raises(ShannonError, match=r"redis\+cluster://.*rediss\+cluster://"):
        ask_each_node()


@pytest.mark.parametrize("scheme", ["redis+cluster", "rediss+cluster"])
def test_a_cluster_that_is_down_follows_the_same_rules(emulator, scheme):
    url = f"{scheme}://:s3cret@127.0.0.1:{unused_port()}"
    with pytest.raises(ShannonError, match="cannot be checked") as caught:
        ShannonClient(store_url=url, max_searches_per_day=5).search(QUESTION)
    assert "s3cret" not in str(caught.value)
    assert ShannonClient(store_url=url, cache_ttl=60).search(QUESTION).sources


@pytest.mark.parametrize(("ending", "cause"), [("/1", "database 0"), ("?timeuot=1", "unknown option")])
def test_a_cluster_url_is_checked_at_construction(emulator, ending, cause):
    with pytest.raises(ValueError, match=cause):
        ShannonClient(store_url=f"redis+cluster://127.0.0.1:{unused_port()}{ending}")
