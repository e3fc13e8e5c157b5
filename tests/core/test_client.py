import asyncio
import logging
import subprocess
import sys

import pytest

from shannon_search import Answer, IncompleteReplyError, NoSourcesError, NoSourcesWarning, ShannonClient
from shannon_search.testing import RawReply, Reply
from tests.events import check, kinds, leave_at_the_first_text
from tests.replies import (
    CITED,
    DATA,
    QUESTION,
    TEXT,
    UNSOURCED,
    WAYS,
    EndlessStream,
    GatedStream,
    chunk,
    collected,
    sse,
)


@pytest.mark.parametrize("way", WAYS)
def test_the_vendors_documented_reply(emulator, client, way):
    emulator.script(RawReply((DATA / "documented-reply.json").read_bytes()))
    answer = WAYS[way](client)
    assert [(source.number, source.cited) for source in answer.sources] == [(1, True), (2, True), (3, False)]
    assert [(each.start_index, each.end_index, each.url, each.claim) for each in answer.citations] == [
        (
            66,
            69,
            "https://weather.example/lisbon/weekend",
            "Saturday in Lisbon is forecast to be sunny with a high near 24 °C.",
        ),
        (
            137,
            140,
            "https://forecast.example/pt/lisbon/sunday",
            "Sunday turns cloudy, with a chance of light rain in the afternoon.",
        ),
    ]
    assert (answer.search_status, answer.model, answer.finish_reason) == ("found", "shannon-3", "stop")
    assert answer.usage.model_dump() == {"input_tokens": 2874, "output_tokens": 41, "total_tokens": 2915}
    assert answer.reasoning is None


@pytest.mark.parametrize("way", WAYS)
def test_every_way_and_endpoint_gives_the_same_answer(emulator, client, api, way):
    calls = [{"id": "c1", "name": "f", "arguments": {"city": "São Paulo"}}, {"id": "c2", "name": "g"}]
    emulator.responder = lambda _: Reply(TEXT, sources=CITED.sources, reasoning="Hm. So.", tool_calls=calls)
    answer = WAYS[way](ShannonClient(api=api))
    assert answer == client.search(QUESTION) == Answer.model_validate_json(answer.model_dump_json())
    assert (answer.text, answer.reasoning, answer.finish_reason) == (TEXT, "Hm. So.", "tool_calls")
    assert ([each.number for each in answer.citations], answer.unresolved_numbers) == ([1, 2, 1], [7])
    assert [call.arguments for call in answer.tool_calls] == ['{"city": "São Paulo"}', "{}"]


def test_a_stream_is_text_and_then_the_answer(emulator, client):
    emulator.script(CITED)
    *deltas, answer = client.stream_search(QUESTION)
    assert len(deltas) > 5
    assert "".join(deltas) == answer.text == TEXT


def test_text_is_yielded_as_it_arrives(emulator, client):
    emulator.script(RawReply(gated := GatedStream()))
    items = client.stream_search(QUESTION)
    assert next(items) == "Old"
    gated.first_word_seen.set()
    assert list(items)[-1].text == "Old [1]."


async def test_events_tell_of_the_search_and_end_in_its_answer(emulator, api):
    emulator.script(CITED, CITED, CITED)
    client, messages = ShannonClient(api=api), [{"role": "user", "content": QUESTION}]
    events = list(client.search_events(QUESTION))
    assert kinds(events) == "search text source citation answer"
    assert (events[0].query, check(events)) == (QUESTION, client.search(QUESTION))
    assert await collected(client.asearch_events(messages)) == events


async def test_closing_the_events_hangs_up(emulator, client):
    one, other = EndlessStream(), EndlessStream()
    emulator.script(RawReply(one), RawReply(other))
    events, aevents = client.search_events(QUESTION), client.asearch_events(QUESTION)
    assert kinds([next(events), next(events), await anext(aevents), await anext(aevents)]).endswith("text")
    events.close()
    await aevents.aclose()
    assert one.hung_up.wait(30)
    assert other.hung_up.wait(30)


@pytest.mark.parametrize("seconds", [None, 600])
async def test_a_reader_that_is_cancelled_again_and_again_hangs_up(emulator, seconds):
    emulator.script(RawReply(endless := EndlessStream()))
    await leave_at_the_first_text(ShannonClient(total_timeout=seconds).asearch_events(QUESTION))
    assert await asyncio.to_thread(endless.hung_up.wait, 30)


def test_an_error_comes_after_the_events_before_it(emulator, client):
    emulator.script(RawReply([sse(chunk({"content": "Old"}))]))
    events = client.search_events(QUESTION)
    assert kinds([next(events), next(events)]) == "search text"
    with pytest.raises(IncompleteReplyError):
        next(events)


def test_the_request_holds_only_what_the_api_documents(emulator, client):
    client.search(QUESTION, max_completion_tokens=9)
    [request] = emulator.requests
    messages = [{"role": "user", "content": QUESTION}]
    assert request.body == {"model": "shannon-3", "messages": messages, "web_search": True, "max_tokens": 9}
    assert request.headers["authorization"] == f"Bearer {emulator.api_key}"


def test_a_conversation_is_searched_for_its_last_user_message(client):
    history = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": "In 1966."}]
    assert "dance" in client.search([*history, {"role": "user", "content": "How do bees dance?"}]).text


@pytest.mark.parametrize("way", WAYS)
def test_a_spent_allowance_warns_and_is_logged_each_time(emulator, api, way, caplog):
    emulator.daily_searches = 0
    for _ in range(2):
        with pytest.warns(NoSourcesWarning, match="nothing was found.*allowance is spent until 00:00 UTC"):
            assert WAYS[way](ShannonClient(api=api)).search_status == "no_sources"
    assert [record.levelno for record in caplog.records if "no sources" in record.message] == [
        logging.WARNING
    ] * 2


def test_the_warning_points_at_the_caller(client):
    with pytest.warns(NoSourcesWarning) as caught:
        client.search("xylophone")
    assert caught[0].filename == __file__


@pytest.mark.parametrize("way", WAYS)
def test_no_sources_can_raise_with_the_answer_or_be_ignored(emulator, way):
    emulator.script(UNSOURCED, UNSOURCED)
    with pytest.raises(NoSourcesError) as caught:
        WAYS[way](ShannonClient(on_no_sources="raise"))
    assert caught.value.answer == WAYS[way](ShannonClient(on_no_sources="ignore"))
    assert (caught.value.answer.text, caught.value.answer.unresolved_numbers) == (UNSOURCED.text, [1])


@pytest.mark.parametrize("method", ["search", "stream_search", "astream_search"])
@pytest.mark.parametrize(
    ("query", "params", "cause"),
    [
        (" \n", {}, "blank"),
        ([], {}, "no messages"),
        ([{"role": "system", "content": "Hi"}], {}, "blank"),
        (None, {}, "must be a string"),
        (["hi"], {}, "must be a string"),
        ("q", {"odd": {1}}, "cannot be sent"),
        ("q", {"extra_body": ["a"]}, "extra_body must be a dict"),
        ("q", {"n": 2}, "n must be 1"),
        ("q", {"web_search": False}, "cannot turn web_search off"),
        ("q", {"api_key": "other"}, "api_key cannot be set for one call"),
        ("q", {"on_no_sources": "shrug"}, "on_no_sources"),
        ("q", {"tools": [{"type": "web_search"}]}, "web_search=True"),
    ],
)
def test_bad_input_raises_before_any_request(emulator, client, method, query, params, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(client, method)(query, **params)
    assert emulator.requests == []


@pytest.mark.parametrize(
    "option",
    [
        {"api": "responses"},
        {"on_no_sources": "shrug"},
        {"timeout": 0},
        {"max_retries": -1},
        {"max_searches_per_day": -1},
        {"cache_ttl": -1},
        {"store_url": "memcached://127.0.0.1"},
        {"base_url": "127.0.0.1/v1"},
        {"default_headers": {"X-Note": "a\nb"}},
        {"websearch": True},
        {"base_url": "http://me:secret@127.0.0.1/v1"},
        {"store_url": "redis://127.0.0.1?colour=red"},
        {"http_client": "mine"},
    ],
    ids=lambda option: next(iter(option)),
)
def test_a_bad_option_is_named(emulator, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        ShannonClient(**option)


def test_the_default_address_is_the_vendors():
    assert ShannonClient(api_key="key").base_url == "https://api.shannon-ai.com/v1"


def test_the_core_imports_no_framework_and_no_extra():
    code = "import sys; from shannon_search import *; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "openai" in loaded
    assert not loaded & {"langchain_core", "llama_index", "mcp", "redis", "trafilatura", "torch"}


@pytest.mark.parametrize(
    ("adapter", "unneeded"),
    [
        ("langchain_shannon", {"langchain_core.prompts.base", "langchain_core.language_models.llms"}),
        ("llama_index.llms.shannon", {"llama_index.core.agent"}),
    ],
)
def test_an_adapter_does_not_import_the_slow_parts_of_its_framework(adapter, unneeded):
    pytest.importorskip(adapter)
    code = f"import sys, {adapter}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert adapter in loaded
    assert not loaded & unneeded


@pytest.mark.parametrize(
    ("missing", "code", "extra"),
    [
        ("langchain_core", "import langchain_shannon", "langchain"),
        ("llama_index.core", "import llama_index.llms.shannon", "llama-index"),
        ("llama_index.core", "import llama_index.tools.shannon", "llama-index"),
        ("trafilatura", "import shannon_search.evidence", "pages"),
        (
            "redis",
            "from shannon_search import *; ShannonClient(api_key='k', store_url='redis://127.0.0.1')",
            "redis",
        ),
    ],
)
def test_a_missing_extra_names_the_install_command(missing, code, extra):
    hidden = f"import sys; sys.modules[{missing!r}] = None; {code}"
    done = subprocess.run([sys.executable, "-c", hidden], text=True, capture_output=True)
    assert f'pip install "shannon-search[{extra}]"' in done.stderr.splitlines()[-1]
