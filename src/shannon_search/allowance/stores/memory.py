"""The store of one process."""

import time
from collections import Counter

from cachetools import TLRUCache

from shannon_search.allowance.stores.protocol import MAX_CACHE_BYTES, PROBE_SECONDS, Holder
from shannon_search.forks import ProcessLock


class MemoryStore:
    """A `Store` in memory. The least recently used answers make room for new ones."""

    blocks = False

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()  # one small entry for each account and day
        self._empty_runs: dict[str, tuple[int, float]] = {}
        self._entries: TLRUCache[str, tuple[bytes, float]] = TLRUCache(
            MAX_CACHE_BYTES, lambda _, kept, now: now + kept[1], time.monotonic, lambda kept: len(kept[0])
        )
        self._lock = ProcessLock()

    def count(self, counter: str) -> int:
        """Return the counter's value."""
        return self._counts[counter]

    def reserve(self, counter: str, limit: int | None) -> bool:
        """Add one to the counter, unless it has reached `limit`."""
        with self._lock:
            if limit is not None and self._counts[counter] >= limit:
                return False
            self._counts[counter] += 1
            return True

    def give_back(self, counter: str) -> None:
        """Undo one `reserve`."""
        with self._lock:
            self._counts[counter] = max(self._counts[counter] - 1, 0)

    def note_search(self, counter: str, *, found: bool) -> None:
        """End the run of empty searches, or add one to it."""
        with self._lock:
            length, _ = self._empty_runs.pop(counter, (0, 0))
            if not found:
                self._empty_runs[counter] = length + 1, time.time()

    def may_search(self, counter: str, max_empty: int) -> bool:
        """Whether the run is shorter than `max_empty`, or else this caller gets the probe."""
        with self._lock:
            length, tried_at = self._empty_runs.get(counter, (0, 0))
            if length < max_empty:
                return True
            if is_due := time.time() - tried_at >= PROBE_SECONDS:
                self._empty_runs[counter] = length, time.time()
            return is_due

    def get(self, key: str) -> bytes | None:
        """Return a cache entry."""
        with self._lock:
            kept = self._entries.get(key)
        return kept[0] if kept else None

    def put(self, key: str, entry: bytes, ttl: float) -> None:
        """Keep a cache entry for `ttl` seconds."""
        with self._lock:
            self._entries[key] = entry, ttl

    def hold(self, key: str, holder: Holder) -> bool:
        """Succeed: no other process shares this store."""
        return True

    def release(self, key: str, holder: Holder) -> None:
        """Do nothing, since `hold` kept nothing."""
