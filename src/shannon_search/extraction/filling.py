"""From an answer to an `Extraction`, or to the error that says why it holds none."""

from typing import Any

from shannon_search.answer import Answer
from shannon_search.extraction.facts import facts_in
from shannon_search.extraction.forcing import FUNCTION
from shannon_search.extraction.notes import Notes
from shannon_search.extraction.origins import Origin, origins
from shannon_search.extraction.paths import dotted
from shannon_search.extraction.result import Extraction, ExtractionError, FieldCitation
from shannon_search.extraction.schema import MisfitError, Schema
from shannon_search.wire.tool_arguments import parsed_arguments

_FAULTS_SHOWN = 10
_STOPPED_EARLY = {
    "length": "The reply was cut off at max_tokens, so its data may be incomplete. Raise max_tokens.",
    "content_filter": "The reply was stopped by the service's content filter.",
    "refusal": "The model refused to give the data.",
}


def extraction_from(answer: Answer, schema: Schema) -> Extraction[Any]:
    """Read the reply to a request with `forcing_params`. Every way to extract ends here."""
    notes = Notes(_arguments(answer), answer.sources, schema.choices())
    try:
        data = schema.validated(notes.data)
    except MisfitError as misfit:
        faults = "; ".join(misfit.args[:_FAULTS_SHOWN])
        more = f"; and {left} more" if (left := len(misfit.args[_FAULTS_SHOWN:])) else ""
        raise ExtractionError(
            f"The data does not fit the schema. {faults}{more}", answer
        ) from misfit.__cause__

    sources = {source.number: source for source in answer.sources}
    citations: list[FieldCitation] = []
    uncited = []
    facts = facts_in(data)
    for origin in origins(Origin(data), notes.data):
        field = dotted(origin.path)
        if cited := [sources[number] for number in notes.numbers_for(origin) if number in sources]:
            description = origin.description or schema.description_at(origin.asked_at)
            fact = facts[origin.path]._replace(description=description)
            citations += (
                FieldCitation(
                    field=field,
                    number=source.number,
                    url=source.url,
                    title=source.title,
                    claim=fact.claim,
                    description=fact.description,
                )
                for source in cited
            )
        else:
            uncited.append(field)

    numbers = {citation.number for citation in citations}
    kind: Any = Extraction
    # Not validated again: the user's validators have run, and need not give the same result twice.
    extraction: Extraction[Any] = kind[schema.kind].model_construct(
        data=data,
        sources=[source.model_copy(update={"cited": source.number in numbers}) for source in answer.sources],
        citations=citations,
        uncited=uncited,
        search_status=answer.search_status,
        usage=answer.usage,
        cached=answer.cached,
    )
    return extraction


def _arguments(answer: Answer) -> dict[str, Any]:
    if cause := _STOPPED_EARLY.get(answer.finish_reason or ""):
        raise ExtractionError(cause, answer)
    calls = {call.arguments for call in answer.tool_calls if call.name == FUNCTION}
    if not calls:
        raise ExtractionError(
            f"The reply lacks the function call ({FUNCTION}) that holds the data. "
            "The model may not support function calling.",
            answer,
        )
    if len(calls) > 1:
        raise ExtractionError(f"The reply has {len(calls)} function calls with different data.", answer)
    try:
        arguments = parsed_arguments(calls.pop())
    except ValueError as error:
        raise ExtractionError(f"The function call's arguments are not valid JSON: {error}", answer) from None
    if not isinstance(arguments, dict) or "data" not in arguments:
        raise ExtractionError("The function call's arguments have no `data`.", answer)
    return arguments
