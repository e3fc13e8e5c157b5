"""The emulator's HTTP plumbing."""

import json
import socket
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any

from shannon_search.testing.script import RawReply

Respond = Callable[[str, str, dict[str, str], bytes], RawReply]
"""Takes the method, path, headers and body."""


class LoopbackServer(ThreadingHTTPServer):
    """Serves `respond` from a background thread."""

    request_queue_size = 1024

    def __init__(self, port: int, respond: Respond) -> None:
        self.respond = respond
        self.connections: set[socket.socket] = set()
        super().__init__(("127.0.0.1", port), _Handler)
        threading.Thread(
            target=self.serve_forever, args=(0.01,), name="shannon-emulator", daemon=True
        ).start()

    def server_bind(self) -> None:
        """Bind without the base class's look-up of the host's name."""
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Print a failure, unless it is only a client that went away."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)

    def stop(self) -> None:
        """Stop listening and hang up on every client."""
        self.shutdown()
        self.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    server: LoopbackServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_POST(self) -> None:
        try:
            body = b"".join(self._body())
        except ValueError:
            self.send_error(400, "The length of the body or of a chunk is not a number")
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.respond(self.command, self.path.partition("?")[0], headers, body)
        if reply.delay:
            self._pause(reply.delay)
        if reply.status is None:
            self.close_connection = True
            return
        kind, pieces = _pieces(reply.body)
        self.send_response(reply.status)
        for name, value in {"Content-Type": kind, "Transfer-Encoding": "chunked", **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for piece in filter(None, pieces):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        if reply.drop:
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST

    def _body(self) -> Iterator[bytes]:
        if "chunked" not in self.headers.get("Transfer-Encoding", "").lower():
            yield self.rfile.read(int(self.headers.get("Content-Length") or 0))
            return
        while size := int(self.rfile.readline().partition(b";")[0], 16):
            yield self.rfile.read(size)
            self.rfile.readline()
        while self.rfile.readline().strip():  # trailers
            pass

    def _pause(self, seconds: float) -> None:
        """Stay silent, but no longer than the client stays."""
        self.connection.settimeout(seconds)
        with suppress(TimeoutError):
            self.connection.recv(1, socket.MSG_PEEK)
        self.connection.settimeout(None)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _pieces(body: bytes | str | Mapping[str, Any] | Iterable[bytes]) -> tuple[str, Iterable[bytes]]:
    if isinstance(body, Mapping):
        body = json.dumps(body)
    if isinstance(body, str):
        body = body.encode()
    if not isinstance(body, bytes):
        return "text/event-stream", body
    kinds = {b"{": "application/json", b"<": "text/html; charset=utf-8", b"d": "text/event-stream"}
    return kinds.get(body[:1], "text/plain"), [body]
