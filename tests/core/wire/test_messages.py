import pytest

from shannon_search import ShannonClient
from tests.replies import QUESTION

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
TOOL = {"type": "function", "function": {"name": "weather", "description": "Get it.", "parameters": SCHEMA}}


def call(call_id):
    return {
        "id": call_id,
        "type": "function",
        "function": {"name": "weather", "arguments": '{"city": "Faro"}'},
    }


def test_a_request_has_the_endpoints_shape(emulator):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    ShannonClient(api="messages").search(
        [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": [{"type": "text", "text": QUESTION}, image]},
            {"role": "assistant", "content": "Looking.", "tool_calls": [call("a"), call("b")]},
            {"role": "tool", "tool_call_id": "a", "content": "dry"},
            {"role": "tool", "tool_call_id": "b", "content": "hot"},
        ],
        tools=[TOOL],
        tool_choice="required",
        parallel_tool_calls=False,
        stop="END",
        top_k=3,
    )
    [request] = emulator.requests
    uses = [{"type": "tool_use", "id": each, "name": "weather", "input": {"city": "Faro"}} for each in "ab"]
    source = {"type": "base64", "media_type": "image/png", "data": "AAAA"}
    assert request.path == "/v1/messages"
    assert (request.headers["x-api-key"], request.headers["anthropic-version"]) == (
        emulator.api_key,
        "2023-06-01",
    )
    assert request.body == {
        "model": "shannon-3",
        "web_search": True,
        "system": "Be brief.",
        "messages": [
            {
                "role": "user",
                "content": [{"type": "text", "text": QUESTION}, {"type": "image", "source": source}],
            },
            {"role": "assistant", "content": [{"type": "text", "text": "Looking."}, *uses]},
            {
                "role": "user",
                "content": [
                    {"type": "tool_result", "tool_use_id": "a", "content": "dry"},
                    {"type": "tool_result", "tool_use_id": "b", "content": "hot"},
                ],
            },
        ],
        "tools": [{"name": "weather", "description": "Get it.", "input_schema": SCHEMA}],
        "tool_choice": {"type": "any", "disable_parallel_tool_use": True},
        "stop_sequences": ["END"],
        "top_k": 3,
    }


@pytest.mark.parametrize(
    ("params", "named"),
    [
        ({"seed": 1}, "seed"),
        ({"presence_penalty": 0.5}, "presence_penalty"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"tools": [{"type": "function", "function": {"name": "f", "strict": True}}]}, "strict"),
    ],
)
def test_an_option_that_the_endpoint_cannot_carry_is_an_error(emulator, params, named):
    with pytest.raises(ValueError, match=f"cannot carry {named}"):
        ShannonClient(api="messages").search(QUESTION, **params)
    assert emulator.requests == []


ASKED = {"role": "user", "content": QUESTION}
CACHE = {"cache_control": {"type": "ephemeral"}}


def text(words, **rest):
    return {"type": "text", "text": words, **rest}


@pytest.fixture
def sent(emulator):
    def sent(*messages, api="messages", **params):
        ShannonClient(api=api, on_no_sources="ignore").search(messages, **params)
        return emulator.requests[-1].body

    return sent


@pytest.mark.parametrize("role", ["user", "assistant", "system"])
@pytest.mark.parametrize("nothing", ["", " \n", None, [], [text("")]])
def test_an_empty_turn_is_not_sent(sent, role, nothing):
    assert sent(ASKED, {"role": role, "content": nothing}, ASKED) == sent(ASKED, ASKED)


def test_an_empty_text_block_is_not_sent(sent):
    body = sent(ASKED, {"role": "assistant", "content": [text(" ")], "tool_calls": [call("a")]})
    assert [block["type"] for block in body["messages"][1]["content"]] == ["tool_use"]


def test_only_this_endpoint_is_told_that_a_tool_failed(sent):
    result = {"role": "tool", "tool_call_id": "a", "content": "no such city"}
    turns = ASKED, {"role": "assistant", "tool_calls": [call("a")]}, {**result, "is_error": True}
    assert sent(*turns)["messages"][2]["content"] == [
        {"type": "tool_result", "tool_use_id": "a", "content": "no such city", "is_error": True}
    ]
    assert sent(*turns, api="chat_completions")["messages"][2] == result


@pytest.mark.parametrize("tools", [None, []])
def test_no_tool_choice_is_sent_without_tools(sent, api, tools):
    body = sent(ASKED, api=api, tools=tools, tool_choice="auto", parallel_tool_calls=False)
    assert body == sent(ASKED, api=api)


def test_the_blocks_of_a_system_message_stay_apart(sent):
    system = {"role": "system", "content": [text("Be brief."), text("Use French.")]}
    body = sent(system, ASKED, system=[text("Be kind."), text("Be fair.")])
    assert body["system"] == "Be kind.\n\nBe fair.\n\nBe brief.\n\nUse French."


def test_cache_control_is_kept_on_messages_parts_and_tools(sent):
    image = {"type": "image_url", "image_url": {"url": "https://site.example/a.png"}, **CACHE}
    body = sent(
        {"role": "system", "content": [text("Be brief.", **CACHE), text("Use French.")]},
        {"role": "user", "content": [image]},
        {**ASKED, **CACHE},
        {"role": "assistant", "tool_calls": [call("a")], **CACHE},
        {"role": "tool", "tool_call_id": "a", "content": [text("dry", **CACHE)]},
        tools=[{**TOOL, **CACHE}],
    )
    assert body["system"] == [text("Be brief.", **CACHE), text("Use French.")]
    marked = [*(turn["content"][-1] for turn in body["messages"]), *body["tools"]]
    assert [each["cache_control"] for each in marked] == [CACHE["cache_control"]] * 5
    assert marked[3]["content"] == [text("dry")]


def test_tool_arguments_past_the_depth_limit_are_not_sent(emulator, sent):
    deep = {**call("a"), "function": {"name": "f", "arguments": "[" * 1000 + "]" * 1000}}
    with pytest.raises(ValueError, match="nested past the limit"):
        sent(ASKED, {"role": "assistant", "tool_calls": [deep]})
    assert emulator.requests == []
