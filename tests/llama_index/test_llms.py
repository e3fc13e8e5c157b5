import asyncio
import copy
import pickle

import openai
import pytest
from llama_index.core import PromptTemplate
from llama_index.core.callbacks import CallbackManager, LlamaDebugHandler, TokenCountingHandler
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.llms import ChatMessage, CompletionResponse, DocumentBlock, ImageBlock, TextBlock
from llama_index.core.tools import FunctionTool
from pydantic import BaseModel

from llama_index.llms.shannon import Shannon, answer_from
from shannon_search import NoSourcesError, ShannonClient
from shannon_search.testing import RawReply, Reply
from tests.replies import CITED, QUESTION, SOURCES, TEXT, UNSOURCED, EndlessStream, collected, status

METHODS = [prefix + name for name in ("chat", "complete") for prefix in ("", "a", "stream_", "astream_")]


def responses(llm, method, **kwargs):
    result = getattr(llm, method)([ChatMessage(QUESTION)] if method.endswith("chat") else QUESTION, **kwargs)

    async def awaited():
        return await collected(await result) if "stream" in method else [await result]

    return (
        asyncio.run(awaited()) if method.startswith("a") else list(result) if "stream" in method else [result]
    )


def add(a: int, b: int) -> int:
    """Add."""
    return a + b


class Bridge(BaseModel):
    name: str
    year: int


@pytest.mark.parametrize("method", METHODS)
def test_all_eight_methods_carry_the_same_answer(emulator, api, method):
    emulator.responder = lambda _: CITED
    expected = ShannonClient().search(QUESTION)
    items = responses(Shannon(web_search=True, api=api), method)
    carrier = getattr(items[-1], "message", items[-1])
    assert answer_from(items[-1]) == expected
    assert carrier.additional_kwargs["sources"] == [each.model_dump() for each in expected.sources]
    assert carrier.additional_kwargs["citations"] == [each.model_dump() for each in expected.citations]
    assert carrier.additional_kwargs["search_status"] == "found"
    if "stream" in method:
        so_far = ""
        for item in items:
            so_far += item.delta
            assert (item.message.content if "chat" in method else item.text) == so_far
        assert so_far == TEXT
        assert "".join(item.additional_kwargs.get("thinking_delta", "") for item in items) == CITED.reasoning


@pytest.mark.parametrize(
    ("made", "called", "searches"),
    [
        ({}, {}, 0),
        ({}, {"web_search": True}, 1),
        ({"additional_kwargs": {"web_search": True}}, {}, 1),
        ({"additional_kwargs": {"extra_body": {"web_search": True}}}, {"extra_body": {"top_k": 1}}, 1),
        ({"additional_kwargs": {"web_search": True}}, {"web_search": False}, 0),
    ],
)
def test_the_latest_word_on_web_search_wins(emulator, made, called, searches):
    Shannon(**made).complete(QUESTION, **called)
    assert emulator.searches == searches


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("reply", "error"), [(status(500), openai.InternalServerError), (UNSOURCED, NoSourcesError)]
)
def test_errors_are_the_cores_and_no_retry_is_added(emulator, method, reply, error):
    emulator.script(reply)
    with pytest.raises(error):
        responses(Shannon(web_search=True, on_no_sources="raise"), method)
    assert len(emulator.requests) == 1


def test_tool_calls_plain_and_streamed(emulator, api):
    emulator.responder = lambda _: Reply(
        tool_calls=[{"name": "add", "arguments": {"a": n, "b": 2}} for n in (1, 5)]
    )
    llm, tools = Shannon(api=api), [FunctionTool.from_defaults(add)]
    assert llm.predict_and_call(tools, "Add").response == "3"
    assert llm.predict_and_call(tools, "Add", allow_parallel_tool_calls=True).response == "3\n\n7"
    stream = llm.stream_chat_with_tools(tools, "Add", allow_parallel_tool_calls=True, tool_required=True)
    seen = [[call.tool_kwargs for call in llm.get_tool_calls_from_response(each, False)] for each in stream]
    assert [{"a": 1}] in seen
    assert seen[-1] == [{"a": 1, "b": 2}, {"a": 5, "b": 2}]
    assert emulator.requests[-1].body["tool_choice"] in ("required", {"type": "any"})


def test_structured_prediction_plain_and_streamed(emulator):
    emulator.responder = lambda _: Reply(
        tool_calls=[{"name": "Bridge", "arguments": {"name": "25 de Abril", "year": 1966}}]
    )
    llm, prompt, expected = Shannon(), PromptTemplate(QUESTION), Bridge(name="25 de Abril", year=1966)
    assert (
        llm.structured_predict(Bridge, prompt)
        == llm.as_structured_llm(Bridge).complete(QUESTION).raw
        == expected
    )
    partial = list(llm.stream_structured_predict(Bridge, prompt))
    assert "25 de" in [each.name for each in partial]
    assert partial[-1] == expected


def test_images_are_sent_and_other_blocks_are_refused(emulator):
    Shannon().chat(
        [ChatMessage(blocks=[TextBlock(text="What?"), ImageBlock(url="https://site.example/a.png")])]
    )
    assert emulator.requests[0].body["messages"][0]["content"][1]["image_url"] == {
        "url": "https://site.example/a.png"
    }
    with pytest.raises(ValueError, match="DocumentBlock"):
        Shannon().chat([ChatMessage(blocks=[DocumentBlock(data=b"abc")])])


@pytest.mark.parametrize("stream", [False, True])
def test_a_chat_engine_keeps_the_sources_and_replays_role_and_content(emulator, stream):
    emulator.responder = lambda _: Reply(f"\n{TEXT}\n", sources=SOURCES, reasoning="Hm.")
    engine = SimpleChatEngine.from_defaults(llm=Shannon(web_search=True))
    for question in (QUESTION, "And then?"):
        list(engine.stream_chat(question).response_gen) if stream else engine.chat(question)
    answer = answer_from(engine.chat_history[1])
    assert [answer.text[each.start_index : each.end_index] for each in answer.citations] == [
        "[1]",
        "[2]",
        "[1]",
    ]
    assert [sorted(message) for message in emulator.requests[1].body["messages"]] == [["content", "role"]] * 3


@pytest.fixture
def events():
    seen = []

    class Recorder(BaseEventHandler):
        def handle(self, event, **kwargs):
            seen.append(event)

    get_dispatcher().add_event_handler(Recorder())
    yield seen
    get_dispatcher().event_handlers.pop()


@pytest.mark.parametrize("method", METHODS)
def test_tokens_are_counted_once_and_nothing_reported_holds_the_key(emulator, method, events):
    counter, debug = TokenCountingHandler(tokenizer=str.split), LlamaDebugHandler(print_trace_on_end=False)
    llm = Shannon(web_search=True, callback_manager=CallbackManager([counter, debug]))
    answer = answer_from(responses(llm, method)[-1])
    assert counter.total_llm_token_count == answer.usage.total_tokens
    [end] = [event for event in events if event.class_name().endswith("EndEvent")]
    assert answer_from(end.response) == answer
    assert (
        emulator.api_key
        not in f"{llm!r} {llm.to_dict()} {llm.to_json()} {events} {debug.get_llm_inputs_outputs()}"
    )


def test_a_copied_llm_still_works(emulator, monkeypatch):
    llm = Shannon(web_search=True, context_window=1000, http_client=openai.DefaultHttpxClient())
    answer = answer_from(llm.complete(QUESTION))
    copies = [Shannon.from_json(llm.to_json())]
    monkeypatch.delenv("SHANNON_API_KEY")
    for each in (*copies, pickle.loads(pickle.dumps(llm)), copy.deepcopy(llm)):
        assert (answer_from(each.complete(QUESTION)), each.metadata.context_window) == (answer, 1000)
    assert llm.http_client is not None


@pytest.mark.parametrize("method", ["stream_complete", "astream_complete"])
async def test_an_abandoned_stream_closes_its_connection(emulator, method):
    emulator.script(RawReply(endless := EndlessStream()))
    llm = Shannon()
    if method.startswith("a"):
        await anext(await llm.astream_complete("Hi"))
    else:
        next(llm.stream_complete("Hi"))
    assert await asyncio.to_thread(endless.hung_up.wait, 30)


def test_a_foreign_response_holds_no_answer():
    with pytest.raises(ValueError, match="no Shannon answer"):
        answer_from(CompletionResponse(text="Hi"))
