"""What every tool, retriever and query engine has in common."""

import asyncio
import pickle

import pytest
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.runnables import ConfigurableField
from llama_index.core import Settings
from llama_index.core.callbacks import CallbackManager, TokenCountingHandler

import langchain_shannon
from llama_index.query_engine.shannon import ShannonQueryEngine
from llama_index.retrievers.shannon import ShannonRetriever
from llama_index.tools.shannon import ShannonToolSpec
from shannon_search import (
    AsyncSearchTool,
    NoSourcesError,
    NoSourcesWarning,
    SearchLimitError,
    SearchTool,
    ShannonClient,
)
from shannon_search.testing import Reply
from tests.replies import QUESTION, UNSOURCED, collected


def shown(items):
    return str([(each.metadata["url"], getattr(each, "page_content", None) or each.text) for each in items])


def told(response):
    return f"{response} {shown(response.source_nodes)}"


async def streamed(engine):
    response = await engine.aquery(QUESTION)
    return "".join(await collected(response.async_response_gen())) + shown(response.source_nodes)


def streaming_engine(**options):
    return ShannonQueryEngine(streaming=True, **options)


LANGCHAIN = {
    "langchain tool": (langchain_shannon.ShannonSearchTool, lambda tool: tool.invoke(QUESTION)),
    "async langchain tool": (
        langchain_shannon.ShannonSearchTool,
        lambda tool: asyncio.run(tool.ainvoke(QUESTION)),
    ),
    "langchain retriever": (langchain_shannon.ShannonRetriever, lambda it: shown(it.invoke(QUESTION))),
    "async langchain retriever": (
        langchain_shannon.ShannonRetriever,
        lambda it: shown(asyncio.run(it.ainvoke(QUESTION))),
    ),
}
LLAMA_INDEX = {
    "tool spec": (ShannonToolSpec, lambda spec: str(spec.to_tool_list()[0](query=QUESTION))),
    "async tool spec": (
        ShannonToolSpec,
        lambda spec: str(asyncio.run(spec.to_tool_list()[0].acall(query=QUESTION))),
    ),
    "retriever": (ShannonRetriever, lambda it: shown(it.retrieve(QUESTION))),
    "engine": (ShannonQueryEngine, lambda engine: told(engine.query(QUESTION))),
    "streaming engine": (streaming_engine, lambda engine: told(engine.query(QUESTION))),
    "async streaming engine": (streaming_engine, lambda engine: asyncio.run(streamed(engine))),
}
KINDS = {
    "tool": (SearchTool, lambda tool: tool.search_web(QUESTION)),
    "async tool": (AsyncSearchTool, lambda tool: asyncio.run(tool.search_web(QUESTION))),
    **LANGCHAIN,
    **LLAMA_INDEX,
}
TWO_SITES = Reply(
    "It is red [1]. It is tall [2]. It is old [1][2].",
    sources=[{"url": "https://News.Example.ORG/a"}, {"url": "https://notexample.org/b"}],
)


def ask(kind, **options):
    make, use = KINDS[kind]
    return use(make(**options))


@pytest.mark.parametrize("kind", KINDS)
def test_it_searches_with_a_shared_client_and_its_own_request_options(emulator, kind):
    client = ShannonClient(model="shannon-2-pro", default_headers={"X-Team": "blue"})
    assert "1966" in ask(kind, client=client, max_tokens=300, extra_body={"top_k": 3})
    [request] = emulator.requests
    assert request.body.items() >= {"model": "shannon-2-pro", "max_tokens": 300, "top_k": 3}.items()
    assert (request.headers["x-team"], client.searches_today()) == ("blue", 1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"timeout": 5}, "either client or timeout"),
        ({"cache_tll": 5}, "cache_tll"),
        ({"client": "x"}, "client"),
        ({"extra_body": {"web_search": False}}, "web_search"),
    ],
)
def test_a_wrong_option_beside_a_client_is_named(client, kind, options, named):
    with pytest.raises(ValueError, match=named):
        KINDS[kind][0](**{"client": client, **options})


def test_a_langchain_object_with_a_client_needs_no_key_and_can_be_configured_and_pickled(client, monkeypatch):
    monkeypatch.delenv("SHANNON_API_KEY")
    retriever = pickle.loads(pickle.dumps(langchain_shannon.ShannonRetriever(client=client)))
    configurable = retriever.configurable_fields(k=ConfigurableField(id="k"))
    assert len(configurable.invoke(QUESTION, {"configurable": {"k": 1}})) == 1
    assert retriever.searches_today() == 1
    retriever.k = 2
    with pytest.raises(ValueError, match="set that on the client"):
        retriever.timeout = 5


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "options", [{"exclude_domains": ["example.org"]}, {"include_domains": ["notexample.org"]}]
)
def test_a_claim_goes_with_its_last_source(emulator, kind, options):
    emulator.script(TWO_SITES)
    text = ask(kind, **options)
    assert [word in text for word in ("red", "Example.ORG", "tall", "old", "notexample")] == [
        False,
        False,
        True,
        True,
        True,
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_a_filter_that_leaves_nothing_says_so(emulator, kind):
    emulator.script(TWO_SITES, TWO_SITES)
    with pytest.warns(NoSourcesWarning, match="found sources, but the domain filter"):
        text = ask(kind, include_domains=["elsewhere.example"])
    assert text == "[]" if "retriever" in kind else "domain filter" in text
    assert "It is" not in text
    with pytest.raises(NoSourcesError, match="domain filter"):
        ask(kind, include_domains=["elsewhere.example"], on_no_sources="raise")


@pytest.mark.parametrize(
    ("domain", "url", "matches"),
    [
        ("EXAMPLE.org", "https://a.b.example.org:8443/x", True),
        (" https://example.org/ ", "http://example.org./x", True),
        ("*.example.org", "https://www.example.org", True),
        (".edu", "https://school.edu", True),
        ("bücher.example", "https://xn--bcher-kva.example/", True),
        ("example.org", "https://example.org.evil.example/", False),
        ("example.org", "https://example.org@evil.example/", False),
        ("example.org", "https://evil.example\\@example.org/", False),
        ("example.org", "https://evil.example/example.org", False),
        ("example.org", "https://[broken/", False),
    ],
)
def test_a_domain_matches_its_host_and_subdomains(emulator, domain, url, matches):
    emulator.script(Reply("So [1].", sources=[{"url": url}]))
    assert (url in ask("tool", include_domains=domain, on_no_sources="ignore")) == matches


@pytest.mark.parametrize("domain", ["example.org/news", "ex*.org", "*", "", "a.org, b.org", "example.org:80"])
def test_a_domain_that_cannot_be_matched_is_refused(emulator, domain):
    with pytest.raises(ValueError, match="is not a domain"):
        SearchTool(exclude_domains=[domain])


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "retriever" in kind])
def test_a_retriever_can_go_on_past_the_cap(emulator, kind):
    with pytest.raises(SearchLimitError):
        ask(kind, max_searches_per_day=0)
    with pytest.warns(NoSourcesWarning, match="max_searches_per_day"):
        assert ask(kind, max_searches_per_day=0, on_search_limit="warn") == "[]"


class OwnReader:
    def read(self, urls):
        return dict.fromkeys(urls, "From my browser.")

    async def aread(self, urls):
        return self.read(urls)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "retriever" in kind])
def test_a_retriever_takes_any_reader_and_gives_each_page_once(emulator, kind):
    urls = ["https://a.example/x?utm_source=feed", "https://A.example:443/x", "https://a.example/X"]
    emulator.script(Reply("So [2]. So [3].", sources=[{"url": url} for url in urls]))
    assert ask(kind, content="page", reader=OwnReader()) == str(
        [(url, "From my browser.") for url in urls[::2]]
    )


@pytest.mark.parametrize("kind", LANGCHAIN)
def test_langchain_counts_each_paid_reply_once(emulator, client, kind):
    billed = client.search(QUESTION).usage.total_tokens
    with get_usage_metadata_callback() as usage:
        ask(kind, cache_ttl=60)
        ask(kind, cache_ttl=60)
        assert usage.usage_metadata["shannon-3"]["total_tokens"] == billed
        emulator.script(UNSOURCED)
        with pytest.raises(NoSourcesError):
            ask(kind, on_no_sources="raise")
        assert usage.usage_metadata["shannon-3"]["total_tokens"] > billed


@pytest.mark.parametrize("kind", LANGCHAIN)
def test_the_callback_handler_hears_of_the_search(emulator, kind):
    heard = []

    class Handler(langchain_shannon.ShannonCallbackHandler):
        def on_search_start(self, query, **kwargs):
            heard.append(query)

        def on_sources(self, documents, **kwargs):
            heard.append(documents[0].metadata["title"])

    make, use = KINDS[kind]
    use(make().with_config(callbacks=[Handler()]))
    assert heard == [QUESTION, "The 25 de Abril Bridge"]


@pytest.mark.parametrize("kind", LLAMA_INDEX)
@pytest.mark.parametrize("where", ["argument", "settings"])
def test_llama_index_counts_each_paid_reply_once(emulator, client, monkeypatch, kind, where):
    counter = TokenCountingHandler(tokenizer=str.split)
    options = {"cache_ttl": 60, "callback_manager": CallbackManager([counter])}
    if where == "settings":
        monkeypatch.setattr(Settings, "_callback_manager", options.pop("callback_manager"))
    ask(kind, **options)
    ask(kind, **options)
    assert counter.total_llm_token_count == client.search(QUESTION).usage.total_tokens


@pytest.mark.parametrize("cls", [SearchTool, ShannonToolSpec, ShannonRetriever, ShannonQueryEngine])
@pytest.mark.parametrize(
    ("name", "advice"), [("timeout", "client.timeout"), ("exclude_domains", "constructor")]
)
def test_an_assignment_that_would_do_nothing_says_what_to_do(emulator, cls, name, advice):
    made = cls()
    with pytest.warns(UserWarning, match=advice):
        setattr(made, name, None)
