"""Keeping a model's tokens out of a graph's `messages` stream and out of `cited_events`."""

from collections.abc import Iterator
from contextlib import contextmanager

from langchain_core.runnables import RunnableConfig, ensure_config, patch_config
from langchain_core.runnables.config import get_callback_manager_for_config, var_child_runnable_config

NO_STREAM_TAG = "nostream"
"""LangGraph's tag, which this package cannot import without its `langchain-agents` extra."""


def unstreamed(config: RunnableConfig | None = None) -> RunnableConfig:
    """Return a config for calls that are traced and counted, but not shown."""
    config = ensure_config(config)
    # On the callbacks, the tag also reaches a model that is bound to tags of its own.
    callbacks = get_callback_manager_for_config({**config, "tags": [*config["tags"], NO_STREAM_TAG]})
    return patch_config(config, callbacks=callbacks)


@contextmanager
def unstreamed_calls() -> Iterator[None]:
    """Give that config to the calls in a block."""
    token = var_child_runnable_config.set(unstreamed())
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)
