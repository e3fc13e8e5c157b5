"""Replies as gateways and other servers send them."""

import json

import pytest

from shannon_search import IncompleteReplyError, MalformedReplyError, ShannonClient
from shannon_search.testing import RawReply, Reply
from tests.core.wire.test_replies import BEGUN, CHAT, LAST, START, STOP, WHOLE, WORDS
from tests.replies import QUESTION, SOURCES, WAYS, chunk, sse


def ask(emulator, api, body, way="stream"):
    emulator.script(RawReply(body))
    return WAYS[way](ShannonClient(api=api, on_no_sources="ignore"))


def completion(message, **rest):
    return {"choices": [{"message": message, "finish_reason": "stop"}], **rest}


def message(text, **rest):
    return {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", **rest}


@pytest.mark.parametrize(
    "event",
    [
        b"event: heartbeat\ndata: 1766725200",
        b"event: ping\ndata: 3",
        b"event: keepalive\ndata: ok",
        b"event: tick\ndata: [1, 2]",
        b"event: tick\ndata: null",
        b"event: tick\ndata: \xff",
        b'event: cost\ndata: {"id": "other", "model": "gateway", "usage": 0.01, "type": [], "error": null}',
    ],
)
def test_events_of_unknown_types_are_skipped(emulator, api, event):
    padded = event + b"\n\n" + WHOLE[api].replace(b"\n\n", b"\n\n" + event + b"\n\n")
    answer = ask(emulator, api, padded)
    assert (answer, answer.id) == (ask(emulator, api, WHOLE[api]), None)


def test_a_stream_may_end_inside_a_keep_alive(emulator):
    assert ask(emulator, "chat_completions", sse(*WORDS, LAST) + b"event: keepalive\ndata: o").sources


def test_chunks_under_a_name_of_the_gateways_own_are_read(emulator, api):
    named = WHOLE[api].replace(b"data:", b"event: chunk\ndata:")
    assert ask(emulator, api, named) == ask(emulator, api, WHOLE[api])


@pytest.mark.parametrize(
    ("api", "begun", "name"),
    [
        ("chat_completions", BEGUN["chat_completions"], b"message"),
        ("chat_completions", BEGUN["chat_completions"].replace(b"data:", b"event: chunk\ndata:"), b"chunk"),
        ("messages", BEGUN["messages"], b"content_block_delta"),
    ],
    ids=["message", "chunk", "content_block_delta"],
)
def test_broken_data_in_an_event_of_the_reply_raises(emulator, api, begun, name):
    with pytest.raises(MalformedReplyError, match="not JSON"):
        ask(emulator, api, begun + b"event: " + name + b"\ndata: {oops\n\n" + WHOLE[api])


@pytest.mark.parametrize("event", [b"event: error\ndata: 503", b'event: failed\ndata: {"error": "503"}'])
def test_an_error_event_raises(emulator, api, event):
    with pytest.raises(IncompleteReplyError, match="503"):
        ask(emulator, api, BEGUN[api] + event + b"\n\n" + WHOLE[api])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("stray", [b"\xff", b"\xe9", b"\x80"])
def test_an_invalid_byte_costs_one_character(emulator, api, way, stray):
    text = "Old 😀 [1]. Red [2]."
    plain = completion({"content": text}) if api == "chat_completions" else message(text)
    body = WHOLE[api] if "stream" in way else json.dumps({**plain, "sources": SOURCES}).encode()
    answer = ask(emulator, api, body.replace(b"Red", b"R" + stray + b"d"), way)
    assert answer.text == "Old 😀 [1]. R\ufffdd [2]."
    assert [citation.number for citation in answer.citations] == [1, 2]


CHAT_USAGE = {
    "prompt_tokens": 100,
    "completion_tokens": 20,
    "prompt_tokens_details": {"cached_tokens": 60, "cache_write_tokens": 30},
    "completion_tokens_details": {"reasoning_tokens": 15},
}
INPUT = {"input_tokens": 10, "cache_read_input_tokens": 60, "cache_creation_input_tokens": 30}
OUTPUT = {"output_tokens": 20, "output_tokens_details": {"thinking_tokens": 15}}
OPENING = {**START, "message": {"id": "r1", "usage": INPUT}}
COUNTED = {
    "plain chat": completion({"content": "Hi"}, id="r1", usage=CHAT_USAGE),
    "streamed chat": sse(chunk(id=""), chunk({"content": "Hi"}, "stop", id="r1"), {"usage": CHAT_USAGE}),
    "plain messages": message("Hi", id="r1", usage=INPUT | OUTPUT),
    "streamed messages": sse(OPENING, {**STOP, "usage": OUTPUT}),
    "streamed messages, input repeated": sse(OPENING, {**STOP, "usage": INPUT | OUTPUT}),
    "streamed messages, a part repeated": sse(OPENING, {**STOP, "usage": {"input_tokens": 10, **OUTPUT}}),
}


@pytest.mark.parametrize("name", COUNTED)
def test_a_reply_keeps_its_id_and_its_cached_and_reasoning_tokens(emulator, name):
    api = "chat_completions" if "chat" in name else "messages"
    answer = ask(emulator, api, COUNTED[name], "search" if "plain" in name else "stream")
    assert answer.id == "r1"
    assert answer.usage.model_dump() == {
        "input_tokens": 100,
        "output_tokens": 20,
        "total_tokens": 120,
        "cache_read_tokens": 60,
        "cache_creation_tokens": 30,
        "reasoning_tokens": 15,
    }


@pytest.mark.parametrize("odd", [None, 7, [], {"cached_tokens": None}])
def test_an_odd_id_or_breakdown_of_tokens_costs_no_answer(emulator, odd):
    body = completion({"content": "Hi"}, id=odd, usage={"prompt_tokens": 5, "prompt_tokens_details": odd})
    answer = ask(emulator, "chat_completions", body, "search")
    assert (answer.id, answer.usage.total_tokens, answer.usage.cache_read_tokens) == (None, 5, 0)


@pytest.mark.parametrize(
    ("api", "body"),
    [
        ("chat_completions", completion({"content": None, "refusal": "I cannot."})),
        ("chat_completions", completion({"content": [{"type": "refusal", "refusal": "I cannot."}]})),
        ("chat_completions", sse(chunk({"refusal": "I "}), chunk({"refusal": "cannot."}), chunk({}, "stop"))),
        ("messages", message("I cannot.", stop_reason="refusal")),
    ],
    ids=["field", "part", "stream", "messages"],
)
def test_a_refusal_is_its_own_finish_reason(emulator, api, body):
    answer = ask(emulator, api, body)
    assert (answer.text, answer.finish_reason) == ("I cannot.", "refusal")


def test_an_empty_refusal_field_is_no_refusal(emulator):
    body = CHAT.replace(b'"content"', b'"refusal": "", "content"')
    assert ask(emulator, "chat_completions", body).finish_reason == "stop"


def nested(depth):
    return '{"a": ' * depth + "1" + "}" * depth


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("depth", [201, 700])
def test_tool_arguments_past_the_depth_limit_are_a_malformed_reply(emulator, api, way, depth):
    emulator.script(Reply(tool_calls=[{"name": "f", "arguments": nested(depth)}]))
    with pytest.raises(MalformedReplyError, match="nested past the limit of 200"):
        WAYS[way](ShannonClient(api=api))


def test_a_reply_too_deep_for_any_parser_is_a_malformed_reply(emulator):
    body = '{"content": [{"type": "tool_use", "name": "f", "input": ' + nested(100_000) + "}]}"
    with pytest.raises(MalformedReplyError, match="nested too deeply"):
        ask(emulator, "messages", body, "search")


@pytest.mark.parametrize("way", ["search", "stream"])
@pytest.mark.parametrize("arguments", [nested(200), json.dumps({"a": [{}] * 300})], ids=["deep", "wide"])
def test_tool_arguments_within_the_limit_arrive(emulator, api, way, arguments):
    emulator.script(Reply(sources=SOURCES, tool_calls=[{"name": "f", "arguments": arguments}]))
    assert WAYS[way](ShannonClient(api=api)).tool_calls[0].arguments == arguments


def test_brackets_inside_a_string_are_no_nesting_wherever_the_stream_is_cut(emulator, client):
    arguments = json.dumps({"path": "C:\\", "code": '"' + "[" * 300})
    pieces = (chunk({"tool_calls": [{"index": 0, "function": {"arguments": each}}]}) for each in arguments)
    emulator.script(RawReply(sse(*pieces, LAST)))
    *_, answer = client.stream_search(QUESTION)
    assert answer.tool_calls[0].arguments == arguments
