"""Replies and ways of asking that many tests share."""

import asyncio
import json
import socket
import threading
import time
from pathlib import Path

from shannon_search.testing import RawReply, Reply

DATA = Path(__file__).with_name("data")
QUESTION = "When did the Lisbon bridge open?"
SOURCES = [{"index": n, "title": f"Page {n}", "url": f"https://site.example/{n}"} for n in (1, 2, 3)]
TEXT = "It is old 😀 [1]. It is tall [2][1]. It is new [7]."
CITED = Reply(TEXT, sources=SOURCES, reasoning="Let me think.")
UNSOURCED = Reply("It is made up [1].")


def annotation(number, start, end):
    page = {"url": f"https://site.example/{number}", "title": f"Page {number}"}
    return {"type": "url_citation", "url_citation": {**page, "start_index": start, "end_index": end}}


def chunk(delta=None, finish_reason=None, **rest):
    return {"model": "m", "choices": [{"delta": delta or {}, "finish_reason": finish_reason}], **rest}


def sse(*events):
    data = (each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in events)
    return "".join(f"data: {each}\n\n" for each in data).encode()


def status(code, retry_after="0"):
    return RawReply(
        {"error": {"message": f"status {code}"}}, status=code, headers={"Retry-After": retry_after}
    )


async def collected(items):
    return [item async for item in items]


WAYS = {
    "search": lambda client, query=QUESTION: client.search(query),
    "asearch": lambda client, query=QUESTION: asyncio.run(client.asearch(query)),
    "stream": lambda client, query=QUESTION: list(client.stream_search(query))[-1],
    "astream": lambda client, query=QUESTION: asyncio.run(collected(client.astream_search(query)))[-1],
}


def eventually(condition):
    """Wait for another thread or process. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def unused_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class EndlessStream:
    """Sends words until the client hangs up, and notes that it did."""

    def __init__(self):
        self.hung_up = threading.Event()

    def __iter__(self):
        try:
            for _ in range(6000):
                yield sse(chunk({"content": "word "}))
                time.sleep(0.01)
        except GeneratorExit:
            self.hung_up.set()


class GatedStream:
    """Sends the rest of a cited answer only once the test has seen its first word."""

    def __init__(self):
        self.first_word_seen = threading.Event()

    def __iter__(self):
        yield sse(chunk({"content": "Old"}))
        if self.first_word_seen.wait(30):
            yield sse(chunk({"content": " [1]."}), chunk({}, "stop", sources=SOURCES), "[DONE]")
