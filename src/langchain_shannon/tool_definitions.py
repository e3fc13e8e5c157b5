"""LangChain's tools as the API takes them."""

from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_tool

from langchain_shannon.messages.history import cache_control_of
from shannon_search.integration import Json, refuse_search_tool


def wire_tool(tool: Any, *, strict: bool | None = None) -> Json:
    """Translate a tool, a function, a Pydantic class or a schema, keeping its `cache_control`."""
    refuse_search_tool(tool)
    fields = tool if isinstance(tool, dict) else {"extras": getattr(tool, "extras", None)}
    return convert_to_openai_tool(tool, strict=strict) | cache_control_of(fields)
