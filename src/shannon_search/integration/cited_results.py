"""What `cited_tool` gives an agent in either framework: a retriever's passages, or a subagent's report."""

import re
from collections.abc import Sequence

from shannon_search.agents.numbering import search_status_of
from shannon_search.agents.search_web import SAY_SO, SearchResult, as_result, in_numbering
from shannon_search.agents.tool_scope import current_scope
from shannon_search.answer import Answer
from shannon_search.bibliography import Bibliography
from shannon_search.citations.sources import merge_by_number
from shannon_search.integration.cited_prompt import format_passages
from shannon_search.integration.documents import Passage
from shannon_search.render.wording import source_line

_NO_PASSAGES = "Nothing was found. If you answer anyway, say that no source backs the answer."
_UNSEARCHED = f"The searches for this report returned no sources. {SAY_SO}"


def check_tool_naming(name: str, description: str) -> None:
    """Raise for a name or a description that a model's API would refuse, or a model could not act on."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
        raise ValueError(f"A tool's name must be 1 to 64 letters, digits, _ or -, not {name!r}.")
    if not isinstance(description, str) or not description.strip():
        raise ValueError(f"The tool {name} needs a description, so that the model knows when to call it.")


def passages_result(passages: Sequence[Passage], bibliography: Bibliography | None) -> SearchResult:
    """Return the passages as a tool's result, in the numbering of the team or else of `bibliography`."""
    if not passages:
        return as_result(Answer(text="", search_status="no_sources"), _NO_PASSAGES)
    scope = current_scope()
    numbering = scope.team.bibliography if scope else bibliography or Bibliography()
    sources = numbering.register(passage.source for passage in passages)
    if scope:
        scope.note_sources(sources)
    contents: dict[int, dict[str, None]] = {}  # two passages of one web page have one number
    for source, passage in zip(sources, passages, strict=True):
        contents.setdefault(source.number, {})[passage.content] = None
    merged = merge_by_number(sources)
    answer = Answer(text="", sources=merged, search_status=search_status_of(merged))
    shown = format_passages(Passage(source, "\n\n".join(contents[source.number])) for source in merged)
    return as_result(answer, shown)


def report_result(answer: Answer, bibliography: Bibliography | None) -> SearchResult:
    """Return a subagent's or a chain's cited answer as a tool's result, with the sources that it cites."""
    cited = [source for source in answer.sources if source.cited]
    answer = in_numbering(answer.model_copy(update={"sources": cited}), bibliography)
    lines = [answer.text]
    if answer.sources:
        lines += ["", "Sources:", *map(source_line, answer.sources)]
    if answer.search_status == "no_sources":
        lines += ["", _UNSEARCHED]
    return as_result(answer, "\n".join(lines))
