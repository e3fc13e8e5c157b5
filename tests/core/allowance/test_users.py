"""`for_user`: a user's cap beside the account's."""

import asyncio
import contextlib
import copy
import gc
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import openai
import psutil
import pytest
import time_machine

from shannon_search import SearchLimitError, SearchTool, ShannonClient, ShannonError
from shannon_search.frontends import ai_sdk
from shannon_search.testing import RawReply
from tests.core.allowance.servers import frozen
from tests.core.allowance.test_workers import finish, started
from tests.replies import CITED, QUESTION, UNSOURCED, WAYS, EndlessStream, GatedStream, eventually, status

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def counts(*clients):
    return [client.searches_today() for client in clients]


def refusal(client, query=QUESTION, **params):
    with pytest.raises(SearchLimitError) as caught:
        client.search(query, **params)
    return caught.value


def try_search(client):
    with contextlib.suppress(SearchLimitError):
        return client.search(QUESTION)


@pytest.mark.parametrize("way", WAYS)
def test_a_search_that_one_cap_refuses_uses_nothing_of_the_other(emulator, make_client, way):
    client = make_client(max_searches_per_day=3)
    alice, bob = (client.for_user(name, max_searches_per_day=2) for name in ("alice", "bob"))
    reached = []
    for user in alice, alice, alice, bob, bob, alice:
        try:
            WAYS[way](user)
        except SearchLimitError as error:
            reached.append(error.limit)
    assert reached == ["user", "account", "user"]
    assert counts(client, alice, bob) == [3, 2, 1]
    assert len(emulator.requests) == 3


def test_threads_race_against_both_caps(emulator, make_client):
    client = make_client(max_searches_per_day=7)
    users = [client.for_user(name, max_searches_per_day=3) for name in "abc"]
    with ThreadPoolExecutor(15) as pool:
        answers = list(pool.map(try_search, users * 10))
    assert counts(*users) == [sum(map(bool, answers[n::3])) for n in range(3)]
    assert max(counts(*users)) == 3
    assert sum(counts(*users)) == client.searches_today() == len(emulator.requests) == 7


@pytest.mark.parametrize(("account_cap", "searches"), [(100, 20), (17, 17)])
def test_processes_race_against_both_caps(emulator, make_worker, account_cap, searches):
    client = make_worker(max_searches_per_day=account_cap)
    users = [client.for_user(name, max_searches_per_day=5) for name in "abcd"]
    finish(started(4, lambda: list(ThreadPoolExecutor(4).map(try_search, users * 3))))
    assert max(counts(*users)) == 5
    assert sum(counts(*users)) == client.searches_today() == len(emulator.requests) == searches


@pytest.mark.parametrize(
    ("reply", "count"),
    [(UNSOURCED, 0), (status(429), 0), (status(500), 1), (RawReply(delay=30), 1)],
    ids=["empty", "429", "500", "timeout"],
)
def test_both_counts_are_given_back_or_neither(emulator, make_client, reply, count):
    client = make_client(max_retries=0, on_no_sources="raise")
    alice, bob = client.for_user("alice", max_searches_per_day=1), client.for_user("bob")
    bob.search(QUESTION)
    emulator.script(reply)
    with pytest.raises(openai.OpenAIError):
        alice.search(QUESTION, timeout=1)
    assert counts(client, alice, bob) == [1 + count, count, 1]


async def test_a_cancelled_search_counts_for_both(emulator, make_client):
    emulator.script(RawReply(EndlessStream()))
    client = make_client()
    alice = client.for_user("alice", max_searches_per_day=1)
    task = asyncio.create_task(alice.asearch(QUESTION))
    await asyncio.to_thread(eventually, lambda: emulator.requests)
    task.cancel()
    await asyncio.wait([task])
    assert counts(client, alice) == [1, 1]


@pytest.mark.parametrize("ending", ["cancelled", "out of time"])
async def test_a_call_that_ends_while_it_waits_for_the_store_counts_for_neither(
    emulator, redis_server, ending
):
    client = ShannonClient(store_url=f"{redis_server.url}?socket_timeout=30")
    alice = client.for_user("alice", max_searches_per_day=1)
    with frozen(redis_server):
        task = asyncio.create_task(alice.asearch(QUESTION, total_timeout=0.3))
        await asyncio.sleep(0.1)
        if ending == "cancelled":
            task.cancel()
        await asyncio.gather(task, return_exceptions=True)
    eventually(lambda: redis_server.redis.keys("*:users:*") and counts(client, alice) == [0, 0])
    assert emulator.requests == []


def test_users_share_the_cache_and_a_hit_is_free_at_the_cap(make_client):
    client = make_client(cache_ttl=60)
    alice, bob = client.for_user("alice"), client.for_user("bob", max_searches_per_day=0)
    assert [user.search(QUESTION).cached for user in (alice, bob, alice)] == [False, True, True]
    assert counts(client, alice, bob) == [1, 1, 0]


async def test_one_users_refusal_is_not_shared_with_an_equal_search(emulator, make_worker):
    client = make_worker(cache_ttl=60)
    spent, bob = client.for_user("alice", max_searches_per_day=0), client.for_user("bob")
    refused, *answers = await asyncio.gather(
        *(user.asearch(QUESTION) for user in (spent, bob, bob)), return_exceptions=True
    )
    assert refused.limit == "user"
    assert sorted(answer.cached for answer in answers) == [False, True]
    assert counts(client, spent, bob) == [1, 0, 1]


def test_a_shared_search_counts_for_the_user_who_began_it(emulator, make_client):
    client = make_client(cache_ttl=60)
    alice, bob = client.for_user("alice"), client.for_user("bob", max_searches_per_day=0)
    release = threading.Event()
    emulator.responder = lambda _: release.wait(30) and CITED
    with ThreadPoolExecutor() as pool:
        first = pool.submit(alice.search, QUESTION)
        eventually(lambda: emulator.requests)
        threading.Timer(0.1, release.set).start()
        assert (bob.search(QUESTION).cached, first.result().cached) == (True, False)
    assert counts(client, alice, bob) == [1, 1, 0]


def test_a_user_at_the_cap_leaves_the_probe_after_empty_searches_to_others(make_client):
    client = make_client(max_empty_searches=1, on_no_sources="ignore")
    with time_machine.travel("2031-05-01 12:00 +0000") as clock:
        client.search("xylophone")
        assert refusal(client.for_user("bob", max_searches_per_day=1)).limit == "empty_searches"
        clock.shift(200)
        assert refusal(client.for_user("alice", max_searches_per_day=0)).limit == "user"
        assert client.for_user("bob", max_searches_per_day=1).search(QUESTION).sources


def test_a_users_cap_resets_at_midnight_and_a_late_refund_leaves_the_new_day_alone(emulator, make_client):
    alice = make_client(on_no_sources="ignore").for_user("alice", max_searches_per_day=1)
    with time_machine.travel(datetime(2031, 5, 1, 23, 59, tzinfo=UTC), tick=False) as clock:

        def past_midnight(_):
            emulator.script(CITED)
            clock.move_to(refusal(alice).resets_at)
            alice.search(QUESTION)
            return UNSOURCED

        emulator.responder = past_midnight
        assert alice.search(QUESTION).search_status == "no_sources"
        assert alice.searches_today() == 1


def test_a_users_count_is_per_account_and_per_exact_name(make_client):
    client = make_client()
    for name in "alice", "\ud83d", "a:b{c}" * 10_000:
        client.for_user(name).search(QUESTION)
        assert client.for_user("bob").for_user(name).searches_today() == 1
    others = client.for_user("Alice"), client.for_user("bob"), make_client(api_key="other").for_user("alice")
    assert counts(*others) == [0, 0, 0]


def test_a_users_cap_alone_fails_closed_when_the_store_is_down(emulator, redis_server):
    client = ShannonClient(store_url=redis_server.url)
    redis_server.stop()
    with pytest.raises(ShannonError, match="cannot be checked"):
        client.for_user("alice", max_searches_per_day=5).search(QUESTION)
    assert emulator.requests == []
    assert client.for_user("alice").search(QUESTION).sources


@pytest.mark.parametrize("params", [{"timeout": 5}, {"total_timeout": 5}, {"on_no_sources": "raise"}])
def test_an_option_for_one_call_keeps_the_user(client, params):
    assert refusal(client.for_user("alice", max_searches_per_day=0), **params).limit == "user"


@pytest.mark.parametrize("name", ["", " \n", None, 7, b"alice"])
def test_a_name_must_be_text(client, name):
    with pytest.raises(ValueError, match="name must be a string"):
        client.for_user(name)


@pytest.mark.parametrize("cap", [-1, 1.5, "5", True])
def test_a_cap_must_be_a_whole_number(client, cap):
    with pytest.raises(ValueError, match="max_searches_per_day must be a whole number"):
        client.for_user("alice", max_searches_per_day=cap)


@pytest.mark.parametrize(
    ("account", "user", "limit", "shown"),
    [(0, 5, "account", "The search limit"), (5, 0, "user", "Your search limit")],
)
def test_the_error_the_tool_and_the_front_end_say_which_cap_it_was(emulator, account, user, limit, shown):
    alice = ShannonClient(max_searches_per_day=account).for_user("alice", max_searches_per_day=user)
    said = f"The limit of 0 searches a day (max_searches_per_day) is reached for this {limit}."
    error = pickle.loads(pickle.dumps(refusal(alice)))
    assert (error.limit, str(error).startswith(said)) == (limit, True)
    assert f"No search was made. {said}" in SearchTool(client=alice).search_web(QUESTION)
    assert f'"{shown} is reached.' in "".join(ai_sdk.encode(alice.search_events(QUESTION)))


@pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, ShannonClient.model_copy, lambda client: pickle.loads(pickle.dumps(client))],
    ids=["copy", "deepcopy", "model_copy", "pickle"],
)
def test_a_copy_is_the_same_users(client, duplicate):
    alice = client.for_user("alice", max_searches_per_day=1)
    with duplicate(alice) as copied:
        copied.search(QUESTION)
        assert copied == alice != client
        assert refusal(copied).limit == refusal(alice).limit == "user"


def test_the_name_is_in_no_request_pickle_or_error(emulator, client):
    alice = client.for_user("alice", max_searches_per_day=1)
    alice.search(QUESTION)
    client.search(QUESTION)
    as_alice, as_account = emulator.requests
    assert (as_alice.headers, as_alice.body) == (as_account.headers, as_account.body)
    assert "alice" not in str([alice, pickle.dumps(alice), refusal(alice)])


def test_closing_or_dropping_a_users_client_leaves_the_others_streams_open(emulator, client):
    gated = GatedStream()
    emulator.script(RawReply(gated))
    alice = client.for_user("alice")
    stream = client.stream_search(QUESTION)
    assert next(stream) == "Old"
    alice.search(QUESTION)
    alice.close()
    del alice
    gc.collect()
    gated.first_word_seen.set()
    assert list(stream)[-1].text == "Old [1]."


async def test_closing_a_users_client_leaves_the_others_async_streams_open(emulator, client):
    gated = GatedStream()
    emulator.script(RawReply(gated))
    stream = client.astream_search(QUESTION)
    assert await anext(stream) == "Old"
    async with client.for_user("alice") as alice:
        await alice.asearch(QUESTION)
    gated.first_word_seen.set()
    assert [item async for item in stream][-1].text == "Old [1]."


def test_users_share_one_connection_and_outlive_their_client(emulator):
    port = int(emulator.base_url.split(":")[2].split("/")[0])
    users = list(map(ShannonClient().for_user, "abcde"))
    gc.collect()
    assert all(user.search(QUESTION).sources for user in users)
    assert sum(each.raddr[1:] == (port,) for each in psutil.Process().net_connections()) == 1
