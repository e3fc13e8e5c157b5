import asyncio
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

import openai
import pytest
import time_machine

from shannon_search import SearchLimitError, ShannonClient, ShannonError
from shannon_search.testing import RawReply
from tests.replies import CITED, DATA, QUESTION, SOURCES, WAYS


@pytest.fixture
def make_client(emulator, sqlite_file):
    return partial(ShannonClient, store_url=f"sqlite:///{sqlite_file}")


def execute(file, script):
    with closing(sqlite3.connect(file)) as db:
        db.executescript(script)


def test_a_rerun_of_a_script_pays_nothing_and_keeps_the_count(emulator, make_client, sqlite_file):
    script = (
        "import sys, shannon_search\n"
        "client = shannon_search.ShannonClient(store_url=sys.argv[1], cache_ttl=60)\n"
        "client.search(sys.argv[2])"
    )
    subprocess.run([sys.executable, "-c", script, f"sqlite:///{sqlite_file}", QUESTION], check=True)
    client = make_client(cache_ttl=60)
    assert (client.search(QUESTION).cached, client.searches_today()) == (True, 1)


@pytest.mark.parametrize("path", ["~/new/folders/a b#é%20.db", "new/folders/a b#é%20.db"])
def test_missing_folders_are_made_and_the_file_is_private(emulator, tmp_path, monkeypatch, path):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path.parent if path.startswith("~") else tmp_path)
    ShannonClient(store_url=f"sqlite:///{path}", cache_ttl=60).search(QUESTION)
    [file] = (tmp_path / "new" / "folders").iterdir()
    assert (file.name, file.stat().st_mode & 0o777) == ("a b#é%20.db", 0o600)
    assert emulator.api_key.encode() not in file.read_bytes()


def test_a_relative_path_stays_where_it_was_when_the_client_was_made(emulator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    client = ShannonClient(store_url="sqlite:///store.db")
    client.search(QUESTION)
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert client.searches_today() == 1


def test_an_empty_file_becomes_a_private_store(make_client, sqlite_file):
    sqlite_file.touch(0o644)
    assert make_client().searches_today() == 0
    make_client().search(QUESTION)
    assert (make_client().searches_today(), sqlite_file.stat().st_mode & 0o777) == (1, 0o600)


def test_a_deleted_store_starts_again(make_client, sqlite_file):
    client = make_client(max_searches_per_day=1)
    client.search(QUESTION)
    sqlite_file.unlink()
    assert client.search(QUESTION).sources


@pytest.mark.parametrize(
    "url",
    ["sqlite://", "sqlite:///", "sqlite:///:memory:", "sqlite://a.db", "sqlite:///a/", "sqlite:///a?b=c"],
)
def test_a_url_that_names_no_plain_file_is_refused(emulator, url):
    with pytest.raises(ValueError, match="sqlite:///"):
        ShannonClient(store_url=url)


def newer_store(file):
    shutil.copy(DATA / "stored" / "sqlite-store-1.db", file)
    execute(file, "PRAGMA user_version = 2")


def left_by_a_killed_program(file, script):
    program = (
        "import os, sqlite3, sys\n"
        "db = sqlite3.connect(sys.argv[1])\n"
        "db.executescript(sys.argv[2])\n"
        "os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", program, file, script], check=True)


LOGGED = "PRAGMA journal_mode = WAL; CREATE TABLE mine (x)"
HALF_WRITTEN = "PRAGMA cache_size = 1; BEGIN; CREATE TABLE half AS SELECT randomblob(1000000);"


@pytest.mark.parametrize("options", [{}, {"cache_ttl": 60}, {"max_searches_per_day": 5}], ids=str)
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda file: file.write_text("name,year\n" * 100), "not a shannon-search store"),
        (lambda file: file.write_text("\n"), "not a shannon-search store"),
        (lambda file: execute(file, "CREATE TABLE days (x)"), "not a shannon-search store"),
        (lambda file: execute(file, "PRAGMA journal_mode = WAL"), "not a shannon-search store"),
        (partial(left_by_a_killed_program, script=LOGGED), "not a shannon-search store"),
        (
            partial(left_by_a_killed_program, script=f"CREATE TABLE mine (x); {HALF_WRITTEN}"),
            "not a shannon-search store",
        ),
        (newer_store, "format 2, which is newer"),
    ],
    ids=["text", "one byte", "database", "no tables", "with a log", "with a journal", "newer"],
)
def test_a_file_that_we_must_not_use_is_refused_and_left_untouched(
    emulator, make_client, sqlite_file, make, cause, options
):
    def state():
        return [(file, file.read_bytes(), file.stat().st_mode) for file in sqlite_file.parent.iterdir()]

    make(sqlite_file)
    before = state()
    with pytest.raises(ShannonError, match=f"store.db.*{cause}"):
        make_client(**options).search(QUESTION)
    assert (state(), emulator.requests) == (before, [])


@pytest.mark.parametrize("searches", [0, 1], ids=["a new store", "a used store"])
def test_a_write_that_was_killed_half_way_is_undone(make_client, sqlite_file, searches):
    client = make_client(max_searches_per_day=5)
    for _ in range(searches):
        client.search(QUESTION)
    left_by_a_killed_program(sqlite_file, HALF_WRITTEN + "UPDATE days SET searches = 5" * searches)
    client.search(QUESTION)
    assert (client.searches_today(), list(sqlite_file.parent.iterdir())) == (searches + 1, [sqlite_file])


def test_a_folder_is_refused(make_client, sqlite_file):
    sqlite_file.mkdir()
    with pytest.raises(ValueError, match="not a shannon-search store"):
        make_client().searches_today()


def test_a_paid_answer_outlives_a_file_that_is_overwritten(emulator, make_client, sqlite_file):
    emulator.responder = lambda _: sqlite_file.write_text("mine") and CITED
    assert make_client(cache_ttl=60).search(QUESTION).sources
    assert sqlite_file.read_text() == "mine"


@time_machine.travel("2031-05-01 12:01 +0000")
def test_a_stored_file_of_format_1_opens_whole(make_client, sqlite_file):
    shutil.copy(DATA / "stored" / "sqlite-store-1.db", sqlite_file)
    client = make_client(
        api_key="key", base_url="http://127.0.0.1:1/v1", cache_ttl=3600, max_empty_searches=2
    )
    answer = client.search(QUESTION)
    assert (answer.text, len(answer.citations), client.searches_today()) == (CITED.text, 3, 1)
    with pytest.raises(SearchLimitError, match="max_empty_searches"):
        client.search("How do bees dance?")


def test_the_file_is_bounded_and_keeps_the_newest_answers_and_the_count(emulator, make_client, sqlite_file):
    message = {"content": "Hi.", "reasoning_content": "x" * 7 * 2**20}
    emulator.responder = lambda _: RawReply({"choices": [{"message": message}], "sources": SOURCES})
    client = make_client(cache_ttl=60)
    for n in range(7):
        client.search(f"question {n}")
    assert sqlite_file.stat().st_size < 33 * 2**20
    assert client.searches_today() == 7
    assert (client.search("question 6").cached, client.search("question 0").cached) == (True, False)


def test_old_days_and_answers_are_dropped(make_client, sqlite_file):
    with time_machine.travel("2031-05-01 12:00 +0000") as clock:
        for n in range(3):
            make_client(cache_ttl=60).search(f"{QUESTION} {n}")
            clock.shift(3 * 86400)
    with closing(sqlite3.connect(sqlite_file)) as db:
        rows = [db.execute(f"SELECT * FROM {table}").fetchall() for table in ("days", "answers", "leases")]
    assert list(map(len, rows)) == [1, 1, 0]


@contextmanager
def locked(file):
    with closing(sqlite3.connect(file, isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        yield db


@contextmanager
def on_a_full_disk(file):
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))


@contextmanager
def read_only(file):
    # Permissions do not stop root. SQLite also refuses to write a file whose write version is above 2.
    with file.open("r+b") as opened:
        os.pwrite(opened.fileno(), b"\3", 18)
    yield


@pytest.mark.parametrize("way", ["search", "astream"])
@pytest.mark.parametrize("fault", [locked, on_a_full_disk, read_only])
def test_with_the_file_failing_a_cap_fails_before_searching_and_a_cache_goes_on(
    emulator, make_client, sqlite_file, fault, way, caplog, monkeypatch
):
    monkeypatch.setattr("shannon_search.allowance.stores.sqlite_file.REPLY_SECONDS", 0.1)
    make_client().search(QUESTION)
    with fault(sqlite_file):
        with pytest.raises(ShannonError, match=r"max_searches_per_day cannot be checked.*store\.db"):
            WAYS[way](make_client(max_searches_per_day=5, cache_ttl=60))
        assert len(emulator.requests) == 1
        assert WAYS[way](make_client(cache_ttl=60, max_empty_searches=1)).sources
    assert "searching without the cache" in caplog.text
    assert make_client().searches_today() == 1


def test_a_read_only_store_still_serves_its_answers(make_client, sqlite_file):
    client = make_client(cache_ttl=60)
    client.search(QUESTION)
    with read_only(sqlite_file):
        assert [client.search(each).cached for each in ("How do bees dance?", QUESTION)] == [False, True]


def test_a_file_that_others_keep_writing_to_is_waited_for(make_client, sqlite_file):
    client = make_client(max_searches_per_day=5)
    client.search(QUESTION)
    with ThreadPoolExecutor(1) as pool, locked(sqlite_file) as db:
        db.execute("PRAGMA locking_mode = EXCLUSIVE")  # so that it never finds a gap
        waiting = pool.submit(client.search, QUESTION)
        for _ in range(30):
            db.execute("UPDATE days SET tried_at = tried_at + 1")
            db.commit()
            time.sleep(0.1)
    assert waiting.result().sources


async def test_the_event_loop_runs_while_the_file_is_locked(make_client, sqlite_file):
    client = make_client(max_searches_per_day=5)
    client.search(QUESTION)
    with locked(sqlite_file) as db:
        asyncio.get_running_loop().call_later(0.3, db.rollback)
        assert (await client.asearch(QUESTION)).sources


@pytest.mark.parametrize("way", ["search", "asearch"])
def test_total_timeout_bounds_the_wait_for_the_store(emulator, make_client, sqlite_file, way):
    client = make_client(max_searches_per_day=5, total_timeout=0.2)
    assert client.searches_today() == 0
    with locked(sqlite_file), pytest.raises(openai.APITimeoutError):
        WAYS[way](client)
    assert emulator.requests == []
