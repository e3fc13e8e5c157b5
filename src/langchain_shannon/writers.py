"""Refusing a searching model where it is to write from sources that are already numbered."""

from collections.abc import Iterator, Mapping
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableConfig, RunnableSequence, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.config import merge_configs
from langchain_core.runnables.configurable import DynamicRunnable

from shannon_search.integration import Json, flatten_params


def will_search(
    model: object, settings: Mapping[str, Any] | None = None, config: RunnableConfig | None = None
) -> bool:
    """Whether the model or one of its fallbacks has search on, when called with these settings."""
    return any(_has_search_on(*each) for each in find_models(model, settings or {}, config))


def find_models(
    model: object, settings: Mapping[str, Any], config: RunnableConfig | None
) -> Iterator[tuple[object, Json]]:
    """Yield each model inside LangChain's wrappers, with the parameters that it would be called with."""
    params = flatten_params(settings)
    if isinstance(model, RunnableBindingBase):
        bound = flatten_params(model.kwargs) | params
        yield from find_models(model.bound, bound, merge_configs(model.config, config))
    elif isinstance(model, DynamicRunnable):
        chosen, config = model.prepare(config)
        yield from find_models(chosen, params, config)
    elif isinstance(model, RunnableWithFallbacks | RunnableSequence):
        for each in model.steps if isinstance(model, RunnableSequence) else model.runnables:
            yield from find_models(each, params, config)
    else:
        yield model, params


def _has_search_on(model: object, params: Json) -> bool:
    own = {name: getattr(model, name, None) for name in ("web_search", "model_kwargs", "extra_body")}
    return (flatten_params(own) | params).get("web_search") is True


def has_searched(reply: AIMessage) -> bool:
    """Whether a searching model wrote the reply. This finds those that `will_search` cannot see."""
    return bool(reply.response_metadata.get("search_status", "off") != "off")
