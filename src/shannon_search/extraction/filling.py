"""From an answer to an `Extraction`, or to the error that says why it holds none."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from shannon_search.answer import Answer
from shannon_search.extraction.facts import facts_in
from shannon_search.extraction.forcing import FUNCTION
from shannon_search.extraction.markers import take_markers
from shannon_search.extraction.notes import apply_notes
from shannon_search.extraction.origins import trace
from shannon_search.extraction.paths import Path, dotted, parts_of, unwrap
from shannon_search.extraction.result import Extraction, ExtractionError, FieldCitation
from shannon_search.extraction.schema import MisfitError, Schema
from shannon_search.extraction.shapes import Shape
from shannon_search.extraction.written import Written
from shannon_search.wire.tool_arguments import parse_arguments

_FAULTS_SHOWN = 10
_STOPPED_EARLY = {
    "length": "The reply was cut off at max_tokens, so its data may be incomplete. Raise max_tokens.",
    "content_filter": "The reply was stopped by the service's content filter.",
    "refusal": "The model refused to give the data.",
}


def extraction_from(answer: Answer, schema: Schema) -> Extraction[Any]:
    """Read the reply to a request with `forcing_params`."""
    return fill_schema(schema, _read_arguments(answer), answer)


def fill_schema(schema: Schema, arguments: dict[str, Any], answer: Answer) -> Extraction[Any]:
    """Cite the `data` that a model wrote from the sources of `answer`. Every way to extract ends here."""
    shape = Shape(schema.guide or schema.json)
    try:
        written = Written(arguments["data"], shape)
        apply_notes(arguments.get("citations"), written, answer.sources)
        take_markers(written, answer.sources)
        data = _validate(written, schema)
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
    origins = dict(trace(data, written))
    for path, description in _describe_leaves(data, shape):
        field = dotted(path)
        given = (origins[path].numbers or ()) if path in origins else ()
        if cited := [sources[number] for number in dict.fromkeys(given) if number in sources]:
            fact = facts[path]._replace(description=description)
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


def _validate(written: Written, schema: Schema) -> Any:
    repaired = written.to_json()
    try:
        return schema.validate(repaired)
    except MisfitError:
        # A validator of the user's may expect the number, or the JSON text, that the model sent.
        if (as_sent := written.to_json_as_sent()) != repaired:
            with suppress(MisfitError):
                return schema.validate(as_sent)
        raise


def _describe_leaves(
    value: Any, shape: Shape, path: Path = (), description: str | None = None
) -> Iterator[tuple[Path, str | None]]:
    """Yield each leaf's path, and the description of the last field on it."""
    value = unwrap(value)
    parts = parts_of(value)
    if parts is None and value is not None:
        yield path, description
    # The class knows which member of a union this is; the schema does not.
    fields = getattr(type(value), "__pydantic_fields__", {})
    for step, part in (parts or {}).items():
        inner, meaning = shape.part(step), description
        if step in fields or shape.declares(step):
            meaning = (fields[step].description if step in fields else None) or inner.description()
        yield from _describe_leaves(part, inner, (*path, step), meaning)


def _read_arguments(answer: Answer) -> dict[str, Any]:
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
        arguments = parse_arguments(calls.pop())
    except ValueError as error:
        raise ExtractionError(f"The function call's arguments are not valid JSON: {error}", answer) from None
    if not isinstance(arguments, dict) or "data" not in arguments:
        raise ExtractionError("The function call's arguments have no `data`.", answer)
    return arguments
