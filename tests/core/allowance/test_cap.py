import asyncio
import contextlib
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import openai
import pytest
import time_machine

from shannon_search import SearchLimitError
from shannon_search.testing import RawReply
from tests.replies import CITED, QUESTION, UNSOURCED, WAYS, EndlessStream, status, unused_port


@pytest.mark.parametrize("way", WAYS)
def test_forty_calls_from_twenty_threads_make_five_searches(emulator, make_client, way):
    def ask(_):
        with contextlib.suppress(SearchLimitError):
            return WAYS[way](make_client(max_searches_per_day=5))

    with ThreadPoolExecutor(20) as pool:
        answers = list(filter(None, pool.map(ask, range(40))))
    assert len(answers) == len(emulator.requests) == make_client().searches_today() == 5


def test_the_count_is_per_key_and_includes_clients_without_a_cap(make_client):
    make_client().search(QUESTION)
    with pytest.raises(SearchLimitError):
        make_client(max_searches_per_day=1, api="messages").search(QUESTION)
    assert make_client(max_searches_per_day=1, api_key="another").search(QUESTION).sources


def test_the_cap_resets_at_midnight_utc(make_client):
    client = make_client(max_searches_per_day=1)
    with time_machine.travel(datetime(2031, 5, 1, 23, 59, tzinfo=UTC), tick=False) as clock:
        client.search(QUESTION)
        with pytest.raises(SearchLimitError, match="00:00 UTC on 2031-05-02") as caught:
            client.search(QUESTION)
        clock.move_to(caught.value.resets_at)
        assert client.searches_today() == 0
        assert client.search(QUESTION).sources


def test_a_search_is_given_back_to_the_day_that_it_was_taken_from(emulator, make_client):
    client = make_client(on_no_sources="ignore")
    with time_machine.travel(datetime(2031, 5, 1, 23, 59, tzinfo=UTC), tick=False) as clock:

        def past_midnight(_):
            clock.shift(120)
            emulator.script(CITED)
            client.search(QUESTION)
            return UNSOURCED

        emulator.responder = past_midnight
        client.search(QUESTION)
        assert client.searches_today() == 1


@pytest.mark.parametrize("way", ["search", "astream"])
@pytest.mark.parametrize(
    ("reply", "count"),
    [
        *((reply, 0) for reply in (UNSOURCED, status(401), status(429), status(503))),
        *((reply, 1) for reply in (status(500), RawReply(status=None), RawReply("<html>"))),
    ],
    ids=["empty", "401", "429", "503", "500", "dropped", "html"],
)
def test_a_search_counts_unless_it_was_empty_or_cannot_have_run(emulator, make_client, way, reply, count):
    emulator.script(reply)
    client = make_client(max_searches_per_day=1, max_retries=0, on_no_sources="raise")
    with pytest.raises(openai.OpenAIError):
        WAYS[way](client)
    assert client.searches_today() == count


def test_no_connection_costs_nothing(make_client):
    client = make_client(base_url=f"http://127.0.0.1:{unused_port()}", max_retries=0)
    with pytest.raises(openai.APIConnectionError):
        client.search(QUESTION)
    assert client.searches_today() == 0


async def test_a_cancelled_search_counts_and_a_stream_never_started_does_not(emulator, make_client):
    emulator.script(RawReply(EndlessStream()))
    client = make_client()
    client.stream_search(QUESTION).close()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(client.asearch(QUESTION), 1)
    assert client.searches_today() == 1
