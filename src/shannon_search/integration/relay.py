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
    """Takes a run's events to their reader. Any thread may use it, but only one at a time."""

    def __init__(self, put: Callable[[Event], object], wait: Callable[[], object] = lambda: None) -> None:
        self._put = put
        self._wait = wait
        self._unread = 0
        self.is_closed = False

    def send(self, events: list[Event]) -> None:
        """Pass on events, and raise once nobody reads them."""
        self.send_ahead(events)
        self.wait_for_reader()

    def send_ahead(self, events: list[Event]) -> None:
        """Like `send`, without waiting. To switch threads twice for each token is slow."""
        self.raise_if_closed()
        for event in events:
            self._put(event)
        self._unread += len(events)

    def wait_for_reader(self) -> None:
        """Let a sync reader catch up, and raise if it closes the stream instead."""
        while self._unread and not self.is_closed:
            self._wait()
            self._unread -= 1
        self.raise_if_closed()

    def raise_if_closed(self) -> None:
        """Stop the run, with an error that is no `Exception`, so that nothing retries or falls back."""
        if self.is_closed:
            raise asyncio.CancelledError


def relay_events(run: Callable[[Relay], None]) -> Generator[Event]:
    """Yield the events of a run in another thread.

    A thread cannot be cancelled, so it waits for the reader before it goes on. Closing then stops it right
    there, and not after a request that nobody will read.
    """
    items: SimpleQueue[Event | BaseException | None] = SimpleQueue()
    requests: SimpleQueue[None] = SimpleQueue()

    def work() -> None:
        try:
            run(relay)
            items.put(None)
        except BaseException as error:
            items.put(error)

    relay = Relay(items.put, wait=requests.get)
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
    loop, loop_thread = asyncio.get_running_loop(), threading.get_ident()

    def put(event: Event) -> None:
        # The thread-safe call wakes the loop through a socket, which is slow.
        schedule = loop.call_soon if threading.get_ident() == loop_thread else loop.call_soon_threadsafe
        schedule(items.put_nowait, event)

    relay = Relay(put)
    task = asyncio.create_task(run(relay))
    task.add_done_callback(lambda _: items.put_nowait(None))
    try:
        while (item := await items.get()) is not None:
            yield item
        await task
    finally:
        relay.is_closed = True  # for the run's sync parts, which are in threads
        task.cancel()
        # Starlette cancels a reader again at each `await`, which must not interrupt the run's cleanup.
        await asyncio.shield(asyncio.gather(task, return_exceptions=True))
