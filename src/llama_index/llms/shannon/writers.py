"""Telling a searching LLM from one that may be shown private text."""

from llama_index.core.llms import LLM

from shannon_search.integration import flatten_params


def will_search(llm: LLM) -> bool:
    """Whether it is `Shannon` with `web_search`, or another client that sends that field."""
    own = {"web_search": getattr(llm, "web_search", None)}
    return (own | flatten_params(getattr(llm, "additional_kwargs", None) or {}))["web_search"] is True
