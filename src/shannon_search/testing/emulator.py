"""`ShannonEmulator`: the API's documented behaviour, on loopback."""

import json
import logging
import os
import secrets
import threading
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Self
from urllib.parse import quote, unquote

from shannon_search.testing.corpus import Corpus
from shannon_search.testing.limits import Limits
from shannon_search.testing.loopback import LoopbackServer
from shannon_search.testing.script import RawReply, Reply, Request
from shannon_search.testing.shapes import Shapes
from shannon_search.testing.writer import cited_text, question_in, write

logger = logging.getLogger(__name__)

_ENDPOINTS = {
    "/v1/chat/completions": (Shapes.completion, Shapes.completion_stream),
    "/v1/messages": (Shapes.message, Shapes.message_stream),
}


def _refusal(status: int, message: str) -> RawReply:
    kind = {401: "authentication_error", 404: "not_found_error"}.get(status, "invalid_request_error")
    return RawReply({"type": "error", "error": {"message": message, "type": kind}}, status=status)


class ShannonEmulator:
    """An HTTP server that behaves as the Shannon API is documented to. It holds no language model.

    It searches a folder of documents, answers with sentences copied from the best ones, and serves
    those documents at the URLs that it cites. It listens from the moment it is made until `close`.
    The official `openai` and `anthropic` clients work against it too. A request without a key gets a 401.
    A request's `stop` and `max_tokens` cut the reply, at four characters a token.

    Its unscripted replies are there so that programs run:

    - A search lists up to five documents as sources, and copies sentences from the best two.
    - Without search, it copies the sentences of the prompt that best match its question, and cites the
      numbered passage that each is from.
    - Offered a tool whose name holds "search", it calls that with the user's message, and then repeats
      the result.
    - Made to call a tool or follow a schema, it fills strings with its answer and numbers with the largest
      one in that. In a `Cited`, each field cites the answer's first source.
    - Asked to extract, it copies values from the best page by each field's name and description, and cites
      only what it copied.

    Args:
        folder: The documents to search; by default, a few pages about Lisbon, bees and tea. It reads `.md`,
            `.markdown` and `.txt` files of up to 10 MiB, in subfolders too, saved as UTF-8, UTF-16 or
            Windows-1252. The first heading, or else the file's name, is the title. A file that cannot be
            read is named in a warning and left out.
        daily_searches: The allowance. Past it, requests get status 200 and no sources.
        search_delay: Seconds of silence before a searching request gets its headers.
        port: By default, a free one.

    Example:
        ```python
        from shannon_search import ShannonClient
        from shannon_search.testing import ShannonEmulator

        with ShannonEmulator() as emulator:
            client = ShannonClient(api_key=emulator.api_key, base_url=emulator.base_url)
            print(client.search("How do bees dance?").text)
        ```
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        daily_searches: int | None = None,
        search_delay: float = 0.0,
        port: int = 0,
    ) -> None:
        self.daily_searches = daily_searches
        """The allowance, which a test may change at any time."""
        self.search_delay = search_delay
        """The silent wait, likewise."""
        self.requests: list[Request] = []
        """Every request to the API so far, oldest first."""
        self.responder: Callable[[Request], Reply | RawReply | None] | None = None
        """Called for each request that `script` has no reply for. None leaves it to the emulator."""
        self.api_key = f"emulator-{secrets.token_hex(8)}"
        """A key to use. Any other that is not blank works too."""
        self._scripted: deque[Reply | RawReply] = deque()
        self._searches: Counter[date] = Counter()
        self._lock = threading.Lock()
        self._corpus = Corpus(Path(__file__).with_name("pages") if folder is None else Path(folder))
        for problem in self._corpus.unreadable:
            logger.warning("%s It is left out.", problem)
        self._server = LoopbackServer(port, self._respond)
        self._origin = f"http://127.0.0.1:{self._server.server_address[1]}"
        self.base_url = f"{self._origin}/v1"
        """The value for `base_url`."""

    @property
    def env(self) -> dict[str, str]:
        """The environment variables that point this package at the emulator."""
        return {"SHANNON_API_BASE": self.base_url, "SHANNON_API_KEY": self.api_key}

    @property
    def searches(self) -> int:
        """How much of today's allowance is used. A search that finds nothing is free."""
        return self._searches[datetime.now(UTC).date()]

    def script(self, *replies: Reply | RawReply) -> None:
        """Queue the replies to the next requests."""
        self._scripted.extend(replies)

    def close(self) -> None:
        """Stop the server."""
        self._server.stop()
        self._corpus.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def _respond(self, method: str, path: str, headers: dict[str, str], content: bytes) -> RawReply:
        name = unquote(path.removeprefix("/pages/"), errors="surrogateescape")
        if method == "GET" and name in self._corpus.pages:
            return RawReply(self._corpus.pages[name].html().encode(errors="replace"))
        if method != "POST" or path not in _ENDPOINTS:
            return _refusal(404, f"The emulator has no {method} {path}.")
        try:
            body = json.loads(content)
        except (ValueError, RecursionError):
            return _refusal(400, "The body is not JSON, or is nested too deeply.")
        request = Request(path, headers, body)
        self.requests.append(request)
        if not (headers.get("authorization", "").removeprefix("Bearer").strip() or headers.get("x-api-key")):
            return _refusal(401, "No API key was sent.")
        match body:
            case {"model": str(), "messages": [_, *_] as messages} if all(
                isinstance(m, dict) for m in messages
            ):
                try:
                    limits = Limits.of(body)
                except ValueError as error:
                    return _refusal(400, str(error))
                return self._answer(request, limits)
        return _refusal(400, "The body needs `model` and `messages`.")

    def _answer(self, request: Request, limits: Limits) -> RawReply:
        body = request.body
        with self._lock:
            reply = self._scripted.popleft() if self._scripted else None
        reply = reply or (self.responder(request) if self.responder else None)
        if isinstance(reply, RawReply):
            return reply
        searching = body.get("web_search") is True
        if reply is None:
            found = self._search(question_in(body)) if searching else None
            reply = write(body, found if found and self._spend_a_search() else None, self._corpus)
        elif reply.sources and not (searching and self._spend_a_search()):
            reply = replace(reply, sources=())

        plain, streamed = _ENDPOINTS[request.path]
        reply, stop_sequence = limits.apply(reply)
        shapes = Shapes(reply, body, stop_sequence)
        sent = RawReply(
            streamed(shapes) if body.get("stream") else plain(shapes),
            delay=self.search_delay if searching else 0,
        )
        if reply.cut_after is None:
            return sent
        whole = b"".join(streamed(shapes)) if body.get("stream") else json.dumps(sent.body).encode()
        return replace(sent, body=whole[: reply.cut_after], drop=True)

    def _search(self, question: str) -> Reply | None:
        results = self._corpus.search(question)
        sources = [
            {"title": page.title, "url": f"{self._origin}/pages/{quote(page.name, errors='surrogateescape')}"}
            for page, _ in results
        ]
        return (
            Reply(cited_text([sentences for _, sentences in results]), sources=sources) if results else None
        )

    def _spend_a_search(self) -> bool:
        with self._lock:
            if self.daily_searches is not None and self.searches >= self.daily_searches:
                return False
            self._searches[datetime.now(UTC).date()] += 1
            return True
