"""The store that processes and machines share."""

import math
import time

from shannon_search.allowance.stores.protocol import (
    COUNTER_SECONDS,
    LEASE_SECONDS,
    PROBE_SECONDS,
    Holder,
    StoreUnreachableError,
)
from shannon_search.allowance.stores.redis_server import RedisServer

_COUNTER = "shannon-search:searches:"
_EMPTY_RUN = "shannon-search:empty:"
_ANSWER = "shannon-search:answer:"
_LEASE = "shannon-search:searching:"

# Each step is a script on one key, so that it is atomic and runs on one node of a cluster.
_GET = "return redis.call('MGET', KEYS[1])[1]"  # unlike GET, MGET takes a value of another type for a miss
_SET = "redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])"
_DELETE = "redis.call('DEL', KEYS[1])"
_CLOCK = "local time = redis.call('TIME') local now = time[1] * 1000 + math.floor(time[2] / 1000)"
_RESERVE = f"""
local limit = tonumber(ARGV[1])
if limit >= 0 and tonumber(redis.call('GET', KEYS[1]) or 0) >= limit then return 0 end
redis.call('INCR', KEYS[1])
redis.call('EXPIRE', KEYS[1], {COUNTER_SECONDS})
return 1
"""
_GIVE_BACK = "if tonumber(redis.call('GET', KEYS[1]) or 0) > 0 then redis.call('DECR', KEYS[1]) end"
_LENGTHEN_RUN = f"""
redis.call('HINCRBY', KEYS[1], 'length', 1)
redis.call('HSET', KEYS[1], 'tried_at', ARGV[1])
redis.call('EXPIRE', KEYS[1], {COUNTER_SECONDS})
"""
_MAY_SEARCH = f"""
local run = redis.call('HMGET', KEYS[1], 'length', 'tried_at')
if tonumber(run[1] or 0) < tonumber(ARGV[1]) then return 1 end
if ARGV[2] - run[2] < {PROBE_SECONDS} then return 0 end
redis.call('HSET', KEYS[1], 'tried_at', ARGV[2])
return 1
"""
_HOLD = f"""
local holder = redis.call('GET', KEYS[1])
if holder and holder:sub(1, #ARGV[1]) ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1] .. ARGV[2], 'PX', {int(LEASE_SECONDS * 1000)})
return 1
"""
_RELEASE = "if redis.call('GET', KEYS[1]) == ARGV[1] .. ARGV[2] then redis.call('DEL', KEYS[1]) end"


class RedisStore:
    """A `Store` on a Redis server or cluster."""

    blocks = True

    def __init__(self, url: str) -> None:
        self._server = RedisServer(url)

    def count(self, counter: str) -> int:
        """Return the counter's value."""
        return int(self._server.run(_GET, _COUNTER + counter) or 0)

    def reserve(self, counter: str, limit: int | None) -> bool:
        """Add one to the counter, unless it has reached `limit`."""
        return self._run_with_deadline(_RESERVE, _COUNTER + counter, -1 if limit is None else limit)

    def give_back(self, counter: str) -> None:
        """Undo one `reserve`."""
        self._server.run(_GIVE_BACK, _COUNTER + counter)

    def note_search(self, counter: str, *, found: bool) -> None:
        """End the run of empty searches, or add one to it."""
        self._server.run(_DELETE if found else _LENGTHEN_RUN, _EMPTY_RUN + counter, time.time())

    def may_search(self, counter: str, max_empty: int) -> bool:
        """Whether the run is shorter than `max_empty`, or else this caller gets the probe."""
        return bool(self._server.run(_MAY_SEARCH, _EMPTY_RUN + counter, max_empty, time.time()))

    def get(self, key: str) -> bytes | None:
        """Return a cache entry."""
        entry: bytes | None = self._server.run(_GET, _ANSWER + key)
        return entry

    def put(self, key: str, entry: bytes, ttl: float) -> None:
        """Keep a cache entry for `ttl` seconds."""
        self._server.run(_SET, _ANSWER + key, entry, math.ceil(ttl * 1000))

    def hold(self, key: str, holder: Holder) -> bool:
        """Take or renew the lease on `key`, unless another process has it."""
        return self._run_with_deadline(_HOLD, _LEASE + key, *holder)

    def release(self, key: str, holder: Holder) -> None:
        """End the lease, if it is still this holder's."""
        self._server.run(_RELEASE, _LEASE + key, *holder)

    def _run_with_deadline(self, script: str, key: str, *arguments: str | int) -> bool:
        """Run a script that must not take effect once we have stopped waiting for it.

        A frozen server runs what it was sent when it wakes. So the script has a deadline, on the server's
        own clock, that leaves its reply a tenth of the time to arrive.
        """
        too_late = self._server.run(f"{_CLOCK} return now", key) + 900 * self._server.reply_seconds
        in_time = f"{_CLOCK} if now > tonumber(ARGV[#ARGV]) then return -1 end {script}"
        if (result := self._server.run(in_time, key, *arguments, too_late)) < 0:
            raise StoreUnreachableError("The Redis server at store_url failed: it answered too late.")
        return bool(result)
