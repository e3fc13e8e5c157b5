"""The general chat call beneath `ShannonClient` and every adapter."""

import asyncio
import json
import math
from collections.abc import AsyncGenerator, Callable, Generator, Mapping, Sequence
from contextlib import aclosing, closing
from contextvars import ContextVar
from functools import partial
from typing import Any

from shannon_search.allowance.cache import cache_key
from shannon_search.allowance.flights import Flight
from shannon_search.allowance.no_sources import report_missing_sources
from shannon_search.allowance.outages import Access
from shannon_search.allowance.reuse import Reuse
from shannon_search.allowance.ticket import Budget, Ending, Ticket
from shannon_search.answer import Answer
from shannon_search.options import ConnectionOptions, reveal
from shannon_search.options.unknown_fields import warn_of_mistaken_fields
from shannon_search.transport.deadline import Deadline
from shannon_search.transport.exchange import Exchange
from shannon_search.transport.failures import out_of_time
from shannon_search.wire.parser import ENDPOINTS, Endpoint
from shannon_search.wire.reply import Delta, deltas_of
from shannon_search.wire.request import Json, request_body

_PER_CALL = ("timeout", "total_timeout", "on_no_sources")
_NOT_PER_CALL = frozenset(ConnectionOptions.model_fields.keys() - {"model"} | {"extra_headers", "messages"})

_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False).encode

_background_tasks: set["asyncio.Task[Answer]"] = set()

NEW_BUDGET: ContextVar[Callable[[], Budget] | None] = ContextVar("shannon_new_budget", default=None)
"""Inside an agent's tool call, makes the budget that counts a search against the run's limits."""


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
            options = options._connection_with(overrides)
        if misplaced := sorted(_NOT_PER_CALL & params.keys()):
            raise ValueError(
                f"{', '.join(misplaced)} cannot be set for one call; see the constructor's options."
            )
        warn_of_mistaken_fields(params)
        self._options = options
        self._new_budget = NEW_BUDGET.get()
        endpoint = ENDPOINTS[options.api]
        try:
            body = endpoint.translate(request_body(messages, params, stream=stream))
            content = _encode(body).encode()
            self._cache_key = None
            if options.cache_ttl and "web_search" in body:
                _, account, _ = options._account()
                self._cache_key = cache_key(account, endpoint.PATH, options.default_headers, body)
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError(f"A message or a parameter has a form that cannot be sent: {error!r}") from error
        except RecursionError:
            raise ValueError(
                "A message or a parameter is nested too deeply to be sent, or contains itself."
            ) from None
        api_key = reveal(options.api_key)
        self._exchange = Exchange(
            endpoint,
            f"{options.base_url}{endpoint.PATH}",
            _headers(endpoint, api_key, options.default_headers),
            content,
            api_key,
            stream=stream,
            searching="web_search" in body,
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
        deadline, ticket = self._begin(asyncio.current_task())
        if not (ticket and ticket.reuse):
            return self._conclude(await self._acollect_answer(deadline, ticket))
        # If this caller is cancelled while others wait for its search, the search goes on for them.
        task = asyncio.create_task(self._acollect_answer(deadline, ticket))
        _background_tasks.add(task)
        task.add_done_callback(_forget)
        try:
            return self._conclude(await asyncio.shield(task))
        finally:
            if not ticket.reuse.flight.followers:
                task.cancel()

    def stream(self) -> Generator[Delta | Answer]:
        """Yield the deltas and then the answer."""
        deadline, ticket = self._begin(None)
        outcome: Answer | Exception | None = None
        try:
            outcome = ticket.admit() if ticket else None
            if outcome is None:
                client = self._options.http_client or self._connections.client()
                with closing(self._exchange.run(client, deadline)) as deltas:
                    for delta in deltas:
                        if ticket and ticket.reuse:
                            ticket.reuse.flight.heartbeat()
                        yield delta
                outcome = self._exchange.answer
        except Exception as error:
            outcome = error
            raise
        finally:
            if ticket:
                ticket.settle(self._describe_ending(outcome))
        assert isinstance(outcome, Answer)
        if outcome.cached:
            yield from deltas_of(outcome)
        yield self._conclude(outcome)

    async def astream(self) -> AsyncGenerator[Delta | Answer]:
        """Yield the deltas and then the answer, asynchronously."""
        async with aclosing(self._arun(*self._begin(asyncio.current_task()))) as items:
            async for item in items:
                yield self._conclude(item) if type(item) is Answer else item

    async def _acollect_answer(self, deadline: Deadline, ticket: Ticket | None) -> Answer:
        *_, answer = [item async for item in self._arun(deadline, ticket)]
        assert isinstance(answer, Answer)
        return answer

    async def _arun(self, deadline: Deadline, ticket: Ticket | None) -> AsyncGenerator[Delta | Answer]:
        outcome: Answer | Exception | None = None
        try:
            outcome = await ticket.aadmit() if ticket else None
            if outcome is None:
                client = self._options.http_async_client or await self._connections.async_client()
                async with aclosing(self._exchange.arun(client, deadline)) as deltas:
                    async for delta in deltas:
                        if ticket and ticket.reuse:
                            ticket.reuse.flight.heartbeat()
                        yield delta
                outcome = self._exchange.answer
        except Exception as error:
            outcome = error
            raise
        finally:
            if ticket:
                await ticket.asettle(self._describe_ending(outcome))
        assert isinstance(outcome, Answer)
        if outcome.cached:
            for delta in deltas_of(outcome):
                yield delta
        yield outcome

    def _begin(self, task: "asyncio.Task[object] | None") -> tuple[Deadline, Ticket | None]:
        options = self._options
        seconds = options.total_timeout
        deadline = Deadline(seconds, partial(out_of_time, self._exchange.url, seconds))
        if not self._exchange.searching:
            return deadline, None
        store, account, user = options._account()
        access = Access(store)
        reuse = None
        if options.cache_ttl and (key := self._cache_key):
            # A caller with a longer timeout must not inherit a shorter one's failure.
            flight = Flight(f"{id(store)} {options.timeout} {key}", task)
            reuse = Reuse(access, key, options.cache_ttl, flight, 2 * (options.timeout or math.inf), deadline)
        budget = self._new_budget() if self._new_budget else None
        limits = options.max_searches_per_day, options.max_empty_searches, budget
        return deadline, Ticket(access, account, user, *limits, reuse, deadline)

    def _describe_ending(self, outcome: Answer | Exception | None) -> Ending:
        return Ending(outcome, self._exchange.may_have_searched, self._exchange.is_whole)

    def _conclude(self, answer: Answer) -> Answer:
        """Every kind of call passes its answer through here once. Warn or raise if it lacks sources."""
        if answer.search_status == "no_sources" or self._exchange.may_lack_sources:
            report_missing_sources(answer, self._options.on_no_sources)
        return answer


def _headers(endpoint: Endpoint, api_key: str, extra: dict[str, str] | None) -> dict[str, str]:
    headers = {
        "Accept": "application/json",
        "Content-Type": "application/json",
        "User-Agent": "shannon-search",
        **endpoint.headers(api_key),
    }
    if not extra:
        return headers
    replaced = {name.lower() for name in extra}
    return {name: text for name, text in headers.items() if name.lower() not in replaced} | extra


def _forget(task: "asyncio.Task[Answer]") -> None:
    _background_tasks.discard(task)
    if not task.cancelled():
        task.exception()  # the waiting callers get the error, but asyncio would log it as never retrieved
