"""MCP over streamable HTTP, with a check of the host and an optional bearer token."""

import hmac
import ipaddress
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from shannon_search.cli import console

TOKEN_VARIABLE = "SHANNON_MCP_TOKEN"

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # uvicorn's handlers would wait for the searches under way


def serve_http(server: MCPServer, host: str, port: int, other_names: Sequence[str]) -> None:
    """Serve at `/mcp` until the process ends. Requests must name `host`, loopback or one of `other_names`."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    try:
        family, *_, address = socket.getaddrinfo(host.strip("[]"), None, type=socket.SOCK_STREAM)[0]
    except socket.gaierror as error:
        raise ValueError(f"--host {host!r} is not an address: {error.strerror}.") from None
    # Another name for a server on loopback is that of a proxy, which opens it to others just the same.
    if not token and (other_names or not ipaddress.ip_address(address[0]).is_loopback):
        raise ValueError(
            f"Serving beyond loopback needs a token, or anyone could search. Set {TOKEN_VARIABLE}."
        )
    # The tool keeps nothing between calls, so clients need no session, and outlast a restart.
    app = server.streamable_http_app(
        stateless_http=True, transport_security=_allow_only_hosts([host, *_LOOPBACK_NAMES, *other_names])
    )
    config = uvicorn.Config(_require_token(token, app) if token else app, ws="none", log_config=None)
    with socket.create_server((address[0], port), family=family) as listener:
        console.tell(f"Serving MCP at http://{_bracket_ipv6(host)}:{listener.getsockname()[1]}/mcp")
        _Server(config).run([listener])


def _bracket_ipv6(host: str) -> str:
    return f"[{host.strip('[]')}]" if host.count(":") > 1 and "]:" not in host else host


def _allow_only_hosts(names: Sequence[str]) -> TransportSecuritySettings:
    hosts = [f"{_bracket_ipv6(name)}{port}" for name in names for port in ("", ":*")]
    return TransportSecuritySettings(
        enable_dns_rebinding_protection=True,
        allowed_hosts=hosts,
        allowed_origins=[f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts],
    )


def _require_token(token: str, app: ASGIApp) -> ASGIApp:
    # The SDK's own check is for OAuth, and would send clients to look for an authorization server.
    refusal = PlainTextResponse("A bearer token is needed.", 401, {"WWW-Authenticate": "Bearer"})

    def is_authorized(scope: Scope) -> bool:
        scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and hmac.compare_digest(
            given.strip().encode("latin-1"), os.fsencode(token)
        )

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        await (app if scope["type"] == "lifespan" or is_authorized(scope) else refusal)(scope, receive, send)

    return guarded
