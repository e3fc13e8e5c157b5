"""Shannon's web search as a LlamaIndex retriever."""

from shannon_search.integration import needs_extra

with needs_extra("llama-index"):
    from llama_index.retrievers.shannon.base import ShannonRetriever

__all__ = ["ShannonRetriever"]
