"""A lock in the store, so that only one of the workers that share it searches for a request."""

import logging
import os
import secrets
import threading

from shannon_search.allowance.flights import Flight
from shannon_search.allowance.stores.protocol import LEASE_SECONDS, Holder, Store
from shannon_search.errors import ShannonError

logger = logging.getLogger(__name__)

_PROGRAM = secrets.token_hex(8)
_HELD: dict[tuple[str, Store, str], "Lease"] = {}


class Lease:
    """The right to search for `key`, which lasts for as long as this process lives to renew it.

    The store keeps processes apart, and `_HELD` the callers in this one. So a lease that this process
    failed to release never holds up its own retry.
    """

    def __init__(self, store: Store, key: str, flight: Flight) -> None:
        self._flight = flight
        self._store = store
        self._key = key
        self._holder = Holder(f"{_PROGRAM}-{os.getpid()}-", secrets.token_hex(8))
        self._place = self._holder.process, store, key
        self._ended = threading.Event()
        self._released = False

    def take(self) -> bool:
        """Take the lease, unless someone else has it."""
        if _HELD.setdefault(self._place, self) is not self:
            return False
        taken = False
        try:
            taken = self._store.hold(self._key, self._holder)
        finally:
            if not taken:
                del _HELD[self._place]
        if taken:
            threading.Thread(target=self._renew, name="shannon-search-lease", daemon=True).start()
        return taken

    def would_block(self) -> bool:
        """Whether waiting for the lease would deadlock, since its holder needs this thread or task."""
        rival = _HELD.get(self._place)
        return rival is not None and self._flight.would_block(rival._flight)

    def release(self) -> None:
        """Tell the store at once that the lease is free."""
        self._store.release(self._key, self._holder)
        self._released = True

    def end(self) -> None:
        """Stop renewing the lease. If it was not released, that is tried once more in the background."""
        del _HELD[self._place]
        self._ended.set()

    def _renew(self) -> None:
        renewed = False
        while not self._ended.wait(LEASE_SECONDS / 3):
            renewed = True
            try:
                self._store.hold(self._key, self._holder)
            except ShannonError as error:
                logger.debug("Could not renew a lease, so another worker may search too: %s", error)
        if renewed or not self._released:  # a renewal may have crossed the release
            try:
                self.release()
            except ShannonError as error:
                logger.debug("Could not release a lease, so other workers wait until it runs out: %s", error)
