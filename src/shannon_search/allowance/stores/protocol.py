"""What every store does, and the limits that they share."""

from typing import Literal, NamedTuple, Protocol

from shannon_search.errors import ShannonError

MAX_CACHE_BYTES = 32 * 2**20
"""The most that the answers in memory or in a file take together, and so the largest entry."""
REPLY_SECONDS = 2.0
"""How long a frozen server or a locked file is waited for."""
COUNTER_SECONDS = 2 * 86400
"""A day's count outlives the day, since a search that began before midnight may be given back after it."""
LEASE_SECONDS = 6.0
"""A live worker keeps renewing its lease, so this is the longest that a dead one holds up the others."""
PROBE_SECONDS = 180
"""How often a search is let through after `max_empty_searches` is reached."""

Cap = Literal["account", "user"]


class StoreUnreachableError(ShannonError):
    """The store did not answer, and asking again would cost another wait."""


class WrongStoreError(ShannonError, ValueError):
    """`store_url` names something that this release must not use as a store. A retry cannot help."""


class Holder(NamedTuple):
    """Who has a lease."""

    process: str
    lease: str


class User(NamedTuple):
    """One of an account's users. A store drops the user's count when its day is over."""

    id: str
    """A hash, never the name."""
    limit: int | None


class Store(Protocol):
    """Each method is atomic, and raises `ShannonError` if the store fails."""

    blocks: bool
    """Whether the methods do I/O, and so must stay off an event loop."""

    def count(self, counter: str, user: User | None) -> int:
        """Return the counter's value, or the user's share of it."""

    def reserve(self, counter: str, limit: int | None, user: User | None) -> Cap | None:
        """Add one to the counter and to the user's share of it.

        If a cap is reached, add nothing and return which. The user's is checked first.
        """

    def give_back(self, counter: str, user: User | None) -> None:
        """Undo one `reserve`."""

    def note_search(self, counter: str, *, found: bool) -> None:
        """End the run of empty searches on the counter's day, or add one to it."""

    def may_search(self, counter: str, max_empty: int) -> bool:
        """Whether the run is shorter than `max_empty`, or else this caller gets the probe.

        The probe is due `PROBE_SECONDS` after the last empty search or probe.
        """

    def get(self, key: str) -> bytes | None:
        """Return a cache entry."""

    def put(self, key: str, entry: bytes, ttl: float) -> None:
        """Keep a cache entry for `ttl` seconds, or until newer ones need its room."""

    def hold(self, key: str, holder: Holder) -> bool:
        """Take or renew the lease on `key` for `LEASE_SECONDS`, unless another process has it."""

    def release(self, key: str, holder: Holder) -> None:
        """End the lease, if it is still this holder's."""
