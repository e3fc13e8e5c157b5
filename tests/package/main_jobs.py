"""`python main_jobs.py [EXTRA ...]`, in an environment that holds only those extras.

The base package and each named extra do their main job. Every other job must fail with its install command.
"""

import asyncio
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import openai
from pydantic import BaseModel

from shannon_search import SearchLimitError, SearchTool, ShannonClient
from shannon_search.testing import RawReply, ShannonEmulator

QUESTION = "When did the Lisbon bridge open?"
COMMAND = str(Path(sys.executable).with_name("shannon-search"))


class Bridge(BaseModel):
    year_opened: int


class OwnReader:
    def read(self, urls):
        return dict.fromkeys(urls, "A page.")

    async def aread(self, urls):
        return self.read(urls)


def error_of(kind, attempt):
    try:
        attempt()
    except kind as error:
        return str(error)
    raise AssertionError(f"{attempt} raised no {kind.__name__}")


def base():
    for api in ("chat_completions", "messages"):
        client = ShannonClient(api=api)
        emulator.script(RawReply(status=503, headers={"Retry-After": "0"}))
        assert client.search(QUESTION) == answer
        assert answer == list(client.stream_search(QUESTION))[-1] == asyncio.run(client.asearch(QUESTION))
    assert "1966" in answer.citations[0].claim
    assert ">[1]</a>" in answer.to_html()
    assert "theirs" not in str([request.headers for request in emulator.requests])
    assert answer.sources[0].url in SearchTool(cache_ttl=1).search_web(QUESTION)
    assert ShannonClient().extract(QUESTION, Bridge).data == Bridge(year_opened=1966)
    emulator.script(RawReply({"error": "no credit"}, status=402))
    assert "no credit" in error_of(openai.APIStatusError, partial(client.search, QUESTION))


def langchain():
    from langchain_shannon import ChatShannon, ShannonRetriever, ShannonSearchTool, answer_from

    llm = ChatShannon(web_search=True)
    assert answer_from(llm.invoke(QUESTION)) == answer
    assert len(ShannonRetriever().invoke(QUESTION)) == len(answer.sources)
    assert answer.sources[0].url in ShannonSearchTool().invoke(QUESTION)
    assert llm.with_cited_output(Bridge.model_json_schema()).invoke(QUESTION).data == {"year_opened": 1966}

    # A reader of the user's own needs the `pages` extra only for passages, and says so before a search.
    reader = OwnReader()
    assert ShannonRetriever(content="page", reader=reader).invoke(QUESTION)[0].page_content == "A page."
    if "pages" not in installed:
        assert "[pages]" in error_of(
            ImportError, partial(ShannonRetriever, content="passages", reader=reader)
        )


def langchain_agents():
    from langchain_shannon.middleware import ShannonMiddleware  # isort: split

    from langchain.agents import create_agent

    from langchain_shannon import ChatShannon, answer_from

    state = create_agent(ChatShannon(), middleware=[ShannonMiddleware()]).invoke({"messages": QUESTION})
    assert answer_from(state["messages"][-1]).citations[0].url == answer.citations[0].url


def llama_index():
    from llama_index.llms.shannon import Shannon, answer_from
    from llama_index.query_engine.shannon import ShannonQueryEngine
    from llama_index.retrievers.shannon import ShannonRetriever
    from llama_index.tools.shannon import ShannonToolSpec

    assert answer_from(Shannon(web_search=True).complete(QUESTION)) == answer
    assert len(ShannonQueryEngine().query(QUESTION).source_nodes) == len(answer.sources)
    assert len(ShannonRetriever().retrieve(QUESTION)) == len(answer.sources)
    assert answer.sources[0].url in ShannonToolSpec().to_tool_list()[0](query=QUESTION).content


def pages():
    from shannon_search.evidence import PageReader, Verifier

    reader = PageReader(allow_private=True)
    assert Verifier(reader=reader).verify(answer).citations[0].verdict == "supported"

    # The PDF is encrypted with AES-256 and opens without a password, like many published reports.
    site = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=Path(__file__).parent))
    threading.Thread(target=site.serve_forever, daemon=True).start()
    urls = [f"http://127.0.0.1:{site.server_port}/samples/{name}" for name in ("encrypted.pdf", "page.html")]
    assert reader.read(urls) == dict.fromkeys(urls, "The bridge opened in 1966.")


def mcp():
    ended = subprocess.run([COMMAND, "mcp"], input="", capture_output=True, text=True)
    if ended.returncode:
        raise ImportError(ended.stderr)

    from mcp import Client, StdioServerParameters, stdio_client

    async def search():
        server = StdioServerParameters(command=COMMAND, args=["mcp"], env=emulator.env)
        async with Client(stdio_client(server)) as client:
            return await client.call_tool("search_web", {"query": QUESTION})

    assert answer.sources[0].url in asyncio.run(search()).content[0].text


def redis():
    # Without the extra there is no server, and the client fails before it looks for one.
    url = os.environ["TEST_REDIS_URL"] if "redis" in installed else "unix:///no/server"
    worker = partial(ShannonClient, store_url=url, max_searches_per_day=1)
    assert worker().search(QUESTION) == answer
    assert error_of(SearchLimitError, partial(worker().search, QUESTION))


JOBS = {
    job.__name__.replace("_", "-"): job
    for job in (langchain, langchain_agents, llama_index, pages, mcp, redis)
}

if __name__ == "__main__":
    installed = set(JOBS if "all" in sys.argv else sys.argv[1:])
    assert installed <= set(JOBS), f"No job for {installed - set(JOBS)}"
    if "langchain-agents" in installed:
        installed.add("langchain")

    emulator = ShannonEmulator()
    os.environ.update(
        emulator.env, OPENAI_CUSTOM_HEADERS="Authorization: Bearer theirs", OPENAI_ORG_ID="theirs"
    )
    answer = ShannonClient().search(QUESTION)
    base()
    for extra, job in JOBS.items():
        if extra in installed:
            job()
        elif (
            extra != "langchain-agents" or "langchain" in installed
        ):  # or else `langchain` is asked for first
            complaint = error_of(ImportError, job)
            assert f'pip install "shannon-search[{extra}]"' in complaint, complaint
    print(openai.__version__)
