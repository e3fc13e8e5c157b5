import asyncio
import itertools
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import openai
import pytest

from shannon_search import ShannonClient
from shannon_search.testing import RawReply
from tests.replies import CITED, QUESTION, SOURCES, WAYS, EndlessStream, chunk, eventually, sse, status


@pytest.fixture(autouse=True)
def _warm(emulator):
    """A process's first call loads certificates and modules, which on a busy machine outlasts a deadline."""
    WAYS["asearch"](ShannonClient(api_key="another"))
    emulator.requests.clear()


def trickle(piece):
    for _ in range(3000):
        yield piece
        time.sleep(0.02)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "reply",
    [
        lambda: RawReply(delay=600),
        lambda: RawReply(trickle(sse(chunk({"content": "word "})))),
        lambda: RawReply(trickle(b": keep-alive\n\n")),
    ],
    ids=["silence", "words", "keep-alives"],
)
def test_a_call_that_would_not_end_times_out_after_one_search(emulator, way, reply):
    emulator.script(reply())
    client = ShannonClient(total_timeout=1, timeout=None)
    with pytest.raises(openai.APITimeoutError, match=r"1 s \(total_timeout\)"):
        WAYS[way](client)
    eventually(lambda: emulator.requests)
    assert len(emulator.requests) == client.searches_today() == 1


@pytest.mark.parametrize("way", ["search", "asearch"])
def test_headers_that_trickle_time_out(way):
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with server.accept()[0] as connection, suppress(OSError):
                for piece in itertools.chain(
                    [b"HTTP/1.1 200 OK\r\nX: "], itertools.islice(trickle(b"x"), 100)
                ):
                    connection.sendall(piece)

        threading.Thread(target=serve, daemon=True).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(openai.APITimeoutError, match="total_timeout"):
            WAYS[way](ShannonClient(api_key="key", base_url=url, total_timeout=0.3))


@pytest.mark.parametrize("way", WAYS)
def test_a_call_in_time_is_unchanged(emulator, client, way):
    assert WAYS[way](ShannonClient(total_timeout=1e300)) == WAYS[way](client)
    emulator.script(status(400))
    with pytest.raises(openai.BadRequestError):
        WAYS[way](ShannonClient(total_timeout=30))


@pytest.mark.parametrize("way", ["stream", "astream"])
def test_the_connection_is_closed_when_the_time_is_up(emulator, way):
    emulator.script(RawReply(endless := EndlessStream()))
    with pytest.raises(openai.APITimeoutError):
        WAYS[way](ShannonClient(total_timeout=1))
    assert endless.hung_up.wait(30)


def test_an_abandoned_stream_is_closed_before_its_time_is_up(emulator, client):
    emulator.script(RawReply(endless := EndlessStream()))
    next(client.stream_search(QUESTION, total_timeout=600))
    assert endless.hung_up.wait(30)
    eventually(lambda: "shannon-search-step" not in str(threading.enumerate()))


async def test_the_time_never_cancels_the_readers_own_work(emulator, client):
    emulator.script(RawReply(EndlessStream()))
    stream = client.astream_search(QUESTION, total_timeout=1)
    await anext(stream)
    await asyncio.sleep(1.1)
    with pytest.raises(openai.APITimeoutError):
        [item async for item in stream]


@pytest.mark.parametrize("way", ["stream", "astream"])
def test_a_whole_answer_is_kept_if_only_the_end_of_the_stream_is_late(emulator, way):
    whole = sse(chunk({"content": "Old [1]."}, "stop", sources=SOURCES))
    emulator.script(RawReply(itertools.chain([whole], trickle(b": keep-alive\n\n"))))
    assert WAYS[way](ShannonClient(total_timeout=1)).citations


@pytest.mark.parametrize("way", ["search", "astream"])
def test_a_retry_that_would_come_too_late_is_not_waited_for(emulator, way):
    emulator.script(status(429, "59"))
    client = ShannonClient(total_timeout=58)
    with pytest.raises(openai.APITimeoutError) as caught:
        WAYS[way](client)
    assert isinstance(caught.value.__cause__, openai.RateLimitError)
    assert (len(emulator.requests), client.searches_today()) == (1, 0)


@pytest.mark.parametrize("way", ["search", "asearch"])
def test_a_caller_that_waits_for_anothers_search_times_out_alone(emulator, way):
    go_on = threading.Event()
    emulator.responder = lambda _: go_on.wait(30) and CITED
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(ShannonClient(cache_ttl=60).search, QUESTION)
        eventually(lambda: emulator.requests)
        with pytest.raises(openai.APITimeoutError):
            WAYS[way](ShannonClient(cache_ttl=60, total_timeout=0.2))
        go_on.set()
    assert (first.result().text, len(emulator.requests)) == (CITED.text, 1)


@pytest.mark.parametrize(("own_limit", "searches"), [(2, 1), (None, 2)])
async def test_only_a_caller_with_more_time_takes_over_a_search_that_ran_out(emulator, own_limit, searches):
    emulator.script(RawReply(delay=30))
    client = ShannonClient(cache_ttl=60)
    first = asyncio.create_task(client.asearch(QUESTION, total_timeout=2))
    await asyncio.sleep(1)
    outcomes = await asyncio.gather(
        first, client.asearch(QUESTION, total_timeout=own_limit), return_exceptions=True
    )
    assert [isinstance(each, openai.APITimeoutError) for each in outcomes] == [True, searches == 1]
    assert len(emulator.requests) == searches
