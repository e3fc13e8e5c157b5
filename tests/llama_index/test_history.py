"""What LlamaIndex's messages become on the wire."""

import pytest
from llama_index.core.base.llms.types import (
    CacheControl,
    CachePoint,
    ChatMessage,
    TextBlock,
    ThinkingBlock,
    ToolCallBlock,
)

from llama_index.llms.shannon import Shannon
from shannon_search import MalformedReplyError
from shannon_search.testing import Reply

HI = ChatMessage("Hi")
MARK = {"type": "ephemeral", "ttl": "1h"}
POINT = CachePoint(cache_control=CacheControl(**MARK))
CALL = ToolCallBlock(tool_call_id="a", tool_name="weather", tool_kwargs={})


@pytest.fixture
def sent(emulator):
    def sent(*messages, api="messages"):
        Shannon(api=api).chat(messages)
        return emulator.requests[-1].body

    return sent


def result(**marks):
    return ChatMessage("no such city", role="tool", additional_kwargs={"tool_call_id": "a", **marks})


def test_the_blocks_of_a_system_message_stay_apart(sent, api):
    body = sent(
        ChatMessage([TextBlock(text="Be brief."), TextBlock(text="Use French.")], role="system"), HI, api=api
    )
    assert (body.get("system") or body["messages"][0]["content"]) == "Be brief.\nUse French."


def test_an_answer_of_reasoning_alone_is_no_turn_on_messages(sent):
    assert sent(HI, ChatMessage([ThinkingBlock(content="Hm.")], role="assistant"), HI) == sent(HI, HI)


def test_a_failed_tool_is_marked_on_messages_alone(sent):
    turns = HI, ChatMessage([CALL], role="assistant"), result(is_error=True)
    assert sent(*turns)["messages"][2]["content"][0]["is_error"] is True
    assert "is_error" not in sent(*turns, api="chat_completions")["messages"][2]


def test_a_cache_point_marks_the_block_before_it(sent, api):
    body = sent(ChatMessage([TextBlock(text="A manual."), POINT, TextBlock(text="Why?")]), api=api)
    assert body["messages"][0]["content"] == [
        {"type": "text", "text": "A manual.", "cache_control": MARK},
        {"type": "text", "text": "Why?"},
    ]


def test_cache_control_is_kept_on_calls_results_and_whole_messages(sent):
    body = sent(
        ChatMessage("Hi", additional_kwargs={"cache_control": MARK}),
        ChatMessage([TextBlock(text="Looking."), CALL, POINT], role="assistant"),
        result(cache_control=MARK),
    )
    marks = [[block.get("cache_control") for block in turn["content"]] for turn in body["messages"]]
    assert marks == [[MARK], [None, MARK], [MARK]]


def test_tool_arguments_past_the_depth_limit_are_not_sent(emulator, sent, api):
    arguments = {}
    for _ in range(1000):
        arguments = {"a": arguments}
    deep = ToolCallBlock(tool_call_id="a", tool_name="f", tool_kwargs=arguments)
    with pytest.raises(ValueError, match="nested past the limit"):
        sent(HI, ChatMessage([deep], role="assistant"), result(), api=api)
    assert emulator.requests == []


def test_tool_arguments_past_the_depth_limit_never_reach_llama_index(emulator):
    deep = Reply(tool_calls=[{"name": "f", "arguments": '{"a":' * 1000 + "1" + "}" * 1000}])
    emulator.script(deep, deep)
    with pytest.raises(MalformedReplyError, match="nested past the limit"):
        Shannon().chat([HI])
    with pytest.raises(MalformedReplyError, match="nested past the limit"):
        list(Shannon().stream_chat([HI]))


@pytest.mark.parametrize(("own", "given"), [({"stream_usage": True}, {}), ({}, {"stream_usage": True})])
def test_stream_usage_asks_chat_completions_for_the_token_counts(emulator, api, own, given):
    list(Shannon(api=api, **own).stream_chat([HI], **given))
    asked = {name: value for name, value in emulator.requests[-1].body.items() if name.startswith("stream_")}
    assert asked == ({"stream_options": {"include_usage": True}} if api == "chat_completions" else {})
