"""Sends a message's chunks as server-sent events."""

import json
from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Iterator, Mapping
from types import MappingProxyType

from shannon_search.events import Event
from shannon_search.frontends.ai_sdk.chunks import Chunk, MessageWriter
from shannon_search.frontends.failures import report_failure

HEADERS: Mapping[str, str] = MappingProxyType(
    {
        "content-type": "text/event-stream",
        "cache-control": "no-cache",
        "x-vercel-ai-ui-message-stream": "v1",
        "x-accel-buffering": "no",  # or nginx would hold the stream back
    }
)
"""The headers of the response."""

_DONE = "data: [DONE]\n\n"


def encode(events: Iterable[Event], *, citations: bool = True) -> Generator[str, None, None]:
    """Yield the body of the response, piece by piece. Closing it closes `events`.

    An error of the run is not raised. It ends the stream with an `error` part that says what the user can
    do, and is logged with its type, status and traceback. Neither holds its message, which can quote the
    prompt.

    Args:
        events: The events of one answer, as from `ShannonClient.search_events` or `cited_events`.
        citations: Whether `text-end` carries the citations. The first releases of `ai` 5 and 6 refuse
            that field. The `data-citation` parts are sent either way.
    """
    message, stream = MessageWriter(citations), iter(events)
    try:
        yield from _serialize(message.start())
        for event in stream:
            yield from _serialize(message.write(event))
    except Exception as error:
        yield from _serialize(message.fail(report_failure(error)))
    else:
        yield from _serialize(message.finish())
    finally:
        if hasattr(stream, "close"):
            stream.close()
    yield _DONE


async def aencode(events: AsyncIterable[Event], *, citations: bool = True) -> AsyncGenerator[str, None]:
    """Like `encode`, asynchronously."""
    message, stream = MessageWriter(citations), aiter(events)
    try:
        for piece in _serialize(message.start()):
            yield piece
        async for event in stream:
            for piece in _serialize(message.write(event)):
                yield piece
    except Exception as error:
        for piece in _serialize(message.fail(report_failure(error))):
            yield piece
    else:
        for piece in _serialize(message.finish()):
            yield piece
    finally:
        if hasattr(stream, "aclose"):
            await stream.aclose()
    yield _DONE


def _serialize(chunks: Iterable[Chunk]) -> Iterator[str]:
    # In ASCII, a lone surrogate can be sent too, and JavaScript joins a pair that two deltas split.
    return (f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
