import copy
import pickle

import openai
import pytest
from langchain_core import exceptions
from langchain_core.caches import InMemoryCache
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.load import dumpd, dumps, load
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    HumanMessage,
    SystemMessage,
    ToolMessage,
    trim_messages,
)
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.runnables import ConfigurableField
from langchain_core.tracers.context import collect_runs
from pydantic import BaseModel, create_model

from langchain_shannon import ChatShannon, answer_from
from shannon_search import (
    IncompleteReplyError,
    MalformedReplyError,
    NoSourcesError,
    NoSourcesWarning,
    SearchLimitError,
)
from shannon_search.testing import RawReply, Reply
from tests.langchain.test_paths import PATHS, summed
from tests.replies import CITED, QUESTION, SOURCES, TEXT, UNSOURCED, EndlessStream, status

ON, OFF = {"web_search": True}, {"web_search": False}


class Bridge(BaseModel):
    """A bridge."""

    year: int


def web_search(query: str) -> str:
    """Search the user's own index."""
    return query


@pytest.mark.parametrize(
    ("made", "bound", "called", "searches"),
    [
        ({}, {}, {}, False),
        (ON, {}, {}, True),
        ({"model_kwargs": ON}, {}, {}, True),
        ({"extra_body": ON}, {}, {}, True),
        ({}, ON, {}, True),
        ({}, {}, ON, True),
        ({}, {}, {"extra_body": ON}, True),
        (ON, OFF, {}, False),
        ({"extra_body": ON}, {}, OFF, False),
        ({}, {"extra_body": ON}, OFF, False),
        ({}, ON, {"extra_body": OFF}, False),
        ({}, {}, {"model_kwargs": ON}, True),
        ({**ON, "extra_body": OFF}, {}, {}, False),
        ({"extra_body": ON}, {}, {"extra_body": {"top_k": 1}}, True),
        ({}, {"extra_body": ON}, {"extra_body": {"top_k": 1}}, True),
    ],
)
def test_the_latest_word_on_web_search_wins(emulator, made, bound, called, searches):
    message = ChatShannon(**made).with_config(tags=["a"]).bind(**bound).invoke(QUESTION, **called)
    assert emulator.requests[0].body.get("web_search", False) is searches
    assert message.response_metadata["search_status"] == ("found" if searches else "off")


def test_sampling_options_and_extra_fields_merge(emulator):
    llm = ChatShannon(
        temperature=0, max_tokens=5, stop=["a"], seed=1, extra_body={"x": 1, "y": 1}, model_kwargs={"z": 1}
    )
    llm.invoke("Hi", stop=["b"], model="other", extra_body={"y": 2}, timeout=20)
    body = emulator.requests[0].body
    assert body.pop("messages") == [{"role": "user", "content": "Hi"}]
    assert body == {
        "model": "other",
        "temperature": 0,
        "max_tokens": 5,
        "stop": ["b"],
        "seed": 1,
        "x": 1,
        "y": 2,
        "z": 1,
    }


def test_a_bound_search_survives_tools_and_structured_output(emulator):
    bound = ChatShannon().bind(web_search=True)
    bound.bind_tools([Bridge]).invoke(QUESTION)
    bound.with_structured_output(Bridge).invoke(QUESTION)
    assert emulator.searches == 2


def test_search_can_be_made_configurable(emulator):
    fields = {name: ConfigurableField(id=name) for name in ("web_search", "extra_body")}
    llm = ChatShannon().configurable_fields(**fields)
    for configurable in ({}, ON, {"extra_body": ON}):
        llm.invoke(QUESTION, {"configurable": configurable})
    assert [request.body.get("web_search") for request in emulator.requests] == [None, True, True]


def test_citations_follow_a_text_that_was_edited(emulator):
    emulator.script(CITED)
    edited = ChatShannon(**ON).invoke(QUESTION).model_copy(update={"content": "[REDACTED] tall [2]."})
    assert [(each.number, each.start_index) for each in answer_from(edited).citations] == [(2, 16)]
    assert [each["start_index"] for each in edited.content_blocks[-1]["annotations"]] == [16]


def test_history_can_be_trimmed_by_the_model(emulator):
    history = [HumanMessage("word " * 200), HumanMessage("Hi")]
    assert trim_messages(history, max_tokens=50, token_counter=ChatShannon()) == history[1:]


def test_schemas_of_one_name_have_different_cache_keys(emulator):
    llm = ChatShannon(cache=InMemoryCache())
    for field in ("year", "length"):
        assert field in llm.invoke("Hi", response_format=create_model("Same", **{field: (int, ...)})).text


def test_search_on_and_off_have_different_cache_keys(emulator):
    llm = ChatShannon(cache=InMemoryCache())
    searching = llm.invoke(QUESTION) and llm.model_copy(update=ON)
    messages = [searching.invoke(QUESTION), llm.invoke(QUESTION), llm.invoke(QUESTION, extra_body=ON)]
    assert [answer_from(each).search_status for each in messages] == ["found", "off", "found"]
    assert len(emulator.requests) == 2


@pytest.mark.parametrize("path", ["invoke", "ainvoke"])
def test_the_llm_cache_never_keeps_an_answer_without_sources(emulator, path):
    emulator.script(UNSOURCED)
    llm = ChatShannon(web_search=True, cache=InMemoryCache())
    with pytest.warns(NoSourcesWarning):
        assert answer_from(PATHS[path](llm)).search_status == "no_sources"
    assert answer_from(PATHS[path](llm)).search_status == "found"


def test_the_llm_cache_never_keeps_a_refusal(emulator):
    emulator.script(Reply("I cannot help.", sources=CITED.sources, finish_reason="refusal"))
    llm = ChatShannon(web_search=True, cache=InMemoryCache())
    assert [answer_from(llm.invoke(QUESTION)).finish_reason for _ in range(2)] == ["refusal", "stop"]


@pytest.mark.parametrize("output_version", ["v0", "v1"])
def test_history_is_replayed_bare(emulator, output_version):
    emulator.script(CITED)
    llm = ChatShannon(web_search=True, output_version=output_version)
    foreign = AIMessage(
        [
            {"type": "thinking", "thinking": "Hm."},
            {"type": "server_tool_call", "name": "s"},
            {"type": "text", "text": "Wait."},
        ],
        tool_calls=[{"id": "c", "name": "f", "args": {"a": 1}}],
    )
    asked = HumanMessage(content_blocks=[{"type": "text", "text": "More?", "id": "lc_1"}])
    llm.invoke(
        [
            SystemMessage("Be brief."),
            llm.invoke(QUESTION),
            foreign,
            ToolMessage("ok", tool_call_id="c", artifact=1),
            asked,
        ]
    )
    call = {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
    assert emulator.requests[1].body["messages"] == [
        {"role": "system", "content": "Be brief."},
        {"role": "assistant", "content": TEXT},
        {"role": "assistant", "content": "Wait.", "tool_calls": [call]},
        {"role": "tool", "content": "ok", "tool_call_id": "c"},
        {"role": "user", "content": "More?"},
    ]


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")
@pytest.mark.parametrize("output_version", ["v0", "v1"])
@pytest.mark.parametrize("path", ["invoke", "stream", "streaming=True", "events v3"])
def test_tool_calls(emulator, api, path, output_version):
    calls = [
        {"id": "a", "name": "f", "arguments": {"x": "one two"}},
        {"id": "b", "name": "g", "arguments": {}},
    ]
    emulator.script(Reply("Wait.", tool_calls=calls))
    message = PATHS[path](ChatShannon(api=api, output_version=output_version))
    expected = [(call["id"], call["name"], call["arguments"]) for call in calls]
    for found in message.tool_calls, message.content_blocks[1:]:
        assert [
            (call["id"], call["name"], call["args"]) for call in found if call["type"] == "tool_call"
        ] == expected
    assert message.response_metadata["normalized_finish_reason"] == "tool_call"


def test_arguments_that_are_not_json_make_an_invalid_call(emulator):
    emulator.script(Reply(tool_calls=[{"name": "f", "arguments": "oops"}]))
    message = ChatShannon().invoke("Hi")
    assert (message.tool_calls, message.invalid_tool_calls[0]["args"]) == ([], "oops")


@pytest.mark.parametrize(
    ("choice", "sent"),
    [
        (None, None),
        ("any", "required"),
        (True, "required"),
        ("auto", "auto"),
        ("web_search", {"type": "function", "function": {"name": "web_search"}}),
    ],
)
def test_a_function_named_web_search_is_an_ordinary_tool(emulator, choice, sent):
    message = ChatShannon().bind_tools([web_search], tool_choice=choice).invoke(QUESTION)
    assert message.tool_calls[0]["args"] == {"query": QUESTION}
    assert (emulator.requests[0].body.get("tool_choice"), emulator.searches) == (sent, 0)


@pytest.mark.parametrize(
    "tool", [{"type": "web_search"}, {"type": "web_search_20250305", "name": "web_search"}]
)
def test_another_vendors_search_tool_is_refused(emulator, tool):
    with pytest.raises(ValueError, match="web_search=True"):
        ChatShannon().bind_tools([tool])
    with pytest.raises(ValueError, match="web_search=True"):
        ChatShannon().invoke("Hi", tools=[tool])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("method", ["function_calling", "json_mode", "json_schema"])
def test_structured_output_keeps_its_sources(emulator, method, stream):
    said = (
        {"tool_calls": [{"name": "Bridge", "arguments": {"year": 1966}}]}
        if method == "function_calling"
        else {"text": '{"year": 1966}'}
    )
    emulator.script(Reply(**said, sources=SOURCES), Reply("Not JSON [1].", sources=SOURCES))
    chain = ChatShannon(web_search=True).with_structured_output(Bridge, method=method, include_raw=True)
    good, bad = (summed(chain.stream(QUESTION)) if stream else chain.invoke(QUESTION) for _ in range(2))
    assert (good["parsed"], bad["parsed"]) == (Bridge(year=1966), None)
    assert len(answer_from(good["raw"]).sources) == len(answer_from(bad["raw"]).sources) == 3
    assert "ls_structured_output_format" not in emulator.requests[0].body


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: ChatShannon(websearch=True), "websearch"),
        (lambda: ChatShannon().invoke("Hi", web_search="false"), "True or False"),
        (lambda: ChatShannon(web_search=True).invoke(" "), "blank"),
        (lambda: ChatShannon().with_structured_output(Bridge, method="guess"), "guess"),
        (
            lambda: (
                ChatShannon(api="messages").with_structured_output(Bridge, method="json_mode").invoke("Hi")
            ),
            "response_format",
        ),
        (lambda: answer_from(AIMessage("Hi")), "no Shannon answer"),
    ],
)
def test_bad_input_is_named_before_any_request(emulator, attempt, cause):
    with pytest.raises(ValueError, match=cause):
        attempt()
    assert emulator.requests == []


@pytest.mark.parametrize("path", ["invoke", "ainvoke", "stream", "astream"])
@pytest.mark.parametrize(
    ("reply", "ours", "theirs", "retryable"),
    [
        (status(400), openai.BadRequestError, exceptions.ModelInvalidRequestError, False),
        (status(401), openai.AuthenticationError, exceptions.ModelAuthenticationError, False),
        (status(402), openai.APIStatusError, exceptions.ModelError, False),
        (status(429), openai.RateLimitError, exceptions.ModelRateLimitError, True),
        (status(500), openai.InternalServerError, exceptions.ModelAPIError, True),
        (RawReply(delay=30), openai.APITimeoutError, exceptions.ModelTimeoutError, True),
        (RawReply(status=None), openai.APIConnectionError, exceptions.ModelConnectionError, True),
        (RawReply("<html>"), MalformedReplyError, exceptions.ModelAPIError, True),
        (Reply(TEXT, cut_after=50), IncompleteReplyError, exceptions.IncompleteStreamError, True),
        (UNSOURCED, NoSourcesError, exceptions.ModelError, False),
        (None, SearchLimitError, exceptions.ModelError, False),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_each_error_is_also_langchains(emulator, path, reply, ours, theirs, retryable):
    emulator.responder = lambda _: reply
    timeout = 0.3 if ours is openai.APITimeoutError else 30
    llm = ChatShannon(
        **ON, max_retries=0, timeout=timeout, on_no_sources="raise", max_searches_per_day=9 if reply else 0
    )
    with pytest.raises(ours) as caught:
        PATHS[path](llm)
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert isinstance(error, ours)
        assert isinstance(error, theirs)
        assert (error.is_retryable, str(error)) == (retryable, str(caught.value))


def test_a_request_that_does_not_search_is_retried_as_usual(emulator):
    emulator.script(status(500), RawReply(status=None), Reply("Hello [1]."))
    answer = answer_from(ChatShannon(max_searches_per_day=0).invoke("Hi"))
    assert (answer.text, answer.unresolved_numbers, len(emulator.requests)) == ("Hello [1].", [], 3)


def test_an_abandoned_stream_closes_its_connection(emulator):
    emulator.script(RawReply(endless := EndlessStream()))
    llm = ChatShannon()
    for _ in llm.stream("Hi"):
        break
    assert endless.hung_up.wait(30)


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")
def test_the_model_is_serialized_and_traced_without_its_key(emulator):
    llm = ChatShannon(
        web_search=True, api="messages", temperature=0, cache_ttl=5, default_headers={"X": emulator.api_key}
    )
    with collect_runs() as runs:
        llm.invoke(QUESTION)
    assert (
        emulator.api_key not in f"{llm!r} {dumps(llm)} {llm.model_dump()} {runs.traced_runs[0].model_dump()}"
    )
    loaded = load(
        dumpd(llm),
        allowed_objects=[ChatShannon],
        valid_namespaces=["langchain_shannon"],
        secrets_map=emulator.env,
    )
    assert loaded == llm.model_copy(update={"default_headers": None})
    assert copy.deepcopy(llm) == llm


def test_text_chunks_are_what_langchain_would_build_and_share_nothing(emulator):
    class Collector(BaseCallbackHandler):
        def on_llm_new_token(self, token, *, chunk, **kwargs):
            generations.append(chunk)

    generations = []
    emulator.script(Reply("One word at a time."))
    list(ChatShannon().stream("Hi", {"callbacks": [Collector()]}))
    first, second, *_ = generations
    message = AIMessageChunk(
        first.message.content, id=first.message.id, response_metadata={"model_provider": "shannon"}
    )
    assert first.text
    assert first.model_dump(serialize_as_any=True) == ChatGenerationChunk(message=message).model_dump(
        serialize_as_any=True
    )
    containers = [name for name, value in vars(message).items() if isinstance(value, list | dict | set)]
    assert [
        name for name in containers if getattr(first.message, name) is getattr(second.message, name)
    ] == []
