"""Broken replies raise, and awkward ones work."""

import itertools
import json
import warnings

import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shannon_search import IncompleteReplyError, MalformedReplyError, NoSourcesWarning, ShannonClient
from shannon_search.testing import RawReply, Reply
from tests.replies import CITED, QUESTION, SOURCES, WAYS, annotation, chunk, sse

USAGE = {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 7}
NOTES = [annotation(1, 6, 9), annotation(2, 15, 18)]
WORDS = [chunk({"content": "Old 😀 [1]."}), chunk({"content": " Red [2]."})]
ANNOTATED = chunk({"annotations": NOTES})
FINISH = chunk({}, "stop")
LAST = chunk({}, "stop", sources=SOURCES, usage=USAGE)
LATER = {"choices": [], "sources": SOURCES, "usage": USAGE}
CHAT = sse(chunk({"role": "assistant"}), *WORDS, ANNOTATED, LAST, "[DONE]")


def text_delta(text):
    return {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}


START = {"type": "message_start", "message": {"model": "m", "usage": {"input_tokens": 5, "output_tokens": 1}}}
BLOCKS = [START, text_delta("Old 😀 [1]."), {"type": "ping"}, text_delta(" Red [2].")]
STOP = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 2}}
MESSAGES = sse(*BLOCKS, {**STOP, "sources": SOURCES}, {"type": "message_stop"})
WHOLE = {"chat_completions": CHAT, "messages": MESSAGES}
BEGUN = {"chat_completions": sse(*WORDS), "messages": sse(*BLOCKS)}
ODD_NOTES = [
    {"type": "file_citation"},
    {"type": "url_citation"},
    {"type": "url_citation", "url_citation": {"url": "u"}},
    3,
]

AWKWARD = {
    "no [DONE], no role chunk": sse(*WORDS, ANNOTATED, LAST),
    "no blank line at the end": sse(*WORDS, ANNOTATED, LAST).rstrip(),
    "sources on a later chunk": sse(*WORDS, ANNOTATED, FINISH, LATER, "[DONE]"),
    "all repeated": sse(
        *({**each, "usage": USAGE} for each in WORDS), ANNOTATED, ANNOTATED, LAST, LAST, LATER
    ),
    "annotations in batches": sse(*WORDS, *(chunk({"annotations": [note]}) for note in NOTES), LAST),
    "odd annotations": sse(*WORDS, chunk({"annotations": ODD_NOTES}), LAST),
    "comments and CRLF": (b": wait\n\n" + CHAT.replace(b"\n\n", b"\nid: 1\n\n: ping\n\n")).replace(
        b"\n", b"\r\n"
    ),
    "bare CR": CHAT.replace(b"\n", b"\r"),
    "byte order mark": b"\xef\xbb\xbf" + sse(*WORDS, LAST),
    "data over two lines": CHAT.replace(b'"choices"', b'\ndata:"choices"'),
    "one byte at a time": [CHAT[at : at + 1] for at in range(len(CHAT))],
    "unknown and null fields": sse(
        *WORDS, {"x": 1, "error": None, "usage": None}, chunk({"content": None}), LAST
    ),
    "a character cut in two": sse(
        *(json.dumps(chunk({"content": t})) for t in ("Old \ud83d", "\ude00 [1].")), WORDS[1], LAST
    ),
    "messages": MESSAGES,
    "messages, sources in the delta": sse(*BLOCKS, {**STOP, "delta": {**STOP["delta"], "sources": SOURCES}}),
}


@pytest.mark.parametrize("way", ["stream", "astream"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_streams_give_the_same_answer(emulator, client, name, way):
    emulator.script(RawReply(CHAT), RawReply(AWKWARD[name]))
    expected = WAYS[way](client)
    assert WAYS[way](ShannonClient(api="messages") if "messages" in name else client) == expected
    assert (len(expected.sources), len(expected.citations), expected.usage.total_tokens) == (3, 2, 7)


@pytest.mark.parametrize(("sent", "title"), [("a\u2028b\x85c", "a\u2028b\x85c"), (None, "")])
def test_odd_titles(emulator, client, sent, title):
    emulator.script(
        RawReply(sse(*WORDS, chunk({}, "stop", sources=[{**SOURCES[0], "title": sent, "rank": 1}])))
    )
    assert WAYS["stream"](client).citations[0].title == title


def test_an_unusable_source_is_logged_and_costs_no_other(emulator, client, caplog):
    emulator.script(RawReply(sse(*WORDS, chunk({}, "stop", sources=[SOURCES[0], {"index": 2}, "x"]))))
    assert WAYS["stream"](client).unresolved_numbers == [2]
    assert caplog.text.count("Skipped an entry") == 2


@pytest.mark.parametrize("way", ["stream", "astream"])
@pytest.mark.parametrize(
    ("ending", "drop", "cause"),
    [
        (b"", False, "before its finish reason"),
        (sse("[DONE]"), False, "before its finish reason"),
        (b'data: {"cho', False, "middle of an event"),
        (b"", True, "connection was lost"),
        (sse({"error": {"message": "overloaded"}}), False, "overloaded"),
        (sse({"error": "overloaded"}, "[DONE]"), False, "overloaded"),
        (sse({"choices": [], "error": {"message": "overloaded"}}), False, "overloaded"),
        (b"event: error\ndata: overloaded\n\n", False, "overloaded"),
    ],
)
def test_a_stream_that_breaks_off_raises_with_the_text_so_far(emulator, api, way, ending, drop, cause):
    emulator.script(RawReply(BEGUN[api] + ending, drop=drop))
    with pytest.raises(IncompleteReplyError, match=cause) as caught:
        WAYS[way](ShannonClient(api=api))
    assert caught.value.text == "Old 😀 [1]. Red [2]."
    assert len(emulator.requests) == 1


@pytest.mark.parametrize(("data", "cause"), [("{oops", "not JSON"), ("[1]", "wrong JSON shape")])
def test_a_bad_event_raises_after_the_text_before_it(emulator, api, data, cause):
    emulator.script(RawReply(BEGUN[api] + sse(data) + WHOLE[api]))
    seen = []
    with pytest.raises(MalformedReplyError, match=cause):
        seen.extend(ShannonClient(api=api).stream_search(QUESTION))
    assert "".join(seen) == "Old 😀 [1]. Red [2]."


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("<html><h1>Sign in</h1></html>", "HTML.*Sign in"),
        ("error: upstream", "not JSON: error: upstream"),
        ({"error": {"message": "no credit"}}, "no credit"),
        ({"error": "no credit"}, "no credit"),
        ("[1, 2]", "wrong JSON shape"),
        ("null", "wrong JSON shape"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
        ({"choices": []}, "no choices|no list of content"),
        (
            {"choices": [{"message": {"content": 5}}], "content": [{"type": "text", "text": 5}]},
            "wrong JSON shape",
        ),
        ({"choices": [{"message": {"other": 1}}]}, "no content|no list of content"),
        ({"choices": [{"message": {"content": "a"}, "error": {"message": "overloaded"}}]}, "overloaded"),
        ("", "empty"),
    ],
)
def test_a_200_that_is_no_answer_raises_and_is_not_resent(emulator, api, way, body, cause):
    emulator.script(RawReply(body))
    with pytest.raises(MalformedReplyError, match=cause):
        WAYS[way](ShannonClient(api=api))
    assert len(emulator.requests) == 1


@pytest.mark.parametrize("way", WAYS)
def test_a_dropped_connection_in_the_body_raises(emulator, api, way):
    emulator.script(Reply(CITED.text, sources=SOURCES, cut_after=200))
    with pytest.raises(IncompleteReplyError):
        WAYS[way](ShannonClient(api=api))


@pytest.mark.parametrize("drop", [False, True])
@pytest.mark.parametrize(
    ("api", "whole"),
    [*WHOLE.items(), ("chat_completions", AWKWARD["sources on a later chunk"])],
    ids=["chat", "messages", "later"],
)
def test_a_stream_cut_at_any_byte_is_whole_or_not_silent(emulator, api, whole, drop):
    client = ShannonClient(api=api, on_no_sources="raise")
    emulator.script(RawReply(whole))
    expected, raised = WAYS["stream"](client), 0
    for cut in range(len(whole)):
        emulator.script(RawReply(whole[:cut], drop=drop))
        try:
            assert WAYS["stream"](client) == expected, cut
        except openai.OpenAIError:
            raised += 1
    assert raised > len(whole) * 0.9


@given(st.sets(st.integers(1, len(CHAT)), max_size=30), st.sampled_from([b"\n", b"\r\n"]))
def test_a_stream_split_at_any_bytes_gives_the_same_answer(emulator, api, cuts, newline):
    whole = WHOLE[api].replace(b"\n", newline)
    pieces = [whole[start:end] for start, end in itertools.pairwise([0, *sorted(cuts), None])]
    emulator.script(RawReply(pieces), RawReply(WHOLE[api]))
    client = ShannonClient(api=api)
    assert WAYS["stream"](client) == WAYS["stream"](client)


def test_a_stream_that_stops_where_sources_could_follow_warns(emulator, client):
    emulator.script(
        RawReply(sse(*WORDS, ANNOTATED, FINISH)), RawReply(sse(*WORDS, ANNOTATED, FINISH, "[DONE]"))
    )
    with pytest.warns(NoSourcesWarning, match="may have been cut"):
        maybe_cut = WAYS["stream"](client)
    with warnings.catch_warnings(action="error"):
        assert WAYS["stream"](client) == maybe_cut
    assert [source.number for source in maybe_cut.sources] == [1, 2]


@pytest.mark.parametrize(
    ("way", "start", "piece", "limit"),
    [
        ("stream", b"data: ", b"x" * 2**16, "4 MiB"),
        ("astream", b"", b"data: " + b"x" * 2**16 + b"\n", "4 MiB"),
        ("stream", b"", b":" + b"x" * 2**20 + b"\n\n", "64 MiB"),
        ("search", b"{", b" " * 2**20, "64 MiB"),
    ],
    ids=["line", "event", "stream", "plain"],
)
def test_an_endless_reply_is_refused_at_its_limit(emulator, client, way, start, piece, limit):
    emulator.script(RawReply(itertools.chain([start], itertools.repeat(piece, 5000))))
    with pytest.raises(MalformedReplyError, match=limit):
        WAYS[way](client)


@pytest.mark.parametrize(
    ("sent", "pieces"),
    [
        (["a \ud83d", "\ude00 b"], ["a ", "😀 b"]),
        (["a \ud83d b", "\ude00"], ["a \ufffd b", "\ufffd"]),
        (["a \ud83d", " b", "\ud83d"], ["a ", "\ufffd b", "\ufffd"]),
    ],
)
def test_each_streamed_piece_can_be_encoded(emulator, client, sent, pieces):
    events = [json.dumps(chunk({name: text})) for name in ("reasoning_content", "content") for text in sent]
    emulator.script(RawReply(sse(*events, LAST)))
    *streamed, answer = client.stream_search(QUESTION)
    assert streamed == pieces
    assert answer.text == answer.reasoning == "".join(pieces)
