"""The store that processes and machines share."""

import math
import time

from shannon_search.allowance.stores.names import end_of_day
from shannon_search.allowance.stores.protocol import (
    COUNTER_SECONDS,
    LEASE_SECONDS,
    PROBE_SECONDS,
    Cap,
    Holder,
    StoreUnreachableError,
    User,
)
from shannon_search.allowance.stores.redis_server import RedisServer

_COUNTER = "shannon-search:searches:"
_USERS = "shannon-search:users:1:"
_EMPTY_RUN = "shannon-search:empty:"
_ANSWER = "shannon-search:answer:"
_LEASE = "shannon-search:searching:"

_CLOCK_SKEW_SECONDS = 60
"""Users' counts outlive their day by this long, for a machine whose clock is behind."""

# Each step is a script on the keys of one slot, so that it is atomic and runs on one node of a cluster.
_GET = "return redis.call('MGET', KEYS[1])[1]"  # unlike GET, MGET takes a value of another type for a miss
_SET = "redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])"
_DELETE = "redis.call('DEL', KEYS[1])"
_CLOCK = "local time = redis.call('TIME') local now = time[1] * 1000 + math.floor(time[2] / 1000)"
# These take the keys of `_counter_keys` and, if there is a user, the user's id as their first argument.
_READ_COUNTS = """
local total = tonumber(redis.call('GET', KEYS[1]) or 0)
local share = KEYS[2] and tonumber(redis.call('HMGET', KEYS[2], ARGV[1])[1] or 0)
"""
_COUNT = f"{_READ_COUNTS} return share or total"
_RESERVE = f"""{_READ_COUNTS}
local limit, user_limit = tonumber(ARGV[2]), tonumber(ARGV[3])
if user_limit and share >= user_limit then return 2 end
if limit and total >= limit then return 1 end
redis.call('INCR', KEYS[1])
redis.call('EXPIRE', KEYS[1], {COUNTER_SECONDS})
if share then
  redis.call('HINCRBY', KEYS[2], ARGV[1], 1)
  redis.call('EXPIRE', KEYS[2], ARGV[4])
end
return 0
"""
_CAPS: dict[int, Cap] = {1: "account", 2: "user"}
_GIVE_BACK = f"""{_READ_COUNTS}
if total > 0 then redis.call('DECR', KEYS[1]) end
if share and share > 0 then redis.call('HINCRBY', KEYS[2], ARGV[1], -1) end
"""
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

    def count(self, counter: str, user: User | None) -> int:
        """Return the counter's value, or the user's share of it."""
        return int(self._server.run(_COUNT, _counter_keys(counter, user), user.id if user else ""))

    def reserve(self, counter: str, limit: int | None, user: User | None) -> Cap | None:
        """Add one to the counter and to the user's share of it, or else return the cap that is reached."""
        user_id, user_limit = user or ("", None)
        ttl = math.ceil(end_of_day(counter).timestamp() - time.time()) + _CLOCK_SKEW_SECONDS
        # Lua's `tonumber` makes nil of "None".
        arguments = user_id, str(limit), str(user_limit), ttl
        reached = self._run_with_deadline(_RESERVE, _counter_keys(counter, user), *arguments)
        return _CAPS.get(reached)

    def give_back(self, counter: str, user: User | None) -> None:
        """Undo one `reserve`."""
        self._server.run(_GIVE_BACK, _counter_keys(counter, user), user.id if user else "")

    def note_search(self, counter: str, *, found: bool) -> None:
        """End the run of empty searches, or add one to it."""
        self._server.run(_DELETE if found else _LENGTHEN_RUN, [_EMPTY_RUN + counter], time.time())

    def may_search(self, counter: str, max_empty: int) -> bool:
        """Whether the run is shorter than `max_empty`, or else this caller gets the probe."""
        return bool(self._server.run(_MAY_SEARCH, [_EMPTY_RUN + counter], max_empty, time.time()))

    def get(self, key: str) -> bytes | None:
        """Return a cache entry."""
        entry: bytes | None = self._server.run(_GET, [_ANSWER + key])
        return entry

    def put(self, key: str, entry: bytes, ttl: float) -> None:
        """Keep a cache entry for `ttl` seconds."""
        self._server.run(_SET, [_ANSWER + key], entry, math.ceil(ttl * 1000))

    def hold(self, key: str, holder: Holder) -> bool:
        """Take or renew the lease on `key`, unless another process has it."""
        return bool(self._run_with_deadline(_HOLD, [_LEASE + key], *holder))

    def release(self, key: str, holder: Holder) -> None:
        """End the lease, if it is still this holder's."""
        self._server.run(_RELEASE, [_LEASE + key], *holder)

    def _run_with_deadline(self, script: str, keys: list[str], *arguments: str | int) -> int:
        """Run a script that must not take effect once we have stopped waiting for it.

        A frozen server runs what it was sent when it wakes. So the script has a deadline, on the server's
        own clock, that leaves its reply a tenth of the time to arrive.
        """
        too_late = self._server.run(f"{_CLOCK} return now", keys) + 900 * self._server.reply_seconds
        in_time = f"{_CLOCK} if now > tonumber(ARGV[#ARGV]) then return -1 end {script}"
        if (result := self._server.run(in_time, keys, *arguments, too_late)) < 0:
            raise StoreUnreachableError("The Redis server at store_url failed: it answered too late.")
        return int(result)


def _counter_keys(counter: str, user: User | None) -> list[str]:
    """Return the key of the account's count and, for a user, that of the hash with all its users' counts."""
    key = _COUNTER + counter
    # A cluster places a key by the part in braces, so both are on one node.
    return [key, f"{_USERS}{{{key}}}"] if user else [key]
