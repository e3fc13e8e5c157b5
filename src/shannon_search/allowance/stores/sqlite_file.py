"""The SQLite store's file: making it, recognising it, and one transaction on it.

Each transaction has a connection of its own. So between two of them the store is one closed file, which
can be copied or deleted, and no connection crosses a fork, where SQLite's locks would go wrong.
"""

import random
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from shannon_search.allowance.stores.protocol import REPLY_SECONDS, StoreUnreachableError, WrongStoreError
from shannon_search.errors import ShannonError
from shannon_search.forks import ProcessLock, lock_that_forks_wait_for

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"ShSe")
MAX_FILE_BYTES = 64 * 2**20
PAGE_BYTES = 4096
BUSY_SECONDS = 30.0
"""The longest wait for a file that others keep writing to."""

_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
    """CREATE TABLE days (
        counter TEXT PRIMARY KEY,
        searches INTEGER NOT NULL DEFAULT 0,
        empty_run INTEGER NOT NULL DEFAULT 0,
        tried_at REAL NOT NULL DEFAULT 0,
        expires_at REAL NOT NULL
    ) WITHOUT ROWID""",
    "CREATE TABLE answers (key TEXT NOT NULL UNIQUE, expires_at REAL NOT NULL, entry BLOB NOT NULL)",
    "CREATE INDEX answers_by_expiry ON answers (expires_at)",
    """CREATE TABLE leases (
        key TEXT PRIMARY KEY, process TEXT NOT NULL, lease TEXT NOT NULL, renewed_at REAL NOT NULL
    ) WITHOUT ROWID""",
)

_T = TypeVar("_T")

_connected = lock_that_forks_wait_for()


class SqliteFile:
    """A store's file, which is made when it is first used."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread_lock = ProcessLock()
        self._last_write = 0
        self._saw_a_write_at = 0.0

    def transact(self, work: Callable[[sqlite3.Connection], _T], *, writes: bool = True) -> _T:
        """Do all of `work` or none of it."""
        began = time.monotonic()
        # One thread of each process asks for the lock. All of them would starve the process that has it.
        with self._thread_lock:
            while True:
                try:
                    with _connected:
                        return _attempt(self._path, work, writes)
                except (sqlite3.Error, OSError) as error:
                    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                    if code == sqlite3.SQLITE_NOTADB:
                        raise _not_ours(self._path) from None
                    failure = f"The SQLite store {self._path} failed: {error}"
                    if code != sqlite3.SQLITE_BUSY:
                        raise ShannonError(failure) from error
                    if self._is_stuck(began):
                        raise StoreUnreachableError(failure) from error
                # SQLite's own wait would hold `_connected`.
                time.sleep(random.uniform(0.001, min(0.005 + time.monotonic() - began, 0.15)))

    def _is_stuck(self, waiting_since: float) -> bool:
        """Whether one holder keeps the lock. If busy workers are taking turns, it is worth waiting longer."""
        now = time.monotonic()
        with suppress(OSError):
            if (written := self._path.stat().st_mtime_ns) != self._last_write:
                self._last_write, self._saw_a_write_at = written, now
        is_idle = now - max(waiting_since, self._saw_a_write_at) > REPLY_SECONDS
        return is_idle or now - waiting_since > BUSY_SECONDS


def _attempt(file: Path, work: Callable[[sqlite3.Connection], _T], writes: bool) -> _T:
    if not file.exists():
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        file.touch(0o600)
    if not file.is_file() or _is_foreign_with_journal(file):
        raise _not_ours(file)
    with closing(sqlite3.connect(file, timeout=0, isolation_level=None)) as db:
        db.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        db.execute("BEGIN EXCLUSIVE" if writes else "BEGIN")
        _check_or_set_up(file, db)
        db.execute(f"PRAGMA max_page_count = {MAX_FILE_BYTES // PAGE_BYTES}")
        result = work(db)
        db.commit()
        return result


def _is_foreign_with_journal(file: Path) -> bool:
    """Whether this is another program's database with a journal, which a plain connection would replay."""
    real = file.resolve()
    if any(Path(f"{real}-{log}").exists() for log in ("wal", "journal")) and real.stat().st_size:
        read_only = sqlite3.connect(f"{real.as_uri()}?immutable=1", uri=True)
        with closing(read_only) as db, suppress(sqlite3.DatabaseError):  # our own may be half written
            return bool(db.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,))
    return False


def _check_or_set_up(file: Path, db: sqlite3.Connection) -> None:
    if db.execute("PRAGMA application_id").fetchone() == (APPLICATION_ID,):
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise WrongStoreError(
                f"The store {file} has format {found}, which is newer than this release's ({FORMAT}). "
                "It is left untouched: upgrade shannon-search, or name another file in store_url."
            )
    elif file.stat().st_size:
        raise _not_ours(file)
    else:
        file.chmod(0o600)  # someone else may have made the empty file
        for statement in _SCHEMA:
            db.execute(statement)


def _not_ours(file: Path) -> WrongStoreError:
    return WrongStoreError(
        f"{file} is not a shannon-search store. It is left untouched: name another file in store_url."
    )
