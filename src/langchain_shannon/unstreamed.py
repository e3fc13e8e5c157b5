"""Keeping a model's tokens out of a graph's `messages` stream and out of `cited_events`."""

from contextlib import AbstractContextManager

from langchain_core.runnables import RunnableConfig, ensure_config, patch_config
from langchain_core.runnables.config import get_callback_manager_for_config, var_child_runnable_config

from shannon_search.integration import set_for_block

NO_STREAM_TAG = "nostream"
"""LangGraph's tag, which this package cannot import without its `langchain-agents` extra."""


def hide_tokens(config: RunnableConfig | None = None) -> RunnableConfig:
    """Return a config for calls that are traced and counted, but not shown."""
    config = ensure_config(config)
    # On the callbacks, the tag also reaches a model that is bound to tags of its own.
    callbacks = get_callback_manager_for_config({**config, "tags": [*config["tags"], NO_STREAM_TAG]})
    return patch_config(config, callbacks=callbacks)


def hide_tokens_in_block() -> AbstractContextManager[None]:
    """Give the config of `hide_tokens` to the calls in a block."""
    return set_for_block(var_child_runnable_config, hide_tokens())
