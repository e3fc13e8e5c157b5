"""Running a runnable beside its caller, so that the events of its callbacks can be yielded."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any

from langchain_shannon.events.observer import Observer
from shannon_search import Event

_SECONDS_TO_STOP = 2
"""How long closing waits for the run's thread. A call that blocks for longer ends the run when it returns."""


def relay(run: Callable[[Observer], None]) -> Generator[Event]:
    """Yield the events of a run in another thread.

    A thread cannot be cancelled, so it waits in each callback until the next event is asked for. Closing
    then stops it right there, and not after a request that nobody will read.
    """
    items: SimpleQueue[Event | BaseException | None] = SimpleQueue()
    requests: SimpleQueue[None] = SimpleQueue()

    def send(event: Event) -> None:
        items.put(event)
        requests.get()

    def work() -> None:
        try:
            run(observer)
            items.put(None)
        except BaseException as error:
            items.put(error)

    observer = Observer(send)
    thread = threading.Thread(target=copy_context().run, args=(work,), name="cited_events", daemon=True)
    thread.start()
    try:
        while (item := items.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item
            requests.put(None)
    finally:
        observer.is_stopped = True
        requests.put(None)
        thread.join(_SECONDS_TO_STOP)


async def arelay(run: Callable[[Observer], Coroutine[Any, Any, None]]) -> AsyncGenerator[Event]:
    """Yield the events of a run in another task. Closing cancels it."""
    items: asyncio.Queue[Event | None] = asyncio.Queue()
    loop = asyncio.get_running_loop()
    observer = Observer(lambda event: loop.call_soon_threadsafe(items.put_nowait, event))
    task = asyncio.create_task(run(observer))
    task.add_done_callback(lambda _: items.put_nowait(None))
    try:
        while (item := await items.get()) is not None:
            yield item
        await task
    finally:
        observer.is_stopped = True  # for its sync parts, which run in threads
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
