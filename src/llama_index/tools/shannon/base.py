"""`ShannonToolSpec`."""

from llama_index.core.tools import ToolMetadata
from llama_index.core.tools.tool_spec.base import SPEC_FUNCTION_TYPE, BaseToolSpec

from shannon_search import Answer
from shannon_search.integration import (
    TOOL_DESCRIPTION,
    TOOL_NAME,
    SearchInput,
    ToolBase,
    arun_search,
    run_search,
)


class ShannonToolSpec(ToolBase, BaseToolSpec):
    """`search_web` for agents: one search for each call, and none for the agent's other steps.

    The model gets the answer with its cited sources. The tool output's `raw_output` is the `Answer`,
    with all sources and citations.

    Args:
        bibliography: Numbers the sources of all searches as one list. Use one for each run.
        **options: Those of `shannon_search.ShannonClient`.

    Example:
        ```python
        from llama_index.tools.shannon import ShannonToolSpec

        [search_web] = ShannonToolSpec().to_tool_list()
        print(search_web(query="How do bees dance?").raw_output.sources)
        ```
    """

    spec_functions: list[SPEC_FUNCTION_TYPE] = [("search_web", "asearch_web")]  # noqa: RUF012

    def search_web(self, query: str) -> Answer:
        """Search the web. `str` of the result is the text for the model."""
        return run_search(self.client, query, self.bibliography)

    async def asearch_web(self, query: str) -> Answer:
        """Like `search_web`, asynchronously."""
        return await arun_search(self.client, query, self.bibliography)

    def get_metadata_from_fn_name(
        self, fn_name: str, spec_functions: list[SPEC_FUNCTION_TYPE] | None = None
    ) -> ToolMetadata | None:
        """Describe the tool as it is described in every framework."""
        if fn_name not in ("search_web", "asearch_web"):
            return super().get_metadata_from_fn_name(fn_name, spec_functions)
        return ToolMetadata(TOOL_DESCRIPTION, TOOL_NAME, SearchInput)
