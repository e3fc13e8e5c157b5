"""The official `openai` and `anthropic` clients find the emulator faithful, with strict validation on."""

import http.client
import json
from urllib.parse import urlsplit

import anthropic
import openai
import pytest

from shannon_search.testing import Reply
from tests.replies import CITED, QUESTION

ASKED = [{"role": "user", "content": QUESTION}]
COUNTING = Reply("One, two, three. END Four, five.")


@pytest.fixture
def claude(emulator):
    origin = emulator.base_url.removesuffix("/v1")
    with anthropic.Anthropic(api_key="key", base_url=origin, _strict_response_validation=True) as sdk:
        yield sdk


@pytest.fixture
def gpt(emulator):
    with openai.OpenAI(api_key="key", base_url=emulator.base_url, _strict_response_validation=True) as sdk:
        yield sdk


@pytest.fixture(params=["plain", "streamed"])
def message(request, claude):
    def message(messages=ASKED, max_tokens=1000, **params):
        params |= {"model": "m", "messages": messages, "max_tokens": max_tokens}
        if request.param == "plain":
            return claude.messages.create(**params)
        with claude.messages.stream(**params) as stream:
            return stream.get_final_message()

    return message


@pytest.fixture(params=["plain", "streamed"])
def completion(request, gpt):
    def completion(**params):
        params |= {"model": "m", "messages": ASKED}
        if request.param == "plain":
            return gpt.chat.completions.create(**params)
        with gpt.chat.completions.stream(**params) as stream:
            return stream.until_done().current_completion_snapshot

    return completion


def test_thinking_has_a_signature_and_can_be_sent_back(emulator, message):
    emulator.script(CITED)
    thinking, text = message().content
    assert (thinking.thinking, bool(thinking.signature), text.text) == (CITED.reasoning, True, CITED.text)
    again = message([*ASKED, {"role": "assistant", "content": [thinking]}, *ASKED])
    assert (again.stop_reason, again.stop_sequence) == ("end_turn", None)


def test_a_query_string_is_no_part_of_the_path(emulator, claude, completion):
    assert claude.beta.messages.create(model="m", messages=ASKED, max_tokens=100).content
    assert completion(extra_query={"api-version": "1"}).choices
    assert [request.path for request in emulator.requests] == ["/v1/messages", "/v1/chat/completions"]


def test_chunked_bodies_are_read_and_leave_the_connection_usable(emulator):
    body = json.dumps({"model": "m", "messages": ASKED}).encode()
    connection = http.client.HTTPConnection(urlsplit(emulator.base_url).netloc)
    for _ in range(2):
        connection.request("POST", "/v1/messages", iter([body[:30], body[30:]]), {"x-api-key": "key"})
        assert json.load(connection.getresponse())["type"] == "message"
    connection.close()
    assert [request.body["messages"] for request in emulator.requests] == [ASKED, ASKED]


@pytest.mark.parametrize("name", ["max_tokens", "max_completion_tokens"])
def test_max_tokens_cuts_a_completion(emulator, completion, name):
    emulator.script(COUNTING)
    reply = completion(**{name: 2}, stop="END")
    [choice] = reply.choices
    assert (choice.message.content, choice.finish_reason, reply.usage.completion_tokens) == (
        "One, tw",
        "length",
        2,
    )


def test_max_tokens_cuts_a_message(emulator, message):
    emulator.script(COUNTING)
    reply = message(max_tokens=2)
    assert (reply.content[0].text, reply.stop_reason, reply.usage.output_tokens) == (
        "One, tw",
        "max_tokens",
        2,
    )


def test_max_tokens_cuts_a_tool_call(emulator, completion, message):
    calling = Reply(tool_calls=[{"name": "f", "arguments": {"city": "Faro"}}, {"name": "g"}])
    emulator.script(calling, calling)
    [call] = completion(max_tokens=2).choices[0].message.tool_calls
    [block] = message(max_tokens=2).content
    assert (call.function.arguments, block.input) == ('{"city"', {})


def test_a_marker_that_is_cut_off_is_not_annotated(gpt):
    reply = gpt.chat.completions.create(
        model="m", messages=ASKED, max_tokens=3, extra_body={"web_search": True}
    )
    assert (reply.choices[0].message.annotations, len(reply.sources)) == (None, 5)


@pytest.mark.parametrize("stop", ["END", ["five", "END"]])
def test_a_completion_ends_before_the_first_stop(emulator, completion, stop):
    emulator.script(COUNTING)
    [choice] = completion(stop=stop).choices
    assert (choice.message.content, choice.finish_reason) == ("One, two, three. ", "stop")


def test_a_message_names_the_stop_sequence_that_it_met(emulator, message):
    emulator.script(COUNTING)
    reply = message(stop_sequences=["five", "END"])
    assert reply.content[0].text == "One, two, three. "
    assert (reply.stop_reason, reply.stop_sequence) == ("stop_sequence", "END")


def test_a_scripted_finish_reason_keeps_the_reply_whole(emulator, completion):
    emulator.script(Reply(COUNTING.text, finish_reason="stop"))
    assert completion(max_tokens=1, stop="END").choices[0].message.content == COUNTING.text


def test_a_refusal_has_each_endpoints_shape(emulator, completion, message):
    emulator.script(*[Reply("I cannot.", finish_reason="refusal")] * 2)
    [choice] = completion().choices
    assert (choice.message.refusal, choice.finish_reason) == ("I cannot.", "stop")
    assert message().stop_reason == "refusal"


@pytest.mark.parametrize("params", [{"max_tokens": 0}, {"max_tokens": "9"}, {"stop": [1]}])
def test_a_limit_of_the_wrong_kind_is_refused(gpt, params):
    with pytest.raises(openai.BadRequestError, match="must be"):
        gpt.chat.completions.create(model="m", messages=ASKED, **params)
