"""From a `store_url` to its store."""

import os
from functools import cache
from pathlib import Path

from shannon_search.allowance.stores.memory import MemoryStore
from shannon_search.allowance.stores.protocol import Store
from shannon_search.extras import needs_extra

_SQLITE = "sqlite:///"
_REDIS = ("redis://", "rediss://", "unix://", "redis+cluster://", "rediss+cluster://")
_IN_PROCESS = MemoryStore()


def store_at(url: str) -> Store:
    """Return the store for a `store_url`, without opening it."""
    if not url:
        return _IN_PROCESS
    if url.startswith(_REDIS):
        return _redis_store(url)
    if url.startswith("sqlite:"):
        return _sqlite_store(_file_of(url))
    raise ValueError(f"store_url must begin with {_SQLITE}, {', '.join(_REDIS[:-1])} or {_REDIS[-1]}.")


def anchor_path(url: str) -> str:
    """Return `url` so that it names the same store after a change of the working directory."""
    if url.startswith("sqlite:") and not url.startswith((f"{_SQLITE}/", f"{_SQLITE}~")):
        return f"{_SQLITE}{_file_of(url)}"
    return url


def _file_of(url: str) -> Path:
    name = url.removeprefix(_SQLITE)
    if name in (url, "", ":memory:") or name.endswith(("/", os.sep)):
        raise ValueError(
            "store_url must name a file, as in sqlite:///relative/path.db, sqlite:////absolute/path.db "
            "or sqlite:///~/path.db. For a store in memory, leave it out."
        )
    if "?" in name or "\0" in name:
        raise ValueError("A sqlite:/// store_url is a plain path: it takes no options after a '?'.")
    try:
        return Path(name).expanduser().absolute()
    except RuntimeError:
        raise ValueError(f"The home folder in store_url is unknown: {name}") from None


@cache
def _sqlite_store(file: Path) -> Store:
    from shannon_search.allowance.stores.sqlite import SqliteStore  # a Python can be built without SQLite

    return SqliteStore(file)


@cache
def _redis_store(url: str) -> Store:
    with needs_extra("redis"):
        from shannon_search.allowance.stores.redis import RedisStore
    return RedisStore(url)
