"""The store of one process."""

import time
from collections import Counter
from datetime import UTC, datetime

from cachetools import TLRUCache

from shannon_search.allowance.stores.names import end_of_day
from shannon_search.allowance.stores.protocol import MAX_CACHE_BYTES, PROBE_SECONDS, Cap, Holder, User
from shannon_search.forks import ProcessLock


class MemoryStore:
    """A `Store` in memory. The least recently used answers make room for new ones."""

    blocks = False

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()  # one small entry for each account and day
        self._users: dict[datetime, dict[str, Counter[str]]] = {}  # by the day's end, counter and user
        self._empty_runs: dict[str, tuple[int, float]] = {}
        self._entries: TLRUCache[str, tuple[bytes, float]] = TLRUCache(
            MAX_CACHE_BYTES, lambda _, kept, now: now + kept[1], time.monotonic, lambda kept: len(kept[0])
        )
        self._lock = ProcessLock()

    def count(self, counter: str, user: User | None) -> int:
        """Return the counter's value, or the user's share of it."""
        with self._lock:
            return self._shares_of(counter)[user.id] if user else self._counts[counter]

    def reserve(self, counter: str, limit: int | None, user: User | None) -> Cap | None:
        """Add one to the counter and to the user's share of it, or else return the cap that is reached."""
        with self._lock:
            now = datetime.now(UTC)
            self._users = {end: day for end, day in list(self._users.items()) if end > now}
            if user and user.limit is not None and self.count(counter, user) >= user.limit:
                return "user"
            if limit is not None and self._counts[counter] >= limit:
                return "account"
            self._add(1, counter, user)
            return None

    def give_back(self, counter: str, user: User | None) -> None:
        """Undo one `reserve`."""
        with self._lock:
            self._add(-1, counter, user)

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

    def _add(self, searches: int, counter: str, user: User | None) -> None:
        self._counts[counter] = max(self._counts[counter] + searches, 0)
        if user:
            shares = self._shares_of(counter)
            shares[user.id] = max(shares[user.id] + searches, 0)

    def _shares_of(self, counter: str) -> Counter[str]:
        return self._users.setdefault(end_of_day(counter), {}).setdefault(counter, Counter())
