"""Locks that a forked child can take. A plain one stays locked there if another thread had it at the fork.

Both kinds are reentrant, since the garbage collector may settle an abandoned stream anywhere.
"""

import os
import threading


class ProcessLock:
    """A lock of which each process has its own."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.RLock] = {}

    def __enter__(self) -> None:
        self._locks.setdefault(os.getpid(), threading.RLock()).acquire()

    def __exit__(self, *_: object) -> None:
        self._locks[os.getpid()].release()


def lock_that_forks_wait_for() -> "threading.RLock":
    """Return a lock to hold around every use of SQLite, whose own locks a child cannot replace."""
    lock = threading.RLock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
