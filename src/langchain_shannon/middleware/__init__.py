"""Agents whose answers carry citations. This module alone needs the `langchain` package."""

from shannon_search.integration import needs_extra

with needs_extra("langchain-agents"):
    from langchain_shannon.middleware.hooks import ShannonMiddleware

__all__ = ["ShannonMiddleware"]
