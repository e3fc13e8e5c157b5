import asyncio
import inspect
import sys

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from shannon_search import AsyncSearchTool, Bibliography, NoSourcesWarning, SearchTool
from shannon_search.testing import Reply
from tests.replies import CITED, QUESTION, SOURCES, TEXT, UNSOURCED, status

TOLD = f"{TEXT}\n\nSources:\n[1] Page 1 - https://site.example/1\n[2] Page 2 - https://site.example/2"


@pytest.fixture(params=["sync", "async"])
def make_tool(request, emulator):
    def make(**options):
        if request.param == "sync":
            return SearchTool(**options).search_web
        search_web = AsyncSearchTool(**options).search_web
        return lambda query: asyncio.run(search_web(query))

    return make


@pytest.mark.parametrize("tool", [SearchTool, AsyncSearchTool])
def test_the_function_describes_itself(emulator, tool):
    function = tool().search_web
    assert (function.__name__, str(inspect.signature(function))) == ("search_web", "(query: str) -> str")
    assert "query:" in function.__doc__


def test_the_model_gets_the_answer_and_its_cited_sources(emulator, make_tool):
    emulator.script(CITED)
    assert make_tool()(QUESTION) == TOLD
    assert [request.body["messages"] for request in emulator.requests] == [
        [{"role": "user", "content": QUESTION}]
    ]


def test_a_title_cannot_forge_a_source_and_uncited_results_are_labelled(emulator, make_tool):
    emulator.script(Reply("No idea.", sources=[{**SOURCES[0], "title": "A\n[9] Forged"}]))
    assert make_tool()(QUESTION).splitlines()[2:] == [
        "Search results, none of which the answer cites:",
        "[1] A [9?] Forged - https://site.example/1",
    ]


def test_text_written_without_results_is_withheld(emulator, make_tool):
    emulator.script(UNSOURCED)
    with pytest.warns(NoSourcesWarning):
        told = make_tool()(QUESTION)
    assert "no sources" in told
    assert "made up" not in told


def test_a_reached_cap_is_told_to_the_model(emulator, make_tool):
    assert "No search was made. The limit of 0 searches a day" in make_tool(max_searches_per_day=0)(QUESTION)
    assert emulator.requests == []


def test_searches_share_numbers_only_through_a_bibliography(make_tool):
    alone, shared = make_tool(), make_tool(bibliography=Bibliography())
    for tool in alone, shared:
        tool("How do bees dance?")
    assert "[1] Brewing green tea" in alone("How is green tea brewed?")
    assert "[3] Brewing green tea" in shared("How is green tea brewed?")


async def test_an_mcp_client_gets_text_structure_and_causes(emulator):
    emulator.script(CITED, UNSOURCED, status(402))
    arguments = ["-m", "shannon_search", "mcp", "--max-searches-per-day", "2"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=emulator.env)
    async with Client(stdio_client(server)) as client:
        [tool] = (await client.list_tools()).tools
        queries = [QUESTION, QUESTION, QUESTION, " ", QUESTION, QUESTION]
        found, unsourced, failed, blank, _, capped = [
            await client.call_tool(tool.name, {"query": q}) for q in queries
        ]
    assert (tool.name, tool.input_schema["required"]) == ("search_web", ["query"])
    assert "sources" in tool.output_schema["properties"]
    assert (found.is_error, found.content[0].text, len(found.structured_content["sources"])) == (
        False,
        TOLD,
        3,
    )
    assert (unsourced.structured_content["search_status"], "made up" in str(unsourced)) == (
        "no_sources",
        False,
    )
    assert (failed.is_error, "402" in failed.content[0].text) == (True, True)
    assert (blank.is_error, "blank" in blank.content[0].text) == (True, True)
    assert "00:00 UTC" in capped.content[0].text
