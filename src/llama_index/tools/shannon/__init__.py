"""Shannon's web search as a tool for LlamaIndex agents."""

from shannon_search.integration import needs_extra

with needs_extra("llama-index"):
    from llama_index.tools.shannon.base import ShannonToolSpec

__all__ = ["ShannonToolSpec"]
