"""MCP on standard input and output."""

import io
import os
import sys
from typing import Any

from mcp.server.mcpserver import MCPServer

from shannon_search.cli.statuses import PIPE_CLOSED


class _PipeToHost(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            # Raising would hang: the SDK first waits for its thread that reads standard input.
            os._exit(PIPE_CLOSED)


def serve_stdio(server: MCPServer) -> None:
    """Serve until the host hangs up."""
    pipe = _PipeToHost(os.dup(sys.stdout.fileno()), "w")
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(pipe), encoding="utf-8")
    server.run("stdio")
