"""Shannon's web search as a tool for LlamaIndex agents."""

from shannon_search.integration import needs_extra

with needs_extra("llama-index"):
    from llama_index.tools.shannon.base import ShannonToolSpec
    from llama_index.tools.shannon.runs import answer_from_run

__all__ = ["ShannonToolSpec", "answer_from_run"]
