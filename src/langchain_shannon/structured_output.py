"""The three ways to ask for structured output."""

from operator import itemgetter
from typing import Any, Literal

from langchain_core.output_parsers import (
    JsonOutputKeyToolsParser,
    JsonOutputParser,
    PydanticOutputParser,
    PydanticToolsParser,
)
from langchain_core.runnables import Runnable, RunnableMap, RunnablePassthrough
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_core.utils.pydantic import is_basemodel_subclass

from shannon_search.wire.request import Json

Method = Literal["function_calling", "json_mode", "json_schema"]


def json_schema_format(schema: Any, strict: bool | None = None) -> Json:
    """Return the `response_format` for a schema."""
    function = dict(_tool(schema, strict)["function"])
    function["schema"] = function.pop("parameters", {})
    return {"type": "json_schema", "json_schema": function}


def _tool(schema: Any, strict: bool | None) -> Json:
    if isinstance(schema, dict) and "properties" in schema:
        schema = {"title": "Output", **schema}  # the API needs a name; JSON Schema does not
    return convert_to_openai_tool(schema, strict=strict)


def params_and_parser(schema: Any, method: Method, strict: bool | None) -> tuple[Json, Runnable[Any, Any]]:
    """Return what to bind to the model, and what reads its message."""
    if method not in ("function_calling", "json_mode", "json_schema"):
        raise ValueError(f"method must be 'function_calling', 'json_mode' or 'json_schema', not {method!r}.")
    if schema is None and method != "json_mode":
        raise ValueError(f"The method {method!r} needs a schema.")
    is_model = isinstance(schema, type) and is_basemodel_subclass(schema)
    traced = {"kwargs": {"method": method, "strict": strict}, "schema": schema}
    params: Json = {"ls_structured_output_format": traced} if schema else {}
    if method != "function_calling":
        params["response_format"] = (
            {"type": "json_object"} if method == "json_mode" else json_schema_format(schema, strict)
        )
        return params, PydanticOutputParser(pydantic_object=schema) if is_model else JsonOutputParser()
    tool = _tool(schema, strict)
    name = tool["function"]["name"]
    params |= {"tools": [tool], "tool_choice": {"type": "function", "function": {"name": name}}}
    if is_model:
        return params, PydanticToolsParser(tools=[schema], first_tool_only=True)
    return params, JsonOutputKeyToolsParser(key_name=name, first_tool_only=True)


def with_raw(model: Runnable[Any, Any], parser: Runnable[Any, Any]) -> Runnable[Any, Any]:
    """Return a chain that gives `raw`, `parsed` and `parsing_error`: the sources outlive a bad parse."""
    parsed = RunnablePassthrough.assign(parsed=itemgetter("raw") | parser, parsing_error=lambda _: None)
    unparsed = RunnablePassthrough.assign(parsed=lambda _: None)
    return RunnableMap(raw=model) | parsed.with_fallbacks([unparsed], exception_key="parsing_error")
