"""`search_web` over the Model Context Protocol: the server, and its two transports."""

from shannon_search.extras import needs_extra

with needs_extra("mcp"):
    from shannon_search.cli.mcp.http import serve_http
    from shannon_search.cli.mcp.server import search_server
    from shannon_search.cli.mcp.stdio import serve_stdio

__all__ = ["search_server", "serve_http", "serve_stdio"]
