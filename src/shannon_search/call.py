"""The general chat call beneath `ShannonClient` and every adapter."""

import asyncio
import json
import math
import time
from collections.abc import AsyncGenerator, Callable, Generator, Mapping, Sequence
from contextlib import aclosing, closing
from functools import partial
from typing import Any, TypeVar

from shannon_search.allowance.cache import cache_key
from shannon_search.allowance.flights import Flight
from shannon_search.allowance.misspelt_search import warn_of_misspelt_search
from shannon_search.allowance.no_sources import report_missing_sources
from shannon_search.allowance.ticket import Caching, Ticket
from shannon_search.answer import Answer
from shannon_search.options import ConnectionOptions, revealed
from shannon_search.transport.connections import Headers
from shannon_search.transport.exchange import Exchange
from shannon_search.wire.parser import ENDPOINTS
from shannon_search.wire.reply import Delta, deltas_of
from shannon_search.wire.request import Json, request_body

_PER_CALL = ("timeout", "total_timeout", "on_no_sources")
_NOT_PER_CALL = frozenset(ConnectionOptions.model_fields.keys() - {"model"} | {"extra_headers", "messages"})

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode

_T = TypeVar("_T")
_outliving_their_callers: set["asyncio.Task[Answer]"] = set()


class Call:
    """One request, checked when it is built. Run it once, by one of the four public methods."""

    def __init__(
        self,
        options: ConnectionOptions,
        messages: Sequence[Json],
        params: Mapping[str, Any],
        *,
        stream: bool,
        needs_finish: bool = True,
    ) -> None:
        params = {"model": options.model, **params}
        self._connections = options._connections
        if overrides := {name: params.pop(name) for name in _PER_CALL if name in params}:
            own = {name: getattr(options, name) for name in ConnectionOptions.model_fields}
            options = ConnectionOptions(**own | overrides)
        if misplaced := sorted(_NOT_PER_CALL & params.keys()):
            raise ValueError(
                f"{', '.join(misplaced)} cannot be set for one call; see the constructor's options."
            )
        warn_of_misspelt_search(params)
        self._options = options
        endpoint = ENDPOINTS[options.api]
        try:
            self._body = endpoint.translate(request_body(messages, params, stream=stream))
            content = _encode(self._body).encode()
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"A message or a parameter has a form that cannot be sent: {error!r}") from error
        self._exchange = Exchange(
            endpoint,
            f"{options.base_url}{endpoint.PATH}",
            content,
            revealed(options.api_key),
            stream=stream,
            searching="web_search" in self._body,
            needs_finish=needs_finish,
            timeout=options.timeout,
            max_retries=options.max_retries,
        )

    def answer(self) -> Answer:
        """Return the answer."""
        *_, answer = self.stream()
        assert isinstance(answer, Answer)
        return answer

    async def aanswer(self) -> Answer:
        """Return the answer, asynchronously."""
        ticket = self._ticket(asyncio.current_task())
        if not (ticket and ticket.caching):
            return self._reported(await self._alast(ticket))
        # If this caller is cancelled while others wait for its search, the search goes on for them.
        task = asyncio.create_task(self._alast(ticket))
        _outliving_their_callers.add(task)
        task.add_done_callback(_forget)
        try:
            return self._reported(await asyncio.shield(task))
        finally:
            if not ticket.caching.flight.followers:
                task.cancel()

    def stream(self) -> Generator[Delta | Answer]:
        """Yield the deltas and then the answer."""
        ticket = self._ticket(None)
        outcome: Answer | Exception | None = None
        try:
            while isinstance(step := ticket and ticket.admit(), float):
                time.sleep(step)
            if isinstance(step, Answer):
                outcome = step
            else:
                sdk = self._connections.sdk(*self._address(), self._options.http_client)
                with closing(self._exchange.run(sdk)) as deltas:
                    for delta in deltas:
                        if ticket:
                            ticket.show_life()
                        yield delta
                outcome = self._exchange.answer
        except Exception as error:
            outcome = error
            raise
        finally:
            if ticket:
                self._settle(ticket, outcome)
        assert isinstance(outcome, Answer)
        if outcome.cached:
            yield from deltas_of(outcome)
        yield self._reported(outcome)

    async def astream(self) -> AsyncGenerator[Delta | Answer]:
        """Yield the deltas and then the answer, asynchronously."""
        async with aclosing(self._aitems(self._ticket(asyncio.current_task()))) as items:
            async for item in items:
                yield self._reported(item) if type(item) is Answer else item

    async def _alast(self, ticket: Ticket | None) -> Answer:
        *_, answer = [item async for item in self._aitems(ticket)]
        assert isinstance(answer, Answer)
        return answer

    async def _aitems(self, ticket: Ticket | None) -> AsyncGenerator[Delta | Answer]:
        outcome: Answer | Exception | None = None
        try:
            while isinstance(step := await _off_the_loop(ticket, ticket.admit) if ticket else None, float):  # noqa: ASYNC110
                await asyncio.sleep(step)
            if isinstance(step, Answer):
                outcome = step
            else:
                sdk = await self._connections.async_sdk(*self._address(), self._options.http_async_client)
                async with aclosing(self._exchange.arun(sdk)) as deltas:
                    async for delta in deltas:
                        if ticket:
                            ticket.show_life()
                        yield delta
                outcome = self._exchange.answer
        except Exception as error:
            outcome = error
            raise
        finally:
            if ticket:
                await _off_the_loop(ticket, partial(self._settle, ticket, outcome))
        assert isinstance(outcome, Answer)
        if outcome.cached:
            for delta in deltas_of(outcome):
                yield delta
        yield outcome

    def _address(self) -> tuple[str, Headers]:
        headers = {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": "shannon-search",
            **self._exchange.endpoint.headers(self._exchange.api_key),
        }
        if extra := self._options.default_headers:
            replaced = {name.lower() for name in extra}
            headers = {name: text for name, text in headers.items() if name.lower() not in replaced} | extra
        return str(self._options.base_url), tuple(headers.items())

    def _ticket(self, task: "asyncio.Task[object] | None") -> Ticket | None:
        if not self._exchange.searching:
            return None
        options = self._options
        store, account = options._account()
        caching = None
        if options.cache_ttl:
            key = cache_key(account, self._exchange.endpoint.PATH, options.default_headers, self._body)
            # A caller with a longer timeout must not inherit a shorter one's failure.
            flight = Flight(f"{id(store)} {options.timeout} {key}", task)
            caching = Caching(key, options.cache_ttl, flight, patience=2 * (options.timeout or math.inf))
        return Ticket(store, account, options.max_searches_per_day, caching)

    def _settle(self, ticket: Ticket, outcome: Answer | Exception | None) -> None:
        ticket.settle(outcome, spent=self._exchange.may_have_searched, whole=self._exchange.is_whole)

    def _reported(self, answer: Answer) -> Answer:
        if answer.search_status == "no_sources" or self._exchange.may_lack_sources:
            report_missing_sources(answer, self._options.on_no_sources)
        return answer


async def _off_the_loop(ticket: Ticket, step: Callable[[], _T]) -> _T:
    """Run one of the ticket's steps to its end, even if the caller is cancelled."""
    if not ticket.store.blocks:
        return step()
    return await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, step))


def _forget(task: "asyncio.Task[Answer]") -> None:
    _outliving_their_callers.discard(task)
    if not task.cancelled():
        task.exception()  # its followers have it; asyncio would log it as never retrieved
