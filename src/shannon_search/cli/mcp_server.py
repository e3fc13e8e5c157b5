"""`search_web` over the Model Context Protocol."""

from typing import Annotated

import openai

from shannon_search.answer import Answer
from shannon_search.client import ShannonClient
from shannon_search.extras import needs_extra
from shannon_search.integration import TOOL_DESCRIPTION, TOOL_NAME, arun_search

with needs_extra("mcp"):
    from mcp.server.mcpserver import MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from mcp.types import CallToolResult, TextContent, ToolAnnotations


def serve(client: ShannonClient) -> None:
    """Serve the tool on standard input and output until the host hangs up."""
    server = MCPServer("shannon-search", log_level="WARNING")

    @server.tool(
        name=TOOL_NAME,
        description=TOOL_DESCRIPTION,
        annotations=ToolAnnotations(read_only_hint=True, open_world_hint=True),
    )
    async def search_web(query: str) -> Annotated[CallToolResult, Answer]:
        try:
            # One server process outlives many conversations, so there is no shared numbering.
            result = await arun_search(client, query, None)
        except (openai.OpenAIError, ValueError) as error:
            raise ToolError(str(error)) from error  # the only kind whose message reaches the client
        return CallToolResult(
            content=[TextContent(text=str(result))], structured_content=result.model_dump(mode="json")
        )

    server.run("stdio")
