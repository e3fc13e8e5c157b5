import contextlib
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import openai
import pytest
import time_machine

from shannon_search import NoSourcesError, SearchLimitError, ShannonClient
from shannon_search.testing import RawReply, Reply
from tests.replies import CITED, QUESTION, UNSOURCED, WAYS, chunk, sse, status

REFUSAL = Reply("I cannot help with that.", finish_reason="refusal")


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2031, 5, 1, 12, tzinfo=UTC), tick=False) as clock:
        yield clock


@pytest.fixture
def client(make_client, clock):
    return make_client(max_empty_searches=3, on_no_sources="ignore", max_retries=0)


def answered(client, times, way="search"):
    def ask(n):
        with contextlib.suppress(SearchLimitError):
            return WAYS[way](client, f"{QUESTION} {n}")

    return sum(ask(n) is not None for n in range(times))


@pytest.mark.parametrize("way", WAYS)
def test_a_batch_stops_when_the_allowance_is_spent(emulator, client, way):
    emulator.daily_searches = 2
    assert answered(client, 20, way) == len(emulator.requests) == 5
    with pytest.raises(SearchLimitError, match=r"3 searches in a row without sources \(max_empty_searches\)"):
        WAYS[way](client)
    assert client.searches_today() == 2


def test_a_search_with_sources_ends_the_run(emulator, client):
    emulator.script(*[UNSOURCED, UNSOURCED, CITED] * 3)
    assert answered(client, 10) == 10


def test_every_client_of_the_account_adds_to_the_run_and_ends_it(emulator, make_client, client):
    unguarded = make_client(on_no_sources="ignore")
    emulator.script(*[UNSOURCED] * 4)
    assert (answered(unguarded, 4), answered(client, 1)) == (4, 0)
    assert answered(make_client(max_empty_searches=1, api_key=f"{emulator.api_key}2"), 1) == 1
    assert (answered(unguarded, 1), answered(client, 1)) == (1, 1)


def test_one_probe_is_let_through_every_three_minutes(emulator, client, clock):
    emulator.daily_searches = 0
    answered(client, 3)
    clock.shift(179)
    assert answered(client, 1) == 0
    clock.shift(1)
    emulator.search_delay = 0.2
    with ThreadPoolExecutor(10) as pool:
        assert sum(pool.map(answered, [client] * 10, [1] * 10)) == 1
    emulator.daily_searches, emulator.search_delay = None, 0
    clock.shift(180)
    assert answered(client, 5) == 5


def test_the_run_ends_at_midnight_utc(emulator, client, clock):
    emulator.daily_searches = 0
    clock.move_to(datetime(2031, 5, 1, 23, 59, tzinfo=UTC))
    answered(client, 3)
    with pytest.raises(SearchLimitError) as caught:
        client.search(QUESTION)
    assert caught.value.resets_at == datetime(2031, 5, 2, tzinfo=UTC)
    clock.shift(60)
    assert answered(client, 5) == 3


def test_cached_answers_are_still_served_and_do_not_end_the_run(emulator, make_client):
    client = make_client(max_empty_searches=1, cache_ttl=60, on_no_sources="ignore")
    client.search(QUESTION)
    client.search("xylophone")
    assert client.search(QUESTION).cached
    assert answered(client, 1) == 0


@pytest.mark.parametrize("between", [REFUSAL, status(500)], ids=["refusal", "failure"])
def test_a_refusal_or_a_failure_neither_adds_to_the_run_nor_ends_it(emulator, client, between):
    emulator.script(UNSOURCED, between, between, between, UNSOURCED, UNSOURCED)
    for _ in range(10):
        with contextlib.suppress(openai.OpenAIError):
            client.search(QUESTION)
    assert len(emulator.requests) == 6


def test_streams_that_end_without_done_add_to_the_run(emulator, client):
    emulator.responder = lambda _: RawReply(sse(chunk({"content": "Made up."}, "stop")))
    assert answered(client, 5, "stream") == 3


def test_a_refusal_is_not_blamed_on_the_allowance(emulator, api):
    emulator.script(REFUSAL)
    with pytest.raises(NoSourcesError, match="refused") as caught:
        ShannonClient(api=api, on_no_sources="raise").search(QUESTION)
    assert "allowance" not in str(caught.value)
