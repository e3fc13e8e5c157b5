"""The searches under way in this process, so that equal requests can wait for one of them."""

import asyncio
import math
import os
import threading
import time

from shannon_search.answer import Answer


class Flight:
    """One caller's search. The first of several equal ones leads, and the others take its outcome."""

    def __init__(self, key: str, task: "asyncio.Task[object] | None") -> None:
        self.active_at = time.monotonic()
        """When the search began, or last gave its caller a piece of the answer."""
        self._key = os.getpid(), key  # a forked child must not wait for its parent's threads
        self._thread = threading.get_ident()
        self._task = task
        self.followers: set[Flight] = set()
        self._finish_once = threading.Lock()
        self.is_finished = False
        self.outcome: Answer | Exception | None = None
        """None after `finish` means that the leader gave up, and that a follower must take over."""
        self.timed_out_after = math.inf
        """The leader's `total_timeout`, if that ended the search. A follower with a longer one takes over."""

    def heartbeat(self) -> None:
        """Record progress, so that the followers keep waiting."""
        self.active_at = time.monotonic()

    def leader(self) -> "Flight":
        """Return the equal flight that is under way, which is this one if there was none."""
        return _UNDER_WAY.setdefault(self._key, self)

    def would_block(self, leader: "Flight") -> bool:
        """Whether waiting for `leader` would deadlock, as when it is this caller's own half-read stream."""
        return leader._thread == self._thread and (self._task is None or leader._task in (None, self._task))

    def finish(self, outcome: Answer | Exception | None) -> None:
        """Give the followers their outcome."""
        if self._finish_once.acquire(blocking=False):  # once: a follower may have given up on this leader
            if _UNDER_WAY.get(self._key) is self:
                del _UNDER_WAY[self._key]
            self.outcome = outcome
            self.is_finished = True


_UNDER_WAY: dict[tuple[int, str], Flight] = {}
