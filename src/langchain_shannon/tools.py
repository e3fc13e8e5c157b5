"""`ShannonSearchTool`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from langchain_core.callbacks import AsyncCallbackManagerForToolRun, CallbackManagerForToolRun, Callbacks
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.tools import ArgsSchema, BaseTool, ToolException
from openai import OpenAIError
from pydantic import Field

from langchain_shannon.errors import as_model_errors
from langchain_shannon.run_client import find_client, keep_client
from langchain_shannon.tracing import TracedSearcher
from shannon_search import Bibliography
from shannon_search.integration import (
    TOOL_DESCRIPTION,
    TOOL_NAME,
    CheckedOptions,
    Searcher,
    SearchFields,
    SearchInput,
    asearch_result,
    borrow_account,
    search_result,
)


def bibliography_in(
    config: RunnableConfig | None, default: Bibliography | None = None
) -> Bibliography | None:
    """Return the numbering that a run's config names."""
    found = ensure_config(config).get("configurable", {}).get("bibliography", default)
    if not isinstance(found, Bibliography | None):
        raise ValueError("The config's `bibliography` must be a shannon_search.Bibliography.")
    return found


class ShannonSearchTool(SearchFields, BaseTool):
    """`search_web` for agents: one search for each call, and none for the agent's other steps.

    The model gets the answer with its cited sources. The `ToolMessage`'s artifact holds all sources
    and citations, and `answer_from` reads it. For an agent whose final answer has citations, use
    `ShannonMiddleware`, which brings this tool with it.

    For one numbering without it, give a `Bibliography` to the constructor, or to one run as
    `{"configurable": {"bibliography": ...}}`.

    Example:
        ```python
        from langchain.agents import create_agent
        from langchain_shannon import ChatShannon, ShannonSearchTool

        agent = create_agent(ChatShannon(), [ShannonSearchTool(max_searches_per_day=20)])
        print(agent.invoke({"messages": "How do bees dance?"})["messages"][-1].text)
        ```
    """

    model_config = CheckedOptions.model_config

    name: str = TOOL_NAME
    description: str = TOOL_DESCRIPTION
    args_schema: ArgsSchema | None = SearchInput
    response_format: Literal["content_and_artifact"] = "content_and_artifact"
    bibliography: Bibliography | None = Field(default=None, exclude=True, repr=False)
    """Shared by all runs whose config names none, so not for a tool that serves many users."""

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        """Search, for the config's `shannon_client` if it names one."""
        with keep_client(config):
            return super().invoke(input, config, **kwargs)

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Any:
        """Like `invoke`, asynchronously."""
        with keep_client(config):
            return await super().ainvoke(input, config, **kwargs)

    def _bibliography(self, config: RunnableConfig | None) -> Bibliography | None:
        return bibliography_in(config, self.bibliography)

    def _searcher(self, callbacks: Callbacks, config: RunnableConfig | None) -> Searcher:
        connection = borrow_account(self._connection, find_client(config), searching=True)
        return TracedSearcher(connection, self, callbacks, self._bibliography(config))

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            with as_model_errors():
                yield
        except OpenAIError as error:
            if self.handle_tool_error:
                raise ToolException(f"The search failed: {error}") from error  # the one kind that it handles
            raise

    def _run(
        self, query: str, config: RunnableConfig, run_manager: CallbackManagerForToolRun | None = None
    ) -> tuple[str, dict[str, Any]]:
        searcher = self._searcher(run_manager.get_child() if run_manager else None, config)
        with self._failures():
            result = search_result(searcher, query, self._bibliography(config))
        return str(result), result.model_dump(mode="json")

    async def _arun(
        self, query: str, config: RunnableConfig, run_manager: AsyncCallbackManagerForToolRun | None = None
    ) -> tuple[str, dict[str, Any]]:
        searcher = self._searcher(run_manager.get_child() if run_manager else None, config)
        with self._failures():
            result = await asearch_result(searcher, query, self._bibliography(config))
        return str(result), result.model_dump(mode="json")
