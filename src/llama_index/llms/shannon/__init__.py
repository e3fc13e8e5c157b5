"""Shannon as a LlamaIndex LLM."""

from shannon_search.integration import needs_extra

with needs_extra("llama-index"):
    from llama_index.llms.shannon.base import Shannon
    from llama_index.llms.shannon.events import acited_events
    from llama_index.llms.shannon.responses import answer_from
    from llama_index.llms.shannon.sources import sources_from

__all__ = ["Shannon", "acited_events", "answer_from", "sources_from"]
