"""LangChain's LLM cache, made to say what was paid for and to keep no answer without sources."""

from typing import Any

from langchain_core.caches import RETURN_VAL_TYPE, BaseCache
from langchain_core.outputs import ChatGeneration, Generation

from langchain_shannon.messages.usage import usage_metadata
from shannon_search import Usage


def _is_worth_keeping(generations: RETURN_VAL_TYPE) -> bool:
    replies = (each.message.response_metadata for each in generations if isinstance(each, ChatGeneration))
    return not any(
        each.get("search_status") == "no_sources" or each.get("finish_reason") == "refusal"
        for each in replies
    )


def _as_cached(generations: RETURN_VAL_TYPE | None) -> RETURN_VAL_TYPE | None:
    return generations and list(map(_free_copy, generations))


def _free_copy(generation: Generation) -> Generation:
    if not isinstance(generation, ChatGeneration):
        return generation
    # With the stored id, the message would replace the earlier turn in a graph.
    free = {"id": None, "usage_metadata": usage_metadata(Usage())}
    message = generation.message.model_copy(update=free, deep=True)
    message.response_metadata["cached"] = True
    return generation.model_copy(update={"message": message})


class SourcedOnly(BaseCache):
    """Wraps a cache. A stored answer without sources would come back unreported, long after 00:00 UTC."""

    def __init__(self, cache: BaseCache) -> None:
        self._cache = cache

    def lookup(self, prompt: str, llm_string: str) -> RETURN_VAL_TYPE | None:
        """Look an answer up."""
        return _as_cached(self._cache.lookup(prompt, llm_string))

    async def alookup(self, prompt: str, llm_string: str) -> RETURN_VAL_TYPE | None:
        """Look an answer up, asynchronously."""
        return _as_cached(await self._cache.alookup(prompt, llm_string))

    def update(self, prompt: str, llm_string: str, return_val: RETURN_VAL_TYPE) -> None:
        """Store an answer, unless it is a refusal or its search brought nothing."""
        if _is_worth_keeping(return_val):
            self._cache.update(prompt, llm_string, return_val)

    async def aupdate(self, prompt: str, llm_string: str, return_val: RETURN_VAL_TYPE) -> None:
        """Like `update`, asynchronously."""
        if _is_worth_keeping(return_val):
            await self._cache.aupdate(prompt, llm_string, return_val)

    def clear(self, **kwargs: Any) -> None:
        """Empty the cache."""
        self._cache.clear(**kwargs)
