"""`with_cited_output`: LangChain's forms of a schema in, and an `Extraction` out."""

from functools import partial
from typing import Any, TypeVar

from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.utils.function_calling import convert_to_openai_tool
from typing_extensions import is_typeddict

from langchain_shannon.errors import as_model_errors
from langchain_shannon.messages import answer_from
from langchain_shannon.structured_output.typed_dicts import json_schema_of
from shannon_search import Answer, Extraction, ToolCall
from shannon_search.integration import (
    CITED_FUNCTION,
    Delta,
    Json,
    Schema,
    extraction_from,
    forcing_params,
    schema_of,
)

_EXACT_CALLS = "cited_calls"

_M = TypeVar("_M", bound=AIMessage)


def cited_params_and_parser(given: Json | type) -> tuple[Json, Runnable[AIMessage, Extraction[Any]]]:
    """Return what to bind to the model, and what reads its message."""
    schema = schema_of(_convert_schema(given))
    traced = {"kwargs": {"method": "function_calling"}, "schema": schema.json}
    params = {**forcing_params(schema), "ls_structured_output_format": traced}
    return params, RunnableLambda(partial(read_extraction, schema), name="cite")


def _convert_schema(given: Any) -> Any:
    """Make a JSON Schema of a `TypedDict` or a function's definition, which the core does not take."""
    if is_typeddict(given):
        return json_schema_of(given)
    if (
        isinstance(given, dict)
        and "properties" not in given
        and given.keys() & {"name", "function", "toolSpec"}
    ):
        function = convert_to_openai_tool(given)["function"]
        if "parameters" not in function:
            raise ValueError(f"The function {function['name']!r} has no `parameters` to fill.")
        return function["parameters"]
    return given


def keep_exact_calls(message: _M, item: Delta | Answer) -> _M:
    """Add to the message of a finished extraction its arguments as the model wrote them.

    LangChain parses their numbers as floats, which rounds a `Decimal`. It also repairs truncated JSON when
    it merges chunks, so a cut `1966` would parse as `19`.
    """
    if type(item) is Answer and any(call.name == CITED_FUNCTION for call in item.tool_calls):
        message.response_metadata[_EXACT_CALLS] = [call.model_dump() for call in item.tool_calls]
    return message


def read_extraction(schema: Schema, message: AIMessage) -> Extraction[Any]:
    """Return the data in the model's message, with its sources."""
    answer = answer_from(message)
    if calls := message.response_metadata.get(_EXACT_CALLS):
        answer = answer.model_copy(update={"tool_calls": [ToolCall(**call) for call in calls]})
    with as_model_errors():
        return extraction_from(answer, schema)
