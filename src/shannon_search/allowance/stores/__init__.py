"""Where counts and cached answers are kept."""

import hashlib
import os
import threading
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Protocol

from cachetools import TLRUCache

from shannon_search.extras import needs_extra

MAX_CACHE_BYTES = 32 * 2**20


class Store(Protocol):
    """Each method is atomic, and raises `ShannonError` if the store cannot be reached."""

    blocks: bool
    """Whether the methods do I/O, and so must stay off an event loop."""

    def count(self, counter: str) -> int:
        """Return the counter's value."""

    def reserve(self, counter: str, limit: int | None) -> bool:
        """Add one to the counter, unless it has reached `limit`."""

    def give_back(self, counter: str) -> None:
        """Undo one `reserve`."""

    def get(self, key: str) -> bytes | None:
        """Return a cache entry."""

    def put(self, key: str, entry: bytes, ttl: float) -> None:
        """Keep a cache entry for `ttl` seconds."""

    def lease(self, key: str) -> Callable[[], None] | None:
        """Become the one process that searches for `key`. Return the call that ends this, or None."""


class MemoryStore:
    """The store of one process."""

    blocks = False

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()  # one small entry for each account and day
        self._entries: TLRUCache[str, tuple[bytes, float]] = TLRUCache(
            MAX_CACHE_BYTES, lambda _, kept, now: now + kept[1], time.monotonic, lambda kept: len(kept[0])
        )
        self._new_lock()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._new_lock)

    def _new_lock(self) -> None:
        self._lock = threading.Lock()

    def count(self, counter: str) -> int:
        """Return the counter's value."""
        with self._lock:
            return self._counts[counter]

    def reserve(self, counter: str, limit: int | None) -> bool:
        """Add one to the counter, unless it has reached `limit`."""
        with self._lock:
            count = self._counts[counter]
            if limit is not None and count >= limit:
                return False
            self._counts[counter] = count + 1
            return True

    def give_back(self, counter: str) -> None:
        """Undo one `reserve`."""
        with self._lock:
            self._counts[counter] = max(self._counts[counter] - 1, 0)

    def get(self, key: str) -> bytes | None:
        """Return a cache entry."""
        with self._lock:
            kept = self._entries.get(key)
        return kept[0] if kept else None

    def put(self, key: str, entry: bytes, ttl: float) -> None:
        """Keep a cache entry, dropping the least recently used ones to make room."""
        if len(entry) <= MAX_CACHE_BYTES:
            with self._lock:
                self._entries[key] = entry, ttl

    def lease(self, key: str) -> Callable[[], None]:
        """Succeed at once: no other process shares this store."""
        return lambda: None


_IN_PROCESS = MemoryStore()


@cache
def store_at(url: str) -> Store:
    """Return the store for a `store_url`, without connecting to it."""
    if not url:
        return _IN_PROCESS
    if not url.startswith(("redis://", "rediss://", "unix://")):
        raise ValueError("store_url must begin with redis://, rediss:// or unix://.")
    with needs_extra("redis"):
        from shannon_search.allowance.stores.redis import RedisStore
    return RedisStore(url)


def account_id(api_key: str, base_url: str) -> str:
    """Name an account without giving its key away."""
    return hashlib.sha256(f"{base_url}\n{api_key}".encode()).hexdigest()


def counter_for_today(account: str) -> str:
    """Name the account's counter for the current day in UTC."""
    return f"{account}:{datetime.now(UTC).date()}"
