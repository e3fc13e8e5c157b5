"""Answering a request without a search of its own: from the cache, or from an equal one under way."""

import logging
import time
from dataclasses import dataclass, field

from shannon_search.allowance.cache import answer_in, as_cached, entry_for
from shannon_search.allowance.flights import Flight
from shannon_search.allowance.leases import Lease
from shannon_search.allowance.outages import Access
from shannon_search.allowance.stores.protocol import MAX_CACHE_BYTES
from shannon_search.answer import Answer
from shannon_search.transport.deadline import Deadline

logger = logging.getLogger(__name__)


@dataclass
class Reuse:
    """How one request is cached, and its place among the equal ones."""

    access: Access
    key: str
    ttl: float
    flight: Flight
    max_wait: float
    """Seconds to wait for another caller's search that makes no progress."""
    deadline: Deadline
    _began: float = field(default_factory=time.monotonic)
    _has_waited: bool = False
    _leader: Flight | None = None
    _lease: Lease | None = None

    def find_answer(self) -> Answer | float | None:
        """Return an answer that costs nothing, or seconds to wait before looking again, or None to search."""
        found = self._look_in_process()
        if self._leader is self.flight:
            found = self._look_in_store()
        if isinstance(found, Answer):
            return as_cached(found)
        if not found:
            return None
        self._has_waited = True
        return min(max((time.monotonic() - self._began) / 10, 0.005), 0.1)

    def _look_in_process(self) -> Answer | bool:
        """Return another caller's answer, or whether to wait for one."""
        if (leader := self._leader) and leader is not self.flight:
            if time.monotonic() - leader.active_at > self.max_wait:
                leader.finish(None)  # such as a stream that nobody reads; one follower takes over
            if isinstance(leader.outcome, Answer):
                return leader.outcome
            if leader.outcome and self.deadline.seconds <= leader.timed_out_after:
                raise leader.outcome
            if leader.is_finished:
                self._leader = None
        self._leader = self._leader or self.flight.leader()
        if self._leader is self.flight:
            return False
        self._leader.followers.add(self.flight)
        return not self.flight.would_block(self._leader)

    def _look_in_store(self) -> Answer | bool:
        """Return a cached answer, or whether to wait for another worker's."""
        self.flight.heartbeat()
        return self.access.run_or_log(self._get_or_lease, "searching without the cache") or False

    def _get_or_lease(self) -> Answer | bool:
        if answer := self._get_cached():
            return answer
        if self._has_waited and self.deadline.left < self.deadline.seconds / 4:
            return True  # a second search, begun so late, would be paid for and cut off
        if not self.access.store.blocks:
            return False  # no other process shares the store
        if not (lease := Lease(self.access.store, self.key, self.flight)).take():
            return time.monotonic() - self._began < self.max_wait and not lease.would_block()
        self._lease = lease
        return self._get_cached() or False  # another worker may have finished since the first look

    def _get_cached(self) -> Answer | None:
        return answer_in(self.access.store.get(self.key), self.ttl)

    def keep(self, answer: Answer) -> None:
        """Put a paid answer in the cache."""
        if len(entry := entry_for(answer)) > MAX_CACHE_BYTES:
            logger.warning("The answer is not cached: it is past the limit of %d MiB.", MAX_CACHE_BYTES >> 20)
        else:
            store = self.access.store
            self.access.run_or_log(lambda: store.put(self.key, entry, self.ttl), "the answer is not cached")

    def end(self, outcome: Answer | Exception | None) -> None:
        """Give `outcome` to those who wait. With None, one of them searches for itself."""
        if self._lease:
            self.access.run_or_log(self._lease.release, "other workers may wait until the lease runs out")
            self._lease.end()
        if self._leader:
            self._leader.followers.discard(self.flight)
        if self.deadline.has_expired:
            self.flight.timed_out_after = self.deadline.seconds
        self.flight.finish(outcome)
