"""The work of `search_web`, the one search tool behind every agent framework."""

from typing import Any

from pydantic import BaseModel, Field

from shannon_search.answer import Answer, well_formed
from shannon_search.bibliography import Bibliography
from shannon_search.client import ShannonClient, search_call
from shannon_search.errors import SearchLimitError
from shannon_search.options import ConnectionOptions
from shannon_search.render.safe_text import one_line

TOOL_NAME = "search_web"
TOOL_DESCRIPTION = (
    "Search the web and get an answer with numbered sources. Each call spends one of a few daily "
    "searches, so ask one complete question and do not repeat it. Keep the [n] markers when you use "
    "the answer."
)

_NO_SOURCES = (
    "The search returned no sources: either nothing was found, or the day's search allowance is spent "
    "until 00:00 UTC. There is no search result."
)
_SAY_SO = "If you answer anyway, say that the answer is not backed by a web search."


class SearchInput(BaseModel):
    """What the model passes to `search_web`."""

    query: str = Field(
        description="A complete question that can be understood without the conversation.", pattern=r"\S"
    )


class SearchResult(Answer):
    """The answer behind one call of the tool. Without sources its `text` is empty."""

    for_model: str = Field(default="", exclude=True)
    """What the model is told; also `str(result)`."""

    def __str__(self) -> str:
        return self.for_model


def run_search(options: ConnectionOptions, query: str, bibliography: Bibliography | None) -> SearchResult:
    """Search for the bare query."""
    try:
        return _result(search_call(options, query, {}, stream=False).answer(), bibliography)
    except SearchLimitError as error:
        return _refusal(error)


async def arun_search(
    options: ConnectionOptions, query: str, bibliography: Bibliography | None
) -> SearchResult:
    """Like `run_search`, asynchronously."""
    try:
        return _result(await search_call(options, query, {}, stream=False).aanswer(), bibliography)
    except SearchLimitError as error:
        return _refusal(error)


def _refusal(error: SearchLimitError) -> SearchResult:
    told = f"No search was made. {error} Do not search again. {_SAY_SO}"
    return SearchResult(text="", search_status="no_sources", for_model=told)


def _result(answer: Answer, bibliography: Bibliography | None) -> SearchResult:
    if not answer.sources:
        # What the model wrote without results must not reach the agent as a search result.
        told = f"{_NO_SOURCES} {_SAY_SO}"
        return SearchResult(
            text="", search_status="no_sources", model=answer.model, usage=answer.usage, for_model=told
        )
    if bibliography is not None:
        answer = bibliography.add(answer)
    cited = [source for source in answer.sources if source.cited]
    heading = "Sources:" if cited else "Search results, none of which the answer cites:"
    lines = [
        one_line(f"[{source.number}] {source.title} - {source.url}") for source in cited or answer.sources
    ]
    return SearchResult(**dict(answer), for_model=well_formed("\n".join([answer.text, "", heading, *lines])))


class ToolBase:
    """What each form of the tool holds."""

    def __init__(self, *, bibliography: Bibliography | None = None, **options: Any) -> None:
        self.client = ShannonClient(**options)
        """The client that searches, for `searches_today` and `close`."""
        self.bibliography = bibliography
        """Where the sources of every search are collected, if anywhere."""
