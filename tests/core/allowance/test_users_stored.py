"""What each store keeps of users, and for how long."""

import gc
import json
import pickle
import re
import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import pytest
import time_machine

from shannon_search import SearchLimitError, ShannonClient
from tests.core.allowance.servers import RedisCluster
from tests.replies import DATA, QUESTION

SAMPLED = {"api_key": "key", "base_url": "http://127.0.0.1:1/v1"}
NOON = "2031-05-01 12:00 +0000"
NEXT_DAY = "2031-05-02 00:00:01 +0000"


def query(file, statement):
    with closing(sqlite3.connect(file)) as db:
        return db.execute(statement).fetchall()


def check_sample(store_url):
    client = ShannonClient(store_url=store_url, **SAMPLED)
    users = [client.for_user(name) for name in ("alice", "bob", "carol")]
    assert [each.searches_today() for each in (client, *users)] == [3, 2, 1, 0]
    alice = pickle.loads((DATA / "stored" / "user-client-1.pickle").read_bytes())
    alice.store_url = store_url
    with pytest.raises(SearchLimitError, match=r"limit of 2 .* for this user"):
        alice.search(QUESTION)


@time_machine.travel(NOON)
def test_stored_users_of_format_1_open_in_sqlite(sqlite_file):
    shutil.copy(DATA / "stored" / "sqlite-users-1.db", sqlite_file)
    check_sample(f"sqlite:///{sqlite_file}")


@time_machine.travel(NOON)
def test_stored_users_of_format_1_open_in_redis(redis_server):
    (counter, total), (users, shares) = json.loads(
        (DATA / "stored" / "redis-users-1.json").read_text()
    ).items()
    redis_server.redis.set(counter, total)
    redis_server.redis.hset(users, mapping=shares)
    check_sample(redis_server.url)


@time_machine.travel(NOON)
def test_users_leave_a_released_file_as_released_workers_need_it(emulator, sqlite_file):
    released = DATA / "stored" / "sqlite-store-1.db"
    shutil.copy(released, sqlite_file)
    ShannonClient(store_url=f"sqlite:///{sqlite_file}").for_user("alice").search(QUESTION)
    for statement in "PRAGMA user_version", "SELECT sql FROM sqlite_master":
        assert query(sqlite_file, statement) == query(released, statement)
    assert b"alice" not in sqlite_file.read_bytes()


def test_the_next_days_first_search_drops_the_users_rows(emulator, sqlite_file):
    client = ShannonClient(store_url=f"sqlite:///{sqlite_file}")
    rows = "SELECT count(*) FROM days WHERE counter LIKE 'users:%'"
    with time_machine.travel(NOON):
        for name in "abc":
            client.for_user(name).search(QUESTION)
        with pytest.raises(SearchLimitError):
            client.for_user("refused", max_searches_per_day=0).search(QUESTION)
    assert query(sqlite_file, rows) == [(3,)]
    with time_machine.travel(NEXT_DAY):
        client.search(QUESTION)
    assert query(sqlite_file, rows) == [(0,)]


@time_machine.travel(NOON, tick=False)
def test_redis_drops_the_users_a_minute_after_their_day(emulator, redis_server):
    for name in "alice", "bob":
        ShannonClient(store_url=redis_server.url).for_user(name).search(QUESTION)
    [key] = redis_server.redis.keys("*:users:*")
    assert 12 * 3600 - 60 < redis_server.redis.ttl(key) <= 12 * 3600 + 60
    assert len(redis_server.redis.keys()) == redis_server.redis.hlen(key) == 2
    assert "alice" not in str([key, redis_server.redis.hgetall(key)])


def test_the_next_days_first_search_frees_the_users_memory(client):
    def hashed_names():
        gc.collect()
        kept = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/stores/names.py")])
        return len(kept.traces)

    client.search(QUESTION)
    tracemalloc.start()
    try:
        with time_machine.travel(NOON):
            for n in range(50):
                client.for_user(f"user {n}").search(QUESTION)
        before = hashed_names()
        with time_machine.travel(NEXT_DAY):
            client.search(QUESTION)
        assert before - hashed_names() >= 40
    finally:
        tracemalloc.stop()


def documented_acl(is_cluster):
    manual = (DATA.parents[1] / "docs" / "allowance.md").read_text("utf-8")
    rule = re.search(r"```text\n(ACL SETUSER .*?)```", manual, re.DOTALL)[1].split()
    for_cluster = re.findall(r"`(\+\S+)`", manual)
    return rule + for_cluster if is_cluster else rule


@pytest.mark.parametrize("is_cluster", [False, True], ids=["server", "cluster"])
def test_redis_needs_only_the_commands_that_the_manual_lists(emulator, request, is_cluster, caplog):
    server = request.getfixturevalue("redis_cluster" if is_cluster else "redis_server")
    nodes = server.nodes if isinstance(server, RedisCluster) else [server]
    rule = documented_acl(is_cluster)
    for node in nodes:
        node.redis.execute_command(*rule)
    url = server.url.replace("://", "://shannon:PASSWORD@").replace("/0", "/1") + "?socket_timeout=30"
    client = ShannonClient(store_url=url, cache_ttl=60, max_empty_searches=1, on_no_sources="ignore")
    alice = client.for_user("alice", max_searches_per_day=5)
    with time_machine.travel(NOON) as clock:
        assert [alice.search(QUESTION).cached for _ in range(2)] == [False, True]
        alice.search("xylophone")
        clock.shift(200)
        assert alice.search("How do bees dance?").sources
        assert alice.searches_today() == client.searches_today() == 2
    assert [each.message for each in caplog.records if each.name.startswith("shannon_search")] == []
    if not is_cluster:
        used = {name.removeprefix("cmdstat_") for name in server.redis.info("commandstats")}
        assert {each[1:] for each in rule if each.startswith("+")} <= used
