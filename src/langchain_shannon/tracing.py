"""The search of a tool or a retriever as a run that callbacks see."""

from dataclasses import dataclass
from typing import Any

from langchain_core.callbacks import (
    AsyncCallbackManager,
    AsyncCallbackManagerForLLMRun,
    CallbackManager,
    Callbacks,
)
from langchain_core.outputs import ChatGeneration, LLMResult

from langchain_shannon.messages import PROVIDER, message_from
from shannon_search import Answer, Bibliography, NoSourcesError
from shannon_search.integration import Searcher, in_numbering, note_asking


@dataclass
class TracedSearcher(Searcher):
    """Reports each search as an LLM run without tokens.

    Usage handlers count any run. Agents stream only chat model runs, so this one stays out of their output.
    """

    callbacks: Callbacks = None
    bibliography: Bibliography | None = None
    """Callbacks are shown its numbers, or else those of the agent around the search."""

    def search(self, query: str) -> Answer:
        """Return the answer."""
        note_asking()
        [run] = CallbackManager.configure(self.callbacks).on_llm_start(**self._start(query))
        try:
            answer = in_numbering(super().search(query), self.bibliography)
        except NoSourcesError as error:
            run.on_llm_end(_result(error.answer))  # its tokens were billed all the same
            raise
        except BaseException as error:
            run.on_llm_error(error)
            raise
        run.on_llm_end(_result(answer))
        return answer

    async def asearch(self, query: str) -> Answer:
        """Like `search`, asynchronously."""
        note_asking()
        run = await _start_async_run(self.callbacks, self._start(query))
        try:
            answer = in_numbering(await super().asearch(query), self.bibliography)
        except NoSourcesError as error:
            await run.on_llm_end(_result(error.answer))
            raise
        except BaseException as error:
            await run.on_llm_error(error)
            raise
        await run.on_llm_end(_result(answer))
        return answer

    def _start(self, query: str) -> dict[str, Any]:
        params = {"_type": PROVIDER, "model": self.connection.model, "web_search": True}
        return {"serialized": {}, "prompts": [query], "name": "ShannonSearch", "invocation_params": params}


async def _start_async_run(callbacks: Callbacks, start: dict[str, Any]) -> AsyncCallbackManagerForLLMRun:
    """Tell every handler that the run starts.

    If any handler runs inline, as the middleware's does, LangChain's async `on_llm_start` skips all the
    others, tracers among them. So each kind is told by a call of its own.
    """
    manager = AsyncCallbackManager.configure(callbacks)
    handlers = manager.handlers
    manager.handlers = [each for each in handlers if each.run_inline]
    [run] = await manager.on_llm_start(**start)
    manager.handlers = [each for each in handlers if not each.run_inline]
    await manager.on_llm_start(**start, run_id=run.run_id)
    run.handlers = handlers
    return run


def _result(answer: Answer) -> LLMResult:
    return LLMResult(generations=[[ChatGeneration(message=message_from(answer))]])
