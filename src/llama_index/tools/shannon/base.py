"""`ShannonToolSpec`."""

from typing import Unpack

from llama_index.core.callbacks import CallbackManager
from llama_index.core.tools import FunctionTool, ToolMetadata
from llama_index.core.tools.tool_spec.base import SPEC_FUNCTION_TYPE, BaseToolSpec
from llama_index.core.workflow import Context

from llama_index.llms.shannon.agents.calls import open_call
from llama_index.llms.shannon.counting import CountedSearcher
from shannon_search import Answer, Bibliography, ShannonClient
from shannon_search.integration import (
    TOOL_DESCRIPTION,
    TOOL_NAME,
    Searcher,
    SearchInput,
    SearchKwargs,
    SearchResult,
    ToolBase,
    asearch_result,
    result_for,
    search_result,
)


class ShannonToolSpec(ToolBase, BaseToolSpec):
    """`search_web` for agents: one search for each call, and none for the agent's other steps.

    The model gets the answer with its cited sources. The tool output's `raw_output` is the `Answer`,
    with all sources and citations. In an agent, the searches of one `Context` share one numbering, and
    `answer_from_run` gives the final answer its citations.

    Args:
        bibliography: A numbering to use in place of the `Context`'s. Other code may share it, so any tool is
            trusted with a number that was known outside the thread: one that was in it before, that other
            code got from it, or that the model passed to the call. A footnote with such a number links to the
            wrong source, unless its result also uses a number that only the thread knew.
        callback_manager: Where tokens are counted; by default, `Settings.callback_manager`.
        client: A client to share with others, in place of the connection options.
        **options: The connection options of `shannon_search.ShannonClient`, request options such as
            `max_tokens`, and `include_domains` and `exclude_domains`.

    Example:
        ```python
        from llama_index.tools.shannon import ShannonToolSpec

        [search_web] = ShannonToolSpec().to_tool_list()
        print(search_web(query="How do bees dance?").raw_output.sources)
        ```
    """

    spec_functions: list[SPEC_FUNCTION_TYPE] = [("search_web", "asearch_web")]  # noqa: RUF012

    _callback_manager: CallbackManager | None = None  # for pickles from before there was one

    def __init__(
        self,
        *,
        bibliography: Bibliography | None = None,
        callback_manager: CallbackManager | None = None,
        client: ShannonClient | None = None,
        **options: Unpack[SearchKwargs],
    ) -> None:
        super().__init__(bibliography=bibliography, client=client, **options)
        self._callback_manager = callback_manager

    def _searcher(self) -> Searcher:
        return CountedSearcher(self.client, self._search_options, callbacks=self._callback_manager)

    def search_web(self, query: str) -> Answer:
        """Search the web. `str` of the result is the text for the model."""
        return search_result(self._searcher(), query, self.bibliography)

    async def asearch_web(self, query: str) -> Answer:
        """Like `search_web`, asynchronously."""
        return await asearch_result(self._searcher(), query, self.bibliography)

    def to_tool_list(
        self,
        spec_functions: list[SPEC_FUNCTION_TYPE] | None = None,
        func_to_metadata_mapping: dict[str, ToolMetadata] | None = None,
    ) -> list[FunctionTool]:
        """Return `search_web` as a tool that takes an agent's `Context`, and also runs without one."""
        return [
            FunctionTool(self._search_in, tool.metadata, self._asearch_in, partial_params={"ctx": None})
            if tool.real_fn in (self.search_web, self.asearch_web)
            else tool
            for tool in super().to_tool_list(spec_functions, func_to_metadata_mapping)
        ]

    # An agent passes its context only for this exact annotation, and calls only the async form.
    def _search_in(self, query: str, *, ctx: Context) -> Answer:
        return self.search_web(query)

    async def _asearch_in(self, query: str, *, ctx: Context) -> Answer:
        if ctx is None:
            return await self.asearch_web(query)
        async with open_call(ctx, self.bibliography) as call:
            result = await self.asearch_web(query)
            if isinstance(result, SearchResult) and result.sources:
                return call.finish(result_for(result, call.ledger.bibliography))
            if self.bibliography is call.ledger.bibliography:  # a subclass may return a text of its own
                call.ledger.read_reply([str(result)])
            return result

    def get_metadata_from_fn_name(
        self, fn_name: str, spec_functions: list[SPEC_FUNCTION_TYPE] | None = None
    ) -> ToolMetadata | None:
        """Describe the tool as it is described in every framework."""
        if fn_name not in ("search_web", "asearch_web"):
            return super().get_metadata_from_fn_name(fn_name, spec_functions)
        return ToolMetadata(TOOL_DESCRIPTION, TOOL_NAME, SearchInput)
