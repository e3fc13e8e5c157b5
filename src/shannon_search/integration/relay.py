"""Running a framework's work beside its caller, so that the events of its callbacks can be yielded."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any

from shannon_search.events import Event

_SECONDS_TO_STOP = 2
"""How long closing waits for the run's thread. A call that blocks for longer ends the run when it returns."""


class Relay:
    """Takes a run's events, from any thread, to their reader."""

    def __init__(self, put: Callable[[Event], object]) -> None:
        self._put = put
        self.is_closed = False

    def send(self, events: list[Event]) -> None:
        """Pass on events, and raise once nobody reads them."""
        self.raise_if_closed()
        for event in events:
            self._put(event)
            self.raise_if_closed()

    def raise_if_closed(self) -> None:
        """Stop the run, with an error that is no `Exception`, so that nothing retries or falls back."""
        if self.is_closed:
            raise asyncio.CancelledError


def relay_events(run: Callable[[Relay], None]) -> Generator[Event]:
    """Yield the events of a run in another thread.

    A thread cannot be cancelled, so it waits after each event until the next is asked for. Closing then
    stops it right there, and not after a request that nobody will read.
    """
    items: SimpleQueue[Event | BaseException | None] = SimpleQueue()
    requests: SimpleQueue[None] = SimpleQueue()

    def put(event: Event) -> None:
        items.put(event)
        requests.get()

    def work() -> None:
        try:
            run(relay)
            items.put(None)
        except BaseException as error:
            items.put(error)

    relay = Relay(put)
    thread = threading.Thread(target=copy_context().run, args=(work,), name="cited_events", daemon=True)
    thread.start()
    try:
        while (item := items.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item
            requests.put(None)
    finally:
        relay.is_closed = True
        requests.put(None)
        thread.join(_SECONDS_TO_STOP)


async def arelay_events(run: Callable[[Relay], Coroutine[Any, Any, None]]) -> AsyncGenerator[Event]:
    """Yield the events of a run in another task. Closing cancels it."""
    items: asyncio.Queue[Event | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()
    relay = Relay(lambda event: loop.call_soon_threadsafe(items.put_nowait, event))
    task = asyncio.create_task(run(relay))
    task.add_done_callback(lambda _: items.put_nowait(None))
    try:
        while (item := await items.get()) is not None:
            yield item
        await task
    finally:
        relay.is_closed = True  # for the run's sync parts, which are in threads
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
