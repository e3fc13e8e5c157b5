"""The `Extraction` of an agent whose `response_format` is a `Cited`."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage

from langchain_shannon.messages.findings import with_passages
from shannon_search import Answer, Extraction, FieldCitation, Source
from shannon_search.integration import resolve_cited

_EXTRACTION = "shannon_extraction"


def extraction_from(state: Mapping[str, Any]) -> Extraction[Any]:
    """Return the data of an agent with `ShannonMiddleware`, with a citation for each value and source.

    Args:
        state: What an agent with `response_format=Cited[YourModel]` returned.

    Raises:
        ValueError: The run did not end with such a response, or the agent lacks the middleware.
        ExtractionError: Without its markers, the data no longer fits its schema.
    """
    if not isinstance(state, Mapping):
        raise TypeError(f"Pass the state that the agent returned, not {type(state).__name__}.")
    messages: Sequence[BaseMessage] = state.get("messages", ())
    replies = (each.response_metadata for each in reversed(messages) if isinstance(each, AIMessage))
    stored = next((each[_EXTRACTION] for each in replies if _EXTRACTION in each), None)
    if state.get("structured_response") is None or stored is None:
        raise ValueError(
            "This state holds no cited data. It needs a finished run of an agent that has "
            "response_format=Cited[YourModel] and ShannonMiddleware."
        )
    sources = with_passages(map(Source.model_validate, stored["sources"]), messages)
    update = {"search_status": stored["search_status"]}
    if "citations" in stored:
        update["citations"] = [FieldCitation.model_validate(each) for each in stored["citations"]]
    return resolve_cited(state["structured_response"], sources).model_copy(update=update)


def with_extraction(reply: AIMessage, answer: Answer, verified: Extraction[Any] | None) -> AIMessage:
    """Store what the numbers of a `Cited` mean, since they stay as they are if the thread is renumbered."""
    stored = {"format": 1, **answer.model_dump(mode="json", include={"sources", "search_status"})}
    if verified is not None:
        stored |= verified.model_dump(mode="json", include={"citations"})
    return reply.model_copy(update={"response_metadata": {**reply.response_metadata, _EXTRACTION: stored}})
