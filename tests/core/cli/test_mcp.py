import json
import os
import signal
import urllib.error
import urllib.request
from contextlib import ExitStack
from importlib.metadata import version

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from shannon_search.testing import RawReply, Reply
from tests.core.cli.command import COMMAND, run, start
from tests.replies import CITED, QUESTION, TEXT, UNSOURCED, eventually

HTTP = ("mcp", "--transport", "streamable-http", "--port", "0")
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def rpc(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})


def over_stdio(*flags):
    server = StdioServerParameters(command=COMMAND, args=["mcp", *flags], env=dict(os.environ))
    return Client(stdio_client(server))


@pytest.fixture
def started(emulator):
    with ExitStack() as stack:

        def started(*arguments):
            process = stack.enter_context(start(*arguments))
            stack.callback(process.kill)
            return process

        yield started


def url_of(process):
    return process.stderr.readline().split()[-1]


def post(url, body, **headers):
    headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    return urllib.request.urlopen(urllib.request.Request(url, body.encode(), headers), timeout=60)


def status_of(url, **headers):
    try:
        with post(url, rpc("initialize", **HELLO), **headers) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


async def test_structured_content_says_why_there_is_no_answer(emulator):
    emulator.script(CITED, UNSOURCED, CITED)
    async with over_stdio("--max-searches-per-day", "2") as client:
        [tool] = (await client.list_tools()).tools
        found, empty, _, capped = [await client.call_tool(tool.name, {"query": QUESTION}) for _ in range(4)]
        assert client.server_info.version == version("shannon-search")
    assert "complete question" in tool.input_schema["properties"]["query"]["description"]
    assert found.structured_content.keys() == tool.output_schema["properties"].keys()
    assert (found.structured_content["text"], found.structured_content["notice"]) == (TEXT, None)
    for result, why in (empty, "no sources"), (capped, "No search was made"):
        assert result.structured_content["notice"] == result.content[0].text
        assert why in result.content[0].text
    assert [each.structured_content["limit_reached"] for each in (empty, capped)] == [False, True]


async def test_domains_filter_the_reply_and_say_so_when_nothing_is_left(emulator):
    urls = "https://www.a.example/", "https://ads.a.example/", "https://b.example/", "https://c.example/"
    sources = [{"url": url} for url in urls]
    emulator.script(
        Reply("Ants dig [1]. Bats fly [2]. Cats nap [3]. Dogs bark [4].", sources=sources),
        Reply("Dogs bark [1].", sources=sources[3:]),
    )
    flags = "--include-domains A.example,x.org --exclude-domains ads.a.example --include-domains b.example"
    async with over_stdio(*flags.split()) as client:
        some, none = [await client.call_tool("search_web", {"query": QUESTION}) for _ in range(2)]
    assert some.structured_content["text"] == "Ants dig [1]. Cats nap [3]."
    assert [source["url"] for source in some.structured_content["sources"]] == [urls[0], urls[2]]
    assert "domain filter" in none.structured_content["notice"]
    assert "Dogs" not in str(none)


async def test_a_file_keeps_the_cache_and_the_run_of_empty_searches_over_a_restart(emulator, tmp_path):
    emulator.script(CITED, UNSOURCED)
    flags = "--store-url", f"sqlite:///{tmp_path}/store.db", "--cache-ttl", "600", "--max-empty-searches", "1"
    for _ in range(2):
        async with over_stdio(*flags) as client:
            found, other = [await client.call_tool("search_web", {"query": q}) for q in (QUESTION, "Why?")]
    assert (found.structured_content["cached"], other.structured_content["limit_reached"]) == (True, True)
    assert len(emulator.requests) == 2


async def test_total_timeout_is_a_tool_error(emulator):
    emulator.script(RawReply(delay=600))
    async with over_stdio("--total-timeout", "1") as client:
        result = await client.call_tool("search_web", {"query": QUESTION})
    assert result.is_error
    assert "total_timeout" in result.content[0].text


@pytest.mark.parametrize("stop", ["Ctrl-C", "closed pipe", "end of input"])
def test_stdio_ends_at_once_and_quietly(started, stop):
    process = started("mcp")
    print(rpc("initialize", **HELLO), file=process.stdin, flush=True)
    assert "serverInfo" in process.stdout.readline()
    if stop == "Ctrl-C":
        process.send_signal(signal.SIGINT)
    elif stop == "closed pipe":
        process.stdout.close()
        print(rpc("ping"), file=process.stdin, flush=True)
    else:
        process.stdin.close()
    expected = {"Ctrl-C": 130, "closed pipe": 141, "end of input": 0}[stop]
    assert (process.wait(60), process.stderr.read()) == (expected, "")


async def test_http_serves_the_tool_on_loopback_and_to_no_web_page(emulator, started):
    emulator.script(CITED)
    url = url_of(started(*HTTP))
    assert url.startswith("http://127.0.0.1:")
    async with Client(url) as client:
        assert (await client.call_tool("search_web", {"query": QUESTION})).structured_content["text"] == TEXT
    assert status_of(url, Origin="http://localhost:3000") == 200
    assert status_of(url, Host="rebound.example") == 421
    assert status_of(url, Origin="https://page.example") == 403


def test_one_ctrl_c_ends_http_in_mid_search(emulator, started):
    emulator.script(RawReply(delay=600))
    process = started(*HTTP)
    with post(url_of(process), rpc("tools/call", name="search_web", arguments={"query": QUESTION})):
        eventually(lambda: emulator.requests)
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stderr.read()) == (130, "")


def test_a_token_is_asked_of_every_request(started, monkeypatch):
    monkeypatch.setenv("SHANNON_MCP_TOKEN", " s3cret\n")
    url = url_of(started(*HTTP, "--allowed-host", "search.example"))
    assert status_of(url) == 401
    for wrong in "Bearer", "Bearer s3cre", "Bearer s3crét", "Basic s3cret":
        assert status_of(url, Authorization=wrong) == 401
    assert status_of(url, Authorization="Bearer s3cret") == 200
    assert status_of(url, Authorization="bearer s3cret", Host="search.example") == 200
    assert status_of(url, Authorization="Bearer s3cret", Host="rebound.example") == 421


@pytest.mark.parametrize("flags", [["--host", "0.0.0.0"], ["--allowed-host", "search.example"]])
def test_beyond_loopback_it_does_not_start_without_a_token(emulator, monkeypatch, flags):
    monkeypatch.setenv("SHANNON_MCP_TOKEN", " ")
    code, _, err = run(*HTTP, *flags)
    assert (code, err.count("\n")) == (1, 1)
    assert "SHANNON_MCP_TOKEN" in err


def test_a_port_that_is_taken_is_one_line(emulator):
    code, _, err = run(*HTTP, "--port", emulator.base_url.rpartition(":")[2].removesuffix("/v1"))
    assert (code, err.count("\n")) == (1, 1)
    assert "in use" in err
