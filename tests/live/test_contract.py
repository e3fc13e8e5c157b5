"""Checks the vendor's documented facts against the service in SHANNON_API_BASE, or else the real one.

Run with `make live`. It spends six searches, and prints which reading of each open question holds.
It reads the replies without this package's parser, and then gives the same bytes to the parser. The
assumption behind cited data is checked through `extract`, since it is about that very request.
"""

import json
import os
import re
from functools import cache

import openai
import pytest
from pydantic import BaseModel, Field

from shannon_search import ShannonClient
from shannon_search.testing import RawReply, ShannonEmulator

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(
        not os.environ.get("SHANNON_API_KEY", "").strip(), reason="SHANNON_API_KEY is not set"
    ),
]

QUESTION = "When did the Lisbon bridge open? Begin with the emoji 🌉, and cite one source twice."
PATHS = {"chat_completions": "/chat/completions", "messages": "/messages"}


@cache
def send(api, stream, search, tools):
    settings = ShannonClient()
    key = settings.api_key.get_secret_value()
    body = {"model": settings.model, "messages": [{"role": "user", "content": QUESTION}]}
    body |= {
        name: value
        for name, value in {"stream": stream, "web_search": search, "tools": json.loads(tools)}.items()
        if value
    }
    headers = {"Authorization": f"Bearer {key}"}
    if api == "messages":
        headers |= {"x-api-key": key, "anthropic-version": "2023-06-01"}
    with openai.DefaultHttpxClient(timeout=300, follow_redirects=False) as http:
        response = http.post(settings.base_url + PATHS[api], json=body, headers=headers)
    return response.status_code, response.content


def body_of(api, *, stream=False, search=True, tools="[]"):
    status, content = send(api, stream, search, tools)
    assert status == 200, content[:300]
    return content


def events_of(api):
    lines = body_of(api, stream=True).splitlines()
    return [
        json.loads(line[5:]) for line in lines if line.startswith(b"data:") and b"[DONE]" not in line[:13]
    ]


def assert_sources(sources):
    assert sources, "No sources: nothing was found, or the day's allowance is spent until 00:00 UTC."
    assert all(source.keys() >= {"index", "title", "url"} for source in sources)


@pytest.fixture
def report(capsys):
    def report(question, reading):
        with capsys.disabled():
            print(f"\n  {question}: {reading}", end=" ")

    return report


def test_a_searched_reply_has_sources_and_annotates_its_markers(report):
    reply = json.loads(body_of("chat_completions"))
    assert_sources(reply.get("sources"))
    message = reply["choices"][0]["message"]
    text, notes = message["content"], [each["url_citation"] for each in message["annotations"]]
    urls = {source["index"]: source["url"] for source in reply["sources"]}

    def fits(encoding, width):
        units = text.encode(encoding)
        spans = [
            units[note["start_index"] * width : note["end_index"] * width].decode(encoding, "replace")
            for note in notes
        ]
        return all(re.fullmatch(r"\[[\d, -]+\]", span) for span in spans)

    units = [
        name for name, *code in (("code points", "utf-32-le", 4), ("UTF-16", "utf-16-le", 2)) if fits(*code)
    ]
    numbers = [int(number) for number in re.findall(r"\[(\d+)\]", text) if int(number) in urls]
    repeated = len(numbers) > len(set(numbers))
    report("Offsets fit", " and ".join(units) or "neither unit")
    report("Grouped markers", "seen" if re.search(r"\[\d+ ?[,-] ?\d", text) else "not seen")
    report(
        "A repeated marker is annotated each time",
        len(notes) >= len(numbers) if repeated else "none repeated",
    )
    report("reasoning_content", type(message.get("reasoning_content")).__name__)
    report(
        "Other fields of a source",
        sorted({key for each in reply["sources"] for key in each} - {"index", "title", "url"}),
    )
    assert units
    assert {urls[number] for number in numbers} <= {note["url"] for note in notes} <= set(urls.values())


def test_a_stream_ends_with_its_annotations_and_then_its_sources(report):
    raw, events = body_of("chat_completions", stream=True), events_of("chat_completions")
    deltas = [(event.get("choices") or [{}])[0].get("delta") or {} for event in events]
    report("The last chunk", "has the finish reason" if events[-1].get("choices") else "has no choices")
    report("Chunks with usage", sum(bool(event.get("usage")) for event in events))
    report("An opening role chunk", "role" in deltas[0])
    report("[DONE]", raw.rstrip().endswith(b"[DONE]"))
    report("Keep-alive comments", any(line.startswith(b":") for line in raw.splitlines()))
    assert_sources(events[-1].get("sources"))
    assert sum(bool(delta.get("annotations")) for delta in deltas) == 1


def test_messages_searches_without_max_tokens(report):
    reply = json.loads(body_of("messages"))
    report("Blocks on /messages", [block["type"] for block in reply["content"]])
    assert_sources(reply.get("sources"))


def test_a_messages_stream_has_its_sources_on_message_delta(report):
    event = [event for event in events_of("messages") if event["type"] == "message_delta"][-1]
    report("Sources on message_delta", "on the event" if "sources" in event else "inside its delta")
    assert_sources(event.get("sources") or event["delta"].get("sources"))


class Bridge(BaseModel):
    opened: int = Field(description="The year of opening")


@pytest.mark.parametrize("api", PATHS)
def test_a_request_with_a_forced_function_searches_and_its_values_are_cited(api, report):
    with ShannonClient(api=api, on_no_sources="ignore") as client:
        result = client.extract("When did the Lisbon bridge open?", Bridge)
    report(f"A forced function on {PATHS[api]} searches", bool(result.sources))
    report("Values without a source", result.uncited)
    assert result.sources, "No sources: a forced function stops the search, or the day's allowance is spent."
    assert result.citations, "The model was given sources, and named none for the value."


@pytest.mark.parametrize(
    "tools",
    [[], [{"type": "function", "function": {"name": "web_search", "parameters": {"type": "object"}}}]],
)
def test_only_the_web_search_field_starts_a_search(tools):
    assert "sources" not in json.loads(body_of("chat_completions", search=False, tools=json.dumps(tools)))


def test_a_request_without_a_key_is_refused(report):
    with openai.DefaultHttpxClient() as http:
        response = http.post(ShannonClient().base_url + PATHS["chat_completions"], json={})
    report("An error body", response.text[:200])
    assert response.status_code == 401


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", PATHS)
def test_this_package_reads_what_the_service_sent(api, stream):
    with ShannonEmulator() as replay:
        replay.script(RawReply(body_of(api, stream=stream)))
        client = ShannonClient(api_key=replay.api_key, base_url=replay.base_url, api=api)
        answer = list(client.stream_search(QUESTION))[-1] if stream else client.search(QUESTION)
    assert answer.citations
