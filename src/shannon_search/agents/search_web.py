"""The work of `search_web`, the one search tool behind every agent framework."""

from pydantic import BaseModel, Field, field_validator

from shannon_search.answer import Answer, well_formed
from shannon_search.bibliography import Bibliography
from shannon_search.errors import SearchLimitError
from shannon_search.render.safe_text import one_line
from shannon_search.searcher import ALL_FILTERED_OUT, Searcher, was_filtered_out, without_text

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
_REFUSED = "The search service refused to answer this question. There is no search result."
_SAY_SO = "If you answer anyway, say that the answer is not backed by a web search."


class SearchInput(BaseModel):
    """What the model passes to `search_web`."""

    query: str = Field(description="A complete question that can be understood without the conversation.")

    # Not a `pattern`: self-hosted servers turn the schema into a grammar, and refuse or misread one.
    @field_validator("query")
    @classmethod
    def _refuse_blank(cls, query: str) -> str:
        if not query.strip():
            raise ValueError("The query is blank.")
        return query


class SearchResult(Answer):
    """The answer behind one call of the tool. Without sources its `text` is empty."""

    limit_reached: bool = False
    """Whether no search was made, because a limit of yours is reached. The status is then `"no_sources"`."""
    for_model: str = Field(default="", exclude=True)
    """What the model is told; also `str(result)`."""

    def __str__(self) -> str:
        return self.for_model


def search_result(searcher: Searcher, query: str, bibliography: Bibliography | None) -> SearchResult:
    """Do the work of one call."""
    try:
        return result_for(searcher.search(query), bibliography)
    except SearchLimitError as error:
        return _report_limit(error)


async def asearch_result(searcher: Searcher, query: str, bibliography: Bibliography | None) -> SearchResult:
    """Like `search_result`, asynchronously."""
    try:
        return result_for(await searcher.asearch(query), bibliography)
    except SearchLimitError as error:
        return _report_limit(error)


def _report_limit(error: SearchLimitError) -> SearchResult:
    told = f"No search was made. {error} Do not search again. {_SAY_SO}"
    return SearchResult(text="", search_status="no_sources", limit_reached=True, for_model=told)


def result_for(answer: Answer, bibliography: Bibliography | None) -> SearchResult:
    """Return an answer as the tool's result, in the numbering of `bibliography` if there is one."""
    if not answer.sources or answer.finish_reason == "refusal":
        # What the model wrote without results must not reach the agent as a search result.
        return _as_result(without_text(answer), f"{_explain_empty(answer)} {_SAY_SO}")
    if bibliography is not None:
        answer = bibliography.add(answer)
    cited = [source for source in answer.sources if source.cited]
    heading = "Sources:" if cited else "Search results, none of which the answer cites:"
    lines = [
        one_line(f"[{source.number}] {source.title} - {source.url}") for source in cited or answer.sources
    ]
    return _as_result(answer, well_formed("\n".join([answer.text, "", heading, *lines])))


def _as_result(answer: Answer, for_model: str) -> SearchResult:
    return SearchResult.model_validate({**dict(answer), "for_model": for_model})


def _explain_empty(answer: Answer) -> str:
    if answer.finish_reason == "refusal":
        return _REFUSED
    return ALL_FILTERED_OUT if was_filtered_out(answer) else _NO_SOURCES
