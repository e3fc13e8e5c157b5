"""The store that processes and machines share."""

import logging
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

import redis
from redis.backoff import NoBackoff
from redis.lock import Lock
from redis.retry import Retry

from shannon_search.errors import ShannonError

logger = logging.getLogger(__name__)

SOCKET_SECONDS = 2.0
COUNTER_SECONDS = 2 * 86400
"""A day's count outlives the day, since a search that began before midnight may be given back after it."""
LEASE_SECONDS = 6.0
"""A live worker keeps renewing its lease, so this is the longest that a dead one holds up the others."""

_COUNTER = "shannon-search:searches:"
_ANSWER = "shannon-search:answer:"
_LEASE = "shannon-search:searching:"

_RESERVE = """
local limit = tonumber(ARGV[1])
if limit >= 0 and tonumber(redis.call('GET', KEYS[1]) or 0) >= limit then return 0 end
redis.call('INCR', KEYS[1])
redis.call('EXPIRE', KEYS[1], ARGV[2])
return 1
"""
_GIVE_BACK = "if tonumber(redis.call('GET', KEYS[1]) or 0) > 0 then redis.call('DECR', KEYS[1]) end"


@contextmanager
def _reaching_redis() -> Iterator[None]:
    try:
        yield
    except redis.RedisError as error:
        raise ShannonError(f"The Redis server at store_url failed: {error}") from error


class RedisStore:
    """A `Store` on Redis."""

    blocks = True

    def __init__(self, url: str) -> None:
        self._redis = redis.Redis.from_url(
            url,
            socket_timeout=SOCKET_SECONDS,
            socket_connect_timeout=SOCKET_SECONDS,
            # A reservation whose reply was lost must not be made twice.
            retry=Retry(NoBackoff(), 0),
            max_connections=2**16,
        )
        try:
            self._redis.connection_pool.make_connection()  # it checks the URL's options, and does not connect
        except TypeError as error:
            raise ValueError(f"store_url has an unknown option: {error}") from None
        self._reserve = self._redis.register_script(_RESERVE)
        self._give_back = self._redis.register_script(_GIVE_BACK)

    @_reaching_redis()
    def count(self, counter: str) -> int:
        """Return the counter's value."""
        return int(cast("bytes | None", self._redis.get(_COUNTER + counter)) or 0)

    @_reaching_redis()
    def reserve(self, counter: str, limit: int | None) -> bool:
        """Add one to the counter, unless it has reached `limit`."""
        return bool(self._reserve([_COUNTER + counter], [-1 if limit is None else limit, COUNTER_SECONDS]))

    @_reaching_redis()
    def give_back(self, counter: str) -> None:
        """Undo one `reserve`."""
        self._give_back([_COUNTER + counter])

    @_reaching_redis()
    def get(self, key: str) -> bytes | None:
        """Return a cache entry."""
        # Unlike GET, MGET takes a value of another type for a miss.
        return cast("list[bytes | None]", self._redis.mget([_ANSWER + key]))[0]

    @_reaching_redis()
    def put(self, key: str, entry: bytes, ttl: float) -> None:
        """Keep a cache entry for `ttl` seconds."""
        self._redis.set(_ANSWER + key, entry, px=math.ceil(ttl * 1000))

    @_reaching_redis()
    def lease(self, key: str) -> Callable[[], None] | None:
        """Become the one process that searches for `key`. Return the call that ends this, or None."""
        lock = self._redis.lock(_LEASE + key, timeout=LEASE_SECONDS, thread_local=False)
        if not lock.acquire(blocking=False):
            return None
        ended = threading.Event()
        threading.Thread(target=_renew, args=(lock, ended), name="shannon-search-lease", daemon=True).start()

        def end() -> None:
            ended.set()
            with _reaching_redis():
                lock.release()

        return end


def _renew(lock: Lock, ended: threading.Event) -> None:
    while not ended.wait(LEASE_SECONDS / 3):
        try:
            lock.reacquire()
        except redis.RedisError as error:
            logger.debug("Could not renew a lease, so another worker may search too: %s", error)
