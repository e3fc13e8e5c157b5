"""Refusing a searching model where it is to write from sources that are already numbered."""

from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableSequence, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase

from shannon_search.integration import flatten_params


def will_search(model: object, settings: Mapping[str, Any] | None = None) -> bool:
    """Whether the model or one of its fallbacks has search on, when called with these settings."""
    params = flatten_params(dict(settings or {}))
    if isinstance(model, RunnableBindingBase):
        return will_search(model.bound, flatten_params(dict(model.kwargs)) | params)
    if isinstance(model, RunnableWithFallbacks):
        return any(will_search(each, params) for each in model.runnables)
    if isinstance(model, RunnableSequence):
        return any(map(will_search, model.steps))
    own = {name: getattr(model, name, None) for name in ("web_search", "model_kwargs", "extra_body")}
    return (flatten_params(own) | params).get("web_search") is True


def has_searched(reply: AIMessage) -> bool:
    """Whether a searching model wrote the reply. This finds those that `will_search` cannot see."""
    return bool(reply.response_metadata.get("search_status", "off") != "off")
