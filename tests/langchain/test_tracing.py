"""How a search ended reaches an OpenTelemetry span, through OpenInference."""

import asyncio
import json

import pytest
from langchain.agents import create_agent
from langchain_core.caches import InMemoryCache
from openinference.instrumentation.langchain import LangChainInstrumentor

from langchain_shannon import ChatShannon, ShannonRetriever, ShannonSearchTool, cited_tool
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search import NoSourcesError
from tests.langchain.teams import Copier, Handbook, call, plan, search
from tests.replies import CITED, QUESTION, UNSOURCED, collected
from tests.spans import CACHED, EMPTY, FOUND, collect_spans, dump_spans

COMPONENTS = {
    "model": lambda **options: (ChatShannon(web_search=True, **options), QUESTION),
    "retriever": lambda **options: (ShannonRetriever(**options), QUESTION),
    "tool": lambda **options: (ShannonSearchTool(**options), QUESTION),
    "middleware": lambda **options: (
        create_agent(Copier(), middleware=[ShannonMiddleware(**options)]),
        {"messages": plan([search(QUESTION)])},
    ),
}
WAYS = {
    "invoke": lambda runnable, given: runnable.invoke(given),
    "ainvoke": lambda runnable, given: asyncio.run(runnable.ainvoke(given)),
    "stream": lambda runnable, given: list(runnable.stream(given)),
    "astream": lambda runnable, given: asyncio.run(collected(runnable.astream(given))),
}


@pytest.fixture
def spans():
    with collect_spans(LangChainInstrumentor()) as spans:
        yield spans


def list_outcomes(spans):
    outcomes = []
    for span in spans:
        if span.name in ("ChatShannon", "ShannonSearch"):
            [[generation]] = json.loads(span.attributes["output.value"])["generations"]
            shown = generation["message"]["kwargs"]["response_metadata"]
            urls = [source["url"] for source in shown["sources"]]
            outcomes.append((shown["search_status"], shown["cached"], urls))
    return outcomes


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", COMPONENTS)
def test_a_span_shows_the_status_the_cache_and_the_urls(emulator, spans, name, way):
    emulator.script(UNSOURCED, CITED)
    runnable, given = COMPONENTS[name](cache_ttl=60, on_no_sources="ignore")
    for _ in range(3):
        WAYS[way](runnable, given)
    assert list_outcomes(spans()) == [EMPTY, FOUND, CACHED]
    assert emulator.api_key not in dump_spans(spans())


def test_a_hit_in_langchains_own_cache_shows_as_cached(emulator, spans):
    emulator.script(CITED)
    model = ChatShannon(web_search=True, cache=InMemoryCache())
    model.invoke(QUESTION)
    model.invoke(QUESTION)
    assert list_outcomes(spans()) == [FOUND, CACHED]


@pytest.mark.parametrize("name", ["retriever", "tool", "middleware"])
def test_a_search_that_raises_for_lack_of_sources_is_shown_too(emulator, spans, name):
    emulator.script(UNSOURCED)
    with pytest.raises(NoSourcesError):
        WAYS["invoke"](*COMPONENTS[name](on_no_sources="raise"))
    assert list_outcomes(spans()) == [EMPTY]


def test_a_model_that_raises_for_lack_of_sources_shows_the_error(emulator, spans):
    emulator.script(UNSOURCED)
    with pytest.raises(NoSourcesError):
        WAYS["invoke"](*COMPONENTS["model"](on_no_sources="raise"))
    [span] = spans()
    assert "NoSourcesError" in span.status.description


def test_a_searchs_span_lies_in_its_tools_and_holds_no_private_passage(emulator, spans):
    emulator.script(CITED)
    handbook = cited_tool(Handbook(), name="handbook", description="Search the handbook.")
    agent = create_agent(Copier(), [handbook], middleware=[ShannonMiddleware(api_key="a-key-of-my-own")])
    agent.invoke({"messages": plan([call("handbook", "secret")], [search(QUESTION)])})
    by_name = {span.name: span for span in spans()}
    assert by_name["ShannonSearch"].parent.span_id == by_name["search_web"].context.span_id
    assert "book-secret" in by_name["handbook"].to_json()
    assert "book-secret" not in by_name["ShannonSearch"].to_json()
    assert "a-key-of-my-own" not in dump_spans(spans())
