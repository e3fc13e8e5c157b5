import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
import time_machine

from shannon_search import ShannonClient
from shannon_search.testing import RawReply, Reply
from tests.replies import CITED, QUESTION, SOURCES, UNSOURCED, WAYS, chunk, collected, eventually, sse, status


@pytest.mark.parametrize("again", WAYS)
@pytest.mark.parametrize("first", ["search", "astream"])
def test_a_repeat_is_free_even_at_the_cap(emulator, make_client, first, again):
    emulator.script(CITED)
    paid, free = (WAYS[way](make_client(cache_ttl=60, max_searches_per_day=1)) for way in (first, again))
    assert (paid.cached, free.cached, free.usage.total_tokens) == (False, True, 0)
    assert free.model_copy(update={"cached": False, "usage": paid.usage}) == paid
    assert free.id == paid.id is not None
    assert len(emulator.requests) == make_client().searches_today() == 1


def test_stream_options_do_not_make_another_request(make_client):
    client = make_client(cache_ttl=60)
    list(client.stream_search(QUESTION, stream_options={"include_usage": True}))
    assert client.search(QUESTION).cached


@pytest.mark.parametrize(
    "reply",
    [
        Reply(sources=SOURCES, tool_calls=[{"name": "fill", "arguments": {"year": 1966}}]),
        Reply(sources=SOURCES, tool_calls=[{"name": "fill", "arguments": '{"ye'}], finish_reason="length"),
        Reply("In 1966 [1].", sources=SOURCES),
    ],
    ids=["called", "cut", "not called"],
)
def test_the_reply_to_a_forced_function_is_cached_however_it_ends(emulator, make_client, reply):
    emulator.script(reply)
    function = {"type": "function", "function": {"name": "fill"}}
    client = make_client(cache_ttl=60)
    paid, free = (client.search(QUESTION, tools=[function], tool_choice=function) for _ in range(2))
    assert (free.cached, free.tool_calls, free.finish_reason) == (True, paid.tool_calls, paid.finish_reason)


def test_a_refusal_is_not_cached(emulator, make_client):
    emulator.script(Reply("No.", sources=SOURCES, finish_reason="refusal"))
    client = make_client(cache_ttl=60)
    assert client.search(QUESTION).finish_reason == "refusal"
    assert not client.search(QUESTION).cached


def test_changing_a_cached_answer_does_not_change_the_next(make_client):
    client = make_client(cache_ttl=60)
    client.search(QUESTION)
    client.search(QUESTION).sources.clear()
    assert client.search(QUESTION).sources


def test_a_cached_answer_streams_its_text(make_client):
    client = make_client(cache_ttl=60)
    text = client.search(QUESTION).text
    assert "".join(list(client.stream_search(QUESTION))[:-1]) == text


@pytest.mark.parametrize(
    ("options", "params"),
    [
        ({"api_key": "another"}, {}),
        ({"api": "messages"}, {}),
        ({"model": "shannon-2-pro"}, {}),
        ({"default_headers": {"X-Tenant": "b"}}, {}),
        ({"cache_ttl": None}, {}),
        ({}, {"temperature": 0}),
    ],
)
def test_whatever_can_change_the_answer_is_a_miss(make_client, options, params):
    make_client(cache_ttl=60).search(QUESTION)
    assert not make_client(**{"cache_ttl": 60, **options}).search(QUESTION, **params).cached


def test_an_entry_expires_by_the_readers_own_ttl(make_client):
    with time_machine.travel(2e9, tick=False) as clock:
        make_client(cache_ttl=3600).search(QUESTION)
        clock.shift(61)
        assert make_client(cache_ttl=3600).search(QUESTION).cached
        assert not make_client(cache_ttl=60).search(QUESTION).cached


@pytest.mark.parametrize("reply", [UNSOURCED, status(500), Reply("Old [1].", sources=SOURCES, cut_after=50)])
def test_failures_and_answers_without_sources_are_not_cached(emulator, make_client, reply):
    emulator.script(reply)
    client = make_client(cache_ttl=60, on_no_sources="raise")
    with pytest.raises(openai.OpenAIError):
        client.search(QUESTION)
    assert not client.search(QUESTION).cached


def test_twenty_threads_share_one_search(emulator, make_client):
    emulator.search_delay = 0.3
    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(lambda way: WAYS[way](make_client(cache_ttl=60)), [*WAYS] * 5))
    assert sorted(answer.cached for answer in answers) == [False] + [True] * 19
    assert len(emulator.requests) == 1


@pytest.mark.parametrize("reply", [CITED, UNSOURCED, status(500)], ids=["found", "no sources", "failure"])
async def test_twenty_tasks_share_one_outcome(emulator, make_client, reply):
    emulator.responder = lambda _: threading.Event().wait(1) or reply
    client = make_client(cache_ttl=60, on_no_sources="raise")
    outcomes = await asyncio.gather(*(client.asearch(QUESTION) for _ in range(20)), return_exceptions=True)
    assert len({type(outcome) for outcome in outcomes}) == len(emulator.requests) == 1


@pytest.mark.parametrize(("cancelled", "stream", "requests"), [(0, False, 1), (1, False, 1), (0, True, 2)])
async def test_cancelling_one_caller_does_not_fail_the_others(
    emulator, make_client, cancelled, stream, requests
):
    go_on = threading.Event()
    emulator.responder = lambda _: go_on.wait(30) and CITED
    client = make_client(cache_ttl=60)
    tasks = [
        asyncio.create_task(
            collected(client.astream_search(QUESTION)) if stream else client.asearch(QUESTION)
        )
    ]
    await asyncio.to_thread(eventually, lambda: emulator.requests)
    tasks += [asyncio.create_task(client.asearch(QUESTION)) for _ in range(5)]
    await asyncio.sleep(0.3)
    tasks.pop(cancelled).cancel()
    await asyncio.sleep(0.05)
    go_on.set()
    assert [answer.text for answer in await asyncio.gather(*tasks)] == [CITED.text] * 5
    assert len(emulator.requests) == requests


@pytest.mark.parametrize("params", [{}, {"timeout": 200}])
def test_a_caller_never_waits_for_its_own_half_read_stream(emulator, make_client, params):
    client = make_client(cache_ttl=60, total_timeout=20)
    stream = client.stream_search(QUESTION)
    next(stream)
    assert client.search(QUESTION, **params).sources == list(stream)[-1].sources


def test_callers_wait_for_a_stream_that_outlasts_their_timeout(emulator, make_client):
    def slowly():
        for _ in range(12):
            time.sleep(0.25)
            yield sse(chunk({"content": "Old [1]. "}))
        yield sse(chunk({}, "stop", sources=SOURCES), "[DONE]")

    emulator.script(RawReply(slowly()))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(WAYS["stream"], [make_client(cache_ttl=60, timeout=1)] * 8))
    assert len(emulator.requests) == 1


def test_one_caller_takes_over_from_a_stream_that_nobody_reads(emulator, make_client):
    client = make_client(cache_ttl=60, timeout=1)
    stream = client.stream_search(QUESTION)
    next(stream)
    with ThreadPoolExecutor(8) as pool:
        assert all(answer.sources for answer in pool.map(client.search, [QUESTION] * 8))
    assert len(emulator.requests) == 2
    assert list(stream)[-1].sources


def test_the_cache_in_this_process_is_bounded(emulator):
    big = {
        "choices": [{"message": {"content": "Hi.", "reasoning_content": "x" * 5 * 2**20}}],
        "sources": SOURCES,
    }
    emulator.responder = lambda _: RawReply(big)
    client = ShannonClient(cache_ttl=60)
    for n in range(8):
        client.search(f"question {n}")
    assert (client.search("question 7").cached, client.search("question 0").cached) == (True, False)


def test_an_answer_too_large_to_cache_is_logged(emulator, caplog):
    message = {"content": "Hi.", "reasoning_content": "x" * 33 * 2**20}
    emulator.script(RawReply({"choices": [{"message": message}], "sources": SOURCES}))
    assert ShannonClient(cache_ttl=60).search(QUESTION).sources
    assert "not cached: it is past the limit of 32 MiB" in caplog.text
