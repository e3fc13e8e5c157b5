"""Carrying a run's `shannon_client` to a chat model's hooks, which LangChain calls without the config."""

import copy
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any, Self, cast

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.runnables import RunnableConfig
from pydantic import PrivateAttr

from langchain_shannon.run_client import find_client
from shannon_search import ShannonClient


class RunModel(BaseChatModel):
    """Runs each call that has a client on a copy of the model, which holds that client.

    A context variable would not do, since a stream is read after the call has returned. Nor would a keyword
    argument, since callbacks are shown those.
    """

    _run_client: ShannonClient | None = PrivateAttr(default=None)

    def _for_run(self, config: RunnableConfig | None) -> Self:
        if (client := find_client(config)) is None:
            return self
        _ = self._serialized  # LangChain caches this on first use, and each copy would compute it again
        model = copy.copy(self)
        model._run_client = client
        return model

    def _find_run_client(self) -> ShannonClient | None:
        return self._run_client or find_client()  # `generate` takes no config, but may be inside a run

    def invoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        """Answer, for the config's `shannon_client` if it names one."""
        return super(RunModel, self._for_run(config)).invoke(input, config, **kwargs)

    async def ainvoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        """Like `invoke`, asynchronously."""
        return await super(RunModel, self._for_run(config)).ainvoke(input, config, **kwargs)

    def stream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[AIMessageChunk]:
        """Like `invoke`, but yield the message in chunks."""
        yield from super(RunModel, self._for_run(config)).stream(input, config, **kwargs)

    async def astream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[AIMessageChunk]:
        """Like `stream`, asynchronously."""
        chunks = super(RunModel, self._for_run(config)).astream(input, config, **kwargs)
        async with aclosing(cast(AsyncGenerator[AIMessageChunk], chunks)):
            async for chunk in chunks:
                yield chunk

    if not TYPE_CHECKING:  # type checkers keep LangChain's overloads, one for each `version`

        def stream_events(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
            """Give LangChain's events. Version 3 does not go through `stream`."""
            return super(RunModel, self._for_run(config)).stream_events(input, config, **kwargs)

        def astream_events(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
            """Like `stream_events`, asynchronously."""
            return super(RunModel, self._for_run(config)).astream_events(input, config, **kwargs)
