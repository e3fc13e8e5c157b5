import itertools
import logging
import pickle
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from operator import attrgetter

import openai
import pytest

from shannon_search import (
    Answer,
    IncompleteReplyError,
    MalformedReplyError,
    NoSourcesError,
    SearchLimitError,
    ShannonClient,
)
from shannon_search.testing import RawReply
from tests.replies import QUESTION, WAYS, GatedStream, status, unused_port


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (RawReply(delay=30), openai.APITimeoutError),
        (RawReply(status=None), openai.APIConnectionError),
        (status(500), openai.InternalServerError),
        (status(502), openai.InternalServerError),
        (status(408), openai.APIStatusError),
        (status(402), openai.APIStatusError),
        (RawReply(status=307, headers={"Location": "/v1/messages"}), openai.APIStatusError),
    ],
    ids=["timeout", "dropped", "500", "502", "408", "402", "redirect"],
)
def test_a_request_that_may_have_searched_is_sent_once(emulator, api, way, fault, error):
    emulator.script(fault)
    with pytest.raises(error):
        WAYS[way](ShannonClient(api=api, timeout=0.5 if fault.delay else 30))
    assert len(emulator.requests) == 1


def test_silence_in_mid_stream_is_a_timeout(emulator):
    emulator.script(RawReply(gated := GatedStream()))
    with pytest.raises(openai.APITimeoutError):
        WAYS["stream"](ShannonClient(timeout=0.5))
    gated.first_word_seen.set()


@pytest.mark.parametrize("way", WAYS)
def test_a_request_that_was_turned_away_is_resent(emulator, client, way):
    emulator.script(status(429), status(503))
    assert WAYS[way](client).search_status == "found"
    assert (len(emulator.requests), emulator.searches, client.searches_today()) == (3, 1, 1)


def test_retries_are_bounded(emulator):
    emulator.responder = lambda _: status(429)
    with pytest.raises(openai.RateLimitError):
        ShannonClient(max_retries=4).search(QUESTION)
    assert len(emulator.requests) == 5


@pytest.fixture
def waits(caplog, monkeypatch):
    caplog.set_level(logging.INFO, "shannon_search")
    monkeypatch.setattr("time.sleep", lambda _: None)
    return lambda: [record.args[0] for record in caplog.records if record.msg.startswith("Retrying in")]


def test_no_connection_is_retried_with_growing_waits(waits):
    client = ShannonClient(api_key="key", base_url=f"http://127.0.0.1:{unused_port()}/v1", max_retries=7)
    with pytest.raises(openai.APIConnectionError, match="ConnectError"):
        client.search(QUESTION)
    assert len(waits()) == 7
    assert waits()[0] < waits()[1] < waits()[2] < max(waits()) <= 8


def test_retry_after_is_honoured_up_to_a_minute(emulator, waits):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=50), usegmt=True)
    emulator.script(status(429, "12"), status(503, soon), status(429, "nonsense"), status(429, "3600"))
    with pytest.raises(openai.RateLimitError):
        ShannonClient(max_retries=9).search(QUESTION)
    assert waits() == [12, pytest.approx(40, abs=10), pytest.approx(1.75, abs=0.25)]


def test_retry_after_ms_comes_before_retry_after(emulator, waits):
    for milliseconds in "1500", "0", "soon", "-1", "nan", "60001":
        emulator.script(RawReply(status=429, headers={"retry-after-ms": milliseconds, "Retry-After": "9"}))
    with pytest.raises(openai.RateLimitError):
        ShannonClient(max_retries=9).search(QUESTION)
    assert waits() == [1.5, 0, 9, 9, 9]


@pytest.mark.parametrize("code", [400, 401, 402, 403, 404, 408, 409, 413, 422, 429, 500, 503, 529])
def test_each_status_raises_what_the_sdk_raises(emulator, code):
    body = {"error": {"message": "no", "code": "c", "type": "t", "param": "p"}}
    emulator.responder = lambda _: RawReply(body, status=code, headers={"X-Request-Id": "r"})
    sdk = openai.OpenAI(api_key="key", base_url=emulator.base_url, max_retries=0)
    with sdk, pytest.raises(openai.APIStatusError) as theirs:
        sdk.chat.completions.create(model="m", messages=[{"role": "user", "content": QUESTION}])
    with pytest.raises(openai.APIStatusError) as ours:
        ShannonClient(max_retries=0).search(QUESTION)
    facts = attrgetter("__class__", "status_code", "body", "code", "type", "param", "request_id")
    assert facts(ours.value) == facts(theirs.value)


@pytest.mark.parametrize("cache_ttl", [None, 60])
def test_a_value_nested_too_deeply_is_refused_before_it_is_sent(emulator, api, cache_ttl):
    deep = []
    for _ in range(100_000):
        deep = [deep]
    with pytest.raises(ValueError, match="nested too deeply"):
        ShannonClient(api=api, cache_ttl=cache_ttl).search(QUESTION, metadata=deep)
    assert emulator.requests == []


@pytest.mark.parametrize("way", ["search", "astream"])
@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (RawReply({"error": {"message": "bad model", "code": "x"}}, status=400), "400 - bad model"),
        (RawReply({"error": "bad model"}, status=400), "400 - bad model"),
        (RawReply("<html>\n<h1>Bad gateway</h1>", status=502), "502 - <html> <h1>Bad gateway"),
        (RawReply(status=402), "402 - Payment Required"),
        (RawReply("cut", status=500, drop=True), "500"),
        (None, "500 - x{300}…$"),
    ],
)
def test_error_bodies_of_every_shape_read_well(emulator, client, way, reply, message):
    emulator.script(reply or RawReply(itertools.repeat(b"x" * 2**20, 10**5), status=500))
    with pytest.raises(openai.APIStatusError, match=message):
        WAYS[way](client)


@pytest.mark.parametrize(
    "error",
    [
        NoSourcesError("none", Answer(text="hi")),
        IncompleteReplyError("cut", "so far"),
        MalformedReplyError("bad"),
        SearchLimitError("spent", datetime(2030, 1, 1, tzinfo=UTC)),
    ],
    ids=repr,
)
def test_the_projects_errors_survive_pickling(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
