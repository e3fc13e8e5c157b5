"""What LangChain's messages and tools become on the wire."""

import json

import pytest
from langchain_core.messages import AIMessage, ChatMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import tool

from langchain_shannon import ChatShannon
from shannon_search import MalformedReplyError
from shannon_search.testing import RawReply, Reply
from tests.replies import chunk, sse

CACHE = {"cache_control": {"type": "ephemeral"}}
CALLING = AIMessage("", tool_calls=[{"id": "a", "name": "weather", "args": {}}])


def text(words, **rest):
    return {"type": "text", "text": words, **rest}


@pytest.fixture
def sent(emulator):
    def sent(*messages, api="messages"):
        ChatShannon(api=api).invoke(list(messages))
        return emulator.requests[-1].body

    return sent


def test_the_blocks_of_a_system_message_stay_apart(sent, api):
    body = sent(SystemMessage(["Be brief.", text("Use French.")]), "Hi", api=api)
    assert (body.get("system") or body["messages"][0]["content"]) == "Be brief.\n\nUse French."


def test_the_blocks_of_an_answer_join_as_they_were_written(sent, api):
    body = sent("Hi", AIMessage([text("It is "), text("old", citations=[{}]), text(".")]), "Why?", api=api)
    assert body["messages"][1]["content"] == "It is old."


def test_an_answer_of_reasoning_alone_is_no_turn_on_messages(sent):
    thought = AIMessage([{"type": "reasoning", "reasoning": "Hm."}])
    assert [turn["content"] for turn in sent("Hi", thought, "Well?")["messages"]] == ["Hi", "Well?"]


def test_a_message_may_name_its_role(sent):
    body = sent(ChatMessage([text("a"), text("b")], role="developer"), "Hi", api="chat_completions")
    assert body["messages"][0] == {"role": "developer", "content": "a\nb"}


@pytest.mark.parametrize(
    "result",
    [
        ToolMessage("no such city", tool_call_id="a", status="error"),
        HumanMessage(
            [{"type": "tool_result", "tool_use_id": "a", "content": "no such city", "is_error": True}]
        ),
    ],
    ids=["ToolMessage", "block"],
)
def test_a_failed_tool_is_marked_on_messages_alone(sent, result):
    assert sent("Hi", CALLING, result)["messages"][2]["content"] == [
        {"type": "tool_result", "tool_use_id": "a", "content": "no such city", "is_error": True}
    ]
    assert sent("Hi", CALLING, result, api="chat_completions")["messages"][2:] == [
        {"role": "tool", "tool_call_id": "a", "content": "no such city"}
    ]


def test_a_tool_result_in_a_users_turn_follows_its_call(sent):
    mixed = HumanMessage([{"type": "tool_result", "tool_use_id": "a", "content": "dry"}, text("Thanks")])
    body = sent("Hi", CALLING, mixed, api="chat_completions")
    assert [turn["role"] for turn in body["messages"]] == ["user", "assistant", "tool", "user"]


@pytest.mark.parametrize("marked", [text("a", **CACHE), text("a", extras=CACHE)], ids=["beside", "extras"])
def test_cache_control_is_kept_on_the_blocks_of_every_role(sent, api, marked):
    body = sent(SystemMessage([marked]), HumanMessage([marked, "b"]), AIMessage([marked]), "Hi", api=api)
    contents = [*filter(None, [body.get("system")]), *(turn["content"] for turn in body["messages"])]
    kept = text("a", **CACHE)
    assert contents == [[kept], [kept, text("b")], [kept], "Hi"]


def test_cache_control_is_kept_on_images_calls_results_and_whole_messages(sent):
    use = {"type": "tool_use", "id": "a", "name": "weather", "input": {}, **CACHE}
    body = sent(
        HumanMessage([{"type": "image", "base64": "AAAA", "mime_type": "image/png", **CACHE}]),
        AIMessage([use], tool_calls=CALLING.tool_calls),
        ToolMessage([text("dry", **CACHE)], tool_call_id="a"),
        HumanMessage("Thanks", additional_kwargs=CACHE),
    )
    assert [turn["content"][-1]["cache_control"] for turn in body["messages"]] == [CACHE["cache_control"]] * 4


def nested(depth):
    arguments = {}
    for _ in range(depth):
        arguments = {"a": arguments}
    return arguments


@pytest.mark.parametrize("depth", [300, 1000])
def test_tool_arguments_past_the_depth_limit_are_not_sent(emulator, sent, api, depth):
    deep = AIMessage("", tool_calls=[{"id": "a", "name": "f", "args": nested(depth)}])
    with pytest.raises(ValueError, match="nested past the limit"):
        sent("Hi", deep, ToolMessage("done", tool_call_id="a"), api=api)
    assert emulator.requests == []


@pytest.mark.parametrize("streaming", [False, True])
def test_tool_arguments_past_the_depth_limit_never_reach_langchain(emulator, streaming):
    function = {"name": "f", "arguments": '{"a":' * 1000 + "1" + "}" * 1000}
    in_one_chunk = RawReply(sse(chunk({"tool_calls": [{"function": function}]}, "tool_calls")))
    emulator.script(in_one_chunk if streaming else Reply(tool_calls=[function]))
    with pytest.raises(MalformedReplyError, match="nested past the limit"):
        ChatShannon(streaming=streaming).invoke("Hi")


@pytest.mark.parametrize("streaming", [False, True])
def test_tool_arguments_at_the_depth_limit_arrive_and_go_back(emulator, api, streaming):
    emulator.script(Reply(tool_calls=[{"id": "a", "name": "f", "arguments": nested(199)}]))
    llm = ChatShannon(api=api, streaming=streaming)
    message = llm.invoke("Hi")
    assert message.tool_calls[0]["args"] == nested(199)
    llm.invoke(["Hi", message, ToolMessage("done", tool_call_id="a")])
    assert json.dumps(emulator.requests[1].body).replace("\\", "").count('{"a":') == 199


@tool(extras=CACHE)
def weather(city: str) -> str:
    """Get the weather."""
    return city


@pytest.mark.parametrize(
    "marked",
    [
        weather,
        {"name": "weather", "input_schema": {"type": "object"}, **CACHE},
        {"type": "function", "function": {"name": "weather"}, **CACHE},
    ],
    ids=["extras", "Anthropic's shape", "OpenAI's shape"],
)
def test_cache_control_is_kept_on_tools(emulator, api, marked):
    ChatShannon(api=api).bind_tools([marked]).invoke("Hi")
    assert emulator.requests[0].body["tools"][0]["cache_control"] == CACHE["cache_control"]


def test_no_tool_choice_is_sent_without_tools(emulator, api):
    ChatShannon(api=api).bind_tools([], tool_choice="any", parallel_tool_calls=False).invoke("Hi")
    assert emulator.requests[0].body.keys() == {"model", "messages"}
