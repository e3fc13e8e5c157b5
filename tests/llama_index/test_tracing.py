"""How a search ended reaches an event handler, and through OpenInference an OpenTelemetry span."""

import asyncio
import json

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.instrumentation.event_handlers import BaseEventHandler
from llama_index.core.llms import ChatMessage
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor

from llama_index.llms.shannon import Shannon
from llama_index.query_engine.shannon import CitedQueryEngine, ShannonQueryEngine
from llama_index.retrievers.shannon import ShannonRetriever
from llama_index.tools.shannon import ShannonToolSpec
from shannon_search import NoSourcesError
from shannon_search.testing import RawReply, Reply
from tests.llama_index.teams import Handbook, plan, respond, search
from tests.replies import CITED, QUESTION, UNSOURCED, GatedStream, collected
from tests.spans import CACHED, EMPTY, FOUND, URLS, collect_spans, dump_spans

CHAT = [ChatMessage(QUESTION)]


def llm(**options):
    return Shannon(web_search=True, **options)


def streaming_engine(**options):
    return ShannonQueryEngine(streaming=True, **options)


def tool(**options):
    return ShannonToolSpec(**options).to_tool_list()[0]


async def read_stream(opening):
    return await collected(await opening)


async def read_response(opening):
    return await collected((await opening).async_response_gen())


# For each way to search: how to make the component, how to ask it, and the span that the search belongs in.
WAYS = {
    "chat": (llm, lambda it: it.chat(CHAT), "Shannon.chat"),
    "achat": (llm, lambda it: asyncio.run(it.achat(CHAT)), "Shannon.achat"),
    "complete": (llm, lambda it: it.complete(QUESTION), "Shannon.complete"),
    "stream_chat": (llm, lambda it: list(it.stream_chat(CHAT)), "Shannon.stream_chat"),
    "astream_complete": (
        llm,
        lambda it: asyncio.run(read_stream(it.astream_complete(QUESTION))),
        "Shannon.astream_complete",
    ),
    "retrieve": (ShannonRetriever, lambda it: it.retrieve(QUESTION), "ShannonRetriever._retrieve"),
    "aretrieve": (
        ShannonRetriever,
        lambda it: asyncio.run(it.aretrieve(QUESTION)),
        "ShannonRetriever.aretrieve",
    ),
    "query": (ShannonQueryEngine, lambda it: it.query(QUESTION), "ShannonQueryEngine._query"),
    "aquery": (ShannonQueryEngine, lambda it: asyncio.run(it.aquery(QUESTION)), "ShannonQueryEngine._aquery"),
    "streamed query": (
        streaming_engine,
        lambda it: list(it.query(QUESTION).response_gen),
        "ShannonQueryEngine._query",
    ),
    "streamed aquery": (
        streaming_engine,
        lambda it: asyncio.run(read_response(it.aquery(QUESTION))),
        "ShannonQueryEngine._aquery",
    ),
    "call": (tool, lambda it: it.call(query=QUESTION), "FunctionTool.call"),
    "acall": (tool, lambda it: asyncio.run(it.acall(query=QUESTION)), "FunctionTool.acall"),
}


@pytest.fixture
def spans():
    with collect_spans(LlamaIndexInstrumentor()) as spans:
        yield spans


@pytest.fixture
def events(monkeypatch):
    events = []

    class Handler(BaseEventHandler):
        def handle(self, event, **kwargs):
            if event.class_name() == "ShannonSearchEvent":
                events.append(event)

    monkeypatch.setattr(get_dispatcher(), "event_handlers", [*get_dispatcher().event_handlers, Handler()])
    return events


def find_searches(spans):
    return [span for span in spans if span.name == "ShannonSearch"]


def list_outcomes(spans):
    shown = [json.loads(span.attributes["output.value"]) for span in find_searches(spans)]
    return [(each["search_status"], each["cached"], each["urls"]) for each in shown]


@pytest.mark.parametrize("way", WAYS)
def test_an_event_and_a_span_show_the_status_the_cache_and_the_urls(emulator, events, spans, caplog, way):
    make, ask, parent = WAYS[way]
    emulator.script(UNSOURCED, CITED)
    component = make(cache_ttl=60, on_no_sources="ignore")
    for _ in range(3):
        ask(component)
    assert [(each.search_status, each.cached, each.urls) for each in events] == [EMPTY, FOUND, CACHED]
    assert list_outcomes(spans()) == [EMPTY, FOUND, CACHED]
    names = {span.context.span_id: span.name for span in spans()}
    assert [names[span.parent.span_id] for span in find_searches(spans())] == [parent] * 3
    assert emulator.api_key not in dump_spans(spans())
    assert [each.message for each in caplog.records if each.name.startswith("open")] == []


@pytest.mark.parametrize("way", WAYS)
def test_a_search_that_raises_for_lack_of_sources_is_shown_too(emulator, spans, way):
    make, ask, _ = WAYS[way]
    emulator.script(UNSOURCED)
    with pytest.raises(NoSourcesError):
        ask(make(on_no_sources="raise"))
    assert list_outcomes(spans()) == [EMPTY]


def test_a_traced_engine_still_streams(emulator, spans):
    emulator.script(RawReply(stream := GatedStream()))
    response = streaming_engine().query(QUESTION)
    assert emulator.requests == []
    assert next(response.response_gen) == "Old"
    stream.first_word_seen.set()
    assert [node.metadata["url"] for node in response.source_nodes] == URLS
    assert list(response.response_gen) == [" [1]."]


def test_an_llm_that_does_not_search_reports_no_search(emulator, events, spans):
    Shannon().chat(CHAT)
    assert (events, [span.name for span in spans()]) == ([], ["Shannon.chat"])


def test_the_urls_are_those_that_pass_the_domain_filter(emulator, spans):
    emulator.script(Reply("Old [1][2].", sources=[{"url": URLS[0]}, {"url": "https://other.example/"}]))
    ShannonRetriever(exclude_domains=["other.example"]).retrieve(QUESTION)
    assert list_outcomes(spans()) == [("found", False, URLS[:1])]


async def test_each_of_an_agents_parallel_searches_has_a_span_in_the_agents_trace(emulator, spans):
    emulator.responder = respond
    agent = FunctionAgent(llm=Shannon(), tools=[tool()])
    await agent.run(plan([search("a"), search("b")]))
    shown = {
        json.loads(span.attributes["input.value"])["query"]: json.loads(span.attributes["output.value"])
        for span in find_searches(spans())
    }
    assert {query: each["urls"] for query, each in shown.items()} == {
        topic: [f"https://site.example/{topic}-{n}" for n in (1, 2, 3)] for topic in "ab"
    }
    assert len({span.context.trace_id for span in spans()}) == 1
    assert emulator.api_key not in dump_spans(spans())


def test_a_searchs_event_and_span_hold_no_private_passage(emulator, events, spans):
    emulator.script(CITED, Reply("It holds [1]."), CITED)
    CitedQueryEngine([Handbook(), ShannonRetriever()], llm=Shannon()).query("secret")
    llm().complete("Fact book-secret holds. Is that so?")
    assert list_outcomes(spans()) == [FOUND, FOUND]
    assert "book-secret" not in dump_spans(find_searches(spans())) + repr(events)
    assert emulator.api_key not in dump_spans(spans())


def test_a_traced_cited_engine_still_streams(emulator, spans):
    emulator.script(CITED, Reply("It is old [1]."))
    response = CitedQueryEngine([ShannonRetriever()], llm=Shannon(), streaming=True).query(QUESTION)
    assert len(emulator.requests) == 1
    assert "".join(response.response_gen) == "It is old [1]."
    assert list_outcomes(spans()) == [FOUND]
    assert emulator.api_key not in dump_spans(spans())
