import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from shannon_search.evidence import PageReader, Verifier

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"


class Site(ThreadingHTTPServer):
    """A web server on loopback that records what it was asked."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes = {}
        self.requests = []
        self.closing = threading.Event()

    def route(self, path, respond):
        self.routes[path] = respond
        return f"http://127.0.0.1:{self.server_port}{path}"

    def page(self, path, body="", content_type="text/plain; charset=utf-8", **options):
        return self.route(path, lambda request: request.send(body, content_type, **options))

    def redirect(self, path, target):
        return self.page(path, status=302, headers={"Location": target})

    @property
    def paths(self):
        return [request.path for request in self.requests]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self)
        try:
            self.server.routes[self.path](self)
        except ConnectionError:  # the reader hangs up on pages that break its limits
            return

    def send(self, body, content_type="text/plain", status=200, headers=None):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {
            "Content-Type": content_type,
            "Content-Length": len(body),
            **(headers or {}),
        }.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def serve():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def site():
    yield from serve()


@pytest.fixture
def other_site():
    yield from serve()


@pytest.fixture
def reader():
    return PageReader(allow_private=True)


@pytest.fixture(
    scope="session", params=[False, pytest.param(True, marks=pytest.mark.nli)], ids=["words", "model"]
)
def has_model(request):
    return request.param


@pytest.fixture(scope="session")
def verifier(has_model):
    return Verifier(nli_model=MODEL if has_model else None)


@pytest.fixture(scope="session")
def check(verifier):
    return verifier.check
