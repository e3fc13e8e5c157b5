"""What would give a thread two numberings."""

from typing import Any

from langchain.agents.middleware.types import ModelRequest
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool

from langchain_shannon.writers import has_searched, will_search
from shannon_search.integration import TOOL_NAME

_SEARCHING_WRITER = (
    "ShannonMiddleware needs a model without web_search=True: its own searches would number their sources "
    "from 1 beside those of search_web, and spend a search on every step."
)


def refuse_second_numbering(request: ModelRequest[Any], own_tool: type[BaseTool]) -> None:
    """Raise before the model is called."""
    for tool in request.tools:
        name = tool.get("function", tool).get("name") if isinstance(tool, dict) else tool.name
        if name == TOOL_NAME and not isinstance(tool, own_tool):
            raise ValueError(
                f"ShannonMiddleware adds {TOOL_NAME} itself, and a second one would number its sources "
                "apart. Leave it out of the agent's tools, and give its options to the middleware."
            )
    if will_search(request.model, request.model_settings):
        raise ValueError(_SEARCHING_WRITER)


def refuse_searched(message: AIMessage) -> None:
    """Raise for the reply of a searching model that other middleware put in, such as a fallback."""
    if has_searched(message):
        raise ValueError(_SEARCHING_WRITER)
