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
