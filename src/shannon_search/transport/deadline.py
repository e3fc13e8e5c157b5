"""One time limit for a whole call. The HTTP client and the stores only have a timeout for each step."""

import asyncio
import contextvars
import math
import threading
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from concurrent.futures import Future
from contextlib import aclosing, closing
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

_T = TypeVar("_T")


class Deadline:
    """Starts when it is made. Without `seconds` it never ends, and every step runs as it is.

    Nothing can interrupt a blocking step, so it runs in another thread, and the caller stops waiting for it.
    """

    def __init__(self, seconds: float | None, error: Callable[[], Exception] = TimeoutError) -> None:
        self.seconds = seconds or math.inf
        self.has_expired = False
        self._error = error
        self._at = time.monotonic() + self.seconds

    @property
    def left(self) -> float:
        """Seconds until the deadline."""
        return max(self._at - time.monotonic(), 0)

    def expire(self) -> Exception:
        """Mark the deadline as expired, and return the error to raise."""
        self.has_expired = True
        return self._error()

    def check(self) -> None:
        """Raise if the time is up."""
        if not self.left:
            raise self.expire()

    def result_of(self, step: Callable[[], _T]) -> _T:
        """Run a blocking step. One that is begun runs to its end, even if the time is up before."""
        if self.seconds == math.inf:
            return step()
        self.check()
        with closing(_Worker()) as worker:
            return self._result(worker.submit(step))

    async def await_result_of(self, step: Awaitable[_T]) -> _T:
        """Await a step, and cancel it when the time is up."""
        if self.seconds == math.inf:
            return await step
        try:
            async with asyncio.timeout(self.left) as limit:
                return await step
        except TimeoutError:
            if not limit.expired():
                raise
        raise self.expire()

    def limit_chunks(self, chunks: Generator[bytes]) -> Generator[bytes]:
        """Pass on `chunks` until the time is up."""
        return chunks if self.seconds == math.inf else self._read_in_thread(chunks)

    def alimit_chunks(self, chunks: AsyncGenerator[bytes]) -> AsyncGenerator[bytes]:
        """Like `limit_chunks`, asynchronously."""
        return chunks if self.seconds == math.inf else self._read_with_timeout(chunks)

    def _read_in_thread(self, chunks: Generator[bytes]) -> Generator[bytes]:
        self.check()
        with closing(_Worker()) as worker:
            while True:
                reading = worker.submit(partial(next, chunks, None))
                try:
                    if (chunk := self._result(reading)) is None:
                        return
                    yield chunk
                    self.check()
                except BaseException:
                    reading.add_done_callback(lambda _: chunks.close())  # at once, unless it is blocked
                    raise

    async def _read_with_timeout(self, chunks: AsyncGenerator[bytes]) -> AsyncGenerator[bytes]:
        async with aclosing(chunks):
            self.check()
            while (chunk := await self.await_result_of(anext(chunks, None))) is not None:
                yield chunk
                self.check()

    def _result(self, future: Future[_T]) -> _T:
        try:
            return future.result(min(self.left, threading.TIMEOUT_MAX))
        except TimeoutError:
            pass
        if not future.done():
            raise self.expire()
        return future.result()


class _Worker:
    """Runs steps in the caller's context. Unlike an executor's thread, it never holds up Python's exit."""

    def __init__(self) -> None:
        self._steps: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        run = contextvars.copy_context().run
        threading.Thread(target=run, args=(self._work,), name="shannon-search-step", daemon=True).start()

    def submit(self, step: Callable[[], _T]) -> Future[_T]:
        future: Future[_T] = Future()
        self._steps.put((step, future))
        return future

    def close(self) -> None:
        self._steps.put(None)

    def _work(self) -> None:
        for step, future in iter(self._steps.get, None):
            try:
                future.set_result(step())
            except BaseException as error:
                future.set_exception(error)
