"""The store that the processes of one machine share, and that outlives them."""

import time
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from shannon_search.allowance.stores.names import end_of_day
from shannon_search.allowance.stores.protocol import (
    COUNTER_SECONDS,
    LEASE_SECONDS,
    MAX_CACHE_BYTES,
    PROBE_SECONDS,
    Cap,
    Holder,
    User,
)
from shannon_search.allowance.stores.sqlite_file import PAGE_BYTES, SqliteFile

_COUNT = "SELECT searches FROM days WHERE counter = ?"
_ADD_FOR_USER = """INSERT INTO days (counter, searches, expires_at) VALUES (?, 1, ?)
    ON CONFLICT (counter) DO UPDATE SET searches = searches + 1"""
_GIVE_BACK = "UPDATE days SET searches = searches - 1 WHERE counter IN (?, ?) AND searches > 0"
_DROP_OLDEST = "DELETE FROM answers WHERE rowid = (SELECT min(rowid) FROM answers)"


class SqliteStore:
    """A `Store` in a file. The oldest answers make room for new ones."""

    blocks = True

    def __init__(self, file: Path) -> None:
        self._file = SqliteFile(file)

    def count(self, counter: str, user: User | None) -> int:
        """Return the counter's value, or the user's share of it."""
        return int(self._read(_COUNT, _user_row(counter, user) if user else counter) or 0)

    def reserve(self, counter: str, limit: int | None, user: User | None) -> Cap | None:
        """Add one to the counter and to the user's share of it, or else return the cap that is reached."""
        row = user and _user_row(counter, user)

        def reserve(db: Connection) -> Cap | None:
            _open_day(db, counter)
            if user and user.limit is not None and (_fetch_value(db, _COUNT, row) or 0) >= user.limit:
                return "user"
            if limit is not None and _fetch_value(db, _COUNT, counter) >= limit:
                return "account"
            db.execute("UPDATE days SET searches = searches + 1 WHERE counter = ?", (counter,))
            if user:
                db.execute(_ADD_FOR_USER, (row, end_of_day(counter).timestamp()))
            return None

        return self._file.transact(reserve)

    def give_back(self, counter: str, user: User | None) -> None:
        """Undo one `reserve`."""
        self._write(_GIVE_BACK, counter, user and _user_row(counter, user))

    def note_search(self, counter: str, *, found: bool) -> None:
        """End the run of empty searches, or add one to it."""
        if found:
            self._write("UPDATE days SET empty_run = 0 WHERE counter = ? AND empty_run > 0", counter)
        else:
            lengthen = "UPDATE days SET empty_run = empty_run + 1, tried_at = ? WHERE counter = ?"
            self._write(lengthen, time.time(), counter)

    def may_search(self, counter: str, max_empty: int) -> bool:
        """Whether the run is shorter than `max_empty`, or else this caller gets the probe."""
        if (self._read("SELECT empty_run FROM days WHERE counter = ?", counter) or 0) < max_empty:
            return True
        now = time.time()
        probe = "UPDATE days SET tried_at = ? WHERE counter = ? AND tried_at <= ?"
        return self._write(probe, now, counter, now - PROBE_SECONDS)

    def get(self, key: str) -> bytes | None:
        """Return a cache entry."""
        query = "SELECT entry FROM answers WHERE key = ? AND expires_at > ?"
        entry: bytes | None = self._read(query, key, time.time())
        return entry

    def put(self, key: str, entry: bytes, ttl: float) -> None:
        """Keep a cache entry for `ttl` seconds."""

        def put(db: Connection) -> None:
            db.execute("DELETE FROM answers WHERE key = ? OR expires_at <= ?", (key, time.time()))
            while _bytes_in_use(db) + len(entry) > MAX_CACHE_BYTES:
                if not db.execute(_DROP_OLDEST).rowcount:
                    break
            db.execute("INSERT INTO answers VALUES (?, ?, ?)", (key, time.time() + ttl, entry))

        self._file.transact(put)

    def hold(self, key: str, holder: Holder) -> bool:
        """Take or renew the lease on `key`, unless another process has it."""

        def hold(db: Connection) -> bool:
            now = time.time()
            # `abs`, so that a clock that was set back cannot keep a dead worker's lease alive.
            db.execute("DELETE FROM leases WHERE abs(? - renewed_at) > ?", (now, LEASE_SECONDS))
            if _fetch_value(db, "SELECT process FROM leases WHERE key = ?", key) not in (
                None,
                holder.process,
            ):
                return False
            db.execute("REPLACE INTO leases VALUES (?, ?, ?, ?)", (key, *holder, now))
            return True

        return self._file.transact(hold)

    def release(self, key: str, holder: Holder) -> None:
        """End the lease, if it is still this holder's."""
        self._write("DELETE FROM leases WHERE key = ? AND process = ? AND lease = ?", key, *holder)

    def _read(self, query: str, *values: object) -> Any:
        return self._file.transact(lambda db: _fetch_value(db, query, *values), writes=False)

    def _write(self, statement: str, *values: object) -> bool:
        """Return whether a row changed."""
        return self._file.transact(lambda db: db.execute(statement, values).rowcount > 0)


def _fetch_value(db: Connection, query: str, *values: object) -> Any:
    row = db.execute(query, values).fetchone()
    return row[0] if row else None


def _user_row(counter: str, user: User) -> str:
    """Name a user's row, in format 1. It is in `days`, so that older workers can share the file."""
    account, _, day = counter.partition(":")
    return f"users:1:{account[:16]}:{day}:{user.id}"  # the whole account would double the row's size


def _open_day(db: Connection, counter: str) -> None:
    now = time.time()
    new = "INSERT OR IGNORE INTO days (counter, expires_at) VALUES (?, ?)"
    if db.execute(new, (counter, now + COUNTER_SECONDS)).rowcount:
        db.execute("DELETE FROM days WHERE expires_at <= ?", (now,))


def _bytes_in_use(db: Connection) -> int:
    return int(_fetch_value(db, "PRAGMA page_count") - _fetch_value(db, "PRAGMA freelist_count")) * PAGE_BYTES
