"""One searching request's dealings with the cache and the cap, before and after it is sent."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from shannon_search.allowance.cache import answer_in, as_cached, entry_for
from shannon_search.allowance.flights import Flight
from shannon_search.allowance.stores import Store, counter_for_today
from shannon_search.answer import Answer
from shannon_search.errors import SearchLimitError, ShannonError

logger = logging.getLogger(__name__)


@dataclass
class Caching:
    """How a request is cached, and its place among the equal ones under way."""

    key: str
    ttl: float
    flight: Flight
    patience: float
    """Seconds to wait for a search that shows no sign of life."""


@dataclass
class Ticket:
    """Call `admit` until it no longer says to wait, and then always `settle`.

    Neither method waits, so threads, event loops and processes all share this one logic.
    """

    store: Store
    account: str
    limit: int | None
    caching: Caching | None
    _began: float = field(default_factory=time.monotonic)
    _leader: Flight | None = None
    _end_lease: Callable[[], None] | None = None
    _reserved: str | None = None
    _store_failed: bool = False
    _settled: bool = False
    # A cancelled task settles while a worker thread may still be inside `admit`.
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def admit(self) -> Answer | float | None:
        """Return an answer that costs nothing, or seconds to wait before asking again, or None to send."""
        with self._lock:
            if self._settled:
                return None
            if self.caching:
                waited = time.monotonic() - self._began
                answer, under_way = self._look_around(self.caching)
                if answer:
                    return as_cached(answer)
                if under_way:
                    return min(max(waited / 10, 0.005), 0.1)
            self._reserve()
            return None

    def _look_around(self, caching: Caching) -> tuple[Answer | None, bool]:
        """Return an answer to reuse, and whether someone else is searching for one."""
        now = time.monotonic()
        follows = self._leader is not caching.flight
        if self._leader and follows and now - self._leader.active_at > caching.patience:
            self._leader.land(None)  # such as a stream that nobody reads; one follower takes over
        if self._leader and follows and self._leader.landed:
            if isinstance(self._leader.outcome, Exception):
                raise self._leader.outcome
            if self._leader.outcome:
                return self._leader.outcome, False
            self._leader = None
        self._leader = self._leader or caching.flight.leader()
        if self._leader is not caching.flight:
            self._leader.followers.add(caching.flight)
            return None, not caching.flight.would_block(self._leader)
        caching.flight.active_at = now
        with self._optional("searching without the cache"):
            if answer := answer_in(self.store.get(caching.key), caching.ttl):
                return answer, False
            self._end_lease = self.store.lease(caching.key)
            if not self._end_lease:
                return None, now - self._began < caching.patience
            # Another process may have finished between the look-up and the lease.
            return answer_in(self.store.get(caching.key), caching.ttl), False
        return None, False

    def _reserve(self) -> None:
        counter = counter_for_today(self.account)
        if self.limit is None:
            if not self._store_failed:
                with self._optional("this search is not counted"):
                    self.store.reserve(counter, None)
                    self._reserved = counter
            return
        try:
            granted = self.store.reserve(counter, self.limit)
        except ShannonError as error:
            raise ShannonError(
                f"max_searches_per_day cannot be checked, so nothing was sent. {error}"
            ) from error
        if not granted:
            resets_at = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(
                days=1
            )
            raise SearchLimitError(
                f"The limit of {self.limit} searches a day (max_searches_per_day) is reached. "
                f"It resets at 00:00 UTC on {resets_at.date()}.",
                resets_at,
            )
        self._reserved = counter

    def show_life(self) -> None:
        """Keep those who wait for this search from giving up on it."""
        if self.caching:
            self.caching.flight.active_at = time.monotonic()

    def settle(self, outcome: Answer | Exception | None, *, spent: bool, whole: bool) -> None:
        """Record how the request ended. A failure of the store never costs the caller an answer.

        Args:
            outcome: The answer, the failure, or None if the caller gave up.
            spent: Whether a search may have been used.
            whole: Whether an answer is known to have all its sources.
        """
        with self._lock:
            self._settled = True
            if self._reserved and not spent:
                with self._optional("an unused search stays counted"):
                    self.store.give_back(self._reserved)
            if not (caching := self.caching):
                return
            try:
                if isinstance(outcome, Answer) and outcome.sources and whole and not outcome.cached:
                    with self._optional("the answer is not cached"):
                        self.store.put(caching.key, entry_for(outcome), caching.ttl)
                if self._end_lease:
                    with self._optional("other workers wait until the lease runs out"):
                        self._end_lease()
            finally:
                if self._leader:
                    self._leader.followers.discard(caching.flight)
                # The others have caps of their own, and must each be told of sources that may be missing.
                private = (
                    not whole
                    if isinstance(outcome, Answer)
                    else not self._reserved and self.limit is not None
                )
                caching.flight.land(None if private else outcome)

    @contextmanager
    def _optional(self, consequence: str) -> Iterator[None]:
        try:
            yield
        except ShannonError as error:
            self._store_failed = True
            logger.warning("%s; %s.", error, consequence)
