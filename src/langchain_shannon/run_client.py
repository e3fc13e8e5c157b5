"""`shannon_client` in a run's config: another key or user for that run."""

from contextlib import AbstractContextManager
from contextvars import ContextVar

from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.runnables.config import var_child_runnable_config

from shannon_search import ShannonClient
from shannon_search.integration import set_for_block

_KEPT: ContextVar[ShannonClient | None] = ContextVar("shannon_client", default=None)


def find_client(config: RunnableConfig | None = None) -> ShannonClient | None:
    """Return the client that the config names, or else that of the run around this code."""
    # LangChain lets a call's own `configurable` replace the inherited one, which would lift a user's cap.
    for each in filter(None, [config, var_child_runnable_config.get()]):
        found = ensure_config(each).get("configurable", {}).get("shannon_client")
        if isinstance(found, ShannonClient):
            return found
        if found is not None:
            raise ValueError(
                f"The config's `shannon_client` must be a ShannonClient, not {type(found).__name__}. "
                "For a user, pass client.for_user(name)."
            )
    return kept_client()


def kept_client() -> ShannonClient | None:
    """Return the client of the innermost `keep_client`."""
    return _KEPT.get()


def keep_client(config: RunnableConfig | None) -> AbstractContextManager[None]:
    """Have `find_client` give the config's client to all in a block that name none of their own."""
    return set_for_block(_KEPT, find_client(config))
