"""Shannon's cited answers as a LlamaIndex query engine."""

from shannon_search.integration import needs_extra

with needs_extra("llama-index"):
    from llama_index.query_engine.shannon.base import ShannonQueryEngine
    from llama_index.query_engine.shannon.cited import CitedQueryEngine

__all__ = ["CitedQueryEngine", "ShannonQueryEngine"]
