"""`with_structured_output`: the three ways to ask for it, and the parsers that read the reply."""

from functools import partial
from typing import Any, Literal

from langchain_core import output_parsers
from langchain_core.exceptions import ModelRefusalError
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, Generation
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_core.utils.pydantic import is_basemodel_subclass

from shannon_search.integration import Json, after_thinking

Method = Literal["function_calling", "json_mode", "json_schema"]


class _ReplyParser:
    """Makes one of LangChain's parsers raise on a refusal, and skip a `<think>` block before JSON text."""

    def parse_result(self, result: list[Generation], *, partial: bool = False) -> Any:
        """Parse the message so far."""
        reply = result[0]
        message = reply.message if isinstance(reply, ChatGeneration) else None
        if message and message.response_metadata.get("finish_reason") == "refusal":
            raise ModelRefusalError.from_refusal(
                {"type": "refusal", "refusal": reply.text}, raw_message=message
            )
        if isinstance(self, output_parsers.JsonOutputParser):
            result = [Generation(text=after_thinking(reply.text))]
        return super().parse_result(result, partial=partial)  # type: ignore[misc]


class JsonOutputParser(_ReplyParser, output_parsers.JsonOutputParser):
    """Reads the text as JSON."""


class PydanticOutputParser(_ReplyParser, output_parsers.PydanticOutputParser[Any]):
    """Reads the text as a Pydantic model."""


class JsonOutputKeyToolsParser(_ReplyParser, output_parsers.JsonOutputKeyToolsParser):
    """Reads a function's arguments as JSON."""


class PydanticToolsParser(_ReplyParser, output_parsers.PydanticToolsParser):
    """Reads a function's arguments as a Pydantic model."""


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


def keep_raw(parser: Runnable[Any, Any]) -> Runnable[AIMessage, Json]:
    """Return a step that gives `raw`, `parsed` and `parsing_error`: the sources outlive a bad parse."""
    return RunnableLambda(partial(parse_beside_raw, parser), name="parse")


def parse_beside_raw(parser: Runnable[Any, Any], message: AIMessage, config: RunnableConfig) -> Json:
    """Parse the whole message, because a parser that is fed a stream ignores failures."""
    try:
        return {"raw": message, "parsed": parser.invoke(message, config), "parsing_error": None}
    except Exception as error:  # the schema's own validators can raise anything
        return {"raw": message, "parsed": None, "parsing_error": error}
