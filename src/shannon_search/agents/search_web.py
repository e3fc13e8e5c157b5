"""The work of `search_web`, the one search tool behind every agent framework."""

from pydantic import BaseModel, Field, field_validator

from shannon_search.agents.tool_scope import Findings, current_scope
from shannon_search.answer import Answer, well_formed
from shannon_search.bibliography import Bibliography
from shannon_search.errors import SearchLimitError
from shannon_search.render.wording import source_line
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
SAY_SO = "If you answer anyway, say that the answer is not backed by a web search."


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
    note_asking()
    try:
        return result_for(searcher.search(query), bibliography)
    except SearchLimitError as error:
        return report_limit(error)


async def asearch_result(searcher: Searcher, query: str, bibliography: Bibliography | None) -> SearchResult:
    """Like `search_result`, asynchronously."""
    note_asking()
    try:
        return result_for(await searcher.asearch(query), bibliography)
    except SearchLimitError as error:
        return report_limit(error)


def note_asking() -> None:
    """Tell the agents around this code that the web is asked, so that their answers say if nothing comes."""
    if scope := current_scope():
        scope.note(Findings(has_asked=True))


def report_limit(error: SearchLimitError) -> SearchResult:
    """Return the result of a call that a limit has refused."""
    told = f"No search was made. {error} Do not search again. {SAY_SO}"
    return SearchResult(text="", search_status="no_sources", limit_reached=True, for_model=told)


def in_numbering(answer: Answer, bibliography: Bibliography | None) -> Answer:
    """Return an answer in the numbering of `bibliography`, or else of the team around this code, if any."""
    if not _has_results(answer):
        return answer
    if scope := current_scope():
        answer = scope.team.bibliography.add(answer)
        scope.note_sources(answer.sources)
    return answer if bibliography is None else bibliography.add(answer)


def result_for(answer: Answer, bibliography: Bibliography | None) -> SearchResult:
    """Return an answer as the tool's result, numbered by `in_numbering`."""
    if not _has_results(answer):
        # What the model wrote without results must not reach the agent as a search result.
        return as_result(without_text(answer), f"{_explain_empty(answer)} {SAY_SO}")
    answer = in_numbering(answer, bibliography)
    cited = [source for source in answer.sources if source.cited]
    heading = "Sources:" if cited else "Search results, none of which the answer cites:"
    return as_result(
        answer, "\n".join([answer.text, "", heading, *map(source_line, cited or answer.sources)])
    )


def _has_results(answer: Answer) -> bool:
    return bool(answer.sources) and answer.finish_reason != "refusal"


def as_result(answer: Answer, for_model: str) -> SearchResult:
    """Return an answer with what the model is told of it."""
    scope = current_scope()
    # The agent's own searches reach it with their sources. Their many markers would only swell its state.
    if scope and not (scope.is_own_search and answer.citations):
        scope.note_shown(for_model, answer.sources)
    return SearchResult.model_validate({**dict(answer), "for_model": well_formed(for_model)})


def _explain_empty(answer: Answer) -> str:
    if answer.finish_reason == "refusal":
        return _REFUSED
    return ALL_FILTERED_OUT if was_filtered_out(answer) else _NO_SOURCES
