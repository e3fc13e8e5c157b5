"""`ShannonCallbackHandler`."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.documents import Document
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGeneration, LLMResult

from langchain_shannon.messages import PROVIDER, answer_from, as_documents
from langchain_shannon.messages.history import wire_messages
from shannon_search import Answer, Citation, NoSourcesError
from shannon_search.integration import documents_by_source, query_of


class ShannonCallbackHandler(BaseCallbackHandler):
    """Reports each search of the model, the retriever and the tool: its start, then sources and citations.

    Override the three hooks, with `def` or `async def`, and for the model's tokens `on_llm_new_token`. If you
    override `on_chat_model_start`, `on_llm_start`, `on_llm_end` or `on_llm_error`, call `super`: they drive
    the hooks.

    Example:
        ```python
        from langchain_shannon import ChatShannon, ShannonCallbackHandler

        class Progress(ShannonCallbackHandler):
            def on_search_start(self, query, **kwargs):
                print("Searching for", query)

        ChatShannon(web_search=True).invoke("How do bees dance?", {"callbacks": [Progress()]})
        ```
    """

    def on_search_start(self, query: str, *, run_id: UUID, **kwargs: Any) -> Any:
        """Run before the request is sent. No token comes until the search is over."""

    def on_sources(self, documents: list[Document], *, run_id: UUID, **kwargs: Any) -> Any:
        """Run after the last token, with one Document for each source; the list may be empty."""

    def on_citations(self, citations: list[Citation], *, run_id: UUID, **kwargs: Any) -> Any:
        """Run after `on_sources`."""

    def on_chat_model_start(
        self, serialized: dict[str, Any], messages: list[list[BaseMessage]], **kwargs: Any
    ) -> Any:
        """Call `on_search_start` for a searching run of the model."""
        if not is_searching(kwargs):
            return self._run_hooks([], kwargs)
        return self._run_hooks([(self.on_search_start, query_of(wire_messages(messages[0])))], kwargs)

    def on_llm_start(self, serialized: dict[str, Any], prompts: list[str], **kwargs: Any) -> Any:
        """Call `on_search_start` for the search of a tool or a retriever."""
        return self._run_hooks([(self.on_search_start, prompts[0])] if is_searching(kwargs) else [], kwargs)

    def on_llm_end(self, response: LLMResult, **kwargs: Any) -> Any:
        """Call `on_sources` and `on_citations` for a searching run."""
        messages = [
            each.message
            for group in response.generations
            for each in group
            if isinstance(each, ChatGeneration)
        ]
        searched = [each for each in messages if each.response_metadata.get("search_status", "off") != "off"]
        return self._report(answer_from(searched[0]) if searched else None, kwargs)

    def on_llm_error(self, error: BaseException, **kwargs: Any) -> Any:
        """Call them too when a search without sources raises."""
        return self._report(error.answer if isinstance(error, NoSourcesError) else None, kwargs)

    def _report(self, answer: Answer | None, run: dict[str, Any]) -> Any:
        if answer is None:
            return self._run_hooks([], run)
        documents = as_documents(documents_by_source(answer))
        return self._run_hooks([(self.on_sources, documents), (self.on_citations, answer.citations)], run)

    def _run_hooks(self, calls: list[tuple[Callable[..., Any], object]], run: dict[str, Any]) -> Any:
        results = (hook(value, run_id=run["run_id"]) for hook, value in calls)
        return _in_turn(results) if self._has_async_hooks() else list(results)

    @classmethod
    def _has_async_hooks(cls) -> bool:
        return any(map(inspect.iscoroutinefunction, (cls.on_search_start, cls.on_sources, cls.on_citations)))

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # LangChain awaits only the callbacks that are declared async.
        super().__init_subclass__(**kwargs)
        for name in ("on_chat_model_start", "on_llm_start", "on_llm_end", "on_llm_error"):
            if cls._has_async_hooks() and not inspect.iscoroutinefunction(getattr(cls, name)):
                setattr(cls, name, _declare_async(getattr(cls, name)))


def is_searching(run: dict[str, Any]) -> bool:
    """Whether the keywords of a callback are those of a search's start."""
    params = run.get("invocation_params") or {}
    return params.get("_type") == PROVIDER and params.get("web_search") is True


async def _in_turn(results: Iterable[Any]) -> None:
    for result in results:
        if inspect.isawaitable(result):
            await result


def _declare_async(callback: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(callback)
    async def wrapper(*args: Any, **kwargs: Any) -> None:
        await _in_turn([callback(*args, **kwargs)])

    return wrapper
