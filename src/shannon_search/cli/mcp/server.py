"""The MCP server and its one tool."""

from importlib.metadata import version
from typing import Annotated

import openai
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from shannon_search.answer import Answer
from shannon_search.integration import TOOL_DESCRIPTION, TOOL_NAME, Searcher, SearchInput, asearch_result

_Query = Annotated[str, Field(description=SearchInput.model_fields["query"].description)]


class StructuredResult(Answer):
    """The answer with all its sources, or a notice that says why there is none."""

    limit_reached: bool = Field(default=False, description="Whether a limit prevented the search.")
    notice: str | None = Field(default=None, description="Why there is no answer, and what to do about it.")


def search_server(searcher: Searcher) -> MCPServer:
    """Return a server that offers `search_web`."""
    server = MCPServer("shannon-search", version=version("shannon-search"), log_level="WARNING")

    @server.tool(
        name=TOOL_NAME,
        description=TOOL_DESCRIPTION,
        annotations=ToolAnnotations(read_only_hint=True, open_world_hint=True),
    )
    async def search_web(query: _Query) -> Annotated[CallToolResult, StructuredResult]:
        try:
            # One server process outlives many conversations, so there is no shared numbering.
            result = await asearch_result(searcher, query, None)
        except (openai.OpenAIError, ValueError) as error:
            raise ToolError(str(error)) from error  # the only kind whose message reaches the client
        # Some clients show their model the structured content alone.
        structured = {**result.model_dump(mode="json"), "notice": None if result.sources else str(result)}
        return CallToolResult(content=[TextContent(text=str(result))], structured_content=structured)

    return server
