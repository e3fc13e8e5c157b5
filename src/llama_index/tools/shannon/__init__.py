"""Shannon's web search, your documents and subagents as cited tools for LlamaIndex agents."""

from shannon_search.integration import needs_extra

with needs_extra("llama-index"):
    from llama_index.llms.shannon.agents.answers import answer_from_run
    from llama_index.tools.shannon.base import ShannonToolSpec
    from llama_index.tools.shannon.cited import cited_tool

__all__ = ["ShannonToolSpec", "answer_from_run", "cited_tool"]
