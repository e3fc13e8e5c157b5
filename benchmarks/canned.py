"""A loopback server, in a process of its own, that sends every client the same bytes."""

import asyncio
import json
import multiprocessing
import re
from contextlib import contextmanager, suppress

CHUNKS, CITATIONS, SOURCES = 500, 18, 8
WORDS = ["river", "bridge", "carries", "traffic", "between", "the", "old", "town", "and", "its", "harbour"]


def tokens(count=CHUNKS, citations=CITATIONS, sources=SOURCES):
    """Sentences of equal length, each closed by a marker, three to a paragraph."""
    length = count // citations
    made = []
    for n in range(citations):
        made.append("The" if n == 0 else " The" if n % 3 else "\n\nThe")
        made += (f" {WORDS[(n + i) % len(WORDS)]}" for i in range(length - 2 + (n < count % citations)))
        made.append(f" [{n % sources + 1}].")
    return made


def replies(words, sources=SOURCES):
    """Return the plain body and the stream's events."""
    text = "".join(words)
    pages = [
        {"title": f"Page number {n}", "url": f"https://site.example/page/{n}"} for n in range(1, sources + 1)
    ]
    annotations = [
        {
            "type": "url_citation",
            "url_citation": {**pages[int(m[1]) - 1], "start_index": m.start(), "end_index": m.end()},
        }
        for m in re.finditer(r"\[(\d+)\]", text)
        if pages
    ]
    head = {"id": "chatcmpl-1", "created": 1, "model": "shannon-3"}
    tail = {
        "usage": {"prompt_tokens": 3000, "completion_tokens": len(words), "total_tokens": 3000 + len(words)},
        "sources": [{"index": n, **page} for n, page in enumerate(pages, 1)],
    }
    message = {"role": "assistant", "content": text, "annotations": annotations}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    plain = json.dumps({**head, "object": "chat.completion", "choices": [choice], **tail})

    def event(delta, finish_reason=None, **rest):
        choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
        return json.dumps({**head, "object": "chat.completion.chunk", "choices": choices, **rest})

    events = [event({"role": "assistant", "content": ""}), *(event({"content": word}) for word in words)]
    events += event({"annotations": annotations}), event({}, "stop", **tail), "[DONE]"
    return plain.encode(), [f"data: {each}\n\n".encode() for each in events]


def _response(kind, pieces):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\nTransfer-Encoding: chunked\r\n\r\n" % kind
    return head + b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


async def _serve(pipe, plain, events):
    responses = _response(b"application/json", [plain]), _response(b"text/event-stream", events)

    async def handle(reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
                writer.write(responses[bool(re.search(rb'"stream": ?true', body))])
                await writer.drain()
        writer.close()

    server = await asyncio.start_server(handle, "127.0.0.1", 0, backlog=2048)
    pipe.send(server.sockets[0].getsockname()[1])
    await server.serve_forever()


def _run(*arguments):
    asyncio.run(_serve(*arguments))


@contextmanager
def serving(words=None, sources=SOURCES):
    """Yield the server's base URL."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(
        target=_run, args=(theirs, *replies(words or tokens(), sources)), daemon=True
    )
    process.start()
    try:
        yield f"http://127.0.0.1:{ours.recv()}/v1"
    finally:
        process.kill()
        process.join()
