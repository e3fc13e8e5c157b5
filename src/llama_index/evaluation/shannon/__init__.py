"""Citations checked and scored in LlamaIndex."""

from shannon_search.integration import needs_extra

with needs_extra("llama-index"):
    from llama_index.evaluation.shannon.base import CitationEvaluator
    from llama_index.evaluation.shannon.judge import ModelJudge

__all__ = ["CitationEvaluator", "ModelJudge"]
